greeting: hello
persistence:
  enabled: true
  size: 10Gi
  storageClass: fast
  keep: false
  hook: ""
statefulSet:
  enabled: false
  size: 10Gi
  replicas: 2
  whenScaled: Retain
crd: false
