name: shop
description: A Namespace and a claim on an explicit provider. `make demo` deploys and edits it.
runtime: python
