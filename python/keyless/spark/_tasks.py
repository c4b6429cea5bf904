"""What the executors run for a build.

An error that a retry would only repeat travels to the driver in place of a message, and is raised there.
"""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from keyless import _core
from keyless._build import Batch
from keyless._layout import Layout
from keyless._options import read_options
from keyless.spark._columns import read_array

PARCELS = "share int, parcel binary"
type Parcel = tuple[int, bytes]
type Message = bytes | Exception

_FAILED = -1  # the share of a parcel that holds a pickled error
_INPUT_ERRORS = (TypeError, ValueError, OverflowError, MemoryError)
_MEMORY_PER_CPU = 256 << 20
_LEAST_MEMORY = 16 << 20
_ROUND_BYTES = 16 << 20  # of input, after which its parcels are handed to Spark
_RECORD_BYTES = 24
_PARTITION_SHIFT = 40


def _task() -> TaskContext:
    context = TaskContext.get()
    assert context
    return context


@dataclass(frozen=True)
class Settings:
    """What each machine makes the build's options from, since those cannot be pickled."""

    kind: str
    keywords: Mapping[str, Any]
    has_exclusions: bool
    layout: Layout

    def options(self, **more: Any) -> _core.Options:
        options = read_options(self.kind, {**self.keywords, **more})
        options.has_exclusions = self.has_exclusions
        self.layout.declare(options)
        return options

    def task_options(self) -> _core.Options:
        """The library's defaults are for a whole machine, which a task shares."""
        cpus = max(_task().cpus(), 1)
        allowed = int(os.environ.get("PYSPARK_EXECUTOR_MEMORY_MB", 0)) << 20  # Python and Arrow need most of this
        memory = max(allowed // 4, _LEAST_MEMORY) if allowed > 0 else cpus * _MEMORY_PER_CPU
        folders = os.environ["SPARK_LOCAL_DIRS"].split(",")
        options = self.options(tmpdir=self.keywords.get("tmpdir") or folders[_task().partitionId() % len(folders)])
        options.threads = options.threads or cpus
        options.memory = options.memory or memory
        return options


def _to_batch(parcels: list[Parcel]) -> Any:
    shares, contents = zip(*parcels, strict=True)
    return pa.record_batch({"share": pa.array(shares, pa.int32()), "parcel": pa.array(contents, pa.binary())})


@dataclass(frozen=True)
class Reader:
    """Reads Arrow batches of keys, then values if it is a map, then perhaps their order."""

    settings: Settings
    is_excluded: bool
    are_sequences: bool

    def _records(self, options: _core.Options, batches: Iterable[Any]) -> Iterator[Batch]:
        place = _task().partitionId() << _PARTITION_SHIFT
        layout = self.settings.layout
        fields = layout.keys + layout.values
        for batch in batches:
            rows = tuple(read_array(batch.column(i), name, type_.length) for i, (name, type_) in enumerate(fields))
            keys, values = layout.convert(rows, options, None)
            places = None
            if batch.num_columns > len(fields):  # flipping the sign keeps the order
                order = batch.column(len(fields))
                if order.null_count:
                    raise ValueError("the order_by column has a null; drop or fill the nulls first")
                places = _core.column_of_array(order.to_numpy().view("uint64") ^ np.uint64(1 << 63), "u", True)
            yield keys, values, places, place, self.is_excluded, self.are_sequences
            place += len(batch)

    def _round(self, batches: Iterator[Any]) -> Iterator[Any]:
        size = 0
        for batch in batches:
            yield batch
            records = batch.column(0).nbytes if self.are_sequences else len(batch)
            size += records * _RECORD_BYTES + sum(
                array.nbytes for array in batch.columns[len(self.settings.layout.keys) :]
            )
            if size >= _ROUND_BYTES:
                return

    def route(self, shares: int, batches: Iterable[Any]) -> Iterator[Any]:
        options, rest = self.settings.task_options(), filter(len, batches)
        try:
            for first in rest:
                parcels: list[Parcel] = []
                records = self._records(options, self._round(chain([first], rest)))
                _core.route_records(options, (records.__iter__, False, 0), shares, parcels)
                if parcels:
                    yield _to_batch(parcels)
        except _INPUT_ERRORS as error:
            yield _to_batch([(_FAILED, pickle.dumps(error))])

    def locate(self, plan: bytes, batches: Iterable[Any]) -> Iterator[Any]:
        options = self.settings.task_options()
        source = self._records(options, filter(len, batches)).__iter__, False, 0
        yield _to_batch([(0, _core.locate_repeat(options, source, plan))])


@dataclass(frozen=True)
class Shares:
    """Works on the partitions of the shuffle, one share each."""

    settings: Settings
    count: int
    records: int  # in all of them, or 0 if that is not known

    def _run(
        self, index: int, parcels: Iterable[Parcel], step: Callable[[object], Iterable[bytes]]
    ) -> Iterator[Message]:
        try:
            share = _core.new_share(self.settings.task_options(), index, self.count, self.records // self.count)
            for number, parcel in parcels:
                if number == _FAILED:
                    raise pickle.loads(parcel)
                _core.add_parcel(share, bytes(parcel))
            yield from step(share)
        except _INPUT_ERRORS as error:
            yield error

    def survey(self, index: int, parcels: Iterable[Parcel]) -> Iterator[Message]:
        return self._run(index, parcels, lambda share: [_core.survey_share(share)])

    def solve(self, plan: bytes, index: int, parcels: Iterable[Parcel]) -> Iterator[Message]:
        def pieces(share: object) -> Iterator[bytes]:
            _core.solve_share(share, plan)
            return iter(lambda: _core.next_piece(share), b"")

        return self._run(index, parcels, pieces)


def summarize(most: int, messages: Iterable[Message]) -> Iterator[tuple[int, list[bytes]] | Exception]:
    """A partition's size, with its messages if they take at most `most` bytes; or its error."""
    size, kept = 0, []
    for message in messages:
        if isinstance(message, Exception):
            yield message
            return
        size += len(message)
        if size <= most:
            kept.append(message)
    yield size, kept if size <= most else []
