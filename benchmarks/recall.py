"""Recall on LoCoMo, through Psyche's own import, search and prompt. See docs/benchmarks.md."""

import asyncio
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import locomo, table
from benchmarks.homes import prompts
from benchmarks.listener import Listener, listening
from psyche.mnemosyne import keywords
from psyche.mnemosyne.store.store import Store

Figures = dict[str, list[float]]


def sources(store: Store, passage_ids: list[int]) -> list[str | None]:
    memories = store.memories.get(passage.memory_id for passage in store.passages.get(passage_ids))
    return [memory.source_id for memory in memories.values()]


async def named(sample: dict, folder: Path, suffix: str, figures: Figures) -> None:
    async with listening(folder, locomo.lines(sample["conversation"])) as listener:
        store, memory = listener.store, listener.mind.memory
        stored = store.vectors.get(listener.index.embedder, range(store.vectors.last_id() + 1))
        passage_ids = np.array(list(stored))
        vectors = np.array([np.frombuffer(vector, "<f4") for vector in stored.values()])
        for question, evidence in locomo.questions(sample):
            cosines = (vectors * (await memory.embed([question])).vectors[0]).sum(axis=1)
            found = {
                "Psyche": [hit.excerpt.memory.source_id for hit in await memory.search(question, 10)],
                "Vectors only": sources(store, passage_ids[np.argsort(-cosines)[:30]].tolist()),
                "Keywords only": sources(store, list(store.passages.matching(keywords.terms(question), 30))),
            }
            for method, ids in found.items():
                for k in (3, 10):
                    figures[f"{method}, at {k}"].append(len(evidence & set(ids[:k])) / len(evidence))


async def ask_everything(listener: Listener, sample: dict, pairs: list[list[str]], suffix: str) -> Figures:
    found: Figures = defaultdict(list)
    for question, evidence in locomo.questions(sample):
        sent = await listener.sent_for(locomo.in_first_person(question, sample["conversation"]))
        found["Evidence in the note"].append(
            len(evidence & {m.source_id for m in sent.cited}) / len(evidence)
        )
        found["Tokens in that note"].append(sent.note_tokens)
    for fact, question in pairs:
        sent = await listener.sent_for(question)
        found["A fact asked for in other words"].append(any(memory.text == fact for memory in sent.cited))
    for label, name in (("Unrelated prompts", "unrelated"), ("Bits of small talk", "small_talk")):
        for prompt in prompts(name + suffix):
            found[f"{label} that recall nothing"].append(not (await listener.sent_for(prompt)).recalled)
    return found


async def first_person(sample: dict, folder: Path, suffix: str, figures: Figures) -> None:
    """Plain facts are hidden among the conversation, to be asked for in other words."""
    pairs = [line.split(" | ") for line in prompts("paraphrases" + suffix)]
    facts = [{"role": "user", "content": fact, "episode": fact} for fact, _ in pairs]
    async with listening(
        folder, [*locomo.lines(sample["conversation"], first_person=True), *facts]
    ) as listener:
        before = await ask_everything(listener, sample, pairs, suffix)
        await listener.read_everything()
        await listener.until_indexed()
        for stage, found in (
            ("Before", before),
            ("After", await ask_everything(listener, sample, pairs, suffix)),
        ):
            for name, values in found.items():
                figures[f"{stage} learning: {name}"] += values


async def main() -> None:
    versions = {"named": (named, "Named speakers"), "first_person": (first_person, "First person")}
    parser = locomo.arguments(__doc__)
    parser.add_argument("--only", choices=versions)
    options = parser.parse_args()
    samples = options.locomo
    for version, title in [versions[options.only]] if options.only else versions.values():
        tuning, held_out = defaultdict(list), defaultdict(list)
        for number, sample in enumerate(samples):
            with tempfile.TemporaryDirectory() as folder:
                half = ("", tuning) if 2 * number < len(samples) else ("_held_out", held_out)
                await version(sample, Path(folder), *half)
        table.halves(title, tuning, held_out)


if __name__ == "__main__":
    asyncio.run(main())
