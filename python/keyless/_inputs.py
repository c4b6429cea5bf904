"""Cuts whatever holds one column of keys or values, or Arrow's columns, into chunks that the extension can read."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence, Set, Sized
from itertools import chain
from typing import Any, NamedTuple

lazy import numpy as np

from keyless import _core
from keyless._arrays import column_of_array, make_readable
from keyless._chunks import Chunk, Origin, Rows, find_type, to_typed_column
from keyless._objects import is_instance, name_zone
from keyless._types import ColumnType, label

# Python objects come in lists of this many, which stay in the cache while they are converted and hashed.
CHUNK_ITEMS = 1 << 14
# Arrays that must be made or converted come in slices of this many, so that the copies stay small.
SLICE_ITEMS = 1 << 17

# The classes that give an Arrow stream of data that they hold.
_STORED_STREAMS = [("pyarrow", "Table"), ("pyarrow", "ChunkedArray"), ("polars", "Series")]
BUILT_IN_COLLECTIONS = {tuple, range, set, frozenset, dict, type({}.keys()), type({}.values()), type({}.items())}
_PANDAS_COLUMNS = [("pandas", "Series"), ("pandas", "Index"), ("pandas.api.extensions", "ExtensionArray")]


class Input:
    """Chunks of one or more columns. An input whose `count` is known can be read any number of times."""

    def __init__(
        self,
        read: Callable[[], Iterator[Rows]],
        count: int | None,
        empty: Callable[[], Rows] | None = None,
        names: tuple[str, ...] = ("",),
        parts: Sequence[Input] = (),
    ) -> None:
        self.read = read
        self.count = count
        self.empty = empty or (lambda: tuple([] for _ in names))  # chunks of no rows, which may still have types
        self.names = names  # one for each column, or "" if it has none
        self.parts = parts  # the inputs that it puts side by side
        self._first: list[Rows | None] = []

    def peek(self) -> Rows | None:
        """Returns the first chunks without using them up."""
        if not self._first:
            rest = self.read()
            self._first.append(first := next(rest, None))
            if self.count is None:
                whole = chain([first] if first else [], rest)
                self.read = lambda: whole
        return self._first[0]

    def scan(self, index: int) -> Iterable[Chunk]:
        """One column's chunks, at the least cost. Of an input that can be read only once, it gives just the first."""
        first = self.peek()
        if not first or self.count is None or len(first[0]) == self.count:
            return [(first or self.empty())[index]]
        for part in self.parts:
            if index < len(part.names):
                return (rows[index] for rows in part.read())
            index -= len(part.names)
        return (rows[index] for rows in self.read())


class Frame(NamedTuple):
    """Named columns, of which only the selected ones are ever read."""

    labels: Sequence[Any]
    select: Callable[[Sequence[int]], Input]
    index_levels: int = 0  # the last labels are those of pandas's named index, which is read only when it is asked for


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


def as_one_chunk(data: Any) -> Chunk | None:
    """The data, if it is one of the usual inputs that need no cutting. It spares short calls the cost of an Input."""
    if type(data) is list:
        return data[:] if 0 < len(data) <= CHUNK_ITEMS else None
    is_array = is_instance(data, "numpy", "ndarray") and not data.dtype.names
    return column_of_array(data) or None if is_array else None


def _of_chunks(rows: Rows, names: tuple[str, ...] = ("",)) -> Input:
    count = len(rows[0])
    return Input(([rows] if count else []).__iter__, count, lambda: rows, names)


def _of_slices(data: Any, convert: Callable[[Any], Any], name: str) -> Input:
    """Converts an array one slice at a time, so that the copies stay small."""

    def read() -> Iterator[Rows]:
        for start in range(0, len(data), SLICE_ITEMS):
            yield from to_input(convert(data[start : start + SLICE_ITEMS]), name=name).read()

    return Input(read, len(data), lambda: to_input(convert(data[:0]), name=name).empty())


def counted_input(read: Callable[[], Iterator[Rows]], count: int | None, *more: Any) -> Input:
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

    return Input(read if count is None else read_all, count, *more)


def _of_numpy(array: Any, name: str) -> Input:
    if (column := column_of_array(array, name)) is not None:
        return _of_chunks((column,))
    if array.dtype.kind in "iuf":
        return _of_slices(array, make_readable, name)
    if is_instance(array, "numpy.ma", "MaskedArray"):
        return _of_slices(array, lambda items: items.tolist(), name)
    return counted_input(lambda: _read_objects(array), len(array))


def _list_pandas_objects(items: Any) -> Any:
    """pandas marks a missing object in several ways, NaN among them."""
    pandas = sys.modules["pandas"]
    objects = items.to_numpy(object)
    if pandas.api.types.infer_dtype(objects, skipna=False) in ("string", "bytes", "integer"):
        return objects.tolist()
    return items.to_numpy(object, na_value=None).tolist()


def _of_categories(array: Any, name: str) -> Input:
    chunks = [chunk for (chunk,) in to_input(array.categories, name=name).read()]
    entries, origin = chunks[0] if len(chunks) == 1 else array.categories.tolist(), Origin("category", None, name)
    if not len(entries) or (isinstance(entries, list) and isinstance(entries[0], tuple)):
        return _of_slices(array, _list_pandas_objects, name)
    codes = _core.column_of_array(array.codes, "i", True).with_nulls(array.codes < 0)
    return _of_chunks((to_typed_column(entries, find_type(entries, origin), origin).take(codes),))


