"""Infers the columns of a build, declares them to the library, and converts chunks to them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from keyless import _core
from keyless._chunks import (
    Chunk,
    Columns,
    Origin,
    Rows,
    find_type,
    first_item,
    refuse_nulls,
    split_tuples,
    to_column,
    to_typed_column,
    type_of,
    type_of_kmers,
)
from keyless._core import BYTES, FLOAT, INT, SMALL_UINT, TEXT, TYPED, UINT
from keyless._inputs import Input
from keyless._objects import find_zone
from keyless._records import Records
from keyless._types import NO_TYPE, PLAIN_TYPES, ColumnType, Field, merge_types

_KEY_TYPES = {UINT: "int", INT: "int", TEXT: "text", BYTES: "bytes"}
_FINAL_DTYPES = {"float64", "text", "bytes", "date", "uuid"}  # no later object can widen these


class Layout(NamedTuple):
    """A lone column has no dtype if the options give its type. Spark sends this to its tasks."""

    keys: tuple[Field, ...]
    values: tuple[Field, ...] = ()
    key_type: str | None = None  # the option, for a lone key of integers or strings
    value_type: int = 0  # the narrowest item type that holds a lone value, if the options have a say in its type
    value_dtype: str = ""  # the dtype that it had, then

    def declare(self, options: _core.Options) -> None:
        if self.key_type:
            options.set("key_type", self.key_type)
        if self.keys != (Field("", NO_TYPE),):
            options.set_key_columns(self.keys)
        if options.counts or self.value_type:
            options.infer_value_type(self.value_type or SMALL_UINT, _core.DTYPES.index(self.value_dtype or None))
        if self.values:
            options.set_value_columns(self.values)

    def _convert_keys(self, rows: Rows, options: _core.Options, first: int | None) -> Columns:
        origins = [Origin("key", first, field.name) for field in self.keys]
        if len(rows) == 1 and isinstance(first_item(rows[0]), tuple):  # as exclusions may be
            rows = split_tuples(rows[0], [key.name for key in self.keys], Origin("key", first))
        if len(rows) != len(self.keys):
            raise TypeError(f"expected keys of {len(self.keys)} columns, such as tuples")
        if options.key_type:
            wanted = type_of_kmers(rows[0]) if options.takes_packed_kmers else options.key_type
            return (refuse_nulls(to_column(rows[0], wanted, origins[0]), origins[0]),)
        each = zip(rows, self.keys, origins, strict=True)
        return tuple(refuse_nulls(to_typed_column(chunk, key.type, origin), origin) for chunk, key, origin in each)

    def _convert_lone_value(self, chunk: Chunk, options: _core.Options, origin: Origin) -> _core.Column:
        type_ = self.values[0].type
        column = to_column(chunk, options.value_type or type_.item_type, origin)
        if column.first_null is None:
            return column
        if options.mutable or options.sums:
            refuse_nulls(column, origin, ", which cannot be summed or set")
        # With no dtype, the library takes 64 bits for every number, booleans included.
        return column.with_type(type_ if type_.dtype else PLAIN_TYPES[max(options.value_type, UINT)])

    def convert(self, rows: Rows, options: _core.Options, first: int | None) -> tuple[Columns, Columns]:
        """The options must be those that this was declared to."""
        key_count = len(rows) - len(self.values)
        keys = self._convert_keys(rows[:key_count], options, first)
        if len(self.values) == 1 and self.values[0].type.item_type != TYPED:
            return keys, (self._convert_lone_value(rows[-1], options, Origin("value", first, self.values[0].name)),)
        each = zip(rows[key_count:], self.values, strict=True)
        return keys, tuple(to_typed_column(chunk, type_, Origin("value", first, name)) for chunk, (name, type_) in each)


def _find_field(source: Input, index: int, role: str, default: str) -> Field:
    """A column that shows no type has the default dtype."""
    name, type_, first = source.names[index], NO_TYPE, 0
    for chunk in source.scan(index):
        type_ = merge_types(type_, find_type(chunk, Origin(role, first, name)))
        first += len(chunk)
        if not isinstance(chunk, list) or type_.dtype in _FINAL_DTYPES:
            break
    if role == "key" and (type_.length or type_.item_type == FLOAT or type_.dtype == "duration"):
        cure = "give a tuple, or several columns" if type_.length else "cast it to integers, decimals or strings"
        raise TypeError(f"{Origin(role, None, name).describe(None)}: a key cannot be {type_}; {cure}")
    if type_.time_zone:
        find_zone(type_.time_zone)  # refuses a zone that no reader could apply
    return Field(name, type_ if type_.dtype else ColumnType(default))


def refuse_lines(keys: list[Any], fewest: int, noun: str) -> None:
    """Refuses keys if at least so many end as the lines of a file do, and all do. The last line may have no end."""
    ended = keys if isinstance(keys[-1], str) and keys[-1].endswith("\n") else keys[:-1]
    if len(ended) >= fewest and all(isinstance(key, str) and key.endswith("\n") for key in ended):
        raise ValueError(
            f"the {noun}s end in a line break, as {keys[0][:40]!r} does; "
            'remove it with key.rstrip("\\r\\n"), or give key_type="text" if it is part of each key'
        )


def _find_lone_key(source: Input, options: _core.Options) -> tuple[Field, str | None]:
    """Returns the key's field, and the key_type option to set, if there is one."""
    name, keys = source.names[0], (source.peek() or source.empty())[0]
    if options.key_type:
        return Field(name, NO_TYPE), None
    # The width of a bare column is not recorded, so its first key is enough.
    type_ = NO_TYPE if name else find_type(keys[:1], Origin("key", 0))
    if type_.item_type not in _KEY_TYPES:
        type_ = _find_field(source, 0, "key", "text").type
    key_type = _KEY_TYPES.get(type_.item_type)
    if key_type == "text" and isinstance(keys, list) and keys and str(keys[0]).endswith("\n"):
        refuse_lines(keys, 2, "key")
    return Field(name, NO_TYPE if key_type and not name else type_), key_type


