"""The driver's side of a build: it settles the types and the shares, starts the jobs, and assembles the table."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial, reduce
from typing import Any, Unpack

from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, functions

from keyless import _core
from keyless._build import KEY_SORTS
from keyless._errors import DuplicateKeyError
from keyless._inputs import INT, TEXT, UINT
from keyless._options import HashOptions, MapOptions, Options, Settings, read_options, read_output, whole_number
from keyless._tables import CLASSES, Filter, Map, PerfectHash
from keyless.spark._columns import Field, Name
from keyless.spark._tasks import PARCELS, Message, Parcel, Reader, Shares, summarize

_FETCH_BYTES = 64 << 20  # the driver holds this much of the surveys or pieces, or else those of one share
_MOST_SHARES = 1 << 16
# Records per share. Fewer do not pay for a task. More would not fit its default memory, where strings take the most.
_FEWEST_RECORDS, _MOST_RECORDS, _MOST_STRINGS = 1 << 20, 1 << 23, 1 << 19

Inputs = list[tuple[DataFrame, Reader]]


def _round_up(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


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


def _plan(assembler: object, surveys: Iterable[bytes], inputs: Inputs) -> tuple[bytes, int]:
    for survey in surveys:
        _core.add_survey(assembler, survey)
    plan, parts = _core.make_plan(assembler, True)
    if parts:
        return plan, parts
    for _, finding in _map_inputs(inputs, Reader.locate, plan).collect():
        _core.add_survey(assembler, bytes(finding))
    try:
        return _core.make_plan(assembler, False)
    except (DuplicateKeyError, OverflowError) as error:  # the rows of a DataFrame have no positions
        raise type(error)(re.sub(r" \(records \d+ and \d+\)(?=;[^;]*$)", "", str(error))) from None


def _settle(kind: str, tables: list[list[Field]], options: Mapping[str, Any]) -> Settings:
    """A map's value type is int where that is left to the values."""
    key, *others = tables[0]
    key_type = options.get("key_type") or key.type_name
    fields = read_options(kind, {**options, "key_type": key_type})
    for columns in tables:
        columns[0].require(KEY_SORTS[key_type.partition(":")[0]], f"key_type {key_type}")
    if others:
        sort = fields.setdefault("value_type", _core.VALUE_TYPES.index(others[0].type_name))
        others[0].require(sort, f"value_type {_core.VALUE_TYPES[sort]}")
    return Settings(**fields, has_exclusions=len(tables) > 1)


def _build(
    kind: str, sources: list[tuple[DataFrame, list[Field]]], shares: int | None, options: Mapping[str, Any]
) -> Any:
    """The first source is the members, and any other is excluded."""
    settings, output = _settle(kind, [fields for _, fields in sources], options), read_output(options)
    if shares is not None and (whole_number("shares", shares) > _MOST_SHARES or shares != _round_up(shares)):
        raise ValueError(f"shares must be a power of two up to {_MOST_SHARES}, not {shares}")
    assembler = _core.new_assembler(settings)  # refuses bad options before any job starts
    frames = [
        frame.select(*((each.as_number() if i == 2 else each.column).alias(f"_{i}") for i, each in enumerate(fields)))
        for frame, fields in sources
    ]
    are_sequences, records = bool(options.get("sequences")), 0
    needs_sign = settings.value_type == INT and not options.get("value_type") and not settings.mutable
    for frame in frames if needs_sign or not shares else []:
        count, has_negative = _measure(frame, are_sequences, needs_sign)
        records += count
        if needs_sign and not has_negative:
            settings = settings._replace(value_type=UINT)
            assembler = _core.new_assembler(settings)
    shares = shares or _choose_shares(records, frames[0].sparkSession.sparkContext.defaultParallelism, settings)
    inputs = [
        (frames[number], Reader(settings, [each.label for each in fields], number > 0, are_sequences))
        for number, (_, fields) in enumerate(sources)
    ]

    parcels = _shuffle(inputs, shares)
    with closing(_stream(parcels.mapPartitionsWithIndex(Shares(settings, shares, records).survey))) as surveys:
        plan, parts = _plan(assembler, surveys, inputs)
    solvers = Shares(settings, min(shares, parts), records)  # with more, records would come to the driver
    solved = _regroup(parcels, solvers.count).mapPartitionsWithIndex(partial(solvers.solve, plan))
    with closing(_stream(solved)) as pieces:
        return _core.assemble_table(CLASSES, assembler, pieces, output)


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
