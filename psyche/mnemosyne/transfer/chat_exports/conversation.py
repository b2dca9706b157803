"""What is taken from one conversation of an export, and what is left out."""

from collections import Counter
from dataclasses import dataclass, field

from psyche.types.events import LeftOutReason


def keyword(value: str) -> str:
    """A role or a type, in the spelling that it is compared in."""
    return value.strip().lower()


@dataclass
class ExportedConversation:
    id: object
    title: object
    lines: list[dict[str, object]] = field(default_factory=list)
    """The fields of each `ExportedMessage`, which are yet to be validated."""
    left_out: Counter[LeftOutReason] = field(default_factory=Counter)

    def keep(
        self, id_: object, role: object, text: str, time: object, *, text_for_id: str, time_for_id: object
    ) -> None:
        self.lines.append(
            {
                "id": id_,
                "episode": self.id,
                "title": self.title,
                "role": role,
                "content": text,
                "created_at": time,
                "content_for_id": text_for_id,
                "time_for_id": time_for_id,
            }
        )
