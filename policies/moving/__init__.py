"""`k8s-guard move` and `k8s-guard restore`: the only code that writes to a cluster or a state."""
