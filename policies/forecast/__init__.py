"""What the engine, then Helm, then Kubernetes will do. `forecast.py` is the way in."""
