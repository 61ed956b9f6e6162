"""What Kubernetes or an operator makes of a change to an object. `effects.py` is the way in."""
