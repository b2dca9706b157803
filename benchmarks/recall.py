"""Recall on LoCoMo, through Psyche's own import and search. See docs/benchmarks.md."""

import asyncio
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks import locomo
from benchmarks.homes import prompts, remembering
from psyche.core import note
from psyche.core.budget import Budget
from psyche.learning import reconcile
from psyche.learning.user_statements import UserStatements
from psyche.mnemosyne import keywords
from psyche.mnemosyne.english import cues
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import Excerpt, Memory, MemoryFilter, now

Figures = dict[str, list[float]]


class Estimator:
    """Stands in for a chat model's tokeniser, at four characters a token."""

    async def count(self, texts: list[str]) -> list[int]:
        return [len(text) // 4 + 1 for text in texts]


async def noted(recall: Recall, text: str) -> tuple[Excerpt, ...]:
    budget = Budget(8192, 2048)
    hits = await recall.search(text, note.hits_to_search_for(budget.memories_in_note))
    return await note.choose(hits, Estimator(), room=budget.note, count=budget.memories_in_note)


def sources(store: Store, passage_ids: list[int]) -> list[str | None]:
    memories = store.memories.get(passage.memory_id for passage in store.passages.get(passage_ids))
    return [memory.source_id for memory in memories.values()]


async def silence(recall: Recall, suffix: str, figures: Figures) -> None:
    for label, name in (("Other subjects", "unrelated"), ("Bits of small talk", "small_talk")):
        for prompt in prompts(name + suffix):
            figures[f"{label} that recall nothing"].append(not await noted(recall, prompt))


async def named(sample: dict, folder: Path, suffix: str, figures: Figures) -> None:
    async with remembering(folder, locomo.lines(sample["conversation"])) as (store, index):
        recall = Recall(store, index, now)
        model = SentenceTransformer(index.embedder, device="cpu", local_files_only=True)
        stored = store.vectors.get(index.embedder, range(store.vectors.last_id() + 1))
        passage_ids, vectors = (
            np.array(list(stored)),
            np.array([np.frombuffer(v, "<f4") for v in stored.values()]),
        )
        for question, evidence in locomo.questions(sample):
            cosines = vectors @ model.encode(index.traits.query_prefix + question, show_progress_bar=False)
            hits = await recall.search(question, 10)
            found = {
                "Psyche": [hit.excerpt.memory.source_id for hit in hits],
                "Vectors only": sources(store, passage_ids[np.argsort(-cosines)[:30]].tolist()),
                "Keywords only": sources(store, list(store.passages.matching(keywords.terms(question), 30))),
            }
            for method, ids in found.items():
                for k in (3, 10):
                    figures[f"{method}, at {k}"].append(len(evidence & set(ids[:k])) / len(evidence))
            figures["Questions that recall something"].append(any(hit.relevant for hit in hits))
        await silence(recall, suffix, figures)


def learn(store: Store) -> None:
    """The facts that the rules find, which is all that sleep gets from `tiny` but for rewording."""
    for said in reversed(store.memories.latest(MemoryFilter("message"), None)):
        for clause, claim in UserStatements.of(store, said.id).claims():
            if cues.is_lasting(clause.text, store.entities.names()):
                reconcile.reconcile(store, claim, reconcile.neighbours(store, claim), now())


def cited(store: Store, excerpts: tuple[Excerpt, ...]) -> list[Memory]:
    """A fact stands for the messages that it quotes."""
    ids = (receipt.message_id for excerpt in excerpts for receipt in excerpt.memory.receipts)
    return list(store.memories.get(ids).values())


async def first_person(sample: dict, folder: Path, suffix: str, figures: Figures) -> None:
    """Plain facts are hidden among the conversation, to be asked for in other words."""
    pairs = [line.split(" | ") for line in prompts("paraphrases" + suffix)]
    facts = [{"role": "user", "content": fact, "episode": fact} for fact, _ in pairs]
    lines = [*locomo.lines(sample["conversation"], first_person=True), *facts]
    async with remembering(folder, lines) as (store, index):
        recall = Recall(store, index, now)
        for stage in ("Before", "After"):
            found: Figures = defaultdict(list)
            for question, evidence in locomo.questions(sample):
                sent = await noted(recall, locomo.in_first_person(question, sample["conversation"]))
                ids = {memory.source_id for memory in cited(store, sent)}
                found["Evidence in the note sent"].append(len(evidence & ids) / len(evidence))
                found["Questions that recall something"].append(bool(sent))
            for fact, question in pairs:
                sent = await noted(recall, question)
                found["A fact asked for in other words"].append(
                    any(m.text == fact for m in cited(store, sent))
                )
            await silence(recall, suffix, found)
            for name, values in found.items():
                figures[f"{stage} learning: {name}"] += values
            if stage == "Before":
                learn(store)
                index.refresh()
                await index.wait_until_current()


async def main() -> None:
    samples = locomo.arguments(__doc__).parse_args().locomo
    for version, title in ((named, "Named speakers"), (first_person, "First person")):
        tuning, held_out = defaultdict(list), defaultdict(list)
        for number, sample in enumerate(samples):
            with tempfile.TemporaryDirectory() as folder:
                half = ("", tuning) if 2 * number < len(samples) else ("_held_out", held_out)
                await version(sample, Path(folder), *half)
        print(f"{title:<58}{'tuning':>8}{'held out':>10}{'all':>8}")
        for name in tuning:
            means = map(statistics.mean, (tuning[name], held_out[name], tuning[name] + held_out[name]))
            print("  {:<56}{:>8.3f}{:>10.3f}{:>8.3f}".format(name, *means), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
