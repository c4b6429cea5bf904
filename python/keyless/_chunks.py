"""Chunks of one column: their types, and their conversion for the extension. Errors say where the bad item is."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from operator import itemgetter
from typing import Any, NamedTuple

from keyless import _core
from keyless._core import INT, INT_KEY, SMALL_UINT, STRING, TYPED, UINT
from keyless._objects import column_of_objects, is_null, split
from keyless._types import NO_TYPE, PLAIN_TYPES, ColumnType, match_names, merge_types

type Chunk = list[Any] | _core.Column
type Rows = tuple[Chunk, ...]  # a chunk of each column, equal in length
type Columns = tuple[_core.Column, ...]  # the same, as the extension takes them

ITEM_ERRORS = (TypeError, ValueError, OverflowError)


class Origin(NamedTuple):
    """Where a chunk comes from."""

    role: str  # "key", "removed key", "value" or "read"
    first: int | None  # its first item's position, unless the rows have no order
    name: str = ""

    def describe(self, index: int | None) -> str:
        column = f"{self.role} column {self.name!r}"
        if index is None or self.first is None:
            return f"the {column}" if self.name else f"the {self.role}s"
        row = self.first + index
        return f"row {row} of the {column}" if self.name else f"the {self.role} at position {row}"


def _find_bad_item(chunk: Chunk, convert: Callable[[Any], object]) -> int:
    low, high = 0, len(chunk)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            convert(chunk[low:middle])
            low = middle
        except ITEM_ERRORS:
            high = middle
    return low


def located(chunk: Chunk, convert: Callable[[Any], Any], origin: Origin) -> Any:
    try:
        return convert(chunk)
    except ITEM_ERRORS as error:
        cls = next(each for each in ITEM_ERRORS if isinstance(error, each))
        index = None if cls is TypeError and not isinstance(chunk, list) else _find_bad_item(chunk, convert)
        is_mixed = cls is TypeError and index and origin.role in ("key", "value")
        rule = f"; the {origin.role}s of a column are all of one {origin.role}_type" if is_mixed else ""
        raise cls(f"{origin.describe(index)}: {error}{rule}") from None


def read_as(chunk: Chunk, wanted: int) -> _core.Column:
    if not isinstance(chunk, list):
        return chunk.read_as(wanted)
    try:
        return _core.column_of_list(chunk, wanted)
    except TypeError:
        return _core.column_of_list([None if is_null(item) else item for item in chunk], wanted)


def to_column(chunk: Chunk, wanted: int, origin: Origin) -> _core.Column:
    """For the library's calls that take plain numbers or strings."""
    column: _core.Column = located(chunk, lambda items: read_as(items, wanted), origin)
    return column


def to_typed_column(chunk: Chunk, wanted: ColumnType, origin: Origin) -> _core.Column:
    """For the library's calls that take arrays. An array has its own type, and objects take the one that is wanted."""
    if not isinstance(chunk, list):
        return chunk.read_as(TYPED)
    if wanted.item_type == TYPED:
        column: _core.Column = located(chunk, lambda items: column_of_objects(items, wanted), origin)
        return column
    is_integer_key = origin.role == "key" and wanted.item_type in (UINT, INT)
    return to_column(chunk, INT_KEY if is_integer_key else wanted.item_type, origin).with_type(wanted)


def to_uuids(column: _core.Column, origin: Origin) -> _core.Column:
    """From bytes, which is how Polars and Spark hold them."""
    uuids: _core.Column = located(column, lambda items: items.with_type(ColumnType("uuid")), origin)
    return uuids


def refuse_nulls(column: _core.Column, origin: Origin, why: str = "") -> _core.Column:
    if (index := column.first_null) is not None:
        fault = "has a null" if origin.first is None else "is null"
        raise ValueError(f"{origin.describe(index)} {fault}{why}; drop or fill the nulls first")
    return column


def to_reads(chunk: Chunk, first: int) -> _core.Column:
    origin = Origin("read", first)
    return refuse_nulls(to_column(chunk, STRING, origin), origin)


def first_item(chunk: Chunk) -> Any:
    """The first object that is not null, if there is one."""
    if isinstance(chunk, list):
        for item in chunk:
            if type(item) is str or type(item) is int or not is_null(item):
                return item
    return None


def find_type(chunk: Chunk, origin: Origin) -> ColumnType:
    """An array's own type, or else the narrowest that holds the objects."""
    if not isinstance(chunk, list):
        return ColumnType(*chunk.column_type)
    if own := _core.type_of_list(chunk):
        return PLAIN_TYPES[own]
    types = located(chunk, lambda items: dict.fromkeys(split(item)[0] for item in items), origin)
    return reduce(merge_types, types, NO_TYPE)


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
    own = _core.type_of_list([first_item(chunk)]) if isinstance(chunk, list) else chunk.type
    return INT_KEY if SMALL_UINT <= own <= INT else STRING


@lru_cache
def find_fields(cls: type, names: tuple[str, ...]) -> list[int] | None:
    """Where a named tuple of this class has each of the names, or None if its fields count in order."""
    return match_names(getattr(cls, "_fields", ()), names)


def arrange(item: tuple[Any, ...], names: tuple[str, ...]) -> tuple[Any, ...]:
    """Picks a named tuple's fields by the names, as a frame's columns are picked."""
    positions = find_fields(item.__class__, names)
    return item if positions is None else tuple([item[i] for i in positions])


def split_tuples(chunk: Chunk, names: Sequence[str], origin: Origin) -> Rows:
    """A chunk for each name, which may be "". A null stands for a tuple of nulls."""
    width, wanted = len(names), tuple(names)

    def check(items: list[Any]) -> list[Any]:
        classes = set(map(type, items))
        if not all(issubclass(cls, tuple) for cls in classes):
            items = [(None,) * width if is_null(item) else item for item in items]
            if not all(isinstance(item, tuple) for item in items):
                raise TypeError(f"expected a tuple of {width}")
        moved = [cls for cls in classes if find_fields(cls, wanted) and getattr(cls, "_fields", ()) != wanted]
        if moved:
            items = [arrange(item, wanted) for item in items]
        if set(map(len, items)) - {width}:
            raise ValueError(f"expected a tuple of {width}, as the others are")
        return items

    tuples = located(chunk, check, origin)
    return tuple(list(map(itemgetter(i), tuples)) for i in range(width))
