"""Answers as Arrow arrays, and as more columns of the caller's own kind of data frame."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

lazy import narwhals.stable.v2 as nw
lazy import numpy as np
lazy import pyarrow

from keyless import _core
from keyless._duckdb import quote_sql, select_for_return, select_for_table, with_uuids
from keyless._frames import find_columns, open_frame
from keyless._inputs import Frame, Input
from keyless._objects import find_zone, is_instance
from keyless._options import read_threads
from keyless._queries import key_names, look_up_rows, open_queries
from keyless._types import ColumnType
from keyless._values import ArrowAnswers, find_nulls, to_array, to_masked_array, to_objects


def name_answers(table: _core.Table, taken: Sequence[Any] = (), suffix: str = "_right") -> list[str]:
    """A column with no name gets the one that `keyless join` would give it."""
    own = [name for name, *_ in table._value_columns] or ["index" if isinstance(table, _core.KeyedTable) else "present"]
    names = [name or ("value" if len(own) == 1 else f"value{i + 1}") for i, name in enumerate(own)]
    names = [name + suffix if name in taken else name for name in names]
    for name in names:
        if name in taken or names.count(name) > 1:
            raise ValueError(f"the result would have two columns named {name!r}; give another suffix, or rename one")
    return names


def _prepare(table: _core.Table, threads: int | None) -> int:
    if not isinstance(table, _core.KeyedTable):
        _core.check_membership(table)
    return 0 if threads is None else read_threads(threads)


def get_arrow(table: _core.Table, keys: Any, threads: int | None, strict: bool) -> ArrowAnswers:
    workers, source = _prepare(table, threads), open_queries(table, keys)
    columns = look_up_rows(table, list(source.read()), source.names, workers, strict)
    return ArrowAnswers(columns, name_answers(table), len(columns) > 1)


class _Join(NamedTuple):
    table: _core.Table
    on: Any
    suffix: str
    threads: int
    strict: bool

    def locate(self, frame: Frame) -> tuple[list[int], list[str]]:
        """The positions of the frame's key columns, and the names for the new columns."""
        positions = find_columns(frame, self.on, "on=", key_names(self.table))
        names = name_answers(self.table, frame.labels, self.suffix)
        if len(positions) < (needed := len(self.table._key_columns)):
            raise ValueError(f"the table's key has {needed} columns, not {len(positions)}; name each of them in on=")
        return positions, names

    def look_up(self, keys: Input, has_views: bool = False, duckdb_types: Sequence[Any] = ()) -> list[_core.Values]:
        chunks = list(keys.read()) or [keys.empty()]
        if duckdb_types:
            chunks = [with_uuids(rows, duckdb_types) for rows in chunks]
        return look_up_rows(self.table, chunks, keys.names, self.threads, self.strict, None, has_views)

    def answer(self, data: Any, has_views: bool = False) -> tuple[list[_core.Values], list[str]]:
        """The new columns and their names."""
        frame = open_frame(data, "join")
        positions, names = self.locate(frame)
        return self.look_up(frame.select(positions), has_views), names


def _to_pandas(values: _core.Values) -> Any:
    """pandas's own conversion would turn integers with nulls into floats, and make an object of each date."""
    pandas, type_ = sys.modules["pandas"], ColumnType(*values.column_type)
    if type_.dtype in ("timestamp", "duration"):
        times = pandas.array(to_array(values), copy=False)
        return times.tz_localize("UTC").tz_convert(find_zone(type_.time_zone)) if type_.time_zone else times
    if type_.item_type <= _core.FLOAT:
        numbers = to_array(values)
        cls = {"b": "BooleanArray", "f": "FloatingArray"}.get(numbers.dtype.kind, "IntegerArray")
        numbers = numbers.astype("float32") if type_.dtype == "float16" else numbers  # pandas has no such array
        return getattr(pandas.arrays, cls)(numbers, find_nulls(values))
    if sys.modules.get("pyarrow", True) and find_spec("pyarrow"):
        array = pyarrow.array(ArrowAnswers([values], [""], False))
        return array.to_pandas().array if type_.dtype == "text" else pandas.arrays.ArrowExtensionArray(array)
    return to_objects(values)


