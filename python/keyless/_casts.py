"""Converts an update's values to the types that the table's columns have already: exactly, or not at all."""

import math
import numbers
from typing import Any

lazy import numpy as np

from keyless import _core
from keyless._chunks import ITEM_ERRORS, Chunk, Origin, located, read_as, to_uuids
from keyless._core import FLOAT, TYPED
from keyless._dtypes import holds
from keyless._objects import column_of_items, column_of_objects, is_instance, is_null, list_objects
from keyless._types import ColumnType

_WIDEST_NUMBERS = {"bool", "int64", "uint64", "float64"}


def _to_number(item: Any, dtype: str) -> int | float:
    if not isinstance(item, numbers.Real | np.bool_) and not is_instance(item, "decimal", "Decimal"):
        raise TypeError(f"the table holds {dtype} there, not {type(item).__name__}")
    exact = item.item() if isinstance(item, np.generic) else item
    number = float(exact) if dtype.startswith("float") or not math.isfinite(exact) else int(exact)
    if (number != exact and not math.isnan(number)) or not holds(dtype, number):
        raise OverflowError(
            f"the table holds {dtype} there, which cannot hold {item} exactly; "
            "cast the values to that type, or build the table again with another"
        )
    return number


def _to_numbers(chunk: Chunk, wanted: ColumnType) -> _core.Column:
    if wanted.dtype in _WIDEST_NUMBERS:
        try:
            return read_as(chunk, wanted.item_type).with_type(wanted)
        except ITEM_ERRORS:
            pass  # The steps below take whole floats too, and word their errors for an update.
    items = chunk if isinstance(chunk, list) else list_objects(chunk)
    nulls = list(map(is_null, items))
    filled = [0 if null else _to_number(item, wanted.dtype) for item, null in zip(items, nulls, strict=True)]
    array = np.array(filled, wanted.dtype)
    return _core.column_of_array(array, array.dtype.kind, True).with_nulls(np.array(nulls, "bool")).with_type(wanted)


def _convert(chunk: Chunk, wanted: ColumnType) -> _core.Column:
    own = None if isinstance(chunk, list) else ColumnType(*chunk.column_type)
    if not isinstance(chunk, list) and own == wanted:
        return chunk.read_as(TYPED)
    if wanted.item_type <= FLOAT:
        return _to_numbers(chunk, wanted)
    if wanted.item_type != TYPED:
        return read_as(chunk, wanted.item_type).with_type(wanted)
    if isinstance(chunk, list):
        return column_of_objects(chunk, wanted)
    if own and own.dtype in ("timestamp", "duration"):  # as objects, some would lose their zone
        return column_of_items([(own, count) for count in chunk.tolist()], wanted)
    return column_of_objects(list_objects(chunk), wanted)


def cast_exactly(chunk: Chunk, wanted: ColumnType, origin: Origin) -> _core.Column:
    if wanted.dtype == "uuid" and not isinstance(chunk, list) and chunk.type == _core.BYTES:
        return to_uuids(chunk, origin)
    column: _core.Column = located(chunk, lambda items: _convert(items, wanted), origin)
    return column
