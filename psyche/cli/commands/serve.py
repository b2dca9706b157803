"""`psyche serve`"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients import reminders
from psyche.clients.client import Client
from psyche.server.remote_sessions import RemoteSessions
from psyche.types.agenda import AgendaEntry


def serve(
    context: typer.Context,
    http_port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 9000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    mcp: Annotated[
        bool, typer.Option("--mcp", help="Speak MCP on standard input and output instead.")
    ] = False,
    print_key: Annotated[
        bool, typer.Option("--print-key", help="Print the key that clients need, and exit.")
    ] = False,
    model: options.ModelOption = None,
) -> None:
    """Share this mind through the OpenAI API and MCP."""
    from psyche.cli import connect
    from psyche.server import mcp_server, web

    home, settings = options.configure(context, model)
    if print_key:
        console.write(web.api_key(home, settings))
        return
    # Without a handler, Python prints the libraries' log messages, which can quote a request.
    logging.getLogger().addHandler(logging.NullHandler())

    @asynccontextmanager
    async def connected() -> AsyncIterator[tuple[Client, RemoteSessions]]:
        async with running.connected(
            home, settings, model_required=options.model_required(context, model)
        ) as client:
            shared = settings.memory.enabled
            sessions = RemoteSessions(
                lambda: connect.to_home_again(home, settings) if shared else nullcontext(client)
            )
            async with aclosing(sessions):
                yield client, sessions

    async def serve_on_pipes() -> None:
        async with connected() as (client, sessions):
            # The server's task is shielded, because the SDK's read of standard input cannot be cancelled.
            await asyncio.shield(
                asyncio.create_task(mcp_server.build(client, sessions, settings).run_stdio_async())
            )

    async def serve_on_http() -> None:
        policy = web.policy(home, settings, host)
        with web.listen(host, http_port) as listener:
            async with connected() as (client, sessions):
                await running.fetch_model(client, settings.model.name)
                await client.start_background()
                address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
                console.inform(f"The OpenAI API is at {address}/v1, and MCP at {address}/mcp")
                console.inform(
                    "`psyche serve --print-key` prints the key." if policy.key else "No key is asked for."
                )
                if not (await client.status()).model:
                    console.inform(
                        "No model is chosen, so only memory and mood will work. Pass --model NAME."
                    )
                watching = asyncio.create_task(reminders.watch(client, lambda due: None, _ring))
                try:
                    await web.run(web.application(client, sessions, settings, policy), listener)
                finally:
                    watching.cancel()

    running.run(serve_on_pipes() if mcp else serve_on_http(), abrupt=mcp)


def _ring(entry: AgendaEntry) -> None:
    console.ring_bell()
    console.inform(f"Reminder: {entry.text}")