def find_value_type(source: Input, index: int, is_mutable: bool) -> int:
    """Returns the narrowest item type that holds plain values, from which the library infers the value type."""
    # If later values are unseen, an array's own type says what they may be.
    is_open_ended = is_mutable or source.count is None
    widest = 0
    for chunk in source.scan(index):
        found = chunk.type if is_open_ended and not isinstance(chunk, list) else type_of(chunk)
        if widest and found > FLOAT:
            break
        widest = max(widest, found)
        if widest >= FLOAT:
            break
    return widest or SMALL_UINT


def find_layout(records: Records, options: _core.Options, keywords: Mapping[str, Any], others: Input | None) -> Layout:
    """If there are no records, the keys take their types from the others."""
    source, key_count = records
    if (key_count > 1 and options.key_type) or (len(source.names) > key_count + 1 and options.value_type):
        raise TypeError("key_type and value_type are for one column; cast each of several to the type that you want")
    typical = source if others is None or source.peek() or key_count > 1 else others
    if key_count == 1:
        key, key_type = _find_lone_key(typical, options)
        keys: tuple[Field, ...] = (key,)
    else:
        keys, key_type = tuple(_find_field(source, i, "key", "text") for i in range(key_count)), None
    if len(source.names) != key_count + 1:
        values = tuple(_find_field(source, i, "value", "int64") for i in range(key_count, len(source.names)))
        return Layout(keys, values, key_type)
    chunk = (source.peek() or source.empty())[-1]
    is_numbered = keywords.get("row_numbers")
    if options.value_type or options.mutable or options.sums:
        own = find_type(chunk, Origin("value", 0, source.names[-1]))
        if options.value_type or own.item_type != TYPED:
            found = options.value_type or (SMALL_UINT if is_numbered else 0)
            found = found or find_value_type(source, key_count, options.mutable)
            dtype = "" if isinstance(chunk, list) or own.item_type > FLOAT else own.dtype
            return Layout(keys, (Field(source.names[-1], NO_TYPE),), key_type, found, dtype)
    return Layout(keys, (_find_field(source, key_count, "value", "int64"),), key_type)
