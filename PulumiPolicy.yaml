description: Stops a small edit from destroying Kubernetes data.
version: 0.2.0
runtime:
  name: python
  options:
    virtualenv: venv
