"""Seeded keys and values, in each form that a contender takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
import pyarrow as pa

SHORTEST, LONGEST = 10, 50
# Each byte of a word becomes one of the 64 characters from "0" to "o".
SIX_BITS, ZERO_DIGITS = 0x3F3F3F3F3F3F3F3F, 0x3030303030303030


@dataclass(frozen=True)
class Records:
    keys: Any
    values: Any = None
    excluded: Any = None


def random_column(sort: str, n: int, seed: int) -> Any:
    """An Arrow array of 64-bit integers or of ASCII strings."""
    bits = np.random.SFC64(seed)
    if sort == "int":
        return pa.array(bits.random_raw(n))
    offsets = np.zeros(n + 1, np.int64)
    np.cumsum(np.random.Generator(bits).integers(SHORTEST, LONGEST + 1, n), out=offsets[1:])
    words = bits.random_raw(int(offsets[-1]) // 8 + 1)
    words &= SIX_BITS
    words += ZERO_DIGITS
    return pa.LargeStringArray.from_buffers(n, pa.py_buffer(offsets), pa.py_buffer(words))


def string_buffers(column: Any) -> tuple[Any, Any]:
    """The offsets of a column's strings, and the buffer that they refer to."""
    _, offsets, data = column.buffers()
    return np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1], data


def to_list(column: Any) -> Any:
    """New objects, so a string has no cached hash."""
    return column.to_numpy(zero_copy_only=False).tolist()


def _padded(column: Any) -> Any:
    """A row of bytes per string. This is several times faster than going through a list."""
    offsets, data = string_buffers(column)
    rows = np.zeros((len(column), LONGEST), np.uint8)
    masks = np.arange(LONGEST) < np.arange(LONGEST + 1)[:, None]
    rows[masks[np.diff(offsets)]] = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]
    return rows


def _convert(column: Any, form: str) -> Any:
    if column is None or form == "arrow":
        return column
    if form == "list":
        return to_list(column)
    if pa.types.is_integer(column.type):
        return column.to_numpy()
    if form == "numpy":
        return _padded(column).astype(np.uint32).view(f"U{LONGEST}").ravel()
    narrow = _padded(column).view(f"S{LONGEST}").ravel()
    return narrow if form == "numpy-s" else narrow.astype(np.dtypes.StringDType())


def in_form(columns: Records, form: str) -> Records:
    if form == "dict":
        return Records(dict(zip(to_list(columns.keys), to_list(columns.values), strict=True)))
    return Records(*(_convert(column, form) for column in (columns.keys, columns.values, columns.excluded)))


def random_records(job: str, sort: str, n: int, seed: int) -> Records:
    keys = random_column(sort, n, 2 * seed)
    if job == "exclude":
        members = max(1, n // 10)
        return Records(keys[:members], excluded=keys[members:])
    return Records(keys, random_column("int", n, 2 * seed + 1) if job.startswith("map") else None)
