"""A rig's mind behind each of the real transports, on loopback."""

import asyncio
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from itertools import cycle

import httpx2
import mcp
import openai
from mcp.client.streamable_http import streamable_http_client

from psyche.clients import mcp_channel
from psyche.clients.proxy import opened
from psyche.clients.socket_channel import MAX_FRAME_BYTES, SocketChannel
from psyche.host import socket
from psyche.host.handshake import Handshake
from psyche.host.host import Host
from psyche.server import web
from psyche.server.remote_sessions import RemoteSessions


class Site:
    def __init__(self, rig, connect=None):
        self.rig, self.port = rig, 0
        self.sessions = RemoteSessions(connect or (lambda: nullcontext(rig.mind)))
        self.key = web.api_key(rig.home, rig.settings)

    async def start(self):
        listener = web.listen("127.0.0.1", self.port)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        rules = web.policy(self.rig.home, self.rig.settings, "127.0.0.1")
        self._task = asyncio.create_task(
            web.run(web.application(self.rig.mind, self.sessions, self.rig.settings, rules), listener)
        )
        await asyncio.sleep(0)

    async def stop(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    async def __aenter__(self):
        await self.start()
        self.http = httpx2.AsyncClient(
            base_url=self.url, headers={"Authorization": f"Bearer {self.key}"}, trust_env=False, timeout=60
        )
        self.openai = openai.AsyncOpenAI(
            base_url=f"{self.url}/v1",
            api_key=self.key,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(trust_env=False),
        )
        return self

    async def __aexit__(self, *_):
        await self.http.aclose()
        await self.openai.close()
        await self.stop()
        await self.sessions.aclose()

    def mcp(self, **options):
        return mcp.Client(streamable_http_client(f"{self.url}/mcp", http_client=self.http), **options)

    async def chat(self, *texts, model="psyche-local", **fields):
        """Texts are the user's and the assistant's in turn. A dict is a message as it is."""
        return await self.openai.chat.completions.create(model=model, messages=messages(*texts), **fields)


def messages(*texts):
    roles = cycle(("user", "assistant"))
    return [text if isinstance(text, dict) else {"role": next(roles), "content": text} for text in texts]


def over_http(site):
    return opened(
        mcp_channel.McpChannel(mcp_channel.over_http(site.url, site.key, on_this_machine=True), site.url)
    )


@asynccontextmanager
async def hosted(rig):
    """Yields a way to connect."""
    host = Host(rig.shared, rig.settings)
    server = await asyncio.start_unix_server(
        host.handle_connection, sock=socket.listen(rig.home), limit=MAX_FRAME_BYTES
    )

    def connect(settings=rig.settings, warn=print, **handshake):
        return opened(
            SocketChannel(partial(socket.connect, rig.home, Handshake(settings=settings, **handshake), warn))
        )

    anchor = await socket.connect(
        rig.home, Handshake(settings=rig.settings), print
    )  # So that no test's client is the last.
    try:
        yield connect
    finally:
        server.close()
        anchor[1].close()
        await host.close()
