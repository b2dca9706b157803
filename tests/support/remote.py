"""A mind whose model is on a server."""

import socket
from contextlib import asynccontextmanager

from psyche.elpis.remote.backend import RemoteBackend
from tests.support.minds import Rig


class RemoteRig(Rig):
    def make_backend(self, window):
        return RemoteBackend(self.settings.model, self.bus)

    def make_model_source(self):
        return self.backend


@asynccontextmanager
async def connected(home, url, dreams=None, **model):
    rig = RemoteRig(home, model={"url": url} | model, dreams=dreams or {})
    try:
        async with rig:
            yield rig
    finally:
        await rig.backend.close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
