"""What the engine, the provider and Helm will do. Pure, but for the probe that it is given."""
