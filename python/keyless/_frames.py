"""Data frames and other sources of several columns, and the choice among their columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from typing import Any

from keyless._chunks import Rows
from keyless._duckdb import select_for_table, with_uuids
from keyless._inputs import BUILT_IN_COLLECTIONS, Frame, Input, counted_input, open_arrow, open_column, to_input
from keyless._objects import is_instance
from keyless._types import match_names, refuse_moved_names


def _zip_chunks(parts: Sequence[Input], titles: Sequence[str]) -> Iterator[Rows]:
    readers = [part.read() for part in parts]
    pending: list[Rows] = [()] * len(parts)
    while True:
        lengths = []
        for i, reader in enumerate(readers):
            pending[i] = pending[i] or next(reader, ())
            lengths.append(len(pending[i][0]) if pending[i] else 0)
        shared = min(lengths)
        if not any(lengths):
            return
        if not shared:
            raise ValueError(f"there are more {titles[lengths.index(max(lengths))]} than {titles[lengths.index(0)]}")
        joined: Rows = ()
        for i, rows in enumerate(pending):
            is_whole = lengths[i] == shared
            joined += rows if is_whole else tuple(chunk[:shared] for chunk in rows)
            pending[i] = () if is_whole else tuple(chunk[shared:] for chunk in rows)
        yield joined


def side_by_side(parts: Sequence[Input], titles: Sequence[str], names: tuple[str, ...]) -> Input:
    """The titles say what the parts' items are, for messages."""
    counts = [part.count for part in parts]
    for count, title in zip(counts, titles, strict=True):
        if count != counts[0] and count is not None and counts[0] is not None:
            raise ValueError(f"there are {counts[0]} {titles[0]} and {count} {title}")
    return Input(
        lambda: _zip_chunks(parts, titles),
        None if None in counts else counts[0],
        lambda: tuple(chunk for part in parts for chunk in part.empty()),
        names,
        parts,
    )


def _of_columns(labels: Sequence[Any], get: Callable[[int], Any], no_spill: bool, index_levels: int = 0) -> Frame:
    def select(positions: Sequence[int]) -> Input:
        names = tuple(str(labels[i]) for i in positions)
        parts = [to_input(get(i), no_spill, name) for i, name in zip(positions, names, strict=True)]
        return side_by_side(parts, [f"items in {name!r}" for name in names], names)

    return Frame(labels, select, index_levels)


def _of_pandas(frame: Any) -> Frame:
    """Reads the columns one by one, because Arrow would make one more column of the index."""
    labels = list(frame.columns)
    levels = [i for i, name in enumerate(frame.index.names) if name is not None and name not in labels]

    def get(i: int) -> Any:
        return frame.iloc[:, i] if i < len(labels) else frame.index.get_level_values(levels[i - len(labels)])

    return _of_columns(labels + [frame.index.names[i] for i in levels], get, False, len(levels))


def _of_duckdb(relation: Any, no_spill: bool) -> Frame:
    """The query starts only when it is read, because that ends any other on its connection."""

    def select(positions: Sequence[int]) -> Input:
        projected = relation.project(", ".join(select_for_table(relation, positions)))
        types = [relation.types[i] for i in positions]

        def start(query: Any) -> Input:
            frame = open_arrow(query, False)
            assert isinstance(frame, Frame)
            return frame.select(range(len(positions)))

        return counted_input(
            lambda: (with_uuids(rows, types) for rows in start(projected).read()),
            len(relation) if no_spill else None,
            lambda: with_uuids(start(projected.limit(0)).empty(), types),
            tuple(relation.columns[i] for i in positions),
        )

    return Frame(relation.columns, select)


def is_column(data: Any) -> bool:
    return (
        isinstance(data, Sized)
        and not isinstance(data, str | bytes | bytearray | memoryview | Mapping)
        and bool(getattr(data, "ndim", 1))
    )


def holds_columns(data: Any, names: Sequence[str]) -> bool:
    """Whether the data is a mapping with a column for each of the names."""
    if not isinstance(data, Mapping) or not all(name and name in data for name in names):
        return False
    return all(is_column(data[name]) or isinstance(data[name], Iterator) for name in names)


def open_data(data: Any, no_spill: bool = False, has_names: bool = False) -> Input | Frame:
    """A mapping counts as columns only if `has_names`, and otherwise as its keys. What is open already stays so."""
    if isinstance(data, Input | Frame):
        return data
    if has_names and isinstance(data, Mapping):
        labels = list(data)
        return _of_columns(labels, lambda i: data[labels[i]], no_spill)
    if type(data) is list or type(data) in BUILT_IN_COLLECTIONS:  # This spares a small build the tests below.
        return open_column(data)
    if is_instance(data, "numpy", "ndarray"):
        fields = data.dtype.names
        return _of_columns(fields, lambda i: data[fields[i]], False) if fields else open_column(data)
    if is_instance(data, "pandas", "DataFrame"):
        return _of_pandas(data)
    if is_instance(data, "pandas", "MultiIndex"):
        return _of_columns(["" if name is None else name for name in data.names], data.get_level_values, False)
    if is_instance(data, "polars", "DataFrame"):
        return _of_columns(data.columns, data.to_series, False)
    if is_instance(data, "polars", "LazyFrame"):
        raise TypeError("expected data, not a LazyFrame; call its collect()")
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _of_duckdb(data, no_spill)
    return open_column(data, no_spill)


def open_frame(data: Any, keyword: str, no_spill: bool = False) -> Frame:
    frame = open_data(data, no_spill, has_names=True)
    if not isinstance(frame, Frame):
        raise TypeError(
            f"{keyword} picks from a data frame, an Arrow table or a dict of columns, not {type(data).__name__}"
        )
    return frame


def find_columns(frame: Frame, chosen: Any, keyword: str, expected: Sequence[str] = ()) -> list[int]:
    """The positions of one column, or of a list of them. They stand for a table's `expected` columns, if any."""
    labels = list(frame.labels)
    names = list(chosen) if isinstance(chosen, list | tuple) and chosen not in labels else [chosen]
    if not names:
        raise ValueError(f"{keyword} names no column")
    for name in names:
        if not isinstance(name, str | int | tuple):
            raise TypeError(f"{keyword} takes the names of columns, not a {type(name).__name__}")
        if labels.count(name) != 1:
            how_many = "several columns have" if name in labels else "no column has"
            raise ValueError(f"{keyword} names {name!r}, but {how_many} that name; the columns are {labels}")
    advice = f"give {keyword} in the table's order, or rename the columns if they are to change places"
    refuse_moved_names(list(map(str, names)), expected, advice)
    return [labels.index(name) for name in names]


def plain_columns(frame: Frame) -> range:
    """The positions of all columns, for a caller that has named none."""
    if frame.index_levels:
        raise TypeError(
            f"the data frame's index is named {frame.labels[-frame.index_levels]!r}, and may or may not be meant as "
            "the keys; name the columns that you mean, or select them after reset_index()"
        )
    return range(len(frame.labels))


def select_keys(source: Input | Frame, names: Sequence[str]) -> Input:
    """A table's key columns: by their names if the frame has them all, and else in the frame's order."""
    if isinstance(source, Input):
        return source
    labels = [str(each) for each in source.labels]
    if named := match_names(labels, names):
        return source.select(named)
    positions = plain_columns(source)
    if len(positions) != len(names):
        wanted = list(names) if all(names) else f"{len(names)} column{'s' * (len(names) > 1)}"
        raise ValueError(
            f"expected {wanted}, not {labels}; select the key's columns, or in a build or an update name them with key="
        )
    return source.select(positions)
