"""The `psyche` command. Each module imports what is slow only when its command runs."""

import gc

# At Python's default threshold of 700, a sixth of the launch is spent on garbage collection during imports.
gc.set_threshold(50_000)
