"""The frames that cross a worker's pipes.

Payloads are pickled dataclasses. Both ends are this program, and nothing else can reach the pipes.
"""

import pickle
import struct
from enum import IntEnum
from typing import Generic, TypeVar

Answer_co = TypeVar("Answer_co", covariant=True)

HEADER = struct.Struct("<BQQ")
"""A frame's header: its kind, the id of the call that it belongs to, and the payload's length."""


class Request(Generic[Answer_co]):
    """A request to a worker, which replies with a stream of answers of the given type."""


class FrameKind(IntEnum):
    REQUEST = 0
    CANCEL = 1
    ANSWER = 2
    DONE = 3
    FAILED = 4


def frame(kind: FrameKind, call_id: int, value: object = None) -> bytes:
    payload = pickle.dumps(value)
    return HEADER.pack(kind, call_id, len(payload)) + payload
