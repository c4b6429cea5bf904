"""Feeds an update's records to the extension, as the table's own columns."""

import os
from collections.abc import Buffer, Iterator, Mapping
from typing import Any

from keyless import _core
from keyless._build import Batch, Source
from keyless._casts import cast_exactly
from keyless._chunks import Columns, Origin, Rows, refuse_nulls, to_column
from keyless._core import BOOL, FLOAT, INT, TEXT, TYPED, UINT
from keyless._frames import find_columns, holds_columns, open_data, open_frame
from keyless._inputs import CHUNK_ITEMS, Frame, Input
from keyless._layout import find_value_type, refuse_lines
from keyless._options import ChangeOptions, PatchOptions, UpdateOptions, read_options
from keyless._output import read_output
from keyless._progress import show_progress
from keyless._queries import key_columns, key_names, open_queries, takes_fields, value_fields
from keyless._records import Expected, Records, to_records
from keyless._types import PLAIN_TYPES, Field


def _start(table: _core.Table, keywords: Mapping[str, Any], known: frozenset[str]) -> tuple[_core.Table, _core.Options]:
    """Returns the table to update and the options. A mutable map is copied, since other threads may set its values."""
    info = table._describe()
    if info["kind"] == "mphf":
        raise TypeError(
            "a PerfectHash cannot be updated, since its numbers have no gaps; build a Map with row_numbers=True instead"
        )
    if unknown := sorted(keywords.keys() - known):
        raise TypeError(f"{unknown[0]!r} is not an option of this call; it has {', '.join(sorted(known))}")
    if keywords.get("key_type") not in (None, "text" if info["key_type"] == "text" else None):
        raise ValueError(f"the table has keys of type {info['key_type']}; drop key_type")
    options = read_options(
        info["kind"], {name: keywords[name] for name in keywords.keys() - {"key", "value", "key_type"}}
    )
    if table._kmer_length:  # for cutting up long sequences
        options.set("key_type", info["key_type"])
    if info["mutable"]:
        table = _core.copy_table((type(table),) * len(_core.KINDS), _core.serialize_table(table), False)
    return table, options


def _join_fields(columns: Columns, wanted: int, origin: Origin) -> _core.Column:
    fields = [to_column(column, wanted, origin).tolist() for column in columns]
    tab: Any = "\t" if wanted == TEXT else b"\t"
    return to_column(list(map(tab.join, zip(*fields, strict=True))), wanted, origin)


def _convert_keys(table: _core.Table, rows: Rows, first: int, source: Input, role: str) -> Columns:
    """Takes keys of every type that a look-up would take, but refuses nulls."""
    columns, names = key_columns(table, rows, first, source.names), key_names(table)
    for i, column in enumerate(columns):
        refuse_nulls(column, Origin(role, first, names[i] if i < len(names) else ""))
    if len(columns) > 1 and takes_fields(table):
        return (_join_fields(columns, table._key_type, Origin(role, first)),)
    if len(columns) != len(names):
        raise TypeError(f"the table's key has {len(names)} column{'s' * (len(names) > 1)}, not {len(columns)}")
    if not table and len(names) == 1 and TYPED not in (table._key_type, columns[0].type) and not table._kmer_length:
        return (to_column(columns[0], table._key_type, Origin(role, first)),)  # its look-ups let any type through
    return columns


def _check_line_ends(keys: Columns, role: str) -> None:
    """Refuses keys that end in a line break. Unlike in a build, one is enough, since an update may be one line."""
    if len(keys) == 1 and len(keys[0]) and str(keys[0][:1].tolist()[0]).endswith("\n"):
        refuse_lines(keys[0][:CHUNK_ITEMS].tolist(), 1, role)


def _open_keys(table: _core.Table, data: Any, key: Any) -> Input:
    if key is None:
        return open_queries(table, data)
    frame = open_frame(data, "key=")
    return frame.select(find_columns(frame, key, "key=", key_names(table)))


def _share_key(data: Any, remove: Any, key: Any) -> list[tuple[Any, Any]]:
    """Pairs the records and the removals each with its `key`. If only one of them has columns, it is for that one."""
    if key is None or remove is None:
        return [(data, key if data is not None else None), (remove, None)]
    names = key if isinstance(key, list | tuple) else [key]
    both = [each if each is None or isinstance(each, Mapping) else open_data(each) for each in (data, remove)]
    has_columns = [isinstance(each, Frame) or any(holds_columns(each, [name]) for name in names) for each in both]
    if not any(has_columns):
        raise TypeError(f"key= names {key!r}, but neither the records nor remove= have such a column; drop it")
    return [(each, key if is_frame else None) for each, is_frame in zip(both, has_columns, strict=True)]


