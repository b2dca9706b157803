"""The machines for which Psyche's libraries are published."""

_OLDEST_PYTHON, _NEWEST_PYTHON = (3, 11), (3, 14)


def why_unsupported(python: tuple[int, int], macos: str, processor: str) -> str | None:
    """`macos` is the system's version, and empty on any other system."""
    if macos and processor != "arm64":
        return (
            "Psyche cannot be installed with a Python for Intel Macs, which PyTorch no longer supports. "
            "If this Mac has Apple silicon, install a Python for arm64, and run: make PYTHON=/path/to/python"
        )
    newest = (3, 13) if macos and int(macos.partition(".")[0]) < 14 else _NEWEST_PYTHON
    if _OLDEST_PYTHON <= python <= newest:
        return None
    system = f" on macOS {macos}" if newest != _NEWEST_PYTHON else ""
    return (
        f"Psyche's libraries{system} need Python {_dotted(_OLDEST_PYTHON)} to {_dotted(newest)}, and this is "
        f"{_dotted(python)}. Install {_dotted(newest)}, and run: make PYTHON=python{_dotted(newest)}"
    )


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
