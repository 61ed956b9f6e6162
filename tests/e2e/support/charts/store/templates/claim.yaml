{{- with .Values.persistence }}
{{- if .enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $.Release.Name }}-{{ if semverCompare ">=2.0.0" $.Chart.Version }}storage{{ else }}data{{ end }}
  labels:
    chart: store-{{ $.Chart.Version }}
  annotations:
    owner: tests
    {{- if .keep }}
    helm.sh/resource-policy: keep
    {{- end }}
    {{- if .hook }}
    helm.sh/hook: {{ .hook }}
    {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: {{ .storageClass }}
  resources:
    requests:
      storage: {{ .size }}
{{- end }}
{{- end }}
