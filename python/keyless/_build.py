"""Settles a build's types from its input, and feeds the input to the extension."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from keyless import _core
from keyless._inputs import (
    BYTES,
    FLOAT,
    INT,
    LETTERS,
    PIECE,
    TEXT,
    UINT,
    WORD,
    Input,
    Rows,
    only_piece,
    sort_of,
    to_column,
    to_input,
    to_records,
)
from keyless._options import Settings, read_options, read_output
from keyless._progress import Progress

# As keyless_batch: keys, values, places, first place, is_excluded, are_sequences.
Batch = tuple[_core.Column, _core.Column | None, _core.Column | None, int, bool, bool]
# As keyless_source: read, repeatable, expected.
Source = tuple[Callable[[], Iterator[Batch]], bool, int]

KEY_SORTS = {"text": TEXT, "bytes": BYTES, "int": WORD, "hex": TEXT, "kmer": LETTERS}
_SMALL_BUILD_MEMORY = 256 << 20
_KEY_TYPES = {UINT: "int", INT: "int", TEXT: "text", BYTES: "bytes", LETTERS: "bytes"}


def find_key_type(rows: Rows | None) -> int:
    if not rows:
        return _core.KEY_TYPES.index("text")
    name = _KEY_TYPES.get(sort_of(rows[0][:1]))
    if not name:
        raise TypeError(f"keys must be str, bytes or int, not {type(rows[0][0]).__name__}")
    return _core.KEY_TYPES.index(name)


def _find_value_type(values: Input, is_mutable: bool) -> int:
    is_open_ended = is_mutable or values.count is None  # later values are unseen, so an array's own type decides
    widest = 0
    for rows in values.read() if values.count is not None else filter(None, [values.peek()]):
        piece = rows[-1]
        sort = piece.sort if is_open_ended and not isinstance(piece, list) else sort_of(piece)
        if not sort and not widest:
            raise TypeError(f"values must be int, float, str or bytes, not {type(piece[0]).__name__}")
        if widest and not 0 < sort <= FLOAT:
            break
        widest = max(widest, min(sort, BYTES))
        if widest >= FLOAT:
            break
    return widest or UINT


def to_columns(rows: Rows, settings: Settings, first: int = 0) -> tuple[_core.Column, _core.Column | None]:
    sort = KEY_SORTS[str(_core.KEY_TYPES[settings.key_type])]
    if not settings.value_type:
        return to_column(only_piece(rows), sort, first), None
    return to_column(rows[0], sort, first), to_column(rows[1], settings.value_type, first, "value")


def to_source(settings: Settings, *inputs: Input, sequences: bool = False) -> Source:
    """The first input is the members, and any other is excluded."""

    def read() -> Iterator[Batch]:
        place = 0
        for number, source in enumerate(inputs):
            for rows in source.read():
                yield *to_columns(rows, settings, place), None, place, number > 0, sequences
                place += len(rows[0])

    can_repeat = all(source.count is not None for source in inputs)
    return read, can_repeat, 0 if sequences else sum(source.count or 0 for source in inputs)


def build(cls: type, kind: str, keys: Any, values: Any, exclude: Any, options: Mapping[str, Any]) -> Any:
    fields = read_options(kind, options)
    sequences, no_spill = bool(options.get("sequences")), bool(options.get("no_spill"))
    if sequences:
        keys, exclude = ([one] if isinstance(one, str | bytes) else one for one in (keys, exclude))
    if kind == "map":
        members, values = to_records(keys, values, bool(options.get("row_numbers")), no_spill)
        if "value_type" not in fields:
            fields["value_type"] = _find_value_type(values, fields.get("mutable", False))
    else:
        members = to_input(keys, no_spill)
    inputs = [members] if exclude is None else [members, to_input(exclude, no_spill)]
    if no_spill and any(source.count is None for source in inputs):
        raise ValueError("no_spill needs input that can be read again: one with a len(), not an iterator")
    first = members.peek()
    if "key_type" not in fields:
        fields["key_type"] = find_key_type(first or inputs[-1].peek())
    is_small = not sequences and all(source.count is not None and source.count <= PIECE for source in inputs)
    if is_small and fields.get("value_type", UINT) <= FLOAT:  # asking the system for its limits would take longer
        fields = {"threads": 1, "memory": _SMALL_BUILD_MEMORY} | fields
    progress = Progress()
    settings = Settings(
        **fields, has_exclusions=exclude is not None, progress=None if options.get("quiet") else progress
    )
    output = read_output(options)
    is_one_piece = exclude is None and not sequences and first and len(first[0]) == members.count
    whole = to_columns(first, settings) if first and is_one_piece else (None, None)
    try:
        source = to_source(settings, *inputs, sequences=sequences)
        return _core.build_table((cls,) * len(_core.KINDS), settings, source, output, *whole)
    finally:
        progress.erase()
