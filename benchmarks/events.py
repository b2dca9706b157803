"""The events that are found in casually typed, model-labelled messages. See docs/benchmarks.md."""

import argparse
import json
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import fmean

from psyche.core.transcripts.user_messages import store_from_chat
from psyche.learning.events import record_at_once
from psyche.mnemosyne.store.store import Store
from psyche.types.agenda import AgendaEntry


def entries_from(text: str, said_at: datetime) -> list[AgendaEntry]:
    """What the message puts on the agenda of an empty home, as it is sent."""
    store = Store(None)
    message = store_from_chat(store, store.episodes.start(said_at), text, origin="benchmark", now=said_at)
    record_at_once(store, message.id, said_at)
    return store.agenda.upcoming(said_at.date())


def score(labels: list[dict], entries: list[AgendaEntry]) -> dict[str, list[bool]]:
    """An entry is a labelled event's if its text has one of that event's key words. Any other is false."""
    verdicts, left = defaultdict(list), list(entries)
    for label in labels:
        named = [entry for entry in left if any(key in entry.text.lower() for key in label["keys"])]
        on_the_day = [entry for entry in named if entry.when.first_day.isoformat() in label["days"]]
        verdicts["Events found"].append(bool(named))
        if named:
            left.remove(entry := (on_the_day or named)[0])
            verdicts["On the right day"].append(bool(on_the_day))
            if label["time"]:
                verdicts["At the right time"].append(f"{entry.when.starts_at:%H:%M}" == label["time"])
        if label["reminder"]:
            verdicts["Reminders set"].append(any(entry.kind == "reminder" for entry in on_the_day))
    verdicts["False, of all entries"] = [entry in left for entry in entries]
    if not labels:
        verdicts["Messages with no event that got one"] = [bool(entries)]
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="events_held_out", choices=("events", "events_held_out"))
    figures = defaultdict(list)
    text = Path(__file__).with_name("prompts").joinpath(f"{parser.parse_args().set}.jsonl").read_text()
    for message in map(json.loads, text.splitlines()):
        entries = entries_from(message["text"], datetime.fromisoformat(message["said_at"]).astimezone())
        for name, verdicts in score(message["events"], entries).items():
            figures[name] += verdicts
    for name, verdicts in sorted(figures.items()):
        print(f"{name:<40}{fmean(verdicts):>7.3f}  of {len(verdicts)}")


if __name__ == "__main__":
    main()