def _join_frame(job: _Join, data: Any) -> Any:
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        open_frame(data, "join")
        raise TypeError(f"join cannot make a {type(data).__name__}; pass a data frame, or call get_arrow")
    columns, names = job.answer(data, has_views=frame.implementation.is_polars())
    for values in columns:
        if frame.implementation.is_polars() and ColumnType(*values.column_type).time_zone.startswith(("+", "-")):
            values.use_utc()  # Polars has no zones that are fixed offsets
    if frame.implementation.is_pandas():
        arrays = dict(zip(names, map(_to_pandas, columns), strict=True))
        added = nw.from_native(sys.modules["pandas"].DataFrame(arrays, data.index, copy=False), eager_only=True)
    else:
        added = nw.from_arrow(ArrowAnswers(columns, names, True), backend=frame.implementation)
    return frame.with_columns(*added.iter_columns()).to_native()


def _join_arrow(job: _Join, data: Any) -> Any:
    """For pyarrow's record batches and tables."""
    added = pyarrow.record_batch(ArrowAnswers(*job.answer(data), True))
    for field, array in zip(added.schema, added.columns, strict=True):
        data = data.append_column(field, array)
    return data


def _join_reader(job: _Join, reader: Any) -> Any:
    schema = _join_arrow(job, reader.schema.empty_table()).schema
    return type(reader).from_batches(schema, (_join_arrow(job, batch) for batch in reader))


def _to_duckdb(values: _core.Values, name: str) -> Any:
    """DuckDB has no 16-bit floats, and would round nanoseconds out of a duration."""
    array, type_ = pyarrow.array(ArrowAnswers([values], [""], False)), ColumnType(*values.column_type)
    if type_.dtype == "float16":
        return array.cast(pyarrow.list_(pyarrow.float32(), type_.length) if type_.length else pyarrow.float32())
    try:
        return array.cast(pyarrow.duration("us")) if type_.dtype == "duration" else array
    except pyarrow.ArrowInvalid:
        raise ValueError(
            f"column {name!r} has a duration that DuckDB's microseconds cannot hold; join the relation's Arrow table"
        ) from None


def _join_duckdb(job: _Join, relation: Any) -> Any:
    """The query runs once, and gives each key column twice: to be looked up, and to be given back."""
    positions, names = job.locate(open_frame(relation, "join"))
    types, count = relation.types, len(relation.types)
    rows = pyarrow.table(
        relation.project(", ".join(select_for_return(relation) + select_for_table(relation, positions)))
    )
    keys = open_frame(rows, "join").select(range(count, rows.num_columns))
    added = map(_to_duckdb, job.look_up(keys, duckdb_types=[types[i] for i in positions]), names, strict=True)
    arrays = [*rows.columns[:count], *added]
    joined = sys.modules["duckdb"].from_arrow(pyarrow.table(arrays, [f"column{i}" for i in range(len(arrays))]))
    casts = [f"::{type_}" for type_ in types] + [""] * len(names)
    columns = [f"#{i + 1}{casts[i]} AS {quote_sql(name)}" for i, name in enumerate(relation.columns + names)]
    return joined.project(", ".join(columns))


def _join_structured(job: _Join, array: Any) -> Any:
    columns = _join_mapping(job, {name: array[name] for name in array.dtype.names})
    joined = np.ma.zeros(len(array), [(name, column.dtype, column.shape[1:]) for name, column in columns.items()])
    for name, column in columns.items():
        joined[name] = column
    return joined


def _join_mapping(job: _Join, data: Mapping[Any, Any]) -> dict[Any, Any]:
    columns, names = job.answer(data)
    return {**data, **dict(zip(names, map(to_masked_array, columns), strict=True))}


def join(table: _core.Table, frame: Any, on: Any, suffix: str, threads: int | None, strict: bool) -> Any:
    if on is None and not all(on := key_names(table)):
        raise TypeError("this table's key columns have no names; name the frame's with on=")
    job = _Join(table, on, suffix, _prepare(table, threads), strict)
    if isinstance(frame, Mapping):
        return _join_mapping(job, frame)
    if is_instance(frame, "numpy", "ndarray") and frame.dtype.names:
        return _join_structured(job, frame)
    if is_instance(frame, "pyarrow", "RecordBatch"):
        return _join_arrow(job, frame)
    if is_instance(frame, "pyarrow", "RecordBatchReader"):
        return _join_reader(job, frame)
    if is_instance(frame, "duckdb", "DuckDBPyRelation"):
        return _join_duckdb(job, frame)
    return _join_frame(job, frame)