def _of_pandas_column(data: Any, name: str) -> Input:
    """Reads a series, an index or an extension array."""
    pandas = sys.modules["pandas"]
    if isinstance(data, pandas.MultiIndex):  # as one of a frame's columns
        data = data.to_flat_index()
    column = data if isinstance(data, pandas.Series) else pandas.Series(data, dtype=data.dtype, copy=False)
    dtype = column.dtype
    if getattr(dtype, "storage", None) == "pyarrow":  # the others must work without pyarrow
        return to_input(column.array.__arrow_array__(), name=name)
    if isinstance(dtype, pandas.CategoricalDtype):
        return _of_categories(column.array, name)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        times = column_of_array(column.to_numpy(f"datetime64[{dtype.unit}]"), name)
        assert times is not None
        return _of_chunks((times.with_type(ColumnType(*times.column_type)._replace(time_zone=name_zone(dtype.tz))),))
    if dtype.kind == "O":
        return _of_slices(column.array, _list_pandas_objects, name)
    if hasattr(dtype, "numpy_dtype") and column.hasnans:  # integers would turn into floats
        numbers = column.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _of_numpy(np.ma.array(numbers, mask=column.isna().to_numpy()), name)
    return _of_numpy(column.to_numpy(), name)


class _ArrowSource:
    """An Arrow array or stream. A stream's first reading goes on from where its schema was read."""

    def __init__(self, data: Any, no_spill: bool, name: str) -> None:
        self.data, self.no_spill = data, no_spill
        if hasattr(data, "__arrow_c_array__"):
            self.schema, self.array = data.__arrow_c_array__()
        else:
            self.array, self.unread = None, [data.__arrow_c_stream__()]
            self.schema = _core.schema_of_stream(self.unread[0])
        self.fields = _core.names_in_schema(self.schema)
        self.labels = [label(each) for each in ([name] if self.fields is None else self.fields)]

    def _view(self, array: object, positions: Sequence[int], first: int) -> Rows:
        return tuple(_core.column_of_arrow(self.schema, array, i, self.labels[i], first) for i in positions)

    def _read_stream(self, positions: Sequence[int]) -> Iterator[Rows]:
        stream, first = self.unread.pop() if self.unread else self.data.__arrow_c_stream__(), 0
        while (array := _core.next_in_stream(stream)) is not None:
            rows = self._view(array, positions, first)
            first += len(rows[0])
            if len(rows[0]):
                yield rows

    def select(self, positions: Sequence[int]) -> Input:
        """A database's relation runs its query for its len(), and again for each stream, perhaps with other results."""
        names = ("",) if self.fields is None else tuple(self.fields[i] for i in positions)
        if self.array is not None:
            return _of_chunks(self._view(self.array, positions, 0), names)
        is_stored = any(is_instance(self.data, *each) for each in _STORED_STREAMS)
        count = len(self.data) if is_stored or (self.no_spill and isinstance(self.data, Sized)) else None
        return counted_input(lambda: self._read_stream(positions), count, lambda: self._view(None, positions, 0), names)


def open_arrow(data: Any, no_spill: bool, name: str = "") -> Input | Frame:
    source = _ArrowSource(data, no_spill, name)
    return source.select([0]) if source.fields is None else Frame(source.fields, source.select)


def open_column(data: Any, no_spill: bool = False, name: str = "") -> Input | Frame:
    """Only Arrow's record batches and structs give a Frame. The name is for messages.

    Only `no_spill` makes a len() mean that data can be read again, since tqdm gives one to a generator.
    """
    if type(data) is list:
        count = len(data)
        return Input(lambda: _read_list(data, count), count)
    if type(data) in BUILT_IN_COLLECTIONS:  # This spares a small build the tests below.
        return counted_input(lambda: _read_objects(data), len(data))
    if is_instance(data, "numpy", "ndarray"):
        return _of_numpy(data, name)
    if isinstance(data, str | bytes | bytearray):
        raise TypeError(f"expected a collection, not one {type(data).__name__}; put it in a list")
    if is_instance(data, "polars", "Series") and data.dtype.is_object():  # as Arrow, it would give their addresses
        return _of_slices(data, lambda items: items.to_list(), name)
    if "pandas" in sys.modules and any(is_instance(data, *each) for each in _PANDAS_COLUMNS):
        return _of_pandas_column(data, name)
    if hasattr(data, "__arrow_c_array__") or hasattr(data, "__arrow_c_stream__"):
        return open_arrow(data, no_spill, name)
    if hasattr(data, "readline"):
        raise TypeError(
            "expected a collection, not an open file, whose lines keep their ends; for a key on each line, pass "
            '(line.rstrip("\\r\\n") for line in file), and leave CSV and FASTA files to the keyless program'
        )
    can_repeat = isinstance(data, Sized if no_spill else (Sequence, Set, Mapping, MappingView))
    return counted_input(
        lambda: _read_objects(data), len(data) if can_repeat and not isinstance(data, Iterator) else None
    )


def to_input(data: Any, no_spill: bool = False, name: str = "") -> Input:
    """For data that must be one column."""
    source = open_column(data, no_spill, name)
    if isinstance(source, Frame):
        raise TypeError(f"{label(name)} holds structs, which a table cannot; unnest it, and give its fields as columns")
    return source
