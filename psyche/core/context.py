"""The working context: all that the model sees, and the one place where that becomes the prompt's turns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from psyche.core import note, system_turn, tool_results
from psyche.text import fenced, quoted
from psyche.types.completions import Turn
from psyche.types.messages import Attachment, Memory, Message, Summary


@dataclass(frozen=True)
class WorkingContext:
    instructions: str
    """What opens the system turn: the persona, or a caller's own instructions."""
    messages: tuple[Message, ...] = ()
    profile: tuple[Memory, ...] = ()
    recent: tuple[Summary, ...] = ()
    """Summaries and digests of other episodes."""
    recap: tuple[Summary, ...] = ()
    """Summaries of this episode's earlier turns."""
    start: int = 0
    """The position in the episode before which messages have left the prompt."""
    recapped_to: int = 0
    """The position up to which this episode's summaries have entered the prompt."""

    @property
    def memory_ids(self) -> set[str]:
        """The ids of all that the model can already see, which need not be recalled."""
        noted = (excerpt.memory for message in self.messages for excerpt in message.recalled)
        return {item.id for items in (self.recent, self.recap, self.messages, noted) for item in items}

    @property
    def system(self) -> str:
        """One system turn, because some templates refuse a second. What changes least comes first."""
        parts = (
            self.instructions,
            system_turn.profile(self.profile),
            system_turn.summaries("Earlier conversations", self.recent),
            system_turn.summaries("This one so far", self.recap),
        )
        return "\n\n".join(filter(None, parts))

    def turns(self, *, answering: bool) -> tuple[Turn, ...]:
        """Ready for the model to answer or, if it is not `answering`, for the user's next message."""
        turns = [Turn("system", self.system)]
        for message, text in zip(self.messages, self.texts(), strict=True):
            if message.role == "assistant":
                if turns[-1].role in ("user", "tool"):
                    turns += _reply_turns(message)
            elif turns[-1].role == "user":
                # Templates want turns to alternate. A stand-in reply would do, but models copy it.
                turns[-1] = Turn("user", f"{turns[-1].content}\n\n{text}")
            else:
                _close_tool_round(turns)
                turns.append(Turn("user", text))
        if not answering:
            if turns[-1].role == "user":
                turns.pop()
            _close_tool_round(turns)
        return tuple(turns)

    def texts(self) -> Iterator[str]:
        """Each message as the model reads it. The user's come with their notes and attached files."""
        previous = None
        for message in self.messages:
            if message.role == "user" and message.has_note:
                yield "\n\n".join(filter(None, [note.render(message, previous), shown_text(message)]))
                previous = message
            else:
                yield message.content

    def with_message(self, changed: Message) -> Self:
        return replace(self, messages=tuple(changed if m.id == changed.id else m for m in self.messages))

    def with_note_of(self, noted: Message) -> Self:
        """The message keeps the text that it has here, which for a caller may be more than was stored."""
        shown = next(message for message in self.messages if message.id == noted.id)
        return self.with_message(replace(noted, content=shown.content, position=shown.position))

    def starting_at(self, position: int) -> Self:
        kept = tuple(message for message in self.messages if message.position >= position)
        return replace(self, messages=kept, start=max(self.start, position))


def attached(attachment: Attachment) -> str:
    return f"The file {quoted(attachment.name)}:\n{fenced(attachment.text)}"


def whole_text(message: Message) -> str:
    return "\n\n".join(filter(None, [message.content, *map(attached, message.attachments)]))


def shown_text(message: Message) -> str:
    """A message with its files, or what stands in for them if they are too long."""
    return message.abridgement.text if message.abridgement else whole_text(message)


def _reply_turns(reply: Message) -> Iterator[Turn]:
    """A reply, then the result of each tool that it called. A thought is kept only beside calls."""
    requests = tuple(replace(call, result=None) for call in reply.calls)
    yield Turn("assistant", reply.content, requests, reply.thought if requests else "")
    for call, request in zip(reply.calls, requests, strict=True):
        yield Turn("tool", tool_results.shown(call), (request,))


def _close_tool_round(turns: list[Turn]) -> None:
    """Templates refuse a user's turn straight after a tool's, so an empty reply goes between."""
    if turns[-1].role == "tool":
        turns.append(Turn("assistant", ""))
