"""The values of a large JSON file, one at a time."""

from collections.abc import Iterator
from typing import IO

import ijson

from psyche.json_values import MAX_NESTING

MAX_ITEM_BYTES = 100_000_000


def items(file: IO[bytes]) -> Iterator[object]:
    """Yields each outermost value of the file, or its members if it is an array. Raises ValueError.

    `ijson.items` is not used, because its memory grows as the square of the nesting.
    """
    depth, in_array, builder, item_start = 0, False, ijson.ObjectBuilder(), 0
    try:
        for number, (event, value) in enumerate(
            ijson.basic_parse(file, use_float=True, multiple_values=True)
        ):
            if not (depth_before := depth):
                in_array = event == "start_array"
            if event in ("start_map", "start_array"):
                depth += 1
            elif event in ("end_map", "end_array"):
                depth -= 1
            if in_array and not (depth_before and depth):
                continue
            if depth > MAX_NESTING:
                raise ValueError(f"it is nested more than {MAX_NESTING} deep")
            if not number % 100 and file.tell() - item_start > MAX_ITEM_BYTES:
                raise ValueError(f"it is over {MAX_ITEM_BYTES // 10**6} MB")
            builder.event(event, value)
            if depth == (1 if in_array else 0):
                yield builder.value
                builder, item_start = ijson.ObjectBuilder(), file.tell()
    except (ijson.JSONError, UnicodeDecodeError):
        raise ValueError("the JSON is broken, cut off or not UTF-8") from None
