"""Joins beside Polars and DuckDB, the size of several columns, distinct strings beside LMDB, and printing floats."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from driver.measurement import Measurement, Rule
from driver.needs import Needs
from driver.row import NS, Bench, Command, require, row
lazy import duckdb
lazy import keyless
lazy import lmdb  # type: ignore[import-not-found, unused-ignore]
lazy import numpy as np
lazy import polars as pl

FRAMES = Needs(cmake=("keyless_cli",), pypi=("keyless", "polars", "pyarrow"))
JOINS = Needs(pypi=(*FRAMES.pypi, "duckdb"))
WITH_LMDB = replace(FRAMES, pypi=(*FRAMES.pypi, "lmdb"))
VALUES = {"1 column": ["stock"], "3 columns": ["stock", "price", "city"]}
CHUNK = 1_000_000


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


def csv_joins(bench: Bench, left: pl.DataFrame, right: pl.DataFrame, database: Any) -> dict[str, Any]:
    """Where keyless has its table already, the peers have the products in memory."""
    orders, products, table, out = (bench.work / name for name in ["orders.csv", "products.csv", "t.kl", "out.csv"])
    left.write_csv(orders)
    right.write_csv(products)
    types = ",".join(["int64", "float64", "text"][: right.width - 1])
    options = ["--key", "id", "--key-type", "int", "--value", ",".join(right.columns[1:]), "--value-type", types]
    join = partial(bench.keyless, "join", table, orders, "-o", out)

    def build_and_join() -> None:
        bench.keyless("build", "map", products, *options, "-o", table)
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


def joins(bench: Bench, is_csv: bool) -> Iterator[Measurement]:
    left, products = make_frames(bench.n)
    for title, values in VALUES.items():
        right = products.select("id", *values)
        expected = left.join(right, on="id", how="left", maintain_order="left")

        def check(_: str, result: Any, expected: pl.DataFrame = expected) -> bool:
            return (pl.read_csv(bench.work / "out.csv") if is_csv else pl.DataFrame(result)).sort("n").equals(expected)

        with duckdb.connect(config={"preserve_insertion_order": False}) as database:
            database.from_arrow(left.to_arrow()).create("orders")
            database.from_arrow(right.to_arrow()).create("products")
            jobs = csv_joins(bench, left, right, database) if is_csv else python_joins(left, right, database)
            seconds = bench.race_calls(jobs, check)
        for way, bound in [("with build", 2), ("without build", 4)]:
            theirs, peer = min((seconds[f"{peer} {way}" if is_csv else peer], peer) for peer in ["polars", "duckdb"])
            yield Measurement(f"{title}, {way}", "seconds", seconds[f"keyless {way}"], peer, theirs, bound=bound)


row("join-python", "A left join in Python, beside Polars and DuckDB", JOINS, default=True)(partial(joins, is_csv=False))
row("join-csv", "The same from CSV to CSV", replace(JOINS, cmake=FRAMES.cmake), default=True)(
    partial(joins, is_csv=True)
)


@row("columns-size", "A map to three columns, within their widths, the check and 2.1 bits", FRAMES, default=True)
def size(bench: Bench) -> Iterator[Measurement]:
    """The columns need 20 bits, 12 bits for ten years of days, and 7 bits with one more for null."""
    random, (_, products) = np.random.default_rng(2), make_frames(bench.n)
    days, scores = (pl.Series(random.integers(limit, size=bench.n)) for limit in (3653, 101))
    frame = products.select("id", "stock", since=(days + 18_000).cast(pl.Date), score=scores.replace(50, None))
    table = keyless.Map(frame, key="id")
    require(table.join(frame.select("id")).equals(frame), "keyless gave wrong answers")
    allowed = 20 + 12 + 8 + table.info["check_bits"] + 2.1
    yield Measurement("three columns", "bits per key", 8 * len(bytes(table)) / bench.n, rule=Rule.LIMIT, bound=allowed)


def make_strings(numbers: Any) -> pl.DataFrame:
    """Keys of 16 bytes, in the numbers' order, and distinct values of about 30."""
    digits, tails = pl.Series(numbers).cast(str), (pl.Series(numbers).hash() % 10**12).cast(str)
    return pl.DataFrame({"key": "key-" + digits.str.zfill(12), "value": "https://" + tails + "/" + digits})


@row("columns-strings", "A map of distinct strings in 256 MiB, beside LMDB", WITH_LMDB, (10**8,), default=True)
def strings(bench: Bench) -> Iterator[Measurement]:
    count, fewer, text_bytes, random = bench.n, bench.n // 10, 0, np.random.default_rng(3)
    command: Command = [bench.program, "build", "map", "-", "--memory", "256M", "--tmpdir", bench.work, "--quiet", "-o"]
    with subprocess.Popen([*command, bench.work / "strings.kl"], stdin=subprocess.PIPE) as build:
        for start in range(0, count, CHUNK):
            chunk = make_strings(np.arange(start, min(start + CHUNK, count)))
            text_bytes += int(chunk["value"].str.len_bytes().sum())
            chunk.write_csv(build.stdin, separator="\t", include_header=False)
    require(build.returncode == 0, "the build failed")
    table = keyless.open(bench.work / "strings.kl")
    beyond = ((bench.work / "strings.kl").stat().st_size - text_bytes) / count - table.info["check_bits"] / 8
    yield Measurement("size beyond values and check", "bytes per key", beyond, rule=Rule.LIMIT, bound=2)

    ours, theirs = (make_strings(random.integers(limit, size=CHUNK)) for limit in (count, fewer))
    store = lmdb.open(str(bench.work / "lmdb"), map_size=2**40, sync=False)
    with store, store.begin(write=True) as transaction:
        for chunk in make_strings(np.arange(fewer)).cast(pl.Binary).iter_slices(CHUNK):
            transaction.cursor().putmulti(chunk.iter_rows(), append=True)
    with lmdb.open(str(bench.work / "lmdb"), readonly=True) as store, store.begin() as transaction:
        keys = theirs["key"].cast(pl.Binary).to_list()
        jobs = {"keyless": lambda: table.get_arrow(ours["key"], threads=1)}
        jobs["lmdb"] = lambda: transaction.cursor().getmulti(keys)

        def check(name: str, got: Any) -> bool:
            return got == theirs.cast(pl.Binary).rows() if name == "lmdb" else pl.Series(got).equals(ours["value"])

        mine, other = (each * 1e9 / CHUNK for each in bench.race_calls(jobs, check).values())
    yield Measurement("batch", NS, mine, "lmdb, with a tenth of the keys", other, bound=3)


@row("columns-floats", "Printing floats, beside integers", FRAMES, default=True)
def floats(bench: Bench) -> Iterator[Measurement]:
    """Both have about 17 digits. The tables stay in the cache, so that most of the time goes to printing."""
    random, jobs = np.random.default_rng(4), {}
    values = {"floats": random.random(10_000) * 1000, "integers": random.integers(10**17, size=10_000)}
    keys, queries, out = random.integers(10_000, size=bench.n), bench.work / "keys.u64le", bench.work / "out.txt"
    keys.tofile(queries)
    for name, column in values.items():
        keyless.Map(np.arange(len(column)), column).save(bench.work / name)
        jobs[name] = partial(bench.keyless, "get", bench.work / name, "--input", queries, "--threads", "1", "-o", out)
    seconds = bench.race_calls(
        jobs, lambda name, _: np.array_equal(np.loadtxt(out, values[name].dtype), values[name][keys])
    )
    yield Measurement("printing", "seconds", seconds["floats"], "integers", seconds["integers"], Rule.TIMES, 2)
