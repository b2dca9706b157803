"""A caller's transcript: knowing it again, cutting it down, and ordering it as templates want."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from psyche.types.completions import Turn
from psyche.types.errors import InputError
from psyche.types.messages import MAX_MESSAGE_CHARACTERS

_DISTINCTIVE_CHARACTERS = 40
_BOILERPLATE_CHARACTERS = 100
_PARAGRAPHS = 50
_REMINDER = re.compile(r"<(system-reminder|environment_details)>.*?(</\1>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Exchange:
    """A user's turn, and all that follows it before their next."""

    question: str
    rest: tuple[Turn, ...]
    place: str
    """A hash of the whole transcript up to and including the question."""

    @property
    def hashes(self) -> list[str]:
        """Some programs rewrite their earlier turns, and others begin alike, so a reply tells most."""
        return [*(self.hash_with(reply) for reply in self.rest[:1]), self.place]

    def hash_with(self, reply: Turn) -> str:
        text = reply.content.strip()
        if reply.calls:
            return _hash(reply.calls[0].id)
        return _hash(text) if len(text) >= _DISTINCTIVE_CHARACTERS else _hash(self.question.strip(), text)


def split(turns: Sequence[Turn]) -> tuple[str, list[Exchange]]:
    """The instructions, wherever they stood, and the exchanges."""
    said = list(in_alternation(turn for turn in turns if turn.role != "system"))
    if not said or said[-1].role == "assistant":
        raise InputError("The last message must be the user's or a tool's.")
    instructions = "\n\n".join(turn.content for turn in turns if turn.role == "system")
    if said[0].role != "user":
        said.insert(0, Turn("user", ""))
    starts, exchanges, place = (
        [n for n, turn in enumerate(said) if turn.role == "user"],
        [],
        _hash(instructions),
    )
    for start, stop in zip(starts, [*starts[1:], len(said)], strict=True):
        question, *rest = said[start:stop]
        place = _hash(place, question.content)
        exchanges.append(Exchange(question.content, tuple(rest), place))
        place = _hash(place, *(turn.content.strip() for turn in rest))
    return instructions, exchanges


def own_words(question: str, instructions: str) -> str:
    """Without what the program added: reminders in tags, or a last part repeated from its instructions."""
    paragraphs = _REMINDER.sub("", question[:MAX_MESSAGE_CHARACTERS]).split("\n\n")
    for place in range(1, min(len(paragraphs), _PARAGRAPHS)):
        rest = "\n\n".join(paragraphs[place:]).strip()
        if len(rest) >= _BOILERPLATE_CHARACTERS and rest[:_BOILERPLATE_CHARACTERS] in instructions:
            return "\n\n".join(paragraphs[:place]).strip()
    return "\n\n".join(paragraphs).strip()


def first_kept(sizes: Sequence[tuple[int, int]], room: int) -> int:
    """Takes the tokens of each exchange's question, and of the rest of it.

    It replays the transcript's growth, dropping to half whenever it outgrew the room. So the answer stays
    the same from one request to the next until the room runs out again, and the cache holds till then.
    """
    first = total = 0
    for number, (question, rest) in enumerate(sizes):
        total += question
        if total > room:
            while first < number and total > room // 2:
                total, first = total - sum(sizes[first]), first + 1
        total += rest
    return first


def in_alternation(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    ordered: list[Turn] = []
    for turn in turns:
        last = ordered[-1] if ordered else None
        if last and last.role == turn.role != "tool":
            text = "\n\n".join(filter(None, [last.content, turn.content]))
            ordered[-1] = replace(turn, content=text, calls=last.calls + turn.calls)
        else:
            ordered += [Turn("assistant", "")] * bool(last and last.role == "tool" and turn.role == "user")
            ordered.append(turn)
    return tuple(ordered)


def _hash(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
