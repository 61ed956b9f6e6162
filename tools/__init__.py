"""What the demo and the tests need, and the pack does not."""
