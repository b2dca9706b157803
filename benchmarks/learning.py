"""What sleep learns from model-labelled lives, with any model. See docs/benchmarks.md."""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from benchmarks import judge
from benchmarks.listener import Listener
from benchmarks.replay import Replaying
from psyche.learning import exam
from psyche.mnemosyne.forgetting import eraser
from psyche.types.knowledge import Trust


class Learner(Listener):
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._options = options
        super().__init__(folder, options.model)

    def make_backend(self, window: int) -> Replaying:
        return Replaying(
            super().make_backend(window), self._options.answers, has_model=bool(self._options.model)
        )

    async def live_through(self, life: dict) -> list[dict]:
        """The facts that sleep finds. No digest is written, and the model sits its exam only once."""
        trust = self.store.exams.result(self.bus.status.model, exam.version()) or self._options.trust
        eraser.wipe(self.store)  # The mind's own wipe would clear the model's cache for every life.
        if trust:
            self.store.exams.save(self.bus.status.model, exam.version(), trust)
        await self.import_lines(lines(life))
        await self.until_indexed()
        await self.read_everything()
        facts = (await self.mind.beliefs.report()).facts
        return [{"text": fact.text, "status": fact.belief.status} for fact in reversed(facts)]


def lines(life: dict) -> Iterator[dict]:
    for number, turns in enumerate(life["episodes"]):
        began = datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(days=5 * number)
        for turn, text in enumerate(turns):
            role, at = ("user", "assistant")[turn % 2], began + timedelta(minutes=turn)
            yield {"episode": str(number), "role": role, "content": text, "created_at": at.isoformat()}


async def learn(lives: list[dict], options: argparse.Namespace) -> list[list[dict]]:
    with tempfile.TemporaryDirectory() as folder:
        async with Learner(Path(folder), options) as learner:
            began = time.monotonic()
            try:
                learned = [await learner.live_through(life) for life in lives]
            finally:
                await learner.backend.close()
            trust = learner.store.exams.result(learner.bus.status.model, exam.version())
    messages = sum(len(turns[::2]) for life in lives for turns in life["episodes"])
    seconds, read, written = time.monotonic() - began, learner.backend.read, learner.backend.written
    print(
        f"Trust: {trust.name.lower()}. For each of {messages} messages: {seconds / messages:.1f} s,", end=" "
    )
    print(f"{read / messages:.0f} tokens read beyond the cached prompt, and {written / messages:.0f} written")
    return learned


def report(lives: list[dict], learned: list[list[dict]]) -> None:
    groups = defaultdict(lambda: defaultdict(list))
    for life, facts in zip(lives, learned, strict=True):
        for name, verdicts in judge.score(life, facts).items():
            groups["English" if life["language"] == "en" else "Other languages"][name] += verdicts
    for group, figures in groups.items():
        print(group)
        for name, verdicts in figures.items():
            print(f"  {name:<30}{fmean(verdicts or [0]):>7.3f}  of {len(verdicts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="", help="with none, each request is asked on the terminal")
    parser.add_argument("--set", default="lives_held_out", choices=("lives", "lives_held_out"))
    parser.add_argument("--lives", type=int, help="only the first so many")
    parser.add_argument("--answers", type=Path, help="a file in which answers are kept, and found again")
    parser.add_argument("--trust", type=lambda name: Trust[name.upper()], help="in place of the exam")
    parser.add_argument("--save", type=Path, help="a file for the facts that were learned")
    options = parser.parse_args()
    text = Path(__file__).with_name("prompts").joinpath(f"{options.set}.jsonl").read_text()
    lives = [json.loads(line) for line in text.splitlines()][: options.lives]
    learned = asyncio.run(learn(lives, options))
    if options.save:
        options.save.write_text(json.dumps(learned, ensure_ascii=False))
    report(lives, learned)


if __name__ == "__main__":
    main()
