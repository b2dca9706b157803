"""The proxies that the environment names."""

import os

from psyche.types.errors import ConfigError

_SCHEMES = ("http", "https", "socks5", "socks5h")


def check_proxies() -> None:
    """The HTTP library fails on a scheme that it does not know, without saying where it found it."""
    for name, address in os.environ.items():
        scheme, separator, _ = address.partition("://")
        if (
            name.lower() in ("all_proxy", "http_proxy", "https_proxy")
            and separator
            and scheme not in _SCHEMES
        ):
            raise ConfigError(
                f"{name} begins with {scheme}://, which Psyche cannot use. "
                "Begin it with socks5:// or http://, or unset it, and start Psyche again."
            )
