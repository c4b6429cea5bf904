"""The driver's side of a build: it infers the types and the shares, starts the jobs, and assembles the table."""

from __future__ import annotations

import operator
import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial, reduce
from typing import Any, Unpack

from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, functions

from keyless import _core
from keyless._build import warn_of_stray_keys
from keyless._core import INT, SMALL_UINT, TEXT
from keyless._errors import DuplicateKeyError
from keyless._options import HashOptions, MapOptions, Options
from keyless._output import read_output, refuse_emptying
from keyless._tables import CLASSES, Filter, Map, PerfectHash
from keyless.spark._columns import Field, Name
from keyless.spark._tasks import PARCELS, Message, Parcel, Reader, Settings, Shares, summarize

_FETCH_BYTES = 64 << 20  # the driver holds this much of the surveys or pieces, or else those of one share
_MOST_SHARES = 1 << 16
# Records per share. Fewer do not pay for a task. More would not fit its default memory, where strings take the most.
_FEWEST_RECORDS, _MOST_RECORDS, _MOST_STRINGS = 1 << 20, 1 << 23, 1 << 19

Inputs = list[tuple[DataFrame, Reader]]


def _round_up(number: int) -> int:
    return 1 << max(operator.index(number) - 1, 0).bit_length()


def _choose_shares(records: int, cpus: int, settings: Settings) -> int:
    needed = -(-records // (_MOST_STRINGS if settings.value_type >= TEXT else _MOST_RECORDS))
    useful = min(cpus, records // (2 * _FEWEST_RECORDS) + 1)
    return min(_round_up(max(needed, useful)), _MOST_SHARES)


def _measure(frame: DataFrame, are_sequences: bool, needs_sign: bool) -> tuple[int, bool]:
    """About how many records there are, and whether a value is negative. No row leaves Java for this."""
    count = functions.sum(functions.length("_0")) if are_sequences else functions.count("*")
    records, least = frame.select(count, functions.min("_1") if needs_sign else functions.lit(0)).collect()[0]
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


def _stream(messages: RDD[Message]) -> Generator[bytes, None, None]:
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


def _infer_types(kind: str, sources: list[list[Field]], keywords: Mapping[str, Any]) -> Settings:
    """Integer values count as signed, until they are measured."""
    key, *others = sources[0]
    key_type = keywords.get("key_type") or key.type_name
    settings = Settings(kind, {**keywords, "key_type": key_type}, has_exclusions=len(sources) > 1)
    if others:
        values = others[0].empty_column()
        settings = replace(settings, value_type=values.type, value_dtype=values.dtype)
    options = settings.options()
    for columns in sources:
        columns[0].require(options.key_type, f"key_type {key_type}")
    if others:
        others[0].require(options.value_type, f"value_type {keywords.get('value_type')}")
    return settings


def _build(
    kind: str, sources: list[tuple[DataFrame, list[Field]]], shares: int | None, keywords: Mapping[str, Any]
) -> Any:
    """The first source is the members, and any other is excluded."""
    settings, output = _infer_types(kind, [fields for _, fields in sources], keywords), read_output(keywords)
    if shares is not None and (shares != _round_up(shares) or shares > _MOST_SHARES):
        raise ValueError(f"shares must be a power of two up to {_MOST_SHARES}, not {shares}")
    _core.new_assembler(settings.options())  # refuses bad options before any job starts
    frames = [
        frame.select(*((each.as_order() if i == 2 else each.column).alias(f"_{i}") for i, each in enumerate(fields)))
        for frame, fields in sources
    ]
    refuse_emptying(output, frames[0].isEmpty)
    are_sequences, records = bool(keywords.get("sequences")), 0
    needs_sign = settings.value_type == INT and not keywords.get("value_type") and not keywords.get("mutable")
    for frame in frames if needs_sign or not shares else []:
        count, has_negative = _measure(frame, are_sequences, needs_sign)
        records += count
        if needs_sign and not has_negative:
            settings = replace(settings, value_type=SMALL_UINT)
    shares = shares or _choose_shares(records, frames[0].sparkSession.sparkContext.defaultParallelism, settings)
    inputs = [
        (frames[number], Reader(settings, [each.label for each in fields], number > 0, are_sequences))
        for number, (_, fields) in enumerate(sources)
    ]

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
    key: Name,
    value: Name,
    *,
    order_by: Name | None = None,
    shares: int | None = None,
    **options: Unpack[MapOptions],
) -> Map:
    """A Map of two columns, with the options of Map.

    order_by      the integer, date or timestamp column that on_duplicate "first" and "last" go by
    shares        the partitions of the shuffle, a power of two; by default, it follows from a count of the rows
    """
    if options.get("row_numbers"):
        raise ValueError("a DataFrame's rows have no numbers; give a column of them as the value, or use a PerfectHash")
    if options.get("counts"):
        raise ValueError('to count rows, give the value lit(1) and on_duplicate="sum" in place of counts=True')
    fields = [Field(frame, key, "key"), Field(frame, value, "value")]
    if (rule := options.get("on_duplicate")) in ("first", "last"):
        if order_by is None:
            raise ValueError(f"a DataFrame's rows have no order; on_duplicate={rule!r} needs a column in order_by")
        fields.append(Field(frame, order_by, "order_by"))
    elif order_by is not None:
        raise ValueError('order_by needs on_duplicate "first" or "last"')
    table: Map = _build("map", [(frame, fields)], shares, options)
    return table


def build_filter(
    frame: DataFrame,
    key: Name,
    *,
    exclude: DataFrame | None = None,
    shares: int | None = None,
    **options: Unpack[Options],
) -> Filter:
    """A Filter of a column, with the options of Filter and build_map's `shares`. `exclude` has the same key column."""
    sources = [(each, [Field(each, key, "key")]) for each in ([frame] if exclude is None else [frame, exclude])]
    table: Filter = _build("filter", sources, shares, options)
    return table


def build_perfect_hash(
    frame: DataFrame, key: Name, *, shares: int | None = None, **options: Unpack[HashOptions]
) -> PerfectHash:
    """A PerfectHash of a column, with the options of PerfectHash and build_map's `shares`."""
    table: PerfectHash = _build("mphf", [(frame, [Field(frame, key, "key")])], shares, options)
    return table