def _open_records(table: _core.Table, data: Any, values: Any, key: Any, value: Any) -> Records:
    names = [field.name for field in value_fields(table)]
    if not names:
        if values is not None or value is not None:
            raise TypeError("a Filter has no values; give the keys to remove as remove=")
        source = _open_keys(table, [] if data is None else data, key)
        return Records(source, len(source.names))
    if data is None:
        data, value = [], None
    records = to_records(data, values, key, value, False, Expected(tuple(key_names(table)), tuple(names)))
    count = len(records.source.names) - records.key_count
    if count != len(names) and records.source.peek():
        raise TypeError(f"the table has {len(names)} value column{'s' * (len(names) > 1)}, not {count}")
    return records


def _choose_fields(table: _core.Table, records: Records) -> list[Field]:
    """A lone column of numbers is given in 64 bits, and the library widens the table's as far as it must."""
    fields = value_fields(table)
    if len(fields) != 1 or not BOOL < fields[0].type.item_type <= FLOAT or not records.source.peek():
        return fields
    name, own = fields[0]
    if own.item_type == FLOAT:
        return [Field(name, PLAIN_TYPES[FLOAT])]
    found = find_value_type(records.source, records.key_count, False)
    is_unsigned = found == UINT or (found != INT and own.dtype == "uint64")
    return [Field(name, PLAIN_TYPES[UINT if is_unsigned else INT])]


def _to_source(
    table: _core.Table, options: _core.Options, changes: tuple[Any, Any, Any], keywords: Mapping[str, Any]
) -> Source:
    data, values, remove = changes
    sequences = bool(keywords.get("sequences"))
    if sequences:
        data, remove = ([one] if isinstance(one, str | bytes) else one for one in (data, remove))
    if data is None and values is not None:
        raise TypeError("there are values but no keys")
    (data, key), (remove, removed_key) = _share_key(data, remove, keywords.get("key"))
    records = _open_records(table, data, values, key, keywords.get("value"))
    removed = _open_keys(table, [] if remove is None else remove, removed_key)
    may_be_lines = table._describe()["key_type"] == "text" and not keywords.get("key_type")
    fields = _choose_fields(table, records)
    options.set_value_columns(tuple(fields))

    def read() -> Iterator[Batch]:
        place, key_count = 0, records.key_count
        for rows in records.source.read():
            keys = _convert_keys(table, rows[:key_count], place, records.source, "key")
            if may_be_lines and not place:
                _check_line_ends(keys, "key")
            each = zip(rows[key_count:], fields, strict=True)
            columns = tuple(cast_exactly(chunk, type_, Origin("value", place, name)) for chunk, (name, type_) in each)
            yield keys, columns, None, place, False, sequences
            place += len(rows[0])
        added = place
        for rows in removed.read():
            keys = _convert_keys(table, rows, place - added, removed, "removed key")
            if may_be_lines and place == added:
                _check_line_ends(keys, "removed key")
            yield keys, (), None, place, True, sequences
            place += len(rows[0])

    return read, False, 0


def _make(
    table: _core.Table, options: _core.Options, changes: tuple[Any, Any, Any], keywords: Mapping[str, Any]
) -> bytes:
    source = _to_source(table, options, changes, keywords)
    with show_progress(keywords) as progress:
        return _core.make_patch(table, options, source, progress)


def _apply(table: _core.Table, options: _core.Options, patch: bytes, keywords: Mapping[str, Any]) -> Any:
    output = read_output(keywords) or ""
    is_taken = os.path.isfile(output) and os.path.getsize(output) > 0
    classes = (type(table),) * len(_core.KINDS)
    with show_progress(keywords) as progress:
        return _core.apply_patch(classes, table, options, patch, progress, os.fsencode(output), is_taken)


def make_patch(table: _core.Table, changes: tuple[Any, Any, Any], keywords: Mapping[str, Any]) -> bytes:
    """`changes` are the records or their keys, their values, and the keys to remove."""
    return _make(*_start(table, keywords, ChangeOptions.__optional_keys__), changes, keywords)


def apply_patch(table: _core.Table, patch: Buffer, keywords: Mapping[str, Any]) -> Any:
    if not isinstance(patch, Buffer):
        raise TypeError(f"a patch is bytes, not a {type(patch).__name__}; read its file with Path.read_bytes()")
    return _apply(*_start(table, keywords, PatchOptions.__optional_keys__), bytes(patch), keywords)


def update(table: _core.Table, changes: tuple[Any, Any, Any], keywords: Mapping[str, Any]) -> Any:
    table, options = _start(table, keywords, UpdateOptions.__optional_keys__)
    return _apply(table, options, _make(table, options, changes, keywords), keywords)
