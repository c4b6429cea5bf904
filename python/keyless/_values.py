"""A batch's answers, which the extension makes in Arrow's layout, for readers of Arrow and as NumPy's arrays."""

from collections.abc import Sequence
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

from keyless import _core
from keyless._dtypes import fit_default, merge_default
from keyless._objects import encode, list_objects, make_row, split
from keyless._types import ColumnType


class ArrowAnswers:
    """One Arrow array, which any number of readers may share through the PyCapsule interface."""

    __slots__ = ("_parts",)

    def __init__(self, columns: Sequence[_core.Values], names: Sequence[str], is_batch: bool) -> None:
        self._parts = tuple(columns), tuple(names), is_batch

    def __len__(self) -> int:
        return len(self._parts[0][0])

    def __arrow_c_schema__(self) -> object:
        return _core.export_array(*self._parts)[0]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_array(*self._parts)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.export_stream(*self._parts)

    def __repr__(self) -> str:
        types = ", ".join(str(ColumnType(*column.column_type)) for column in self._parts[0])
        return f"<keyless Arrow array: {len(self):,} answers of {types}>"


def _unpack_bits(bits: Any, count: int) -> NDArray[Any]:
    return np.unpackbits(np.frombuffer(bits, "uint8"), count=count, bitorder="little").view("bool")


def find_nulls(values: _core.Values) -> NDArray[Any]:
    return ~_unpack_bits(values.validity, len(values))


def to_objects(values: _core.Values) -> NDArray[Any]:
    column = _core.column_of_arrow(*_core.export_array((values,), ("",), False), 0, "", 0)
    assert not isinstance(column, list)
    return np.fromiter(list_objects(column), object, len(values))


def to_array(values: _core.Values) -> NDArray[Any]:
    """A null is None among objects and NaT among times. Among numbers it is arbitrary."""
    type_ = ColumnType(*values.column_type)
    if type_.numpy_dtype is None:
        return to_objects(values)
    if type_.dtype == "bool":
        return _unpack_bits(values, len(values))
    if type_.dtype == "date":
        array = np.frombuffer(memoryview(values), "int32").astype(type_.numpy_dtype)
    else:
        array = np.frombuffer(memoryview(values), type_.numpy_dtype)
    if array.dtype.kind in "Mm":
        array[find_nulls(values)] = "NaT"
    return array.reshape(len(values), type_.length) if type_.length else array


def _fill_times(values: _core.Values, times: NDArray[Any], absent: NDArray[Any], default: object) -> NDArray[Any]:
    try:
        count = encode(split(default), ColumnType(*values.column_type))
    except TypeError, ValueError, OverflowError:
        return merge_default(to_objects(values), absent, default)
    if count is not None:
        times.view("int64")[absent] = count
    return times


def _fill_numbers(numbers: NDArray[Any], absent: NDArray[Any], default: Any) -> NDArray[Any]:
    """The default for vectors may be a vector too."""
    if numbers.ndim == 2 and np.ndim(default):
        if np.shape(default) != numbers.shape[1:]:
            raise ValueError(f"the default must be a number, None or a vector of {numbers.shape[1]}")
        for number in np.unique(default).tolist():
            numbers = _fill_numbers(numbers, absent[:0].nonzero()[0], number)
        numbers[absent] = default
        return numbers
    fit = fit_default(numbers.dtype.name, default)
    if fit is None:
        return merge_default(numbers, absent, default)
    numbers = numbers.astype(fit[0], copy=False)
    numbers[absent] = default
    return numbers


def _to_answers(values: _core.Values, may_mask: bool, absent: NDArray[Any] | None, default: object) -> NDArray[Any]:
    array = to_array(values)
    if array.dtype.kind in "OMm":
        if absent is None or default is None:
            return array
        return (
            merge_default(array, absent, default)
            if array.dtype == object
            else _fill_times(values, array, absent, default)
        )
    is_filled = absent is not None and default is not None
    if absent is not None and is_filled:
        array = _fill_numbers(array, absent, default)
    if not may_mask and (absent is None or is_filled):
        return array
    nulls = find_nulls(values) & ~absent if absent is not None and is_filled else find_nulls(values)
    return np.ma.array(array, mask=nulls if array.ndim == 1 else nulls[:, None].repeat(array.shape[1], axis=1))


def to_arrays(table: _core.Table, columns: list[_core.Values], absent: NDArray[Any] | None, default: object) -> Any:
    """What get_many gives. `absent` is None if there is no default."""
    described = table._value_columns
    defaults = default if isinstance(default, tuple) and len(columns) > 1 else (default,) * len(columns)
    if len(defaults) != len(columns):
        raise ValueError(f"the default has {len(defaults)} fields, and the table's values have {len(columns)}")
    arrays = [_to_answers(values, described[i][2], absent, defaults[i]) for i, values in enumerate(columns)]
    return arrays[0] if len(arrays) == 1 else make_row(tuple(name for name, *_ in described), arrays)


def to_masked_array(values: _core.Values) -> NDArray[Any]:
    """What get_many gives for a default of None."""
    return _to_answers(values, True, None, None)
