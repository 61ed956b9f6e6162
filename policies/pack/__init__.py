"""The adapter to the Pulumi policy SDK."""
