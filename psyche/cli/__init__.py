"""The `psyche` command. Each module imports what is slow only when its command runs."""

import gc

gc.set_threshold(50_000)  # At Python's 700, a sixth of the launch goes on searching imports for garbage.
