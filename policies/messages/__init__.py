"""Everything that the user reads."""
