description: Stops a small edit from destroying Kubernetes data.
version: 0.1.0
runtime:
  name: python
  options:
    virtualenv: venv
