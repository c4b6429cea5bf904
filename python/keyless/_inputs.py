"""Cuts whatever holds keys or values into chunks that the extension can read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence, Set, Sized
from contextlib import suppress
from itertools import chain
from typing import Any

from keyless import _core
from keyless._core import INT, INT_KEY, SMALL_UINT, STRING, UINT

# Python objects come in lists of this many, which stay in the cache while they are converted and hashed.
CHUNK_ITEMS = 1 << 14
# Arrays that must be made or converted come in slices of this many, so that the copies stay small.
_SLICE_ITEMS = 1 << 17

# The classes that give an Arrow stream of data that they hold.
_STORED_STREAMS = [("pyarrow", "Table"), ("pyarrow", "ChunkedArray"), ("polars", "Series")]
_BUILT_IN_COLLECTIONS = {tuple, range, set, frozenset, dict, type({}.keys()), type({}.values()), type({}.items())}
_PANDAS_COLUMNS = [("pandas", "Series"), ("pandas", "Index"), ("pandas.api.extensions", "ExtensionArray")]

Chunk = list[Any] | _core.Column
Rows = tuple[Chunk, ...]  # a chunk of each column, equal in length


def to_column(chunk: Chunk, wanted: int, first: int, role: str = "key") -> _core.Column:
    """An error gets a note with the item's position, counted from `first`."""
    if not isinstance(chunk, list):
        return chunk.read_as(wanted)
    try:
        return _core.column_of_list(chunk, wanted)
    except (TypeError, ValueError, OverflowError) as error:
        position = first
        with suppress(type(error)):
            for item in chunk:
                _core.column_of_list([item], wanted)
                position += 1
        rule = "" if role == "read" else f"; a table's {role}s are all of one {role}_type"
        error.add_note(f"in the {role} at position {position}{rule}")
        raise


def type_of(chunk: Chunk) -> int:
    """The narrowest type that holds the items, or 0 if they are of none."""
    if isinstance(chunk, list):
        return _core.type_of_list(chunk)
    if chunk.type != INT:
        return chunk.type
    try:
        chunk.read_as(UINT)
    except OverflowError:
        return INT
    return SMALL_UINT


def type_of_kmers(chunk: Chunk) -> int:
    """How to read the keys of a table that takes packed k-mers as well as strings."""
    own = _core.type_of_list(chunk[:1]) if isinstance(chunk, list) else chunk.type
    return INT_KEY if SMALL_UINT <= own <= INT else STRING


class Input:
    """Chunks of one or more columns. An input whose `count` is known can be read any number of times."""

    def __init__(
        self, read: Callable[[], Iterator[Rows]], count: int | None, empty_column: Chunk | None = None
    ) -> None:
        self.read = read
        self.count = count
        self.empty_column = empty_column  # the last column of an array with no items, which still has a type

    def peek(self) -> Rows | None:
        """Returns the first chunks without using them up."""
        rest = self.read()
        first = next(rest, None)
        if self.count is None:
            whole = chain([first] if first else [], rest)
            self.read = lambda: whole
        return first


def _check_is_text(array: Any) -> None:
    import numpy as np

    controls = bytes(byte for byte in range(1, 32) if byte not in b"\t\n\r")
    for start in range(0, len(array), CHUNK_ITEMS):
        chunk = array[start : start + CHUNK_ITEMS]
        raw = chunk.tobytes()
        if (
            raw.decode(errors="replace").encode() != raw
            or len(raw.translate(None, controls)) != len(raw)
            or len(raw) - raw.count(0) != np.char.str_len(chunk).sum()
        ):
            size = array.itemsize
            raise ValueError(
                f"NumPy's S{size} drops trailing zero bytes, so it cannot hold binary data; "
                f'pass array.view("V{size}"), and query with whole items'
            )


def _narrow_long_doubles(array: Any) -> Any:
    doubles = array.astype("float64")
    if ((doubles != array) & (array == array)).any():
        raise ValueError(f"values are 64-bit floats, which cannot hold this array of {array.dtype}; round it first")
    return doubles


def column_of_array(array: Any) -> _core.Column | None:
    """Returns None for an array of objects or of long doubles, which the extension cannot read in place."""
    dtype = array.dtype
    if array.ndim != 1:
        raise ValueError(f"expected an array of one dimension, not {array.ndim}")
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(array):
        raise ValueError("the array has masked items; drop or fill them first")
    if dtype.kind in "OT" or (dtype.kind == "f" and dtype.itemsize > 8):
        return None
    if dtype.kind not in "biufUSV" or dtype.names:
        raise TypeError(f"expected an array of integers, floats, strings or bytes, not {dtype}")
    if dtype.kind == "S":
        _check_is_text(array)
    return _core.column_of_array(array, dtype.kind, dtype.isnative)


