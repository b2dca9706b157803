"""The manifest of a Claude export, which lists the zips that the user has to download."""

import json
import re
from pathlib import PurePosixPath
from typing import IO

FILE_NAME = re.compile(r"manifest.*\.json", re.IGNORECASE)

_MAX_BYTES = 1_000_000


def conversation_zips(file: IO[bytes]) -> list[str]:
    """The names of the zips that hold conversations. There are none if the file is not such a manifest."""
    try:
        listed = json.loads(file.read(_MAX_BYTES))["data_files"]
        return [
            PurePosixPath(entry["filename"]).name
            for entry in listed
            if entry.get("category", "conversations") == "conversations"
        ]
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return []
