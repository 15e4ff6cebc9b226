# The chart's values for the Kafka of deploy/strimzi, in the namespace feelwire.
settings:
  kafka:
    servers: events-kafka-bootstrap.feelwire.svc:9093
    prefix: feelwire.
    create_topics: false
    tls: true
    username: feelwire-kafka

# Strimzi makes both Secrets.
secrets:
  kafkaPassword: {name: feelwire-kafka, key: password}
  kafkaCa: {name: events-cluster-ca-cert, key: ca.crt}
