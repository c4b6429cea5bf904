"""keyless.spark on this machine: its builds beside the one-machine build, and its pruning beside Spark's semi-join."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import keyless.spark
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from .machine import describe_machine
from .options import BUILD_FOLDER, names_among, parse_count
from .report import format_number, print_table, save_json

KEYS = {"int": "xxhash64({})", "string": "concat('key-', hex(xxhash64({})))"}
BUILDS: dict[str, tuple[Callable[..., Any], Callable[..., Any], list[str]]] = {
    "map": (keyless.spark.build_map, keyless.Map, ["key", "value"]),
    "filter": (keyless.spark.build_filter, keyless.Filter, ["key"]),
    "mphf": (keyless.spark.build_perfect_hash, keyless.PerfectHash, ["key"]),
}
ROWS = (*BUILDS, "prune")
ROWS_PER_MATCH = 10
WARM_UP_ROWS = 200_000
LOOPBACK = "127.0.0.1"

Contenders = dict[str, Callable[[], object]]


def _run(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def _discard(batches: Any) -> Iterator[Any]:
    yield from (batch[:0] for batch in batches)


def _builds(row: str, frame: DataFrame, path: Path, threads: int) -> Contenders:
    on_spark, on_one_machine, columns = BUILDS[row]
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
        return keyless.spark.prune(frame, keyless.spark.build_filter(wanted, "key"), "key")

    table = keyless.spark.build_filter(wanted, "key")
    return {
        "semi-join, sort-merge": partial(join, frame, "merge"),
        "semi-join, broadcast": partial(join, frame, "broadcast"),
        "prune": lambda: _run(keyless.spark.prune(frame, table, "key")),
        "build, prune": lambda: _run(pruned()),
        "build, prune, sort-merge": lambda: join(pruned(), "merge"),
    }


def _measure(spark: SparkSession, sort: str, n: int, rounds: int, options: argparse.Namespace) -> Iterator[Any]:
    """Every contender reads the same Parquet files."""
    with tempfile.TemporaryDirectory() as folder:

        def stored(name: str, step: int, *others: str) -> DataFrame:
            rows = spark.range(0, n, step, options.threads).selectExpr(f"{KEYS[sort].format('id')} as key", *others)
            rows.write.parquet(f"{folder}/{name}")
            return spark.read.parquet(f"{folder}/{name}")

        frame = stored("all", 1, "pmod(hash(id), 1 << 30) as value", "repeat(string(id), 4) as payload")
        for row in options.rows:
            if row == "prune":
                contenders = _prunings(frame, stored("wanted", ROWS_PER_MATCH))
            else:
                contenders = _builds(row, frame, Path(folder, "all"), options.threads)
            times: dict[str, list[float]] = {name: [] for name in contenders}
            tables = set()
            for name in list(contenders) * rounds:
                start = time.perf_counter_ns()
                result = contenders[name]()
                times[name].append((time.perf_counter_ns() - start) / n)
                if isinstance(result, keyless.Table):
                    tables.add(bytes(result))
            if len(tables) > 1:
                sys.exit(f"bench/run: the builds of a {row} gave different bytes")
            for name, each in times.items():
                print(f"{row}, {sort}, n = {n:,}, {name}: {[round(one, 1) for one in each]}", file=sys.stderr)
                yield {"row": row, "sort": sort, "contender": name, "median": statistics.median(each), "rounds": each}


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run spark", description=__doc__)
    add = parser.add_argument
    for name, names in (("--rows", ROWS), ("--sorts", list(KEYS))):
        add(name, type=names_among(names), default=names, help=", ".join(names))
    add("--size", type=parse_count, default=10**7, help="the number of rows (default: 1e7)")
    add("--threads", type=parse_count, default=2, help="threads, and Spark's cores (default: %(default)s)")
    add("--rounds", type=parse_count, default=3, help="runs of each contender (default: %(default)s)")
    add("--json", type=Path, default=BUILD_FOLDER / "spark.json", help="default: build-bench/spark.json")
    return parser.parse_args()


def main() -> None:
    options = _parse_options()
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable)
    pa.set_cpu_count(options.threads)
    settings: dict[str, Any] = {
        "spark.master": f"local[{options.threads}]",
        "spark.driver.host": LOOPBACK,
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": 4 * options.threads,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        list(_measure(spark, options.sorts[0], WARM_UP_ROWS, 1, options))
        runs = [run for sort in options.sorts for run in _measure(spark, sort, options.size, options.rounds, options)]
        versions = {"spark": spark.version, "keyless": keyless.__version__}
    print(f"Medians in nanoseconds per row, for {options.size:,} rows on {options.threads} cores.")
    print(f"One row in {ROWS_PER_MATCH} matches. Pruning alone also keeps 1 in 256 of the others.\n")
    lines = [[run["row"], run["sort"], run["contender"], format_number(run["median"])] for run in runs]
    print_table([["row", "sort", "contender", "time"], *lines])
    scale = {"size": options.size, "threads": options.threads}
    save_json(options.json, {"machine": describe_machine(), "versions": versions, "options": scale, "runs": runs})


if __name__ == "__main__":
    main()
