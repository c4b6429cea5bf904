"""Finds a build's key columns and value columns in its arguments."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

lazy import numpy as np

from keyless import _core
from keyless._chunks import Origin, Rows, arrange, first_item, split_tuples
from keyless._frames import (
    find_columns,
    holds_columns,
    is_column,
    open_data,
    open_frame,
    plain_columns,
    select_keys,
    side_by_side,
)
from keyless._inputs import SLICE_ITEMS, Frame, Input
from keyless._objects import is_instance
from keyless._types import match_names

_MOST_COLUMNS = 16 + 1024  # of a key and its values


class Records(NamedTuple):
    source: Input
    key_count: int  # the first columns are the key's, and any others are values


class Expected(NamedTuple):
    """The column names of a table that is being updated, with "" for one that has none. A build expects none."""

    keys: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


_ANY_COLUMNS = Expected()


def _spread(source: Input, index: int, role: str, expected: tuple[str, ...]) -> Input:
    """Replaces a column of tuples by their fields."""
    first = source.peek()
    sample = first_item(first[index]) if first else None
    if not isinstance(sample, tuple):
        return source
    if not sample:
        raise ValueError(f"a {role} cannot be an empty tuple")

    is_expected = bool(expected) and len(arrange(sample, expected)) == len(expected)
    names = expected if is_expected else tuple(getattr(sample, "_fields", [""] * len(sample)))

    def read() -> Iterator[Rows]:
        position = 0
        for rows in source.read():
            fields = split_tuples(rows[index], names, Origin(role, position, source.names[index]))
            yield rows[:index] + fields + rows[index + 1 :]
            position += len(rows[0])

    return Input(read, source.count, names=source.names[:index] + names + source.names[index + 1 :])


def _to_records(source: Input, key_count: int, expected: Expected = _ANY_COLUMNS) -> Records:
    if len(source.names) == key_count + 1:
        source = _spread(source, key_count, "value", expected.values)
    value_count = len(source.names) - key_count
    if key_count == 1:
        source = _spread(source, 0, "key", expected.keys)
    return Records(source, len(source.names) - value_count)


def _open_keys(data: Any, key: Any, no_spill: bool, expected: tuple[str, ...] = ()) -> Input:
    if key is None and expected:
        return select_keys(open_data(data, no_spill, holds_columns(data, expected)), expected)
    if key is None:
        source = open_data(data, no_spill)
        is_index = isinstance(source, Frame) and is_instance(data, "pandas", "MultiIndex")
        return select_keys(source, [""] * (data.nlevels if is_index else 1))
    frame = open_frame(data, "key=", no_spill)
    return frame.select(find_columns(frame, key, "key=", expected))


def to_keys(data: Any, key: Any = None, no_spill: bool = False) -> Records:
    source = _open_keys(data, key, no_spill)
    return _to_records(source, len(source.names))


def to_exclusions(data: Any, members: Records, no_spill: bool) -> Input:
    """They are read only after the members, since one query may end another on the same connection."""
    names = members.source.names
    return select_keys(open_data(data, no_spill, holds_columns(data, names)), names)


def _split_pairs(source: Input) -> Iterator[Rows]:
    for (pairs,) in source.read():
        if not isinstance(pairs, list) or not all(issubclass(kind, tuple | list) for kind in set(map(type, pairs))):
            raise TypeError(
                "a Map needs keys and values: two collections, a mapping, pairs, or a data frame; "
                "for a pandas series, pass series.index and series"
            )
        yield [key for key, _ in pairs], [value for _, value in pairs]


def _number_rows(keys: Input) -> Iterator[Rows]:
    first = 0
    for rows in keys.read():
        for start in range(0, len(rows[0]), SLICE_ITEMS):
            chunks = [chunk[start : start + SLICE_ITEMS] for chunk in rows]
            end = first + len(chunks[0])
            yield *chunks, _core.column_of_array(np.arange(first, end, dtype="int64"), "i", True)
            first = end


def with_row_numbers(data: Any, key: Any, no_spill: bool) -> Records:
    keys = _open_keys(data, key, no_spill)
    numbered = Input(lambda: _number_rows(keys), keys.count, lambda: (*keys.empty(), []), (*keys.names, ""))
    return _to_records(numbered, len(keys.names))


def _choose_columns(frame: Frame, chosen: Any, keyword: str, expected: tuple[str, ...]) -> list[int]:
    """A table's names are required, since a column of another name may well mean something else."""
    if chosen is not None:
        return find_columns(frame, chosen, keyword, expected)
    if not expected or not all(expected):
        return []
    labels = [str(label) for label in frame.labels]
    if any(labels.count(name) != 1 for name in expected):
        raise ValueError(f"the table has {list(expected)}, and the columns are {labels}; name yours with {keyword}")
    return [labels.index(name) for name in expected]


