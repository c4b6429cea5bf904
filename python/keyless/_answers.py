"""Batch look-ups, into NumPy arrays."""

import enum
from collections.abc import Callable
from itertools import chain
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

from keyless import _core
from keyless._chunks import Columns, Rows
from keyless._core import TEXT, TYPED
from keyless._dtypes import fit_default, merge_default
from keyless._inputs import CHUNK_ITEMS, as_one_chunk
from keyless._options import read_threads
from keyless._queries import key_at, key_columns, look_up_rows, open_queries
from keyless._values import to_arrays


class NoDefault(enum.Enum):
    RAISE = enum.auto()

    def __repr__(self) -> str:
        return "<raise KeyError>"


RAISE = NoDefault.RAISE

# The arrays that the extension fills for some dtypes. An mphf has none, and strings come as their numbers.
_STAND_INS = {None: "int64", "text": "int64", "bytes": "int64", "float16": "float32"}


def raw_dtype(dtype: str | None) -> str:
    """The dtype of the array that the extension fills with answers of this dtype."""
    return _STAND_INS.get(dtype, dtype or "")


def _each_chunk(
    table: _core.Table, keys: Any, dtype: str, answer: Callable[[Rows, Columns, NDArray[Any], int], object]
) -> NDArray[Any]:
    """`answer` fills an array for each chunk, and is told the chunk's position."""
    if (whole := as_one_chunk(keys)) is not None:
        result = np.empty(len(whole), dtype)
        answer((whole,), key_columns(table, (whole,), 0), result, 0)
        return result
    source = open_queries(table, keys)
    result = np.empty(source.count or 0, dtype)
    filled = 0
    for rows in source.read():
        end = filled + len(rows[0])
        if end > len(result):
            result.resize(end + end // 4, refcheck=False)
        answer(rows, key_columns(table, rows, filled, source.names), result[filled:end], filled)
        filled = end
    if filled < len(result):
        result.resize(filled, refcheck=False)
    return result


def contains_many(table: _core.Table, keys: Any, threads: int | None, strict: bool) -> NDArray[Any]:
    workers = 0 if threads is None else read_threads(threads)
    _core.check_membership(table)

    def answer(_: Rows, columns: Columns, out: NDArray[Any], first: int) -> None:
        _core.look_up_columns(table, columns, None, out, 0, workers, strict, first)

    return _each_chunk(table, keys, "bool", answer)


def choose_dtype(table: _core.Table, default: object) -> tuple[str | None, int | None]:
    """The answers' dtype, and what the extension puts in them for an absent key: None if that is not the default."""
    dtype = _core.DTYPES[table._value_dtype]
    if default is RAISE:
        return dtype, 0
    return fit_default(dtype or "int64", default) or (dtype, None)


def convert_answers(table: _core.Table, raw: NDArray[Any], dtype: str | None) -> NDArray[Any]:
    """Gives the answers of a dtype that the extension does not fill itself."""
    if table._value_type < TEXT:
        return raw.astype(dtype) if dtype == "float16" else raw
    if len(raw) <= CHUNK_ITEMS:
        return np.fromiter(_core.value_objects(table, raw), object, len(raw))
    chunks = (_core.value_objects(table, raw[start : start + CHUNK_ITEMS]) for start in range(0, len(raw), CHUNK_ITEMS))
    return np.fromiter(chain.from_iterable(chunks), object, len(raw))  # Ctrl-C is noticed between chunks


def _get_typed(table: _core.Table, keys: Any, default: object, threads: int, strict: bool) -> Any:
    source = open_queries(table, keys)
    chunks = list(source.read())
    found = np.empty(sum(len(rows[0]) for rows in chunks), "bool")
    columns = look_up_rows(table, chunks, source.names, threads, strict, found)
    if default is RAISE and not found.all():
        raise KeyError(key_at(chunks, int(np.argmin(found))))
    return to_arrays(table, columns, None if default is RAISE else ~found, default)


def get_many(table: _core.Table, keys: Any, default: object, threads: int | None, strict: bool) -> Any:
    workers = 0 if threads is None else read_threads(threads)
    if default is not RAISE:
        _core.check_default(table, strict)
    if table._value_type == TYPED:
        return _get_typed(table, keys, default, workers, strict)
    dtype, missing = choose_dtype(table, default)
    absent: list[NDArray[Any]] = []  # the positions that still lack the default

    def answer(rows: Rows, columns: Columns, out: NDArray[Any], first: int) -> None:
        if missing is not None:
            all_found = _core.look_up_columns(table, columns, out, None, missing, workers, strict, first)
            if all_found or default is not RAISE:
                return
        found = np.empty(len(out), "bool")
        _core.look_up_columns(table, columns, out, found, 0, workers, strict, first)
        if default is RAISE:
            raise KeyError(key_at([rows], int(np.argmin(found))))
        absent.append(np.flatnonzero(~found) + first)

    values = _each_chunk(table, keys, raw_dtype(dtype), answer)
    if dtype and dtype in _STAND_INS:
        values = convert_answers(table, values, dtype)
    if missing is not None:
        return values
    return merge_default(values, np.concatenate(absent) if absent else np.empty(0, "intp"), default)
