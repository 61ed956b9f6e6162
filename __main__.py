"""The entry point that Pulumi runs for `--policy-pack`."""

from policies.pack.server import serve

serve()
