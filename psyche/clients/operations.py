"""The `Client` protocol as a table of operations with JSON arguments and results.

It is read from the protocol's own signatures, so a new operation reaches every transport by itself.
"""

import functools
import inspect
import json
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, is_dataclass
from operator import attrgetter
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from psyche import log
from psyche.batches import in_batches
from psyche.clients.client import Client
from psyche.text import well_formed
from psyche.types import errors
from psyche.types.errors import InputError, PsycheError

Json = Any

_adapter = functools.cache(TypeAdapter)


def _encode(kind: Any, value: object) -> Json:
    return _adapter(kind).dump_python(value, mode="json")


@dataclass(frozen=True)
class Operation:
    name: str
    function: Callable[..., object]

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)

    @property
    def streams(self) -> bool:
        return get_origin(self._hints["return"]) is AsyncGenerator

    @property
    def returns_list(self) -> bool:
        """Whether the result is a list, which is sent in parts so that encoding holds up no other client."""
        return get_origin(self._hints["return"]) is list

    @functools.cached_property
    def _result_types(self) -> dict[str, Any]:
        """Result types by tag. Events can be alike in shape, so each travels under its class's name."""
        kind = get_args(self._hints["return"])[0] if self.streams else self._hints["return"]
        tagged = self.streams and get_args(kind) and all(map(is_dataclass, get_args(kind)))
        return {member.__name__: member for member in get_args(kind)} if tagged else {"": kind}

    def pack_arguments(self, *args: object, **kwargs: object) -> dict[str, Json]:
        _, *given = inspect.signature(self.function).bind(None, *args, **kwargs).arguments.items()
        return {name: _encode(self._hints[name], _sendable(value)) for name, value in given}

    def unpack_arguments(self, arguments: Mapping[str, Json]) -> dict[str, object]:
        try:
            inspect.signature(self.function).bind(None, **arguments)
            return {
                name: _adapter(self._hints[name]).validate_python(value) for name, value in arguments.items()
            }
        except (TypeError, ValidationError):
            raise InputError(
                f"Those are not the arguments of `{self.name}`. Use the same version on both ends."
            ) from None

    def pack_result(self, value: object) -> Json:
        tag = "" if "" in self._result_types else type(value).__name__
        return [tag, _encode(self._result_types[tag], value)]

    def unpack_result(self, packed: Json) -> object:
        tag, value = packed
        return _adapter(self._result_types[tag]).validate_python(value)


def _operations(protocol: type, prefix: str = "") -> Iterator[Operation]:
    for name, member in vars(protocol).items():
        if isinstance(member, property):
            yield from _operations(get_type_hints(member.fget)["return"], f"{name}.")
        elif inspect.isfunction(member) and not name.startswith("_"):
            yield Operation(prefix + name, member)


OPERATIONS = {operation.name: operation for operation in _operations(Client)}


async def perform(client: object, name: str, arguments: Mapping[str, Json]) -> AsyncGenerator[Json]:
    """Runs an operation on a client. Yields its result, the parts of a list, or each item of a stream."""
    if name not in OPERATIONS:
        raise InputError(f"There is no operation {name!r:.60}. Use the same version on both ends.")
    operation = OPERATIONS[name]
    outcome = attrgetter(name)(client)(**operation.unpack_arguments(arguments))
    if operation.streams:
        async with aclosing(outcome) as items:
            async for item in items:
                yield operation.pack_result(item)
    elif operation.returns_list:
        async for part in in_batches(await outcome):
            yield operation.pack_result(part)
    else:
        yield operation.pack_result(await outcome)


def pack_error(error: Exception) -> Json:
    if not isinstance(error, PsycheError):
        error = PsycheError(log.explain(error))
    kind = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    return {"kind": kind.__name__, "message": str(error), "notes": getattr(error, "__notes__", [])}


def unpack_error(packed: Json) -> PsycheError:
    kinds = {
        kind.__name__: kind
        for kind in vars(errors).values()
        if isinstance(kind, type) and issubclass(kind, PsycheError)
    }
    error = kinds.get(packed["kind"], PsycheError)(packed["message"])
    for note in packed["notes"]:
        error.add_note(note)
    return error


def frame(**fields: Json) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _sendable(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value
