# The topics as feelwire would create them by default; written by deploy/generate.py.
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.posts
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 6
  replicas: 3
  config:
    cleanup.policy: compact,delete
    max.message.bytes: '8100000'
    segment.ms: '3600000'
    retention.ms: '604800000'
    min.compaction.lag.ms: '43200000'
    max.compaction.lag.ms: '46800000'
    delete.retention.ms: '604800000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.opinions
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 6
  replicas: 3
  config:
    cleanup.policy: compact,delete
    max.message.bytes: '8100000'
    segment.ms: '3600000'
    retention.ms: '2678400000'
    min.compaction.lag.ms: '43200000'
    max.compaction.lag.ms: '46800000'
    delete.retention.ms: '2678400000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.samples
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 1
  replicas: 3
  config:
    cleanup.policy: delete
    max.message.bytes: '8100000'
    segment.ms: '3600000'
    retention.ms: '86400000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.vectors
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 1
  replicas: 3
  config:
    cleanup.policy: compact
    max.message.bytes: '8100000'
    segment.ms: '3600000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.state
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 1
  replicas: 3
  config:
    cleanup.policy: compact
    max.message.bytes: '8100000'
    segment.ms: '3600000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.alerts
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 1
  replicas: 3
  config:
    cleanup.policy: delete
    max.message.bytes: '8100000'
    segment.ms: '3600000'
    retention.ms: '2678400000'
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: feelwire.dead-letters
  labels:
    strimzi.io/cluster: events
spec:
  partitions: 1
  replicas: 3
  config:
    cleanup.policy: delete
    max.message.bytes: '8100000'
    segment.ms: '3600000'
    retention.ms: '604800000'
