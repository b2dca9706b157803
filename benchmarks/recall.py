"""Recall on LoCoMo, through Psyche's own import and search. See docs/benchmarks.md."""

import argparse
import asyncio
import json
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from datetime import datetime
from pathlib import Path

from psyche.bulletin import Bulletin
from psyche.config import MemorySettings
from psyche.core import note
from psyche.core.budget import Budget
from psyche.home import Home
from psyche.messages import now
from psyche.mnemosyne import keywords
from psyche.mnemosyne.index import Index
from psyche.mnemosyne.recall import Recall
from psyche.mnemosyne.store import Store

UNRELATED = Path(__file__).with_name("unrelated.txt").read_text().splitlines()
"""Model-written: thirty questions on other subjects, and twenty pieces of small talk."""


class Estimator:
    """Stands in for a chat model's tokeniser, at four characters a token."""

    async def count(self, texts: list[str]) -> list[int]:
        return [len(text) // 4 + 1 for text in texts]


def lines(conversation: dict, *, first_person: bool = False) -> Iterator[dict]:
    sessions = (key for key in conversation if re.fullmatch(r"session_\d+", key))
    for session in sorted(sessions, key=lambda key: int(key.split("_")[1])):
        time = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").astimezone()
        for turn in conversation[session]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            line = {"id": turn["dia_id"], "episode": session, "content": turn["text"] + photo}
            if first_person:
                line["role"] = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
            else:
                line |= {"role": "user", "name": turn["speaker"]}
            yield line | {"created_at": time.isoformat()}


def questions(sample: dict) -> Iterator[tuple[str, set[str]]]:
    known = {line["id"] for line in lines(sample["conversation"])}
    for item in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(item.get("evidence", ())))) & known
        if item["category"] <= 4 and evidence:
            yield item["question"], evidence


def in_first_person(question: str, conversation: dict) -> str:
    for name, subject, possessive in (
        (conversation["speaker_a"], "I", "my"),
        (conversation["speaker_b"], "you", "your"),
    ):
        question = re.sub(rf"\b{name}\b", subject, re.sub(rf"\b{name}['’]s?(?!\w)", possessive, question))
    for wrong, right in (
        ("does", "do"),
        ("has", "have"),
        ("was you", "were you"),
        ("is you", "are you"),
        ("is I", "am I"),
    ):
        question = re.sub(
            rf"\b{wrong}\b(?= I\b| you\b)" if " " not in wrong else rf"\b{wrong}\b", right, question
        )
    return question


@asynccontextmanager
async def remembering(records: Iterator[dict]) -> AsyncIterator[tuple[Store, Index]]:
    with tempfile.TemporaryDirectory() as folder:
        (home := Home.at(Path(folder))).create()
        (file := home.data / "history.jsonl").write_text("".join(json.dumps(line) + "\n" for line in records))
        with closing(Store(home.database)) as store:
            _ = [batch async for batch in store.transfer.bring_in(file, now())]
            index = Index(store.vectors, MemorySettings().embedder, home.index, Bulletin(), home.log)
            try:
                yield store, index
            finally:
                await index.close()


def sources(store: Store, passage_ids: list[int]) -> list[str | None]:
    memories = store.memories.get(passage.memory_id for passage in store.passages.get(passage_ids))
    return [memory.source_id for memory in memories.values()]


async def named(sample: dict, figures: dict[str, list[float]]) -> None:
    async with remembering(lines(sample["conversation"])) as (store, index):
        await index.settle()
        recall = Recall(store, index, now)
        for question, evidence in questions(sample):
            hits = await recall.search(question, 10)
            found = {
                "Psyche": [hit.excerpt.memory.source_id for hit in hits],
                "Vectors only": sources(store, list((await index.nearest(question, 30)).passage_ids)),
                "Keywords only": sources(store, list(store.passages.matching(keywords.terms(question), 30))),
            }
            for method, ids in found.items():
                for k in (3, 10):
                    figures[f"{method}, at {k}"].append(len(evidence & set(ids[:k])) / len(evidence))
            figures["Questions that recall something"].append(any(hit.relevant for hit in hits))
        for prompt in UNRELATED:
            hits = await recall.search(prompt, 10)
            figures["Unrelated prompts that recall nothing"].append(not any(hit.relevant for hit in hits))


async def first_person(sample: dict, figures: dict[str, list[float]]) -> None:
    async with remembering(lines(sample["conversation"], first_person=True)) as (store, index):
        await index.settle()
        recall = Recall(store, index, now)
        for question, evidence in questions(sample):
            hits = await recall.search(in_first_person(question, sample["conversation"]), 10)
            sent = await note.choose(hits, Budget(8192, 2048).note, Estimator())
            ids = {excerpt.memory.source_id for excerpt in sent}
            figures["First person, in the note sent"].append(len(evidence & ids) / len(evidence))
            figures["First person, questions that recall something"].append(bool(sent))
        for prompt in UNRELATED:
            hits = await recall.search(prompt, 10)
            figures["First person, unrelated prompts that recall nothing"].append(
                not any(h.relevant for h in hits)
            )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="locomo10.json, from github.com/snap-research/locomo")
    samples = json.loads(parser.parse_args().locomo.read_bytes())
    halves = [defaultdict(list), defaultdict(list)]

    async def run(version) -> None:
        for number, sample in enumerate(samples):
            await version(sample, halves[2 * number >= len(samples)])

    await asyncio.gather(run(named), run(first_person))
    print(f"{'':<54}{'tuning':>8}{'held out':>10}{'all':>8}")
    for name in sorted(halves[0]):
        tuning, held_out = (half[name] for half in halves)
        means = map(statistics.mean, (tuning, held_out, tuning + held_out))
        print("{:<54}{:>8.3f}{:>10.3f}{:>8.3f}".format(name, *means))


if __name__ == "__main__":
    asyncio.run(main())
