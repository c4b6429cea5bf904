"""Updates and patches of 1% of the keys, beside a new build, and look-ups after them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from driver.measurement import Measurement, Rule
from driver.row import Bench, require, row
lazy import keyless
lazy import numpy as np
lazy import polars as pl

from .columns import FRAMES

STEPS = 20
VALUE_BYTES = 3

# A dataclass reads its annotations, which would import Polars into every row's process. An alias does not.
type Frame = pl.DataFrame
type Column = pl.Series


@dataclass(frozen=True)
class Case:
    kind: Any
    key_type: str
    old: Frame
    added: Frame
    removed: Column
    new: Frame  # in a random order

    def answer(self, table: Any) -> Any:
        keys = self.new["key"]
        return table.get_many(keys, 0, threads=1) if self.kind is keyless.Map else table.contains_many(keys, threads=1)

    def is_right(self, answers: Any) -> bool:
        return bool(np.all(answers == (self.new["value"].to_numpy() if self.kind is keyless.Map else True)))

    def is_updated(self, table: Any) -> bool:
        return self.is_right(self.answer(table)) and not table.contains_many(self.removed).any()


def make_case(name: str, size: int) -> Case:
    """Three changes in four add a key, and the others remove one."""
    random, removals = np.random.default_rng(1), size // 400
    count = size + 3 * removals
    if name == "filter":
        records = pl.DataFrame(
            {"key": pl.Series(np.frombuffer(random.bytes(20 * count), "V20").tolist()).bin.encode("hex")}
        )
    else:
        records = pl.DataFrame(
            {"key": random.integers(2**62, size=count), "value": random.integers(256**VALUE_BYTES, size=count)}
        )
    kind, key_type = (keyless.Filter, "hex") if name == "filter" else (keyless.Map, "int")
    new = records[removals:].sample(fraction=1, shuffle=True, seed=1)
    return Case(kind, key_type, records[:size], records[size:], records["key"][:removals], new)


def compare_writes(
    bench: Bench, case: Case, where: str, jobs: Any, load: Callable[[str, Any], Any]
) -> Iterator[Measurement]:
    """`load` gives the table that a job has made."""
    seconds = bench.race_calls(jobs, lambda name, result: case.is_updated(load(name, result)))
    for name, bound in [("update", 4), ("patch", 20)]:
        yield Measurement(f"{name}, {where}", "seconds", seconds[name], "a new build", seconds["build"], bound=bound)


def compare_reads(bench: Bench, where: str, jobs: Any, check: Callable[[str, Any], bool]) -> Iterator[Measurement]:
    seconds = bench.race_calls(jobs, lambda name, result: name == "before" or check(name, result))
    before = seconds.pop("before")
    for name, after in seconds.items():
        yield Measurement(f"look-ups after {name}, {where}", "seconds", after, "before", before, Rule.TIMES, 1.3)


def in_python(bench: Bench, case: Case) -> Iterator[Measurement]:
    table = case.kind(case.old, key_type=case.key_type, quiet=True)
    jobs = {
        "build": partial(case.kind, case.new, key_type=case.key_type, quiet=True),
        "update": partial(table.updated, case.added, remove=case.removed),
        "patch": partial(table.patch, case.added, remove=case.removed),
    }
    yield from compare_writes(
        bench, case, "Python", jobs, lambda name, made: table.patched(made) if name == "patch" else made
    )

    stepped = table
    for step in range(STEPS):
        stepped = stepped.updated(case.added[step::STEPS], remove=case.removed[step::STEPS])
    tables = {"before": table, "1 update": jobs["update"](), f"{STEPS} updates": stepped}
    reads = {name: partial(case.answer, each) for name, each in tables.items()}
    yield from compare_reads(bench, "Python", reads, lambda _, answers: case.is_right(answers))

    changes = len(case.added) + len(case.removed)
    allowed = 18 + VALUE_BYTES * (case.kind is keyless.Map) + 256 / changes
    size = len(jobs["patch"]()) / changes
    yield Measurement("size of a patch", "bytes per change", size, rule=Rule.LIMIT, bound=allowed)


def on_command_line(bench: Bench, case: Case) -> Iterator[Measurement]:
    def write(name: str, frame: pl.DataFrame) -> Path:
        frame.write_csv(bench.work / name, separator="\t", include_header=False)
        return bench.work / name

    def update(name: str, added: Path, removed: Path, *options: str | Path) -> None:
        bench.keyless("update", bench.work / name, added, "--remove", removed, *options)

    def restart(name: str) -> None:
        """An update replaces its file by a rename, so a link serves as a copy."""
        (bench.work / name).unlink(missing_ok=True)
        os.link(bench.work / "before", bench.work / name)

    def update_anew() -> None:
        restart("update")
        update("update", *changes)

    def load(name: str, _: None) -> Any:
        path = bench.work / name
        return keyless.open(bench.work / "before").patched(path.read_bytes()) if name == "patch" else keyless.open(path)

    build = partial(bench.keyless, "build", case.kind.__name__.lower(), "--key-type", case.key_type)
    build(write("old.tsv", case.old), "-o", bench.work / "before")
    changes = write("added.tsv", case.added), write("removed.tsv", case.removed.to_frame())
    jobs = {
        "build": partial(build, write("new.tsv", case.new), "-o", bench.work / "build"),
        "update": update_anew,
        "patch": partial(update, "before", *changes, "--write-patch", bench.work / "patch"),
    }
    yield from compare_writes(bench, case, "command line", jobs, load)

    restart("stepped")
    for step in range(STEPS):
        update("stepped", write("a.tsv", case.added[step::STEPS]), write("r.tsv", case.removed[step::STEPS].to_frame()))
    out, files = bench.work / "out.txt", {"before": "before", "1 update": "update", f"{STEPS} updates": "stepped"}
    options: list[str | Path] = [
        "--input",
        write("keys.tsv", case.new.select("key")),
        "--missing",
        "0",
        "--threads",
        "1",
        "-o",
        out,
    ]
    reads = {name: partial(bench.keyless, "get", bench.work / file, *options) for name, file in files.items()}
    yield from compare_reads(
        bench,
        "command line",
        reads,
        lambda *_: case.is_right(pl.read_csv(out, has_header=False).to_series().to_numpy()),
    )


def measure(name: str, bench: Bench) -> Iterator[Measurement]:
    require(bench.n >= 400 * STEPS, f"the size must be at least {400 * STEPS}, so that each update removes a key")
    case = make_case(name, bench.n)
    yield from in_python(bench, case)
    yield from on_command_line(bench, case)


row("update-filter", "Changing 1% of a filter of SHA-1 digests", FRAMES, default=True)(partial(measure, "filter"))
row("update-map", "Changing 1% of a map of integers", FRAMES, default=True)(partial(measure, "map"))
