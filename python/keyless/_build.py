"""Feeds a build's input to the extension."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from keyless import _core
from keyless._chunks import Columns
from keyless._core import FLOAT
from keyless._inputs import CHUNK_ITEMS, Input
from keyless._layout import Layout, find_layout
from keyless._options import read_options
from keyless._output import read_output, refuse_emptying
from keyless._progress import show_progress
from keyless._records import Records, to_exclusions, to_keys, to_records, with_row_numbers

# As keyless_batch: keys, values, places, first place, is_excluded, are_sequences.
type Batch = tuple[Columns, Columns, _core.Column | None, int, bool, bool]
# As keyless_source: read, repeatable, expected.
type Source = tuple[Callable[[], Iterator[Batch]], bool, int]

_SMALL_BUILD_MEMORY = 256 << 20


def to_source(options: _core.Options, layout: Layout, *inputs: Input, sequences: bool = False) -> Source:
    """The first input is the members, and any other is excluded."""

    def read() -> Iterator[Batch]:
        place = 0
        for number, source in enumerate(inputs):
            for rows in source.read():
                yield *layout.convert(rows, options, place), None, place, number > 0, sequences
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


def _open_records(kind: str, data: Any, values: Any, names: tuple[Any, Any], keywords: Mapping[str, Any]) -> Records:
    (key, value), no_spill = names, bool(keywords.get("no_spill"))
    has_values = values is not None or value is not None
    if keywords.get("counts"):
        if has_values or keywords.get("row_numbers") or (isinstance(data, Mapping) and key is None):
            raise TypeError(
                'counts=True takes keys alone, with no values or row_numbers; on_duplicate="sum" adds values'
            )
    elif keywords.get("row_numbers"):
        if has_values:
            raise TypeError("give values or row_numbers, not both")
        return with_row_numbers(data, key, no_spill)
    elif kind == "map":
        return to_records(data, values, key, value, no_spill)
    return to_keys(data, key, no_spill)


def build(
    cls: type, kind: str, keys: Any, values: Any, exclude: Any, names: tuple[Any, Any], keywords: Mapping[str, Any]
) -> Any:
    """`names` are those of the key's columns and of the values', or None."""
    options, output = read_options(kind, keywords), read_output(keywords)
    options.has_exclusions = exclude is not None
    sequences, no_spill = bool(keywords.get("sequences")), options.no_spill
    if sequences:
        keys, exclude = ([one] if isinstance(one, str | bytes) else one for one in (keys, exclude))
    records = _open_records(kind, keys, values, names, keywords)
    members, excluded = records.source, None if exclude is None else to_exclusions(exclude, records, no_spill)
    inputs = [members] if excluded is None else [members, excluded]
    if no_spill and any(source.count is None for source in inputs):
        raise ValueError("no_spill needs input that can be read again: one with a len(), not an iterator")
    layout = find_layout(records, options, keywords, excluded)
    layout.declare(options)
    first = members.peek()
    refuse_emptying(output, lambda: first is None)

    is_small = not sequences and all(source.count is not None and source.count <= CHUNK_ITEMS for source in inputs)
    are_numbers = len(layout.values) < 2 and all(field.type.item_type <= FLOAT for field in layout.values)
    if is_small and are_numbers and options.value_type <= FLOAT:
        # Asking the system for its limits would take longer than the build.
        options.threads = options.threads or 1
        options.memory = options.memory or _SMALL_BUILD_MEMORY
    whole: list[_core.Column | None] = [None, None]
    if first and exclude is None and not sequences and len(first[0]) == members.count and len(first) <= 2:
        whole = [columns[0] if columns else None for columns in layout.convert(first, options, 0)]
    source = to_source(options, layout, *inputs, sequences=sequences)
    with show_progress(keywords) as shown:
        table = _core.build_table((cls,) * len(_core.KINDS), options, source, shown, os.fsencode(output or ""), *whole)
    warn_of_stray_keys(options, has_positions=True)
    table._histogram = options.histogram
    return table
