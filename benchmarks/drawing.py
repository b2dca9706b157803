"""How the screen keeps up with a stream, beside Textual's own Markdown. See docs/benchmarks.md."""

import asyncio
import itertools
import re
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from textual.app import App
from textual.containers import VerticalScroll
from textual.widgets import Markdown

from psyche.agent.toolbox import builtin_toolbox
from psyche.agent.workspace import Workspace
from psyche.elpis.remote.listing import models_on_server
from psyche.home import Home
from psyche.tui.app import PsycheApp
from psyche.tui.launch import Launch
from psyche.types.events import TextDelta
from psyche.types.messages import Message, now
from tests.support.minds import Rig, until

TOKENS, RATE, SIZE = 3000, 100, (100, 40)
LAST = "Finis"
PROBE_SECONDS = 0.005

SECTION = """## Part {n}

Some **bold** and *slanted* words, with `code` and a [link](https://example.com/{n}).

- An item with **weight**
  - A nested item with `code`
- Another item

| Name | Size | Note |
|---|---|---|
| alpha | {n} | *first* |
| beta | 22 | `second` |

```python
def part_{n}(values: list[int]) -> int:
    return sum(value * {n} for value in values)
```

> A quotation to end on.

"""


def pieces(head: str, unit: str, tail: str = "") -> list[str]:
    """A reply cut into pieces of about four characters, as tokens are."""
    units = (re.findall(r"(?s).{1,4}", unit.format(n=n)) for n in itertools.count())
    return [head, *itertools.islice(itertools.chain.from_iterable(units), TOKENS - 2), f"{tail}\n\n{LAST}"]


MIXED = pieces("Here.\n\n", SECTION)
SHAPES = {
    "one code block": pieces("```python\n", "total_{n} = compute(values, {n})  # step\n", "\n```"),
    "one list": pieces("Here:\n\n", "- Item **{n}** with `code` and more words\n"),
    "one table": pieces("| A | B | C |\n|---|---|---|\n", "| row {n} | *value* | `code` |\n"),
}


class Stream:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self.due = 0.0
        """When the last token is due, however late a busy event loop takes it."""

    async def __aiter__(self) -> AsyncIterator[str]:
        began = time.monotonic()
        self.due = began + (len(self._texts) - 1) / RATE
        for number, text in enumerate(self._texts):
            await asyncio.sleep(began + number / RATE - time.monotonic())
            yield text


async def watch(app: App, stream: Stream, start: Callable[[], object]) -> tuple[float, float, float]:
    """The event loop's lag at p95, the time from the last token until it is on screen, and the CPU share."""
    lags, began, cpu = [], time.monotonic(), time.process_time()
    _running = start()
    while not (stream.due and time.monotonic() > stream.due and on_screen(app)):
        before = time.monotonic()
        await asyncio.sleep(PROBE_SECONDS)
        lag = time.monotonic() - before - PROBE_SECONDS
        # A key pressed at any moment of a stall waits out the rest of it, so a stall counts for its length.
        lags += [lag - n * PROBE_SECONDS for n in range(1 + int(lag / PROBE_SECONDS))]
    ended = time.monotonic()
    return (
        statistics.quantiles(lags, n=20)[-1],
        ended - stream.due,
        (time.process_time() - cpu) / (ended - began),
    )


def on_screen(app: App) -> bool:
    return any(LAST in strip.text for strip in app.screen._compositor.render_strips())


async def stock(texts: list[str]) -> tuple[float, float, float]:
    class Stock(App):
        def compose(self):
            yield VerticalScroll(Markdown())

    async def play() -> None:
        writer = Markdown.get_stream(app.query_one(Markdown))
        async for text in stream:
            await writer.write(text)
        await writer.stop()

    app, stream = Stock(), Stream(texts)
    async with app.run_test(size=SIZE):
        app.query_one(VerticalScroll).anchor()
        return await watch(app, stream, lambda: asyncio.create_task(play()))


async def psyche(texts: list[str], earlier: int = 0) -> tuple[float, float, float]:
    async def generate(*_):
        async for text in stream:
            yield TextDelta(text)

    stream = Stream(texts)
    with tempfile.TemporaryDirectory() as folder:
        (home := Home.at(Path(folder))).create()
        home.welcomed.touch()
        async with Rig(home, dreams={"enabled": False}) as rig:
            with rig.store.transaction():
                for n in range(earlier):
                    role, text = ("assistant", SECTION.format(n=n)) if n % 2 else ("user", f"Question {n}")
                    rig.store.messages.add(Message(rig.episode, n, role, text, now(), "benchmark"))
                rig.store.episodes.clear_context(rig.episode, max(0, earlier - 40))
            rig.backend.generate = generate
            rig.clock = now  # So that the reply is saved twice a second, as it really is.
            app = PsycheApp(
                rig.mind, Launch(home, rig.settings, Workspace(folder), builtin_toolbox(), models_on_server)
            )
            async with app.run_test(size=SIZE) as pilot:
                await until(lambda: app.chat.session.episode_id)
                await pilot.pause(1)
                return await watch(app, stream, lambda: app.chat._submit("Go"))


async def main() -> None:
    print(f"{TOKENS:,} tokens at {RATE} a second      lag p95 (50 ms)   / stock   drawn after (500 ms)   CPU")
    baseline = await stock(MIXED)
    cases = {"Psyche": lambda: psyche(MIXED), "Psyche, after 2,000 messages": lambda: psyche(MIXED, 2000)}
    cases |= {f"Psyche, {name}": lambda texts=texts: psyche(texts) for name, texts in SHAPES.items()}
    show("Textual's Markdown stream", baseline, baseline)
    for name, case in cases.items():
        show(name, await case(), baseline)


def show(name: str, result: tuple[float, float, float], baseline: tuple[float, float, float]) -> None:
    lag, drawn, cpu = result
    print(
        f"  {name:<32} {lag * 1e3:9.0f} ms {lag / baseline[0]:11.2f} {drawn * 1e3:17.0f} ms {cpu:7.0%}",
        flush=True,
    )


if __name__ == "__main__":
    asyncio.run(main())
