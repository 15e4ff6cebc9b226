# All that feelwire needs when its topics exist. To let it create them, add Create to the first rule.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: feelwire-kafka
  labels: {strimzi.io/cluster: events}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
      - resource: {type: topic, name: feelwire., patternType: prefix}
        operations: [Read, Write]
      - resource: {type: group, name: feelwire., patternType: prefix}
        operations: [Read]
      - resource: {type: transactionalId, name: feelwire., patternType: prefix}
        operations: [Write]
