image:
  # Required: where you pushed the image that deploy/Dockerfile builds.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# feelwire's TOML file, as YAML: docs/configuration.md lists the keys. A change restarts the pods.
# Helm catches a misspelt value anywhere but here; these are checked by each pod as it starts.
settings:
  kafka:
    # Required. KEDA connects from its own namespace, so give full names.
    servers: ""
    prefix: ""
    partitions: 6
  # Required, here or as secrets.redisUrl: url, such as redis://redis:6379/0.
  redis: {}

# Keys of Secrets that you already have, each as {name: SECRET, key: KEY}.
# A pod gets only those that it uses.
secrets:
  kafkaPassword: {}
  kafkaCa: {}
  kafkaCert: {}
  kafkaKey: {}
  redisUrl: {}
  redisPassword: {}
  redisCa: {}
  # Required with ingest.x.
  xBearerToken: {}
  # Required with the board.
  boardToken: {}
  alertsWebhook: {}

# Give one of the three. A change reaches the running pods without a restart.
watchlist:
  # Names, or tables such as {name: Acme, aliases: [Acme Air]}.
  targets: []
  # A ConfigMap with the key watchlist.toml.
  existingConfigMap: ""
  # A Secret with that key, for a watchlist that holds webhook addresses.
  existingSecret: ""

ingest:
  bluesky:
    enabled: true
  x:
    enabled: false
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {cpu: "1", memory: 512Mi}

embed:
  enabled: true
  # For the checkpoint. The volume outlives `helm uninstall`.
  storage:
    size: 2Gi
    # By default the cluster's.
    className: ""
  resources:
    requests: {cpu: 100m, memory: 640Mi}
    limits: {cpu: "1", memory: 1536Mi}

scorer:
  replicas: 2
  # Needs KEDA 2.13 or later. It replaces `replicas`, and logs in with the workers' Secrets.
  autoscaling:
    enabled: false
    minReplicas: 1
    # Scorers beyond settings.kafka.partitions would have no work.
    maxReplicas: 6
    # Waiting posts for each scorer: about 25 seconds of work for the accurate model.
    lagThreshold: 10000
  resources:
    requests: {cpu: 250m, memory: 448Mi}
    # The scorer starts one thread for each whole core of this limit.
    # It needs cgroup v2 to see the limit; otherwise set settings.threads.
    limits: {cpu: "1", memory: 1Gi}

board:
  enabled: true
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {cpu: "1", memory: 512Mi}

# For every pod.
pods:
  # A stop takes up to about 30 seconds while Kafka is down.
  terminationGracePeriodSeconds: 60
  # The user, group and volume owner. null leaves them to the platform, as OpenShift wants.
  user: 10001
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may scrape the metrics.
  metricsFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}
  # Peers that may open the board, such as your ingress controller. `kubectl port-forward` needs none.
  boardFrom: []
  # Egress rules. With none, all is allowed; with any, only these and DNS.
  egress: []

monitoring:
  # These two need the Prometheus Operator, which selects them by their labels.
  # A release named feelwire has the job NAMESPACE/feelwire, and its rules watch only that job.
  podMonitor:
    enabled: false
    labels: {}
    interval: 15s
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar. It serves every release, so enable it in only one.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
