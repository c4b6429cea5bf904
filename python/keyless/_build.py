"""Infers a build's types from its input, and feeds the input to the extension."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from keyless import _core
from keyless._core import BOOL, BYTES, FLOAT, INT, SMALL_UINT, STRING, TEXT, UINT
from keyless._inputs import (
    CHUNK_ITEMS,
    Input,
    Rows,
    only_chunk,
    to_column,
    to_input,
    to_records,
    type_of,
    type_of_kmers,
)
from keyless._options import read_options
from keyless._output import read_output, refuse_emptying
from keyless._progress import Progress

# As keyless_batch: keys, values, places, first place, is_excluded, are_sequences.
Batch = tuple[_core.Column, _core.Column | None, _core.Column | None, int, bool, bool]
# As keyless_source: read, repeatable, expected.
Source = tuple[Callable[[], Iterator[Batch]], bool, int]

_SMALL_BUILD_MEMORY = 256 << 20
_KEY_TYPES = dict.fromkeys([BOOL, SMALL_UINT, UINT, INT], "int") | {TEXT: "text", BYTES: "bytes", STRING: "bytes"}


def _are_lines(keys: list[Any]) -> bool:
    """Whether two or more keys end as the lines of a file do. The last line may have no end."""
    ended = keys if isinstance(keys[-1], str) and keys[-1].endswith("\n") else keys[:-1]
    return len(ended) >= 2 and all(isinstance(key, str) and key.endswith("\n") for key in ended)


def _find_key_type(rows: Rows | None) -> str:
    if not rows:
        return "text"
    keys = rows[0]
    name = _KEY_TYPES.get(type_of(keys[:1]))
    if not name:
        raise TypeError(f"keys must be str, bytes or int, not {type(keys[0]).__name__}")
    if name == "text" and isinstance(keys, list) and keys[0].endswith("\n") and _are_lines(keys):
        raise ValueError(
            f"the keys end in a line break, as {keys[0][:40]!r} does; "
            'remove it with key.rstrip("\\r\\n"), or give key_type="text" if it is part of each key'
        )
    return name


def _find_value_type(values: Input, is_mutable: bool) -> int:
    """Returns the narrowest item type that holds the values, from which the library infers the value type."""
    # If later values are unseen, an array's own type says what they may be.
    is_open_ended = is_mutable or values.count is None
    widest = 0
    for rows in values.read() if values.count is not None else filter(None, [values.peek()]):
        chunk = rows[-1]
        found = chunk.type if is_open_ended and not isinstance(chunk, list) else type_of(chunk)
        if not found and not widest:
            raise TypeError(f"values must be int, float, str or bytes, not {type(chunk[0]).__name__}")
        if widest and not 0 < found <= FLOAT:
            break
        widest = max(widest, found)
        if widest >= FLOAT:
            break
    return widest or (SMALL_UINT if values.empty_column is None else type_of(values.empty_column))


def to_columns(rows: Rows, options: _core.Options, first: int = 0) -> tuple[_core.Column, _core.Column | None]:
    has_values = options.value_type and not options.counts
    keys = rows[0] if has_values else only_chunk(rows)
    key_column = to_column(keys, type_of_kmers(keys) if options.takes_packed_kmers else options.key_type, first)
    return key_column, to_column(rows[1], options.value_type, first, "value") if has_values else None


def to_source(options: _core.Options, *inputs: Input, sequences: bool = False) -> Source:
    """The first input is the members, and any other is excluded."""

    def read() -> Iterator[Batch]:
        place = 0
        for number, source in enumerate(inputs):
            for rows in source.read():
                yield *to_columns(rows, options, place), None, place, number > 0, sequences
                place += len(rows[0])

    can_repeat = all(source.count is not None for source in inputs)
    return read, can_repeat, 0 if sequences else sum(source.count or 0 for source in inputs)


def warn_of_stray_keys(options: _core.Options, has_positions: bool) -> None:
    """The warning is given for the line that called the caller's caller."""
    if not options.stray_keys:
        return
    where = f", the first at position {options.first_stray_place}" if has_positions else ""
    warnings.warn(
        f"most keys have {options.usual_digits} hex digits, but not {options.stray_keys:,} of them{where}, so the "
        'table takes queries of any length; correct those keys, or give key_type="hex:any" if that is meant',
        stacklevel=4,
    )


def build(cls: type, kind: str, keys: Any, values: Any, exclude: Any, keywords: Mapping[str, Any]) -> Any:
    options, output = read_options(kind, keywords), read_output(keywords)
    options.has_exclusions = exclude is not None
    sequences, no_spill = bool(keywords.get("sequences")), options.no_spill
    if sequences:
        keys, exclude = ([one] if isinstance(one, str | bytes) else one for one in (keys, exclude))
    if options.counts and (values is not None or keywords.get("row_numbers") or isinstance(keys, Mapping)):
        raise TypeError('counts=True takes keys alone, with no values or row_numbers; on_duplicate="sum" adds values')
    has_values = kind == "map" and not options.counts
    if has_values:
        members, values = to_records(keys, values, bool(keywords.get("row_numbers")), no_spill)
    else:
        members = to_input(keys, no_spill)
    inputs = [members] if exclude is None else [members, to_input(exclude, no_spill)]
    if no_spill and any(source.count is None for source in inputs):
        raise ValueError("no_spill needs input that can be read again: one with a len(), not an iterator")
    first = members.peek()
    if options.counts:
        options.infer_value_type(SMALL_UINT, 0)
    if has_values:
        first_values = first[-1] if first else values.empty_column
        dtype = first_values.dtype if isinstance(first_values, _core.Column) else 0
        found = options.value_type or _find_value_type(values, options.mutable)
        options.infer_value_type(found, dtype)
    if not options.key_type:
        options.set("key_type", _find_key_type(first or inputs[-1].peek()))
    refuse_emptying(output, lambda: first is None)

    is_small = not sequences and all(source.count is not None and source.count <= CHUNK_ITEMS for source in inputs)
    if is_small and options.value_type <= FLOAT:  # asking the system for its limits would take longer than the build
        options.threads = options.threads or 1
        options.memory = options.memory or _SMALL_BUILD_MEMORY
    is_one_chunk = exclude is None and not sequences and first and len(first[0]) == members.count
    whole = to_columns(first, options) if first and is_one_chunk else (None, None)
    progress = Progress()
    shown = None if keywords.get("quiet") else progress
    source = to_source(options, *inputs, sequences=sequences)
    try:
        table = _core.build_table((cls,) * len(_core.KINDS), options, source, shown, os.fsencode(output or ""), *whole)
    finally:
        progress.erase()
    warn_of_stray_keys(options, has_positions=True)
    table._histogram = options.histogram
    return table
