"""Reading JSON from outside."""

import json
from itertools import accumulate
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from psyche.text import well_formed

MAX_NESTING = 50

_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class ApiModel(BaseModel):
    """An object in OpenAI's API, where null means the same as leaving a field out."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: object) -> object:
        return (
            {key: value for key, value in fields.items() if value is not None}
            if isinstance(fields, dict)
            else fields
        )


def load_json(text: str) -> Any:
    """Parses JSON into values that can be stored and rendered again. Raises ValueError for any others."""
    if too_deep(text.encode(errors="replace")):
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    return json.loads(
        well_formed(json.dumps(json.loads(text, strict=False), ensure_ascii=False, allow_nan=False))
    )


def too_deep(data: bytes | bytearray) -> bool:
    """Whether JSON is nested deeper than `MAX_NESTING`. It takes linear time, and does not parse the JSON."""
    outside_strings = b"".join(data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
    steps = memoryview(outside_strings.translate(_DEPTH_STEPS, _NOT_BRACKETS)).cast("b")
    return max(accumulate(steps), default=0) > MAX_NESTING
