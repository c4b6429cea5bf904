"""Columns over NumPy's arrays."""

import sys
from typing import Any

lazy import numpy as np

from keyless import _core
from keyless._objects import count_times
from keyless._types import label

_CHECKED_ITEMS = 1 << 14


def _check_is_text(array: Any) -> None:
    controls = bytes(byte for byte in range(1, 32) if byte not in b"\t\n\r")
    for start in range(0, len(array), _CHECKED_ITEMS):
        chunk = array[start : start + _CHECKED_ITEMS]
        raw = chunk.tobytes()
        if (
            raw.decode(errors="replace").encode() != raw
            or len(raw.translate(None, controls)) != len(raw)
            or len(raw) - raw.count(0) != np.strings.str_len(chunk).sum()
        ):
            size = array.itemsize
            raise ValueError(
                f"NumPy's S{size} drops trailing zero bytes, so it cannot hold binary data; "
                f'pass array.view("V{size}"), and query with whole items'
            )


def make_readable(array: Any) -> Any:
    """A copy of an array of numbers that column_of_array cannot read in place."""
    if array.itemsize <= 8:
        return array.astype(array.dtype.newbyteorder("="), order="C")
    doubles = array.astype("float64", order="C")
    if ((doubles != array) & (array == array)).any():
        raise ValueError(f"values are 64-bit floats, which cannot hold this array of {array.dtype}; round it first")
    return doubles


def _column_of_times(array: Any, name: str) -> _core.Column:
    try:
        type_, times = count_times(array)
    except (TypeError, OverflowError) as error:
        raise type(error)(f"{label(name)}: {error}") from None
    counts, nulls = times.view(times.dtype.byteorder + "i8"), np.isnat(times)
    if type_.dtype == "date" and (is_far := (counts != counts.astype("int32")) & ~nulls).any():
        raise OverflowError(f"row {is_far.argmax()} of {label(name)} is too far from 1970 for a date")
    return _core.column_of_array(counts, "i", counts.dtype.isnative).with_type(type_).with_nulls(nulls)


def _column_of_masked(array: Any, name: str) -> _core.Column | None:
    nulls = array.mask if array.ndim == 1 else array.mask.all(axis=1)
    if array.ndim == 2 and (is_partial := array.mask.any(axis=1) != nulls).any():
        raise ValueError(f"row {is_partial.argmax()} of {label(name)} is masked only in part; fill it or mask it all")
    if array.dtype.kind in "Mm":
        return _column_of_times(array.filled(np.array("NaT", array.dtype)), name)
    column = column_of_array(array.data, name)
    return None if column is None else column.with_nulls(np.ascontiguousarray(nulls))


def column_of_array(array: Any, name: str = "") -> _core.Column | None:
    """Returns None for an array that the extension cannot read in place: one of objects, or one for make_readable."""
    dtype = array.dtype
    if array.ndim != 1 and (array.ndim != 2 or dtype.kind not in "iuf" or not array.shape[1]):
        raise ValueError(
            f"{label(name)} is an array of {dtype} with the shape {array.shape}; "
            "pass one dimension, or two for vectors of integers or floats"
        )
    if dtype.kind not in "biufUSVMmOT" or dtype.names:
        raise TypeError(f"{label(name)} holds {dtype}, which a table cannot; cast it to numbers, strings or bytes")
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(array):
        return _column_of_masked(array, name)
    if dtype.kind in "Mm":
        return _column_of_times(array.view(np.ndarray), name)
    if dtype.kind in "OT" or (dtype.kind == "f" and dtype.itemsize > 8):
        return None
    if array.ndim == 2 and not (dtype.isnative and array[:1].flags.c_contiguous):
        return None
    if dtype.kind == "S":
        _check_is_text(array)
    return _core.column_of_array(array, dtype.kind, dtype.isnative)
