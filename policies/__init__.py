"""k8s-guard: a Pulumi policy pack that stops a small edit from destroying Kubernetes data."""

__version__ = "0.2.0"
