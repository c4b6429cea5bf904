"""The driver's side of a build: it infers the types and the shares, starts the jobs, and assembles the table."""

import operator
import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple, Unpack

from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, functions

from keyless import _core
from keyless._build import warn_of_stray_keys
from keyless._core import INT, SMALL_UINT, TEXT
from keyless._errors import DuplicateKeyError
from keyless._inputs import Input
from keyless._layout import find_layout
from keyless._options import HashOptions, MapOptions, Options, read_options
from keyless._output import read_output, refuse_emptying
from keyless._records import Records
from keyless._tables import CLASSES, Filter, Map, PerfectHash
from keyless.spark._columns import Field, Name, Names, to_fields
from keyless.spark._tasks import PARCELS, Message, Parcel, Reader, Settings, Shares, summarize

_FETCH_BYTES = 64 << 20  # the driver holds this much of the surveys or pieces, or else those of one share
_MOST_SHARES = 1 << 16
# Records per share. Fewer do not pay for a task. More would not fit its default memory, where strings take the most.
_FEWEST_RECORDS, _MOST_RECORDS, _MOST_STRINGS = 1 << 20, 1 << 23, 1 << 19

type Inputs = list[tuple[DataFrame, Reader]]


class _Source(NamedTuple):
    frame: DataFrame
    keys: list[Field]
    values: Sequence[Field] = ()
    order: Field | None = None

    def select(self) -> DataFrame:
        columns = [field.column for field in (*self.keys, *self.values)] + (
            [self.order.as_order()] if self.order else []
        )
        return self.frame.select(*(column.alias(f"_{i}") for i, column in enumerate(columns)))


def _round_up(number: int) -> int:
    return 1 << max(operator.index(number) - 1, 0).bit_length()


