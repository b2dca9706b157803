"""Lives two weeks with Psyche, and checks what it then has in mind. See docs/benchmarks.md.

A life is a TOML file of `days` and `probes`, with local times. Psyche sleeps after each day. A probe opens a
new episode at its time, knowing only the days before it. It passes if the prompt that is sent has every
phrase in `needs`, and has those in `not_as_current` only on lines that are marked as changed or that give
the change.

Case is ignored. In a phrase, `|` separates alternatives, and ` + ` joins parts that must be on one line.
"""

import argparse
import asyncio
import re
import tempfile
import tomllib
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from benchmarks import table
from benchmarks.homes import LIVES, pulled
from benchmarks.listener import Listener, listening

_DATE_SAID = re.compile(r"\d+ \w+ \d{4}")


def holds(line: str, phrase: str) -> bool:
    parts = phrase.casefold().split(" + ")
    return all(any(choice in line.casefold() for choice in part.split("|")) for part in parts)


def faults(probe: dict, text: str) -> list[str]:
    """The date on which a thing was said is taken off, so that it cannot pass for the date it happens."""
    lines = [_DATE_SAID.sub("", line, count=1) for line in text.splitlines()]
    missing = [phrase for phrase in probe["needs"] if not any(holds(line, phrase) for line in lines)]
    current = [
        line
        for line in lines
        if "changed since" not in line and not any(holds(line, phrase) for phrase in probe["needs"])
    ]
    stale = [
        phrase for phrase in probe.get("not_as_current", ()) if any(holds(line, phrase) for line in current)
    ]
    return [*(f"lacks {phrase}" for phrase in missing), *(f"still has {phrase}" for phrase in stale)]


async def live_day(listener: Listener, day: dict, *, sleep: bool) -> None:
    listener.now = day["at"].astimezone()
    await listener.new_episode()
    for text in day["says"]:
        await listener.say(text)
        await listener.until_indexed()
        listener.pass_time(minutes=2)
    if sleep:
        listener.pass_time(hours=2)
        await listener.mind.dream()
        await listener.until_indexed()


async def try_probe(listener: Listener, probe: dict, *, show: bool) -> bool:
    listener.now = probe["at"].astimezone()
    sent = await listener.sent_for(probe["says"], private=False)
    _persona, _, known = sent.prompt.turns[0].content.partition("\n\n")
    found = faults(probe, f"{known}\n{sent.note}")
    if show:
        print(f"\n{probe['group']}: {probe['says']} -> {'; '.join(found) or 'passes'}\n{sent.note}")
    return not found


def time_of(entry: dict) -> tuple[datetime, bool]:
    """A probe comes before a day of the same time."""
    return entry["at"], "group" not in entry


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lives", nargs="*", default=["fortnight"], help=f"the names of files in {LIVES}")
    parser.add_argument("--model", default="", help="without one, a fake replies and only the rules learn")
    parser.add_argument("--awake", action="store_true", help="never sleep")
    parser.add_argument("--association-embedder", help="in place of the default")
    parser.add_argument(
        "--show", action="store_true", help="print each probe's note, and the last system turn"
    )
    options = parser.parse_args()
    model = options.model and pulled(options.model)
    memory = {"association_embedder": options.association_embedder} if options.association_embedder else {}
    for name in options.lives:
        life, passes = tomllib.loads((LIVES / f"{name}.toml").read_text()), defaultdict(list)
        with tempfile.TemporaryDirectory() as folder:
            async with listening(Path(folder), [], model, **memory) as listener:
                for entry in sorted([*life["days"], *life["probes"]], key=time_of):
                    if "group" in entry:
                        passes[entry["group"]].append(await try_probe(listener, entry, show=options.show))
                    else:
                        await live_day(listener, entry, sleep=not options.awake)
                if options.show:
                    print("\n" + (await listener.sent_for("hi", private=False)).prompt.turns[0].content)
        table.heading(name, "passed", "of")
        for group, results in (
            *sorted(passes.items()),
            ("all", [one for some in passes.values() for one in some]),
        ):
            table.row(group, str(sum(results)), str(len(results)))


if __name__ == "__main__":
    asyncio.run(main())
