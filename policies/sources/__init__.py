"""Everything that reads the outside: the CLI process, the state, the provider plugin."""
