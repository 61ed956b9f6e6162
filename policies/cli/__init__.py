"""The `k8s-guard` command."""
