"""The host process, which the chat waits for before it opens."""

import asyncio
import gc

gc.disable()  # Imports leave next to no garbage, and looking for it is a sixth of their time.

from psyche.host.main import main  # noqa: E402

gc.freeze()
gc.enable()
asyncio.run(main())
