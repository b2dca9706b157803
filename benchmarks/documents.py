"""Whether the note that answers a question reaches the prompt. See docs/benchmarks.md."""

import argparse
import asyncio
import statistics
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import made_up_vaults, table
from benchmarks.homes import LIVES, prompts
from benchmarks.listener import Listener, listening
from psyche.mnemosyne import keywords
from psyche.mnemosyne.search.documents.vectors import as_rows


async def baselines(listener: Listener, question: str, count: int) -> dict[str, list[str]]:
    """The files of the best passages by each signal alone."""
    store, index = listener.store, listener.index
    stored = {number: vector for number, _, vector in store.document_index.vectors_after(0, -1)}
    query = np.frombuffer((await index.nearest(question, 1)).vector, "<f4")
    nearest = np.array(list(stored))[np.argsort(-(as_rows(stored.values()) @ query))[:count]].tolist()
    matching = store.document_index.matching(keywords.terms(question), count)
    return {
        name: [
            store.documents.passage(entry.passage_id).place.name
            for entry in store.document_index.entries(numbers, index.embedder)
        ]
        for name, numbers in (("BM25", matching), ("Vectors", nearest))
    }


async def measure(name: str, scratch: Path) -> None:
    figures = defaultdict(list)
    vault = made_up_vaults.write(scratch / "vault", notes := made_up_vaults.notes(name))
    async with listening(scratch / "home", []) as listener:
        listener.now = made_up_vaults.ASKED_AT
        await listener.follow(vault)
        for question, path in (questions := made_up_vaults.questions(name)):
            sent = await listener.sent_for(question)
            found = [excerpt.memory.place.name for excerpt in sent.recalled]
            figures["The right note is in the prompt"].append(path in found)
            figures["It is the first there"].append(found[:1] == [path])
            figures["Passages in the prompt"].append(len(found))
            figures["Tokens in that note"].append(sent.note_tokens)
            for count in (5, 8):
                for signal, best in (await baselines(listener, question, count)).items():
                    figures[f"{signal} alone, in the best {count} passages"].append(path in best)
        suffix = "_held_out" if name == "held_out" else ""
        for label, file in (("Unrelated prompts", "unrelated"), ("Bits of small talk", "small_talk")):
            for prompt in prompts(file + suffix):
                figures[f"{label} that recall nothing"].append(not (await listener.sent_for(prompt)).recalled)
        for day in tomllib.loads((LIVES / "fortnight.toml").read_text())["days"]:
            for text in day["says"]:
                sent = await listener.sent_for(text)
                figures["Everyday messages that recall nothing"].append(not sent.recalled)
    table.heading(f"{len(questions)} questions about {len(notes):,} notes")
    for label, values in figures.items():
        table.row(label, f"{statistics.fmean(values):.3f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", choices=("tuning", "held_out"))
    with tempfile.TemporaryDirectory() as scratch:
        await measure(parser.parse_args().vault, Path(scratch))


if __name__ == "__main__":
    asyncio.run(main())
