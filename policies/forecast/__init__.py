"""What the engine, then Helm, then Kubernetes will do. It asks only the world that it is given."""
