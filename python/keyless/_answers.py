"""Batch look-ups, into NumPy arrays."""

from __future__ import annotations

import enum
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, Any

from keyless import _core
from keyless._core import BOOL, FLOAT, INT, INT_KEY, TEXT
from keyless._dtypes import fit_default, merge_default
from keyless._inputs import CHUNK_ITEMS, Chunk, as_one_chunk, only_chunk, to_column, to_input, type_of, type_of_kmers
from keyless._options import read_threads

if TYPE_CHECKING:
    from numpy.typing import NDArray


class NoDefault(enum.Enum):
    RAISE = enum.auto()

    def __repr__(self) -> str:
        return "<raise KeyError>"


RAISE = NoDefault.RAISE

# The arrays that the extension fills for some dtypes. An mphf has none, and strings come as their numbers.
_STAND_INS = {None: "int64", "text": "int64", "bytes": "int64", "float16": "float32"}


def key_column(table: _core.Table, chunk: Chunk, first: int) -> _core.Column:
    wanted = type_of_kmers(chunk) if table._takes_packed_kmers else table._key_type
    if not len(table):  # it may never have seen a key to take its type from
        own = type_of(chunk)
        wanted = INT_KEY if BOOL <= own <= INT else wanted if own in (0, FLOAT) else own
    return to_column(chunk, wanted, first)


def raw_dtype(dtype: str | None) -> str:
    """The dtype of the array that the extension fills with answers of this dtype."""
    return _STAND_INS.get(dtype, dtype or "")


def _each_chunk(keys: Any, dtype: str, answer: Callable[[Chunk, NDArray[Any], int], object]) -> NDArray[Any]:
    """`answer` fills an array for each chunk, and is told the chunk's position."""
    import numpy as np

    if (whole := as_one_chunk(keys)) is not None:
        result = np.empty(len(whole), dtype)
        answer(whole, result, 0)
        return result
    source = to_input(keys)
    result = np.empty(source.count or 0, dtype)
    filled = 0
    for rows in source.read():
        chunk = only_chunk(rows)
        end = filled + len(chunk)
        if end > len(result):
            result.resize(end + end // 4, refcheck=False)
        answer(chunk, result[filled:end], filled)
        filled = end
    if filled < len(result):
        result.resize(filled, refcheck=False)
    return result


def contains_many(table: _core.Table, keys: Any, threads: int | None, strict: bool) -> NDArray[Any]:
    workers = 0 if threads is None else read_threads(threads)
    _core.check_membership(table)

    def answer(chunk: Chunk, out: NDArray[Any], first: int) -> None:
        _core.look_up_column(table, key_column(table, chunk, first), None, out, 0, workers, strict, first)

    return _each_chunk(keys, "bool", answer)


def choose_dtype(table: _core.Table, default: object) -> tuple[str | None, int | None]:
    """The answers' dtype, and what the extension puts in them for an absent key: None if that is not the default."""
    dtype = _core.DTYPES[table._value_dtype]
    if default is RAISE:
        return dtype, 0
    return fit_default(dtype or "int64", default) or (dtype, None)


def convert_answers(table: _core.Table, raw: NDArray[Any], dtype: str | None) -> NDArray[Any]:
    """Gives the answers of a dtype that the extension does not fill itself."""
    import numpy as np

    if table._value_type < TEXT:
        return raw.astype(dtype) if dtype == "float16" else raw
    if len(raw) <= CHUNK_ITEMS:
        return np.fromiter(_core.value_objects(table, raw), object, len(raw))
    chunks = (_core.value_objects(table, raw[start : start + CHUNK_ITEMS]) for start in range(0, len(raw), CHUNK_ITEMS))
    return np.fromiter(chain.from_iterable(chunks), object, len(raw))  # Ctrl-C is noticed between chunks


def get_many(table: _core.Table, keys: Any, default: object, threads: int | None, strict: bool) -> NDArray[Any]:
    import numpy as np

    workers = 0 if threads is None else read_threads(threads)
    if default is not RAISE:
        _core.check_default(table, strict)
    dtype, missing = choose_dtype(table, default)
    absent: list[NDArray[Any]] = []  # the positions that still lack the default

    def answer(chunk: Chunk, out: NDArray[Any], first: int) -> None:
        column = key_column(table, chunk, first)
        if missing is not None:
            all_found = _core.look_up_column(table, column, out, None, missing, workers, strict, first)
            if all_found or default is not RAISE:
                return
        found = np.empty(len(out), "bool")
        _core.look_up_column(table, column, out, found, 0, workers, strict, first)
        if default is RAISE:
            raise KeyError(chunk[int(found.argmin())])
        absent.append(np.flatnonzero(~found) + first)

    values = _each_chunk(keys, raw_dtype(dtype), answer)
    if dtype and dtype in _STAND_INS:
        values = convert_answers(table, values, dtype)
    if missing is not None:
        return values
    return merge_default(values, np.concatenate(absent) if absent else np.empty(0, "intp"), default)
