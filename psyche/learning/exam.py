"""The exam that decides how much say a model has in learning. Each model sits it once."""

import functools
import hashlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from psyche.event_bus import EventBus
from psyche.learning import extract
from psyche.learning.background_model import BackgroundModel
from psyche.mnemosyne.store.exams import Exams
from psyche.prompt_files import read_prompt
from psyche.types.knowledge import Trust

_ALLOWED_MISTAKES = 1
_LEAST_ROOM = 1000
"""The tokens that a window must have left for a request, if the model is to read messages at all."""
_DATE = datetime(2031, 5, 6, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Question:
    """Either lines to `read`, or two facts to `compare`. `exam.toml` says how each is marked."""

    read: Sequence[str] = ()
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    compare: Sequence[str] = ()
    bearing: str = ""


@functools.cache
def questions() -> dict[Trust, list[Question]]:
    """The questions that earn each level of trust, lowest first."""
    parts = tomllib.loads(read_prompt(__package__, "exam.toml"))
    return {
        trust: [Question(**question) for question in parts[part]]
        for trust, part in ((Trust.CHECKED, "easy"), (Trust.FULL, "hard"))
    }


@functools.cache
def version() -> str:
    texts = [read_prompt(__package__, name) for name in ("exam.toml", "facts.toml", "plain_facts.toml")]
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:12]


class Examiner:
    def __init__(self, model: BackgroundModel, exams: Exams, bus: EventBus) -> None:
        self._model = model
        self._exams = exams
        self._bus = bus
        self._marks: dict[tuple[str, Trust, int], bool] = {}
        """So that an exam which a key interrupts goes on where it stopped."""

    def known_trust(self) -> Trust | None:
        return self._exams.result(self._bus.status.model, version())

    async def trust(self) -> Trust:
        if await self._model.room("facts") < _LEAST_ROOM:
            return Trust.WEAK
        if (trust := self.known_trust()) is None:
            trust = Trust.WEAK
            for level in questions():
                if not await self._passes(level):
                    break
                trust = level
            self._exams.save(self._bus.status.model, version(), trust)
        return trust

    async def _passes(self, level: Trust) -> bool:
        mistakes = 0
        for number, question in enumerate(questions()[level]):
            key = self._bus.status.model, level, number
            if key not in self._marks:
                self._marks[key] = await self._answers_rightly(question, level)
            if not self._marks[key]:
                mistakes += 1
            if mistakes > _ALLOWED_MISTAKES:
                return False
        return True

    async def _answers_rightly(self, question: Question, level: Trust) -> bool:
        if question.compare:
            earlier, later = question.compare
            return await extract.compare(self._model, earlier, later, later) == question.bearing
        if level == Trust.CHECKED:
            facts = await extract.propose_plainly(self._model, question.read)
        else:
            proposals = await extract.propose(self._model, question.read, _DATE)
            facts = None if proposals is None else [one.fact for one in proposals.facts if one.lasts]
        if not question.has:
            return facts == []
        found = " ".join(facts or ()).casefold()
        return all(word in found for word in question.has) and not any(
            words in found for words in question.lacks
        )
