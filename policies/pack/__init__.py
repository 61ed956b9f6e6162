"""The adapter to the Pulumi policy SDK."""

import gc

# The pack's modules and the state hold no garbage, and the collector would scan them in vain.
gc.set_threshold(100_000)
