"""keyless.spark on this machine: its builds beside the one-machine build, and its pruning beside Spark's semi-join."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from driver.measurement import Measurement
from driver.needs import Needs
from driver.row import TYPE_NAMES, Bench, row
lazy import keyless
lazy import keyless.spark as keyless_spark
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from pyspark.sql import DataFrame, SparkSession

NEEDS = Needs(pypi=("keyless", "pyspark[sql]"), tools=("java",))
KEYS = {"int": "xxhash64({})", "string": "concat('key-', hex(xxhash64({})))"}
ROWS_PER_MATCH = 10
LOOPBACK = "127.0.0.1"

Contenders = dict[str, Callable[[], object]]


def _run(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def _discard(batches: Any) -> Iterator[Any]:
    yield from (batch[:0] for batch in batches)


def _builds(kind: str, frame: DataFrame, path: Path, threads: int) -> Contenders:
    builds: dict[str, tuple[Any, Any, list[str]]] = {
        "map": (keyless_spark.build_map, keyless.Map, ["key", "value"]),
        "filter": (keyless_spark.build_filter, keyless.Filter, ["key"]),
        "mphf": (keyless_spark.build_perfect_hash, keyless.PerfectHash, ["key"]),
    }
    on_spark, on_one_machine, columns = builds[kind]
    used = frame.select(columns)
    return {
        "one machine": lambda: on_one_machine(pq.read_table(path, columns=columns), threads=threads),
        "keyless.spark": lambda: on_spark(frame, *columns),
        "Spark to Python alone": lambda: _run(used.mapInArrow(_discard, used.schema)),
    }


def _prunings(frame: DataFrame, wanted: DataFrame) -> Contenders:
    def join(left: DataFrame, hint: str) -> None:
        _run(left.join(wanted.hint(hint), "key", "semi"))

    def pruned() -> DataFrame:
        return keyless_spark.prune(frame, keyless_spark.build_filter(wanted, "key"), "key")

    table = keyless_spark.build_filter(wanted, "key")
    return {
        "semi-join, sort-merge": partial(join, frame, "merge"),
        "semi-join, broadcast": partial(join, frame, "broadcast"),
        "prune": lambda: _run(keyless_spark.prune(frame, table, "key")),
        "build, prune": lambda: _run(pruned()),
        "build, prune, sort-merge": lambda: join(pruned(), "merge"),
    }


def _ns_per_row(bench: Bench, contenders: Contenders) -> dict[str, float]:
    """The checked first round also warms up Java's compiler."""
    tables = set()

    def is_same_table(_: str, result: object) -> bool:
        if isinstance(result, keyless.Table):
            tables.add(bytes(result))
        return len(tables) <= 1

    return {name: seconds * 1e9 / bench.n for name, seconds in bench.race_calls(contenders, is_same_table).items()}


def _measure(bench: Bench, spark: SparkSession, key_type: str) -> Iterator[Measurement]:
    """Every contender reads the same Parquet files."""
    folder, threads, title, unit = bench.work / key_type, max(bench.threads), TYPE_NAMES[key_type], "ns per row"

    def stored(name: str, step: int, *others: str) -> DataFrame:
        rows = spark.range(0, bench.n, step, threads).selectExpr(f"{KEYS[key_type].format('id')} as key", *others)
        rows.write.parquet(f"{folder}/{name}")
        return spark.read.parquet(f"{folder}/{name}")

    frame = stored("all", 1, "pmod(hash(id), 1 << 30) as value", "repeat(string(id), 4) as payload")
    for kind in ("map", "filter", "mphf"):
        times = _ns_per_row(bench, _builds(kind, frame, folder / "all", threads))
        yield Measurement(f"{kind}, {title}", unit, times["keyless.spark"], "one machine", times["one machine"])
        yield Measurement(f"only passing a {kind}'s columns, {title}", unit, times["Spark to Python alone"])
    times = _ns_per_row(bench, _prunings(frame, stored("wanted", ROWS_PER_MATCH)))
    for join in ("sort-merge", "broadcast"):
        for name in ("prune", "build, prune", "build, prune, sort-merge"):
            theirs = times[f"semi-join, {join}"]
            yield Measurement(f"{name}, {title}, beside {join}", unit, times[name], "Spark's semi-join", theirs)


@row("spark", "Builds on Spark beside one machine, and pruning beside a semi-join", NEEDS)
def on_spark(bench: Bench) -> Iterator[Measurement]:
    threads = max(bench.threads)
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable)
    pa.set_cpu_count(threads)
    settings: dict[str, Any] = {
        "spark.master": f"local[{threads}]",
        "spark.driver.host": LOOPBACK,
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": 4 * threads,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        for key_type in bench.types:
            yield from _measure(bench, spark, key_type)
