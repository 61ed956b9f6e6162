{{- with .Values.statefulSet }}
{{- if .enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $.Release.Name }}
spec:
  replicas: {{ .replicas }}
  serviceName: db
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy:
    whenScaled: {{ .whenScaled }}
  selector:
    matchLabels: {app: {{ $.Release.Name }}}
  template:
    metadata:
      labels: {app: {{ $.Release.Name }}}
    spec:
      containers: [{name: db, image: none}]
  {{- if .size }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .size }}}}
  {{- end }}
{{- end }}
{{- end }}
