"""Reading the turns that a caller sent: splitting them into exchanges, and hashing each to know it again."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from psyche.batches import compute
from psyche.types.calls import ToolResult
from psyche.types.completions import Turn
from psyche.types.errors import InputError
from psyche.types.messages import MAX_MESSAGE_CHARACTERS

_DISTINCTIVE_CHARACTERS = 40
_BOILERPLATE_CHARACTERS = 100
_PARAGRAPHS = 50
_UNANSWERED_TURNS = 8
_REMINDER = re.compile(r"<(system-reminder|environment_details)>.*?(</\1>|\Z)", re.DOTALL)
_QUOTED_QUESTION = re.compile(r"<user_query>.*?(</user_query>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Exchange:
    """A user's turn, and the replies that follow it before their next."""

    text: str
    """The user's turn as it was sent."""
    replies: tuple[Turn, ...]
    """The assistant's turns, each with its tools' results in its calls."""
    place: str
    """A hash of the conversation up to and including the user's turn.

    It leaves out the instructions and reminders, which programs change from one attempt to the next.
    """

    @property
    def hashes(self) -> list[str]:
        """Best first. Some programs rewrite earlier turns, and others begin alike, so a reply tells most."""
        return [*(self.hash_with(reply) for reply in self.replies[:1]), self.place]

    def hash_with(self, reply: Turn) -> str:
        text = reply.content.strip()
        if reply.calls:
            return _hash(reply.calls[0].id)
        return _hash(text) if len(text) >= _DISTINCTIVE_CHARACTERS else _hash(self.text.strip(), text)


@dataclass(frozen=True)
class CallerHistory:
    instructions: str
    """The system turns, wherever they stood."""
    exchanges: Sequence[Exchange]
    own_words: str
    """What the user wrote in the newest turn, without what their program added."""
    words_after: dict[str, str]
    """If the newest turn is several in a row: the `place` that each earlier one would have had if it was sent
    last, latest first, with the user's words that follow it. A program does that after a failed request.
    """


async def read(turns: Sequence[Turn]) -> CallerHistory:
    return await compute(partial(_read, turns), characters=sum(len(turn.content) for turn in turns))


def _read(turns: Sequence[Turn]) -> CallerHistory:
    instructions = "\n\n".join(turn.content for turn in turns if turn.role == "system")
    said = [turn for turn in turns if turn.role != "system"]
    if not said or said[-1].role == "assistant":
        raise InputError("The last message must be the user's or a tool's.")
    if said[0].role != "user":
        said.insert(0, Turn("user", ""))

    # Instructions that quote the user's question must not make it look like a program's boilerplate.
    boilerplate = _QUOTED_QUESTION.sub("", instructions)

    def own(texts: Iterable[str]) -> str:
        return _own_words(_joined(texts), boilerplate)

    runs = [list(run) for _, run in groupby(said, key=lambda turn: turn.role == "user")]
    exchanges: list[Exchange] = []
    before = _hash("")
    for number in range(0, len(runs), 2):
        if number:
            before = _hash(exchanges[-1].place, *(turn.content.strip() for turn in runs[number - 1]))
        sent = _joined(turn.content for turn in runs[number])
        texts = [turn.words for turn in runs[number]]
        replies = _replies(runs[number + 1]) if number + 1 < len(runs) else ()
        exchanges.append(Exchange(sent, replies, _hash(before, own(texts))))
    if said[-1].role == "tool" and not (exchanges[-1].replies and exchanges[-1].replies[-1].calls):
        raise InputError("A tool's message must come straight after the assistant's message that called it.")

    splits = range(len(texts) - 1, max(len(texts) - 1 - _UNANSWERED_TURNS, 0), -1)
    return CallerHistory(
        instructions=instructions,
        exchanges=exchanges,
        own_words=own(texts),
        words_after={_hash(before, own(texts[:split])): own(texts[split:]) for split in splits},
    )


def _replies(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """Joins the assistant's turns that stand in a row, and gives each call the results that follow it."""
    replies: list[Turn] = []
    for role, group in groupby(turns, key=lambda turn: turn.role):
        run = list(group)
        if role == "assistant":
            calls = tuple(call for turn in run for call in turn.calls)
            replies.append(Turn("assistant", _joined(turn.content for turn in run), calls, run[-1].thought))
        elif replies:
            outputs: dict[str, list[str]] = {}
            for turn in run:
                outputs.setdefault(turn.calls[0].id, []).append(turn.content)
            results = {id_: ToolResult("ok", "", _joined(texts)) for id_, texts in outputs.items()}
            calls = tuple(replace(call, result=results.get(call.id)) for call in replies[-1].calls)
            replies[-1] = replace(replies[-1], calls=calls)
    return tuple(replies)


def _own_words(text: str, instructions: str) -> str:
    """Without what the program added: reminders in tags, or a last part repeated from its instructions."""
    paragraphs = _REMINDER.sub("", text[:MAX_MESSAGE_CHARACTERS]).split("\n\n")
    for place in range(1, min(len(paragraphs), _PARAGRAPHS)):
        rest = "\n\n".join(paragraphs[place:]).strip()
        if len(rest) >= _BOILERPLATE_CHARACTERS and rest[:_BOILERPLATE_CHARACTERS] in instructions:
            return "\n\n".join(paragraphs[:place]).strip()
    return "\n\n".join(paragraphs).strip()


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _hash(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
