"""What an import kept and what it left out, added up over its batches."""

from collections import Counter
from dataclasses import dataclass, field

from psyche.text import counted
from psyche.types.events import ImportProgress, LeftOutReason

_LEFT_OUT: dict[LeftOutReason, tuple[str, str]] = {
    "already_there": ("record that is already there", "records that are already there"),
    "forgotten": ("record that you had forgotten", "records that you had forgotten"),
    "empty": ("empty message", "empty messages"),
    "abandoned_branch": ("message on an abandoned branch", "messages on abandoned branches"),
    "attachment": ("image, recording or file", "images, recordings or files"),
    "tool_use": ("tool call or result", "tool calls or results"),
    "thinking": ("passage of the model's thinking", "passages of the model's thinking"),
    "hidden": ("hidden or system message", "hidden or system messages"),
    "do_not_remember": (
        "conversation marked not to be remembered",
        "conversations marked not to be remembered",
    ),
    "empty_conversation": ("empty conversation", "empty conversations"),
    "other_zip": ("zip that is not named for conversations", "zips that are not named for conversations"),
}
"""What each reason counts, in the singular and the plural."""


@dataclass
class ImportSummary:
    added: int = 0
    skipped: int = 0
    bad: int = 0
    messages: int = 0
    conversations: int = 0
    left_out: Counter[LeftOutReason] = field(default_factory=Counter)

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.skipped or self.bad or self.left_out)

    def add(self, batch: ImportProgress) -> None:
        self.added += batch.added
        self.skipped += batch.skipped
        self.bad += len(batch.problems)
        self.messages += batch.messages
        self.conversations += batch.conversations
        self.left_out.update(batch.left_out)

    def details(self) -> list[str]:
        """The lines that follow the count of records."""
        lines = []
        if self.messages:
            messages = counted(self.messages, "message")
            lines.append(f"Kept {messages} from {counted(self.conversations, 'conversation')}.")
        if self.left_out:
            lines.append("Left out:")
        return lines + [f"  {counted(n, *_LEFT_OUT[reason])}" for reason, n in self.left_out.most_common()]
