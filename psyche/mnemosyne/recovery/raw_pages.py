"""Reading the rows of an SQLite file that SQLite refuses. See https://sqlite.org/fileformat2.html."""

import struct
from collections.abc import Iterator
from io import BufferedIOBase

Value = int | float | str | bytes | None

_PAGE = 4096
"""SQLite's default, which Psyche has never changed. The header that says so may be gone."""
_TABLE_BRANCH, _TABLE_LEAF = b"\x05", b"\x0d"
_FILE_HEADER, _BRANCH_HEADER, _LEAF_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 12, 8, 32, 24
_MOST_ON_A_LEAF, _LEAST_ON_A_LEAF = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT = 7


class RawPages:
    def __init__(self, database: BufferedIOBase, log: BufferedIOBase | None = None) -> None:
        """The pages that were committed to the `log` stand in for the database's own."""
        self._places = {
            index + 1: (database, index * _PAGE) for index in range(-(-database.seek(0, 2) // _PAGE))
        }
        if log:
            self._places |= {number: (log, offset) for number, offset in _committed_frames(log).items()}

    def table(self, first_page: int) -> Iterator[list[Value] | None]:
        """A table's rows in order, with None in place of each row or page that cannot be read."""
        waiting, seen = [first_page], set()
        while waiting:
            number = waiting.pop()
            page = self._page(number) if number in self._places and number not in seen else b""
            header = page[_FILE_HEADER:] if number == 1 else page
            seen.add(number)
            if header.startswith(_TABLE_LEAF):
                yield from self._leaf(page, header)
            elif header.startswith(_TABLE_BRANCH):
                children = [int.from_bytes(page[cell : cell + 4]) for cell in _cells(header, _BRANCH_HEADER)]
                waiting += [int.from_bytes(header[8:12]), *reversed(children)]
            else:
                yield None

    def all_rows(self) -> Iterator[list[Value]]:
        """Every whole row of any table. A leaf lists only its live rows, so none of these was deleted."""
        for number in sorted(self._places):
            if (page := self._page(number)).startswith(_TABLE_LEAF):
                yield from filter(None, self._leaf(page, page))

    def _leaf(self, page: bytes, header: bytes) -> Iterator[list[Value] | None]:
        for cell in _cells(header, _LEAF_HEADER):
            try:
                values = _values(self._payload(page, cell))
            except (ValueError, LookupError, struct.error):
                values = None
            yield values

    def _page(self, number: int) -> bytes:
        file, offset = self._places[number]
        file.seek(offset)
        return file.read(_PAGE)

    def _payload(self, page: bytes, offset: int) -> bytes:
        """A row's bytes. Those of a long one go on in a chain of other pages."""
        size, offset = _varint(page, offset)
        _rowid, offset = _varint(page, offset)
        on_leaf = size
        if size > _MOST_ON_A_LEAF:
            on_leaf = _LEAST_ON_A_LEAF + (size - _LEAST_ON_A_LEAF) % (_PAGE - 4)
            on_leaf = on_leaf if on_leaf <= _MOST_ON_A_LEAF else _LEAST_ON_A_LEAF
        payload = bytearray(page[offset : offset + on_leaf])
        following, seen = int.from_bytes(page[offset + on_leaf : offset + on_leaf + 4]), set()
        while len(payload) < size:
            if following in seen:
                raise ValueError("the chain runs in a circle")
            seen.add(following)
            page = self._page(following)
            payload += page[4:]
            following = int.from_bytes(page[:4])
        return bytes(payload[:size])


def _cells(header: bytes, size: int) -> list[int]:
    """Where each of a page's entries starts. Their list follows the header."""
    pointers = range(size, min(size + 2 * int.from_bytes(header[3:5]), len(header)), 2)
    return [int.from_bytes(header[pointer : pointer + 2]) for pointer in pointers]


def _committed_frames(log: BufferedIOBase) -> dict[int, int]:
    """Where the last committed version of each page is. A frame with another salt is left over."""
    log.seek(0)
    salt = log.read(_LOG_HEADER)[16:24]
    committed: dict[int, int] = {}
    uncommitted: dict[int, int] = {}
    for offset in range(_LOG_HEADER, log.seek(0, 2) - _PAGE, _FRAME_HEADER + _PAGE):
        log.seek(offset)
        header = log.read(_FRAME_HEADER)
        if header[8:16] == salt:
            uncommitted[int.from_bytes(header[:4])] = offset + _FRAME_HEADER
            if any(header[4:8]):  # Only the last frame of a transaction gives the size of the database.
                committed |= uncommitted
                uncommitted.clear()
    return committed


def _values(payload: bytes) -> list[Value]:
    """A row is a header that gives each value's type, and then the values."""
    header_size, offset = _varint(payload, 0)
    values: list[Value] = []
    start = header_size
    while offset < header_size:
        kind, offset = _varint(payload, offset)
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
            continue
        size = 8 if kind == _FLOAT else _INTEGER_BYTES[kind] if kind < 12 else (kind - 12) // 2
        data, start = payload[start : start + size], start + size
        if kind == _FLOAT:
            values.append(struct.unpack(">d", data)[0])
        elif kind in _INTEGER_BYTES:
            values.append(int.from_bytes(data, signed=True))
        else:
            values.append(data.decode() if kind % 2 else data)
    if start != len(payload):
        raise ValueError("the values do not fill the row")
    return values


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """A number of up to nine bytes, and the offset after it."""
    number = 0
    for place in range(offset, offset + 8):
        number = number << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return number, place + 1
    return number << 8 | data[offset + 8], offset + 9
