"""The host process. The chat waits for it before opening, so it starts as quickly as it can."""

import asyncio
import gc
import os

# Workers inherit this. Each of numpy's threads would spin for a while at its import, and take a model's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.disable()  # Imports leave next to no garbage, and looking for it is a sixth of their time.

from psyche.host.main import main  # noqa: E402

gc.freeze()
gc.set_threshold(20_000, 3, 30)  # A full collection in the middle of a long listing would stall others.
gc.enable()
asyncio.run(main())
