"""Changing config.toml on the user's behalf."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from psyche.config import load_settings, read_small_file
from psyche.types.errors import ConfigError


def save_settings(path: Path, changes: Mapping[str, object]) -> None:
    """Keeps the rest of the file, comments included."""
    import tomlkit

    load_settings(path, {})  # The file may have been broken by hand since it was read.
    document = tomlkit.parse(read_small_file(path))
    for key, value in changes.items():
        section, name = key.split(".")
        document.setdefault(section, tomlkit.table())[name] = value
    target = path.resolve()
    draft = target.with_name(f"{target.name}.new")
    try:
        draft.touch(0o600)
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        keys = ", ".join(f"`{key}`" for key in changes)
        raise ConfigError(
            f"{path} cannot be written: {error.strerror}. Set {keys} there yourself."
        ) from error


def refuse_if_overridden(keys: Iterable[str]) -> None:
    """A change to the file would do nothing for a setting that the environment gives."""
    for key in keys:
        if os.environ.get(variable := f"PSYCHE_{key.upper().replace('.', '__')}"):
            raise ConfigError(f"The environment variable {variable} sets this. Unset it, and start again.")
