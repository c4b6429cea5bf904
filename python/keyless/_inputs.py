"""Cuts whatever holds keys or values into pieces that the extension can read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence, Set, Sized
from contextlib import suppress
from itertools import chain
from typing import Any

from keyless import _core

# What items are, or should be: the extension's item_sort.
UINT, INT, FLOAT, TEXT, BYTES, LETTERS, WORD = range(1, 8)

# Python objects come in lists of this many, which stay in the cache while they are converted and hashed.
PIECE = 1 << 14

Piece = list[Any] | _core.Column
Rows = tuple[Piece, ...]  # a piece of each column, equal in length


def to_column(piece: Piece, sort: int, first: int, role: str = "key") -> _core.Column:
    """An error gets a note with the item's position, counted from `first`."""
    if not isinstance(piece, list):
        return piece.read_as(sort)
    try:
        return _core.column_of_list(piece, sort)
    except (TypeError, ValueError, OverflowError) as error:
        position = first
        with suppress(type(error)):
            for item in piece:
                _core.column_of_list([item], sort)
                position += 1
        error.add_note(f"in the {role} at position {position}; a table's {role}s are all of one {role}_type")
        raise


def sort_of(piece: Piece) -> int:
    """The narrowest sort that holds the items, or 0 if they are of none."""
    if isinstance(piece, list):
        return _core.sort_of_objects(piece)
    if piece.sort != INT:
        return piece.sort
    try:
        piece.read_as(UINT)
    except OverflowError:
        return INT
    return UINT


class Input:
    """Pieces of one or more columns. An input whose `count` is known can be read any number of times."""

    def __init__(self, read: Callable[[], Iterator[Rows]], count: int | None) -> None:
        self.read = read
        self.count = count

    def peek(self) -> Rows | None:
        """The first piece, which stays to be read."""
        rest = self.read()
        first = next(rest, None)
        if self.count is None:
            whole = chain([first] if first else [], rest)
            self.read = lambda: whole
        return first


def _check_is_text(array: Any) -> None:
    import numpy as np

    controls = bytes(byte for byte in range(1, 32) if byte not in b"\t\n\r")
    for start in range(0, len(array), PIECE):
        piece = array[start : start + PIECE]
        raw = piece.tobytes()
        if (
            raw.decode(errors="replace").encode() != raw
            or len(raw.translate(None, controls)) != len(raw)
            or len(raw) - raw.count(0) != np.char.str_len(piece).sum()
        ):
            size = array.itemsize
            raise ValueError(
                f"NumPy's S{size} drops trailing zero bytes, so it cannot hold binary data; "
                f'pass array.view("V{size}"), and query with whole items'
            )


def column_of_array(array: Any) -> _core.Column | None:
    """None for an array of objects."""
    dtype = array.dtype
    if array.ndim != 1:
        raise ValueError(f"expected an array of one dimension, not {array.ndim}")
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(array):
        raise ValueError("the array has masked items; drop or fill them first")
    if dtype.kind in "OT":
        return None
    if dtype.kind not in "biufUSV" or dtype.names:
        raise TypeError(f"expected an array of integers, floats, strings or bytes, not {dtype}")
    if dtype.kind == "S":
        _check_is_text(array)
    elif dtype.kind == "f" and dtype.itemsize not in (4, 8):
        exact, array = array, array.astype("float64")
        if ((array != exact) & (exact == exact)).any():
            raise ValueError(f"values are 64-bit floats, which cannot hold this array of {dtype}; round it first")
    elif not dtype.isnative:
        array = array.astype(dtype.newbyteorder("="))
    return _core.column_of_array(array, dtype.kind)


def _read_stream(data: Any) -> Iterator[Rows]:
    stream = data.__arrow_c_stream__()
    while (columns := _core.next_in_stream(stream)) is not None:
        if not columns or len(columns[0]):
            yield tuple(columns)


def _read_objects(data: Iterable[Any]) -> Iterator[Rows]:
    if type(data) is list:
        for start in range(0, len(data), PIECE):
            yield (data[start : start + PIECE],)
    else:
        items = iter(data)
        while piece := _core.take_objects(items, PIECE):
            yield (piece,)