def _read_stream(data: Any) -> Iterator[Rows]:
    stream = data.__arrow_c_stream__()
    while (columns := _core.next_in_stream(stream)) is not None:
        if not columns or len(columns[0]):
            yield tuple(columns)


def _read_list(data: list[Any], count: int) -> Iterator[Rows]:
    """Items that move while this reads would be missed, so that is an error, as it is for a dict."""
    last = None
    for start in range(0, count, CHUNK_ITEMS):
        chunk = data[start : start + CHUNK_ITEMS]
        if len(data) != count or (start and data[start - 1] is not last):
            break
        last = chunk[-1]
        yield (chunk,)
    else:
        if len(data) == count:
            return
    raise RuntimeError("the list changed while it was read; pass a copy of it")


def _read_objects(data: Iterable[Any]) -> Iterator[Rows]:
    items = iter(data)
    while chunk := _core.take_objects(items, CHUNK_ITEMS):
        yield (chunk,)


def _is_instance(data: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, the data is not of its classes."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def as_one_chunk(data: Any) -> Chunk | None:
    """The data, if it is one of the usual inputs that need no cutting. It spares short calls the cost of an Input."""
    if type(data) is list:
        return data[:] if 0 < len(data) <= CHUNK_ITEMS else None
    return column_of_array(data) or None if _is_instance(data, "numpy", "ndarray") else None


def _of_columns(columns: list[_core.Column], count: int) -> Input:
    chunks: list[Rows] = [tuple(columns)] if count else []
    return Input(chunks.__iter__, count, columns[-1] if columns and not count else None)


def _of_slices(data: Any, convert: Callable[[Any], Any]) -> Input:
    """Converts an array one slice at a time, so that the copies stay small."""

    def read() -> Iterator[Rows]:
        for start in range(0, len(data), _SLICE_ITEMS):
            yield from to_input(convert(data[start : start + _SLICE_ITEMS])).read()

    return Input(read, len(data))


def _of_reader(read: Callable[[], Iterator[Rows]], count: int | None) -> Input:
    """Raises if the data does not keep to its count, so that no key is lost in silence."""

    def read_all() -> Iterator[Rows]:
        found = 0
        for rows in read():
            found += len(rows[0]) if rows else 0
            yield rows
        if found != count:
            raise ValueError(
                f"the input gave {found} items, not its len() of {count}; "
                "if it changed meanwhile, pass a copy, and else iter() of it"
            )

    return Input(read if count is None else read_all, count)


def _zip_inputs(keys: Input, values: Input) -> Input:
    is_counted = keys.count is not None and values.count is not None
    if is_counted and keys.count != values.count:
        raise ValueError(f"there are {keys.count} keys and {values.count} values")
    return Input(lambda: _zip_chunks(keys, values), keys.count if is_counted else None, values.empty_column)


def _of_frame(series: list[Any]) -> Input:
    if len(series) not in (1, 2):
        raise ValueError(f"expected one column, or two for a Map, not {len(series)}; select them first")
    return to_input(series[0]) if len(series) == 1 else _zip_inputs(*map(to_input, series))


def _of_numpy(array: Any) -> Input:
    if (column := column_of_array(array)) is not None:
        return _of_columns([column], len(array))
    if array.dtype.kind == "f":
        return _of_slices(array, _narrow_long_doubles)
    return _of_reader(lambda: _read_objects(array), len(array))


def _of_pandas_frame(frame: Any) -> Input:
    """Reads the columns one by one, because Arrow would make one more column of the index."""
    if names := [name for name in frame.index.names if name is not None]:
        raise TypeError(
            f"the data frame's index is named {names[0]!r}, and may or may not be meant as the keys; "
            "select the columns after reset_index()"
        )
    return _of_frame([series for _, series in frame.items()])


def _of_pandas_column(data: Any) -> Input:
    """Reads a series, an index or an extension array."""
    pandas = sys.modules["pandas"]
    column = data if isinstance(data, pandas.Series) else pandas.Series(data, dtype=data.dtype, copy=False)
    if getattr(column.dtype, "storage", None) == "pyarrow":  # the others must work without pyarrow
        return to_input(column.array.__arrow_array__())
    if not _is_instance(column.dtype, "numpy", "dtype") and column.hasnans:  # integers would turn into floats
        raise ValueError("the series has missing items; drop or fill them first")
    if _is_instance(column.dtype, "pandas", "CategoricalDtype"):
        return _of_slices(column.array, lambda items: items.to_numpy())
    return _of_numpy(column.to_numpy())


def _of_stream(data: Any, no_spill: bool) -> Input:
    """A database's relation runs its query for its len(), and again for each stream, perhaps with other results."""
    can_repeat = any(_is_instance(data, *each) for each in _STORED_STREAMS) or (no_spill and isinstance(data, Sized))
    return _of_reader(lambda: _read_stream(data), len(data) if can_repeat else None)


def to_input(data: Any, no_spill: bool = False) -> Input:
    """Only `no_spill` makes a len() mean that data can be read again, since tqdm gives one to a generator."""
    if type(data) is list:
        count = len(data)
        return Input(lambda: _read_list(data, count), count)
    if type(data) in _BUILT_IN_COLLECTIONS:  # This spares a small build the tests below.
        return _of_reader(lambda: _read_objects(data), len(data))
    if _is_instance(data, "numpy", "ndarray"):
        return _of_numpy(data)
    if isinstance(data, str | bytes | bytearray):
        raise TypeError(f"expected a collection, not one {type(data).__name__}; put it in a list")
    if _is_instance(data, "pandas", "DataFrame"):
        return _of_pandas_frame(data)
    if _is_instance(data, "polars", "DataFrame"):
        return _of_frame(data.get_columns())
    if _is_instance(data, "polars", "Series") and data.dtype.is_object():  # as Arrow, it would give their addresses
        return _of_slices(data, lambda items: items.to_list())
    if "pandas" in sys.modules and any(_is_instance(data, *each) for each in _PANDAS_COLUMNS):
        return _of_pandas_column(data)
    if hasattr(data, "__arrow_c_array__"):
        columns = _core.columns_of_arrow(*data.__arrow_c_array__())
        return _of_columns(columns, len(columns[0]) if columns else 0)
    if hasattr(data, "__arrow_c_stream__"):
        return _of_stream(data, no_spill)
    if hasattr(data, "readline"):
        raise TypeError(
            "expected a collection, not an open file, whose lines keep their ends; for a key on each line, pass "
            '(line.rstrip("\\r\\n") for line in file), and leave CSV and FASTA files to the keyless program'
        )
    can_repeat = isinstance(data, Sized if no_spill else (Sequence, Set, Mapping, MappingView))
    return _of_reader(lambda: _read_objects(data), len(data) if can_repeat and not isinstance(data, Iterator) else None)


def only_chunk(rows: Rows) -> Chunk:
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
            raise TypeError(
                "a Map needs keys and values: two collections, a mapping, pairs, or two Arrow columns; "
                "for a pandas series, pass series.index and series"
            )
        yield [key for key, _ in pairs], [value for _, value in pairs]


def _zip_chunks(keys: Input, values: Input) -> Iterator[Rows]:
    rest = map(only_chunk, values.read())
    right: Chunk = []
    for left in map(only_chunk, keys.read()):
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
    for chunk in map(only_chunk, keys.read()):
        for start in range(0, len(chunk), _SLICE_ITEMS):
            items = chunk[start : start + _SLICE_ITEMS]
            yield items, _core.column_of_array(np.arange(first, first + len(items), dtype="int64"), "i", True)
            first += len(items)


def to_records(keys: Any, values: Any, row_numbers: bool, no_spill: bool) -> tuple[Input, Input]:
    """Returns a map's input in two columns, and the cheapest input to read whose last column is the values."""
    if row_numbers:
        if values is not None:
            raise TypeError("give values or row_numbers, not both")
        numbered = to_input(keys, no_spill)
        return Input(lambda: _number_rows(numbered), numbered.count), to_input([0])
    if values is None and not isinstance(keys, Mapping):
        pairs = to_input(keys, no_spill)
        records = Input(lambda: _split_pairs(pairs), pairs.count, pairs.empty_column)
        return records, records
    if keys is values and isinstance(keys, Iterator):
        raise ValueError("the keys and the values are one iterator; for items that alternate, pass zip(items, items)")
    if values is not keys and isinstance(values, Mapping | set | frozenset):
        raise TypeError("the values must be in the order of the keys; pass a list, or a mapping alone as Map(mapping)")
    if values is None:
        keys, values = keys.keys(), keys.values()
    left, right = to_input(keys, no_spill), to_input(values, no_spill)
    records = _zip_inputs(left, right)
    return records, records if records.count is None else right