def _choose_shares(records: int, cpus: int, settings: Settings) -> int:
    values = settings.layout.values
    is_wide = len(values) > 1 or any(type_.length or type_.dtype in ("text", "bytes", "decimal") for _, type_ in values)
    needed = -(-records // (_MOST_STRINGS if is_wide or settings.layout.value_type >= TEXT else _MOST_RECORDS))
    useful = min(cpus, records // (2 * _FEWEST_RECORDS) + 1)
    return min(_round_up(max(needed, useful)), _MOST_SHARES)


def _measure(frame: DataFrame, are_sequences: bool, needs_sign: bool) -> tuple[int, bool]:
    """About how many records there are, and whether a value is negative. No row leaves Java for this."""
    count = functions.sum(functions.length("_0")) if are_sequences else functions.count("*")
    records, least = frame.select(
        count, functions.min(frame.columns[-1]) if needs_sign else functions.lit(0)
    ).collect()[0]
    return records or 0, (least or 0) < 0


def _map_inputs(inputs: Inputs, step: Any, argument: object) -> DataFrame:
    frames = [frame.mapInArrow(partial(step, reader, argument), PARCELS) for frame, reader in inputs]
    return reduce(lambda left, right: left.union(right), frames)


def _shuffle(inputs: Inputs, shares: int) -> RDD[Any]:
    """Partition i holds the parcels of share i. As an RDD, it is shuffled once for any number of jobs."""
    parcels = _map_inputs(inputs, Reader.route, shares).repartitionById(shares, "share").rdd
    # Spark removes a shuffle that turns out to be empty.
    return parcels if parcels.getNumPartitions() == shares else parcels.repartition(shares)


def _regroup(parcels: RDD[Parcel], shares: int) -> RDD[Parcel]:
    ratio = parcels.getNumPartitions() // shares
    return parcels if ratio == 1 else parcels.partitionBy(shares, lambda share: share // ratio)


def _stream(messages: RDD[Message]) -> Generator[bytes]:
    """Runs all partitions at once, and gives their messages in order. Large ones wait on the executors' disks."""
    most = _FETCH_BYTES // messages.getNumPartitions()
    messages.persist(StorageLevel.DISK_ONLY)
    try:
        summaries: list[tuple[int, list[Any]]] = []
        for summary in messages.mapPartitions(partial(summarize, most)).collect():
            if isinstance(summary, Exception):
                raise summary
            summaries.append(summary)
        start = 0
        while start < len(summaries):
            (size, fetched), end = summaries[start], start + 1
            if size > most:
                while end < len(summaries) and (size := size + summaries[end][0]) <= _FETCH_BYTES:
                    end += 1
                fetched = messages.context.runJob(messages, lambda each: each, range(start, end))
            yield from fetched
            start = end
    finally:
        messages.unpersist()


def _describe_repeat(settings: Settings, key: str, is_sum: bool) -> str:
    """The library's message gives the records' positions, and the rows of a DataFrame have none."""
    if is_sum:
        return f"key {key} has values whose sum does not fit; values have 64 bits"
    if settings.kind == "mphf":
        return f"key {key} is repeated; keep one with on_duplicate first or last"
    if settings.has_exclusions:
        return f"key {key} is both included and excluded; on_duplicate first includes it, and last excludes it"
    if settings.keywords.get("on_duplicate") in ("first", "last"):
        return f"key {key} has two values that tie in order_by, so neither is first or last"
    return f"key {key} has two values; keep one with order_by and on_duplicate first or last"


def _make_plan(assembler: object, settings: Settings, surveys: Iterable[bytes], inputs: Inputs) -> tuple[bytes, int]:
    for survey in surveys:
        _core.add_survey(assembler, survey)
    plan, parts = _core.make_plan(assembler, True)
    if parts:
        return plan, parts
    for _, finding in _map_inputs(inputs, Reader.locate, plan).collect():
        _core.add_survey(assembler, bytes(finding))
    try:
        return _core.make_plan(assembler, False)
    except (DuplicateKeyError, OverflowError) as error:
        if key := getattr(error, "_key", None):
            raise type(error)(_describe_repeat(settings, key, isinstance(error, OverflowError))) from None
        raise


def _infer_types(kind: str, sources: list[_Source], keywords: Mapping[str, Any]) -> Settings:
    """The columns are taken for a stream's, so integers that are summed count as signed until they are measured."""
    _, keys, values, _ = sources[0]
    fields, options = (*keys, *values), read_options(kind, keywords)
    empty = Input(
        lambda: iter(()),
        None,
        lambda: tuple(each.empty_column() for each in fields),
        tuple(each.name for each in fields),
    )
    for source in sources if options.key_type else []:
        source.keys[0].require(options.key_type, f"key_type {keywords['key_type']}")
    if options.value_type:
        values[0].require(options.value_type, f"value_type {keywords['value_type']}")
    return Settings(kind, keywords, len(sources) > 1, find_layout(Records(empty, len(keys)), options, keywords, None))


def _build(kind: str, sources: list[_Source], shares: int | None, keywords: Mapping[str, Any]) -> Any:
    """The first source is the members, and any other is excluded."""
    settings, output = _infer_types(kind, sources, keywords), read_output(keywords)
    if shares is not None and (shares != _round_up(shares) or shares > _MOST_SHARES):
        raise ValueError(f"shares must be a power of two up to {_MOST_SHARES}, not {shares}")
    _core.new_assembler(settings.options())  # refuses bad options before any job starts
    frames = [source.select() for source in sources]
    refuse_emptying(output, frames[0].isEmpty)
    are_sequences, records = bool(keywords.get("sequences")), 0
    needs_sign = settings.layout.value_type == INT and not keywords.get("value_type") and not keywords.get("mutable")
    for frame in frames if needs_sign or not shares else []:
        count, has_negative = _measure(frame, are_sequences, needs_sign)
        records += count
        if needs_sign and not has_negative:
            settings = replace(settings, layout=settings.layout._replace(value_type=SMALL_UINT))
    shares = shares or _choose_shares(records, frames[0].sparkSession.sparkContext.defaultParallelism, settings)
    inputs = [(frame, Reader(settings, number > 0, are_sequences)) for number, frame in enumerate(frames)]

    options = settings.options()
    assembler = _core.new_assembler(options)
    parcels = _shuffle(inputs, shares)
    with closing(_stream(parcels.mapPartitionsWithIndex(Shares(settings, shares, records).survey))) as surveys:
        plan, parts = _make_plan(assembler, settings, surveys, inputs)
    solvers = Shares(settings, min(shares, parts), records)  # with more, records would come to the driver
    solved = _regroup(parcels, solvers.count).mapPartitionsWithIndex(partial(solvers.solve, plan))
    with closing(_stream(solved)) as pieces:
        table = _core.assemble_table(CLASSES, assembler, pieces, os.fsencode(output or ""))
    warn_of_stray_keys(options, has_positions=False)
    table._histogram = options.histogram
    return table


def build_map(
    frame: DataFrame,
    key: Names,
    value: Names,
    *,
    order_by: Name | None = None,
    shares: int | None = None,
    **options: Unpack[MapOptions],
) -> Map:
    """A Map from one or more columns to one or more others, with the options of Map.

    order_by      the integer, date or timestamp column that on_duplicate "first" and "last" go by
    shares        the partitions of the shuffle, a power of two; by default, it follows from a count of the rows
    """
    if options.get("row_numbers"):
        raise ValueError("a DataFrame's rows have no numbers; give a column of them as the value, or use a PerfectHash")
    if options.get("counts"):
        raise ValueError('to count rows, give the value lit(1) and on_duplicate="sum" in place of counts=True')
    source = _Source(frame, to_fields(frame, key, "key"), to_fields(frame, value, "value"))
    if (rule := options.get("on_duplicate")) in ("first", "last"):
        if order_by is None:
            raise ValueError(f"a DataFrame's rows have no order; on_duplicate={rule!r} needs a column in order_by")
        source = source._replace(order=Field(frame, order_by, "order_by"))
    elif order_by is not None:
        raise ValueError('order_by needs on_duplicate "first" or "last"')
    table: Map = _build("map", [source], shares, options)
    return table


def build_filter(
    frame: DataFrame,
    key: Names,
    *,
    exclude: DataFrame | None = None,
    shares: int | None = None,
    **options: Unpack[Options],
) -> Filter:
    """A Filter of one or more columns, with the options of Filter and build_map's `shares`.

    `exclude` has the same key columns.
    """
    sources = [
        _Source(each, to_fields(each, key, "key")) for each in ([frame] if exclude is None else [frame, exclude])
    ]
    table: Filter = _build("filter", sources, shares, options)
    return table


def build_perfect_hash(
    frame: DataFrame, key: Names, *, shares: int | None = None, **options: Unpack[HashOptions]
) -> PerfectHash:
    """A PerfectHash of one or more columns, with the options of PerfectHash and build_map's `shares`."""
    table: PerfectHash = _build("mphf", [_Source(frame, to_fields(frame, key, "key"))], shares, options)
    return table