def _is_instance(data: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, the data is not of its classes."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def as_one_piece(data: Any) -> Piece | None:
    """The data, if it is one of the usual inputs that need no cutting. It spares short calls the cost of an Input."""
    if type(data) is list:
        return data[:] if 0 < len(data) <= PIECE else None
    return column_of_array(data) or None if _is_instance(data, "numpy", "ndarray") else None


def _of_columns(columns: Iterable[_core.Column], count: int) -> Input:
    pieces = [tuple(columns)] if count else []
    return Input(pieces.__iter__, count)


def _of_reader(read: Callable[[], Iterator[Rows]], count: int | None) -> Input:
    """For data that may not keep to its count: no key is lost in silence."""

    def read_all() -> Iterator[Rows]:
        found = 0
        for rows in read():
            found += len(rows[0]) if rows else 0
            yield rows
        if found != count:
            raise ValueError(f"the input gave {found} items, not its len() of {count}; pass iter() of it, or a list")

    return Input(read if count is None else read_all, count)


def _zip_inputs(keys: Input, values: Input) -> Input:
    is_counted = keys.count is not None and values.count is not None
    if is_counted and keys.count != values.count:
        raise ValueError(f"there are {keys.count} keys and {values.count} values")
    return Input(lambda: _zip_pieces(keys, values), keys.count if is_counted else None)


def _of_frame(series: list[Any]) -> Input:
    if len(series) not in (1, 2):
        raise ValueError(f"expected one column, or two for a Map, not {len(series)}; select them first")
    return to_input(series[0]) if len(series) == 1 else _zip_inputs(*map(to_input, series))


def to_input(data: Any, no_spill: bool = False) -> Input:
    """Only `no_spill` makes a len() mean that data can be read again, since tqdm gives one to a generator."""
    if type(data) is list:
        return Input(lambda: _read_objects(data), len(data))
    if isinstance(data, str | bytes | bytearray):
        raise TypeError(f"expected a collection, not one {type(data).__name__}; put it in a list")
    if _is_instance(data, "pandas", "DataFrame"):  # as Arrow, its index would be one more column
        return _of_frame([series for _, series in data.items()])
    if _is_instance(data, "polars", "DataFrame"):
        return _of_frame(data.get_columns())
    if (
        _is_instance(data, "polars", "Series") and data.dtype.is_object()
    ):  # as Arrow, it would be the objects' addresses
        data = data.to_list()
    is_pandas = _is_instance(data, "pandas", "Series") or _is_instance(data, "pandas", "Index")
    if is_pandas and getattr(data.dtype, "storage", None) != "pyarrow":
        if not _is_instance(data.dtype, "numpy", "dtype") and data.hasnans:  # integers would turn into floats
            raise ValueError("the series has missing items; drop or fill them first")
        data = data.to_numpy()  # pandas would need pyarrow to export it
    if _is_instance(data, "numpy", "ndarray"):
        if (column := column_of_array(data)) is not None:
            return _of_columns([column], len(data))
        return Input(lambda: _read_objects(data), len(data))
    if hasattr(data, "__arrow_c_array__"):
        columns = _core.columns_of_arrow(*data.__arrow_c_array__())
        return _of_columns(columns, len(columns[0]) if columns else 0)
    if hasattr(data, "__arrow_c_stream__"):
        return _of_reader(lambda: _read_stream(data), len(data) if isinstance(data, Sized) else None)
    can_repeat = isinstance(data, Sized if no_spill else (Sequence, Set, Mapping, MappingView))
    return _of_reader(lambda: _read_objects(data), len(data) if can_repeat and not isinstance(data, Iterator) else None)


def only_piece(rows: Rows) -> Piece:
    if len(rows) != 1:
        raise ValueError(f"expected one column, not {len(rows)}; select it first")
    return rows[0]


def _split_pairs(source: Input) -> Iterator[Rows]:
    for rows in source.read():
        if len(rows) == 2:
            yield rows
            continue
        pairs = rows[0] if len(rows) == 1 else None
        if not isinstance(pairs, list) or not all(issubclass(kind, tuple | list) for kind in set(map(type, pairs))):
            raise TypeError("a Map needs keys and values: two collections, a mapping, pairs, or two Arrow columns")
        yield [key for key, _ in pairs], [value for _, value in pairs]


def _zip_pieces(keys: Input, values: Input) -> Iterator[Rows]:
    rest = map(only_piece, values.read())
    right: Piece = []
    for left in map(only_piece, keys.read()):
        while len(left):
            right = right or next(rest, [])
            if not len(right):
                raise ValueError("there are more keys than values")
            if len(left) == len(right):
                yield left, right
                left, right = [], []
            else:
                shared = min(len(left), len(right))
                yield left[:shared], right[:shared]
                left, right = left[shared:], right[shared:]
    if right or next(rest, None):
        raise ValueError("there are more values than keys")


def _number_rows(keys: Input) -> Iterator[Rows]:
    import numpy as np

    first = 0
    for piece in map(only_piece, keys.read()):
        step = 16 * PIECE
        for start in range(0, len(piece), step):
            part = piece[start : start + step]
            yield part, _core.column_of_array(np.arange(first, first + len(part), dtype="uint64"), "u")
            first += len(part)


def to_records(keys: Any, values: Any, row_numbers: bool, no_spill: bool) -> tuple[Input, Input]:
    """A map's input, in two columns; and the quickest input whose last column is the values."""
    if row_numbers:
        if values is not None:
            raise TypeError("give values or row_numbers, not both")
        numbered = to_input(keys, no_spill)
        return Input(lambda: _number_rows(numbered), numbered.count), to_input([0])
    if values is None and not isinstance(keys, Mapping):
        pairs = to_input(keys, no_spill)
        records = Input(lambda: _split_pairs(pairs), pairs.count)
        return records, records
    if values is None:
        keys, values = keys.keys(), keys.values()
    left, right = to_input(keys, no_spill), to_input(values, no_spill)
    records = _zip_inputs(left, right)
    return records, records if records.count is None else right
