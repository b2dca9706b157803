"""Taking a server's secrets out of whatever it says, before that is shown or stored."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from psyche.config import McpServerSettings
from psyche.text import well_formed

_SHORTEST_NAMED_SECRET = 4
_SHORTEST_UNNAMED_SECRET = 8
"""It must have a digit too. Hiding a setting such as "critical" or "Europe/London" would garble results."""
_SECRET_NAME = re.compile(
    r"-*([\w-]*(?:key|token|secret|pass|password|passphrase|pwd|auth|authorization|cookie|credentials))",
    re.IGNORECASE,
)
"""Only the end of a name counts, since a tool must be able to repeat `GIT_AUTHOR_NAME` or `--keyspace`."""
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")


class Redactor:
    """Puts the name of a variable, a header or an option, in square brackets, wherever its value stands."""

    def __init__(self, settings: McpServerSettings) -> None:
        values = [*settings.env.items(), *settings.headers.items(), *parse_qsl(urlsplit(settings.url).query)]
        values += _secret_arguments(settings.args)
        self._names = {
            spelling: name
            for name, value in values
            for secret in _secrets_in(name, value)
            for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""))
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: f"[{self._names[found[0]]}]", well_formed(text))

    def json_value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.json_value(item) for item in value]
            case dict():
                return {self.text(key): self.json_value(item) for key, item in value.items()}
        return value


def _secret_arguments(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """From `--token X`, `--token=X`, `TOKEN=X`, `Authorization: X`, and a URL's password and query."""
    for before, argument in pairwise(["", *arguments]):
        name, *value = re.split("[=:]", argument, maxsplit=1)
        named = [(name, "".join(value).strip()), *parse_qsl(argument.partition("?")[2])]
        named += [("password", password) for password in _URL_PASSWORD.findall(argument)]
        if before.startswith("-") and not argument.startswith("-"):
            named.append((before, argument))
        yield from ((found[1], text) for name, text in named if (found := _SECRET_NAME.fullmatch(name)))


def _secrets_in(name: str, value: str) -> Iterator[str]:
    """The value, and the parts that a server might quote alone, such as the key after "Bearer"."""
    if os.path.isabs(value) and os.path.exists(value):  # noqa: PTH110, PTH117 (Path raises on a long name)
        return  # The model needs the paths in a server's results.
    if value.lower() in ("true", "false"):
        return  # A switch, such as `USE_AUTH`.
    named = _URL_PASSWORD.findall(value)
    if _SECRET_NAME.fullmatch(name):
        named += [value, *value.split()[-1:], *value.splitlines()]
    elif any(map(str.isdigit, value)):
        yield from (part for part in [value, *value.splitlines()] if len(part) >= _SHORTEST_UNNAMED_SECRET)
    yield from (part for part in named if len(part) >= _SHORTEST_NAMED_SECRET)
