"""Which steps Pulumi will take for a resource, and for those that it drags along."""
