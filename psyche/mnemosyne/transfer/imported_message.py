"""The simplest kind of line: a message from another program."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from psyche.mnemosyne.transfer.fields import StatedTime, Text
from psyche.types.messages import MAX_MESSAGE_CHARACTERS, Role


def _unmistakable_time(value: object) -> object:
    if re.fullmatch(r"[1-9]\d{0,7}", str(value)):  # As seconds, 20240301 would be a day in 1970.
        raise ValueError("write it as 2026-03-14T09:30:00Z")
    return value or None


_OptionalTime = Annotated[StatedTime | None, BeforeValidator(_unmistakable_time)]


class ImportedMessage(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    role: Annotated[Role, BeforeValidator(lambda role: str(role).strip().lower())]
    content: Annotated[Text, Field(max_length=MAX_MESSAGE_CHARACTERS)]
    id: Text | None = None
    episode: Text | None = None
    title: Text | None = None
    name: Text | None = None
    created_at: _OptionalTime = None
    opening: Any = None
    """The text of the first message in this one's file. It identifies a file that grows or is renamed."""

    def for_id(self) -> "ImportedMessage":
        """The form of the message that its stored id is made from."""
        return self


class ExportedMessage(ImportedMessage):
    """A message from ChatGPT or Claude, whose text and time may have been tidied.

    Its id is made from the untidied ones. So however the tidying changes between versions, a message that is
    stored or was forgotten is known again.
    """

    content_for_id: Text
    time_for_id: _OptionalTime

    def for_id(self) -> ImportedMessage:
        return self.model_copy(update={"content": self.content_for_id, "created_at": self.time_for_id})
