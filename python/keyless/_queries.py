"""The keys of a batch call, as columns for the extension."""

from collections.abc import Mapping, Sequence
from typing import Any

from keyless import _core
from keyless._chunks import (
    Chunk,
    Columns,
    Origin,
    Rows,
    arrange,
    find_type,
    first_item,
    split_tuples,
    to_column,
    to_typed_column,
    to_uuids,
    type_of,
    type_of_kmers,
)
from keyless._core import BOOL, FLOAT, INT, INT_KEY, TYPED
from keyless._frames import holds_columns, open_data, select_keys
from keyless._inputs import Frame, Input
from keyless._objects import WHOLE_DECIMAL, list_objects
from keyless._types import ColumnType, Field


def value_fields(table: _core.Table) -> list[Field]:
    return [Field(name, ColumnType(*type_)) for name, type_, *_ in table._value_columns]


def key_names(table: _core.Table) -> list[str]:
    return [name for name, *_ in table._key_columns]


def takes_fields(table: _core.Table) -> bool:
    """A table may have its key's columns joined by tabs, with no record of how many they are."""
    return key_names(table) == [""] and table._key_type in (_core.TEXT, _core.BYTES) and table._has_tabs


def _has_own_columns(table: _core.Table, data: Mapping[Any, Any]) -> bool:
    return holds_columns(data, key_names(table)) or any(
        holds_columns(data, [name]) for name, *_ in table._value_columns
    )


def _refuse_values(table: _core.Table, frame: Frame) -> None:
    """Columns that lack the key's names are taken in order, but one that has a value's name is something else."""
    names = key_names(table)
    if len(frame.labels) != len(names):
        return
    for name, *_ in table._value_columns:
        if name and name in frame.labels and name not in names:
            raise ValueError(
                f"{name!r} names a value of the table, not its key; if that column holds keys all the same, "
                f"rename it, or pass it alone as frame[{name!r}]"
            )


def open_queries(table: _core.Table, keys: Any) -> Input:
    source = open_data(keys, has_names=isinstance(keys, Mapping) and _has_own_columns(table, keys))
    if not isinstance(source, Frame):
        return source
    _refuse_values(table, source)
    return select_keys(source, [""] * len(source.labels) if takes_fields(table) else key_names(table))


def _plain_column(table: _core.Table, chunk: Chunk, origin: Origin) -> _core.Column:
    wanted = type_of_kmers(chunk) if table._takes_packed_kmers else table._key_type
    if not table:  # it may never have seen a key to take its type from
        own = type_of(chunk)
        wanted = INT_KEY if BOOL <= own <= INT else wanted if own in (0, FLOAT) else own
    return to_column(chunk, wanted, origin)


def _typed_column(table: _core.Table, chunk: Chunk, index: int, origin: Origin) -> _core.Column:
    """The library converts from the keys' own type. Nulls have none, and take the table's."""
    own = find_type(chunk, origin)
    are_integers = isinstance(chunk, list) and own.dtype in ("int64", "uint64")
    if own.dtype not in ("", "bytes") and not are_integers:
        return to_typed_column(chunk, own, origin)
    columns = table._key_columns
    recorded = ColumnType(*columns[min(index, len(columns) - 1)][1])
    if are_integers and recorded.dtype == "decimal":  # which may need over 64 bits
        own = WHOLE_DECIMAL
    column = to_typed_column(chunk, own if own.dtype else recorded, origin)
    return to_uuids(column, origin) if (own.dtype, recorded.dtype) == ("bytes", "uuid") else column


def key_columns(table: _core.Table, rows: Rows, first: int | None, names: Sequence[str] = ("",)) -> Columns:
    if len(rows) == 1 and table._key_type != TYPED and table:
        # The usual keys take this short cut. Any others, and any fault, are left to the steps below.
        chunk = rows[0]
        try:
            return (
                _core.column_of_list(chunk, table._key_type)
                if isinstance(chunk, list)
                else chunk.read_as(table._key_type),
            )
        except TypeError, ValueError, OverflowError:
            pass
    if len(rows) == 1:
        chunk, origin = rows[0], Origin("key", first, names[0])
        sample = first_item(chunk)
        own = _core.type_of_list([sample]) if isinstance(chunk, list) else chunk.type
        if isinstance(sample, tuple):
            wanted = tuple(key_names(table))
            width = len(arrange(sample, wanted))
            rows = split_tuples(chunk, wanted if width == len(wanted) else [""] * width, origin)
        elif table._key_type != TYPED and own != TYPED and (own or sample is None):
            return (_plain_column(table, chunk, origin),)
        elif sample is None and isinstance(chunk, list):
            rows *= len(table._key_columns)
    origins = [Origin("key", first, names[i] if len(names) == len(rows) else "") for i in range(len(rows))]
    return tuple(_typed_column(table, chunk, i, origins[i]) for i, chunk in enumerate(rows))


def look_up_rows(
    table: _core.Table,
    chunks: Sequence[Rows],
    names: Sequence[str],
    threads: int,
    strict: bool,
    found: Any = None,
    has_views: bool = False,
) -> list[_core.Values]:
    """All the chunks go to the extension at once, so that threads share them however short they are."""
    converted, first = [], 0
    for rows in chunks:
        converted.append(key_columns(table, rows, first, names))
        first += len(rows[0])
    return _core.look_up_rows(table, tuple(converted), found, has_views, threads, strict)


def key_at(chunks: Sequence[Rows], position: int) -> Any:
    for rows in chunks:
        if position < len(rows[0]):
            break
        position -= len(rows[0])
    parts = [chunk[position : position + 1] for chunk in rows]
    fields = [part[0] if isinstance(part, list) else list_objects(part)[0] for part in parts]
    return fields[0] if len(fields) == 1 else tuple(fields)
