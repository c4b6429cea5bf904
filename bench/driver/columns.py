"""Joins beside Polars and DuckDB, the size of several columns, distinct strings beside LMDB, and printing floats."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import keyless
import lmdb  # type: ignore[import-not-found, unused-ignore]
import numpy as np
import polars as pl

from .model import Rule
from .options import BUILD_FOLDER, names_among, parse_count
from .report import OUTCOMES, format_number, print_table

VALUES = {"1 column": ["stock"], "3 columns": ["stock", "price", "city"]}
CHUNK = 1_000_000


def race(given: argparse.Namespace, jobs: Mapping[str, Callable[[], Any]], check: Callable[[str, Any], bool]) -> Any:
    """Each job's median seconds, from rounds in which they take turns. A first round is checked and not timed."""
    for name, job in jobs.items():
        if not check(name, job()):
            raise SystemExit(f"bench/run: {name} gave wrong answers")
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(given.rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            result = job()
            seconds[name].append(time.perf_counter() - start)
            del result
    return {name: statistics.median(each) for name, each in seconds.items()}


def line(figure: str, ours: float, peer: str, theirs: float, rule: Rule, bound: float) -> list[str]:
    ratio = ours / theirs if rule is Rule.AT_MOST else theirs / ours
    figures = [format_number(ours), peer, format_number(theirs), format_number(ratio, "x")]
    return [figure, *figures, f"{rule.value} {bound:g}x", OUTCOMES[rule.judge(ratio, bound)]]


def run(given: argparse.Namespace, *words: str | Path) -> None:
    subprocess.run([given.program, *words, "--quiet"], check=True)


def make_frames(size: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Orders, of which nine in ten have a key among the products."""
    random = np.random.default_rng(1)
    keys = random.integers(2**62, size=size + size // 9)
    columns = {"stock": random.integers(10**6, size=size), "price": random.integers(10**5, size=size) / 100}
    cities = "city-" + pl.Series(random.integers(1000, size=size)).cast(str)
    orders = pl.DataFrame({"n": np.arange(size), "id": random.choice(keys, size)})
    return orders, pl.DataFrame({"id": keys[:size], **columns, "city": cities})


def python_joins(left: pl.DataFrame, right: pl.DataFrame, database: Any) -> dict[str, Callable[[], Any]]:
    table = keyless.Map(right, key="id")
    return {
        "keyless with build": lambda: keyless.Map(right, key="id").join(left),
        "keyless without build": lambda: table.join(left),
        "polars": lambda: left.join(right, on="id", how="left"),
        "duckdb": lambda: database.sql("FROM orders LEFT JOIN products USING (id)").to_arrow_table(),
    }


def csv_joins(given: argparse.Namespace, left: pl.DataFrame, right: pl.DataFrame, database: Any) -> dict[str, Any]:
    """Where keyless has its table already, the peers have the products in memory."""
    orders, products, table, out = (given.work / name for name in ["orders.csv", "products.csv", "t.kl", "out.csv"])
    left.write_csv(orders)
    right.write_csv(products)
    types = ",".join(["int64", "float64", "text"][: right.width - 1])
    options = ["--key", "id", "--key-type", "int", "--value", ",".join(right.columns[1:]), "--value-type", types]
    join = partial(run, given, "join", table, orders, "-o", out)

    def build_and_join() -> None:
        run(given, "build", "map", products, *options, "-o", table)
        join()

    def in_polars(source: pl.LazyFrame) -> None:
        pl.scan_csv(orders).join(source, on="id", how="left").sink_csv(out, maintain_order=False)

    in_duckdb = f"COPY (FROM '{orders}' LEFT JOIN %s USING (id)) TO '{out}'"
    return {
        "keyless with build": build_and_join,
        "polars with build": lambda: in_polars(pl.scan_csv(products)),
        "duckdb with build": lambda: database.sql(in_duckdb % f"'{products}'"),
        "keyless without build": join,
        "polars without build": lambda: in_polars(right.lazy()),
        "duckdb without build": lambda: database.sql(in_duckdb % "products"),
    }


def joins(given: argparse.Namespace, is_csv: bool) -> Iterator[list[str]]:
    left, products = make_frames(given.size)
    for title, values in VALUES.items():
        right = products.select("id", *values)
        expected = left.join(right, on="id", how="left", maintain_order="left")

        def check(_: str, result: Any, expected: pl.DataFrame = expected) -> bool:
            return (pl.read_csv(given.work / "out.csv") if is_csv else pl.DataFrame(result)).sort("n").equals(expected)

        with duckdb.connect(config={"preserve_insertion_order": False}) as database:
            database.from_arrow(left.to_arrow()).create("orders")
            database.from_arrow(right.to_arrow()).create("products")
            jobs = csv_joins(given, left, right, database) if is_csv else python_joins(left, right, database)
            seconds = race(given, jobs, check)
        for way, bound in [("with build", 2), ("without build", 4)]:
            for peer in ["polars", "duckdb"]:
                theirs = seconds[f"{peer} {way}" if is_csv else peer]
                yield line(f"seconds, {title}, {way}", seconds[f"keyless {way}"], peer, theirs, Rule.SPEEDUP, bound)


def size(given: argparse.Namespace) -> Iterator[list[str]]:
    """The columns need 20 bits, 12 bits for ten years of days, and 7 bits with one more for null."""
    random, (_, products) = np.random.default_rng(2), make_frames(given.size)
    days, scores = (pl.Series(random.integers(limit, size=given.size)) for limit in (3653, 101))
    frame = products.select("id", "stock", since=(days + 18_000).cast(pl.Date), score=scores.replace(50, None))
    table = keyless.Map(frame, key="id")
    if not table.join(frame.select("id")).equals(frame):
        raise SystemExit("bench/run: keyless gave wrong answers")
    allowed = 20 + 12 + 8 + table.info["check_bits"] + 2.1
    yield line("bits per key", 8 * len(bytes(table)) / given.size, "widths + check + 2.1", allowed, Rule.AT_MOST, 1)


def make_strings(numbers: Any) -> pl.DataFrame:
    """Keys of 16 bytes, in the numbers' order, and distinct values of about 30."""
    digits, tails = pl.Series(numbers).cast(str), (pl.Series(numbers).hash() % 10**12).cast(str)
    return pl.DataFrame({"key": "key-" + digits.str.zfill(12), "value": "https://" + tails + "/" + digits})


def strings(given: argparse.Namespace) -> Iterator[list[str]]:
    count, text_bytes, random = 10 * given.size, 0, np.random.default_rng(3)
    command = [given.program, "build", "map", "-", "--memory", "256M", "--tmpdir", given.work, "--quiet", "-o"]
    with subprocess.Popen([*command, given.work / "strings.kl"], stdin=subprocess.PIPE) as build:
        for start in range(0, count, CHUNK):
            chunk = make_strings(np.arange(start, min(start + CHUNK, count)))
            text_bytes += int(chunk["value"].str.len_bytes().sum())
            chunk.write_csv(build.stdin, separator="\t", include_header=False)
    table = keyless.open(given.work / "strings.kl")
    beyond = ((given.work / "strings.kl").stat().st_size - text_bytes) / count - table.info["check_bits"] / 8
    yield line(f"bytes per key beyond values and check, {count:,} keys", beyond, "limit", 2, Rule.AT_MOST, 1)

    ours, theirs = (make_strings(random.integers(limit, size=CHUNK)) for limit in (count, given.size))
    store = lmdb.open(str(given.work / "lmdb"), map_size=2**40, sync=False)
    with store, store.begin(write=True) as transaction:
        for chunk in make_strings(np.arange(given.size)).cast(pl.Binary).iter_slices(CHUNK):
            transaction.cursor().putmulti(chunk.iter_rows(), append=True)
    with lmdb.open(str(given.work / "lmdb"), readonly=True) as store, store.begin() as transaction:
        keys = theirs["key"].cast(pl.Binary).to_list()
        jobs = {"keyless": lambda: table.get_arrow(ours["key"], threads=1)}
        jobs["lmdb"] = lambda: transaction.cursor().getmulti(keys)

        def check(name: str, got: Any) -> bool:
            return got == theirs.cast(pl.Binary).rows() if name == "lmdb" else pl.Series(got).equals(ours["value"])

        mine, other = (each * 1e9 / CHUNK for each in race(given, jobs, check).values())
    yield line("ns per key in a batch", mine, f"lmdb, {given.size:,} keys", other, Rule.SPEEDUP, 3)


def floats(given: argparse.Namespace) -> Iterator[list[str]]:
    """Both have about 17 digits. The tables stay in the cache, so that most of the time goes to printing."""
    random, jobs = np.random.default_rng(4), {}
    values = {"floats": random.random(10_000) * 1000, "integers": random.integers(10**17, size=10_000)}
    keys, queries, out = random.integers(10_000, size=given.size), given.work / "keys.u64le", given.work / "out.txt"
    keys.tofile(queries)
    for name, column in values.items():
        keyless.Map(np.arange(len(column)), column).save(given.work / name)
        jobs[name] = partial(run, given, "get", given.work / name, "--input", queries, "--threads", "1", "-o", out)
    seconds = race(given, jobs, lambda name, _: np.array_equal(np.loadtxt(out, values[name].dtype), values[name][keys]))
    yield line("seconds, floats", seconds["floats"], "integers", seconds["integers"], Rule.AT_MOST, 2)


ROWS: dict[str, Callable[[argparse.Namespace], Iterator[list[str]]]] = {
    "join-python": partial(joins, is_csv=False),
    "join-csv": partial(joins, is_csv=True),
    "size": size,
    "strings": strings,
    "floats": floats,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run columns", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--rows", type=names_among(list(ROWS)), default=list(ROWS), help=", ".join(ROWS))
    add("--size", type=parse_count, default=10**7, help="rows; the map of strings has ten times as many (default: 1e7)")
    add("--rounds", type=parse_count, default=3, help="timed runs of each contender (default: %(default)s)")
    add("--data", type=Path, default=BUILD_FOLDER, help="a folder for temporary files (default: build-bench)")
    add("--program", type=Path, default=BUILD_FOLDER / "keyless", help="a keyless to time; none is compiled")
    arguments = parser.parse_args()
    for row in arguments.rows:
        with tempfile.TemporaryDirectory(dir=arguments.data) as work:
            arguments.work = Path(work)
            print_table([[row, "keyless", "against", "figure", "ratio", "target", "outcome"], *ROWS[row](arguments)])
