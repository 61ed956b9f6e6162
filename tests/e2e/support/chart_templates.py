"""Helm templates for the small charts that cases write for themselves."""

import json

NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}-extra\n"
KEEP = {"helm.sh/resource-policy": "keep"}


def hook(events, policy=None):
    return {"helm.sh/hook": events} | ({"helm.sh/hook-delete-policy": policy} if policy else {})


def annotated(text, annotations):
    return text.replace("metadata:\n", f"metadata:\n  annotations: {json.dumps(annotations)}\n", 1)


def claim(annotations=None, size="10Gi", storage_class="fast", name="data"):
    text = f"""apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {name}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: {storage_class}
  resources:
    requests:
      storage: {size}
"""
    return annotated(text, annotations or {})


def user(annotations=None):
    """A Deployment that mounts the claim. Unlike a Job, it is a hook that needs no pod to run."""
    text = """apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers: [{name: a, image: none}]
      volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]
"""
    return annotated(text, annotations or {})


def only_if(condition, text):
    return "{{- if " + condition + " }}\n" + text + "{{- end }}\n"