def _of_frame(frame: Frame, key: Any, value: Any, expected: Expected) -> Records:
    """If only the keys or only the values are named, the other columns make up the other side."""
    keys = _choose_columns(frame, key, "key=", expected.keys)
    values = _choose_columns(frame, value, "value=", expected.values)
    if not keys:
        rest = [i for i in plain_columns(frame) if i not in values]
        key_count, value_count = len(expected.keys) or 1, len(expected.values) or 1
        keys = rest if values else rest[:key_count] if len(rest) == key_count + value_count else []
    values = values or [i for i in range(len(frame.labels) - frame.index_levels) if i not in keys]
    if not keys or not values:
        raise ValueError(
            f"a Map needs keys and values, and the columns are {list(frame.labels)}; name them with key= and value="
        )
    return _to_records(frame.select(keys + values), len(keys), expected)


def _may_be_keys(column: Any) -> bool:
    return len(column) > 0 and not isinstance(next(iter(column)), float | np.floating)


def _refuse_columns(data: Mapping[Any, Any]) -> None:
    """A dict from strings to lists may hold columns, or vectors. Floats cannot be keys, so those are vectors."""
    if len(data) < 2 or not isinstance(next(iter(data)), str):
        return
    are_columns = all(is_column(each) and not isinstance(each, tuple) for each in islice(data.values(), _MOST_COLUMNS))
    if are_columns and any(map(_may_be_keys, islice(data.values(), _MOST_COLUMNS))):
        raise TypeError(
            f"the dict may hold columns or vectors; for columns, name the key's, as in key={next(iter(data))!r}, "
            "and for a vector under each key, pass its items()"
        )


def _select_values(frame: Frame, expected: tuple[str, ...]) -> Input:
    labels = list(map(str, frame.labels))
    positions = match_names(labels, expected)
    if expected and all(expected) and not positions:
        raise ValueError(f"the table has {list(expected)}, and the values' columns are {labels}; give them its names")
    return frame.select(positions or plain_columns(frame))


def to_records(
    data: Any, values: Any, key: Any, value: Any, no_spill: bool, expected: Expected = _ANY_COLUMNS
) -> Records:
    has_columns = (
        bool(expected.keys)
        and all(expected.keys)
        and holds_columns(data, expected.keys)
        and len(data) > len(expected.keys)
    )
    if values is None and (key is not None or value is not None or has_columns):
        return _of_frame(open_frame(data, "value=" if key is None else "key=", no_spill), key, value, expected)
    if values is None and not isinstance(data, Mapping):
        pairs = open_data(data, no_spill)
        if isinstance(pairs, Frame):
            return _of_frame(pairs, None, None, expected)
        return _to_records(Input(lambda: _split_pairs(pairs), pairs.count, names=("", "")), 1, expected)
    if value is not None:
        raise TypeError("give the values, or name their columns with value=, but not both")
    if data is values and isinstance(data, Iterator):
        raise ValueError("the keys and the values are one iterator; for items that alternate, pass zip(items, items)")
    if values is not data and isinstance(values, Mapping | set | frozenset):
        raise TypeError("the values must be in the order of the keys; pass a list, or a mapping alone as Map(mapping)")
    if values is None:
        if not expected.keys:
            _refuse_columns(data)
        data, values = data.keys(), data.values()
    left, right = _open_keys(data, key, no_spill, expected.keys), open_data(values, no_spill)
    if isinstance(right, Frame):
        right = _select_values(right, expected.values)
    return _to_records(
        side_by_side([left, right], ["keys", "values"], left.names + right.names), len(left.names), expected
    )
