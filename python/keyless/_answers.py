"""Batch look-ups, into NumPy arrays."""

from __future__ import annotations

import enum
import math
import numbers
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from keyless import _core
from keyless._inputs import (
    BYTES,
    FLOAT,
    INT,
    TEXT,
    UINT,
    WORD,
    Piece,
    as_one_piece,
    only_piece,
    sort_of,
    to_column,
    to_input,
)
from keyless._options import whole_number

if TYPE_CHECKING:
    from numpy.typing import NDArray


class NoDefault(enum.Enum):
    RAISE = enum.auto()

    def __repr__(self) -> str:
        return "<raise KeyError>"


RAISE = NoDefault.RAISE
_DTYPES = {UINT: "uint64", FLOAT: "float64"}


def _threads(threads: int | None) -> int:
    return 0 if threads is None else whole_number("threads", threads)


def key_column(table: _core.Table, piece: Piece, first: int) -> _core.Column:
    sort = table._sorts[0]
    if not len(table):  # it may never have seen a key to take its type from
        own = sort_of(piece)
        sort = WORD if own in (UINT, INT) else sort if own in (0, FLOAT) else own
    return to_column(piece, sort, first)


def _each_piece(keys: Any, dtype: str, answer: Callable[[Piece, NDArray[Any], int], object]) -> NDArray[Any]:
    """`answer` fills an array for each piece, and is told the piece's position."""
    import numpy as np

    if (whole := as_one_piece(keys)) is not None:
        result = np.empty(len(whole), dtype)
        answer(whole, result, 0)
        return result
    source = to_input(keys)
    result = np.empty(source.count or 0, dtype)
    filled = 0
    for rows in source.read():
        piece = only_piece(rows)
        end = filled + len(piece)
        if end > len(result):
            result.resize(end + end // 4, refcheck=False)
        answer(piece, result[filled:end], filled)
        filled = end
    if filled < len(result):
        result.resize(filled, refcheck=False)
    return result


def contains_many(table: _core.Table, keys: Any, threads: int | None) -> NDArray[Any]:
    workers = _threads(threads)
    _core.check_membership(table)
    return _each_piece(
        keys,
        "bool",
        lambda piece, out, first: _core.look_up_column(table, key_column(table, piece, first), None, out, 0, workers),
    )


def _default_word(default: object, sort: int) -> int | None:
    """The default as an item of the result, if it can be one."""
    if sort == FLOAT:
        if isinstance(default, numbers.Integral):
            is_exact = abs(int(default)) <= 2**53
        else:
            is_exact = isinstance(default, numbers.Real) and (float(default) == default or math.isnan(default))
        return int.from_bytes(struct.pack("<d", default), "little") if is_exact else None
    if sort in (TEXT, BYTES) or not isinstance(default, int | numbers.Integral):
        return None
    least = 0 if sort == UINT else -(2**63)
    return int(default) % 2**64 if least <= int(default) < least + 2**64 else None


def _finish(table: _core.Table, values: NDArray[Any], absent: NDArray[Any] | None, default: object) -> NDArray[Any]:
    """Turns strings' numbers into strings, and puts the default at the absent positions, widening the dtype for it."""
    import numpy as np

    sort = table._sorts[1]
    if sort in (TEXT, BYTES):
        values = np.fromiter(_core.value_objects(table, values), object, len(values))
    if absent is None:
        return values
    if sort == UINT and _default_word(default, INT) is not None and _default_word(default, UINT) is None:
        values[absent] = 0
        values = values.astype(object) if values.max(initial=0) >> 63 else values.view("int64")
    elif _default_word(default, sort) is None:
        values = values.astype(object, copy=False)
    filler = np.empty(1, values.dtype)
    filler[0] = default
    values[absent] = filler
    return values


def get_many(table: _core.Table, keys: Any, default: object, threads: int | None) -> NDArray[Any]:
    import numpy as np

    workers, sort = _threads(threads), table._sorts[1]
    word = 0 if default is RAISE else _default_word(default, sort)
    absent = [np.empty(0, "intp")] if word is None else None

    def answer(piece: Piece, out: NDArray[Any], first: int) -> None:
        column = key_column(table, piece, first)
        if absent is None and (
            _core.look_up_column(table, column, out, None, word or 0, workers) or default is not RAISE
        ):
            return
        found = np.empty(len(out), "bool")
        _core.look_up_column(table, column, out, found, 0, workers)
        if absent is None:
            raise KeyError(piece[int(found.argmin())])
        absent.append(np.flatnonzero(~found) + first)

    values = _each_piece(keys, _DTYPES.get(sort, "int64"), answer)
    if absent is None and sort < TEXT:
        return values
    return _finish(table, values, np.concatenate(absent) if absent else None, default)


def _look_up_kmers(
    table: _core.Table, sequence: str | bytes, dtype: str | None, threads: int | None
) -> tuple[Any, NDArray[Any]]:
    import numpy as np

    length = table._describe()["kmer_length"]
    if not length:
        raise TypeError('only a table with key_type="kmer:K" answers for the windows of a sequence')
    letters = sequence.encode("ascii", "replace") if isinstance(sequence, str) else bytes(memoryview(sequence))
    found = np.empty(max(len(letters) - length + 1, 0), "bool")
    values = np.empty(len(found), dtype) if dtype else None
    _core.look_up_kmers(table, letters, values, found, _threads(threads))
    return values, found


def contains_kmers(table: _core.Table, sequence: str | bytes, threads: int | None) -> NDArray[Any]:
    _core.check_membership(table)
    return _look_up_kmers(table, sequence, None, threads)[1]


def get_kmers(table: _core.Table, sequence: str | bytes, default: object, threads: int | None) -> NDArray[Any]:
    values, found = _look_up_kmers(table, sequence, _DTYPES.get(table._sorts[1], "int64"), threads)
    if default is RAISE and not found.all():
        start = int(found.argmin())
        raise KeyError(sequence[start : start + table._describe()["kmer_length"]])
    return _finish(table, values, None if default is RAISE else ~found, default)
