"""`psyche memory ...`"""

import asyncio
import threading
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from psyche.cli import console, session
from psyche.errors import ConfigError
from psyche.messages import MAX_MESSAGE_CHARACTERS, Hit
from psyche.text import byline, one_line, printable

app = typer.Typer(help="Look into what Psyche remembers.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def search(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="What to look for, or - to read one query a line.")],
    count: Annotated[int, typer.Option("-n", min=1, max=1000, help="How many results.")] = 5,
    as_json: session.JsonOption = False,
) -> None:
    """Search memories by meaning and keyword, best first."""
    home, settings = session.configure(context)
    if not settings.memory.enabled:
        raise ConfigError("Memory is off, so there is nothing to search. Set `memory.enabled` to true.")

    async def work() -> None:
        async with session.headless(home, settings) as client:
            await client.wait_for_index()
            async for line in _queries(query):
                _show(await client.search(line, count), as_json=as_json)

    session.run(work())


async def _queries(query: str) -> AsyncIterator[str]:
    """Answers each line as it comes, so a program can hold a dialogue over the pipes."""
    if query != "-":
        yield query
        return
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        with console.standard_input(errors="replace") as source:
            for line in source:
                loop.call_soon_threadsafe(lines.put_nowait, line[:MAX_MESSAGE_CHARACTERS].strip())
        loop.call_soon_threadsafe(lines.put_nowait, None)

    # A daemon, because a read that is waiting for input must not keep a signal from ending the process.
    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line


def _show(hits: list[Hit], *, as_json: bool) -> None:
    if as_json:
        console.write_json(
            [
                console.memory_json(hit.excerpt.memory)
                | {"score": round(hit.score, 4), "relevant": hit.relevant}
                for hit in hits
            ]
        )
        return
    if not hits:
        console.remark("Nothing found.")
    for hit in hits:
        weak = "" if hit.relevant else " (weak match)"
        console.write(printable(f"{byline(hit.excerpt.memory)}{weak}: {one_line(hit.excerpt.text, 300)}"))
