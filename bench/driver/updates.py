"""Updates and patches of 1% of the keys, beside a new build, and look-ups after them."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keyless
import numpy as np
import polars as pl

from .columns import line, race, run
from .model import Rule
from .options import BUILD_FOLDER, names_among, parse_count
from .report import print_table

STEPS = 20
VALUE_BYTES = 3


class Case(NamedTuple):
    kind: Any
    key_type: str
    old: pl.DataFrame
    added: pl.DataFrame
    removed: pl.Series
    new: pl.DataFrame  # in a random order

    def answer(self, table: Any) -> Any:
        keys = self.new["key"]
        return table.get_many(keys, 0, threads=1) if self.kind is keyless.Map else table.contains_many(keys, threads=1)

    def is_right(self, answers: Any) -> bool:
        return bool(np.all(answers == (self.new["value"].to_numpy() if self.kind is keyless.Map else True)))

    def is_updated(self, table: Any) -> bool:
        return self.is_right(self.answer(table)) and not table.contains_many(self.removed).any()


def make_case(row: str, size: int) -> Case:
    """Three changes in four add a key, and the others remove one."""
    random, removals = np.random.default_rng(1), size // 400
    count = size + 3 * removals
    if row == "filter":
        records = pl.DataFrame(
            {"key": pl.Series(np.frombuffer(random.bytes(20 * count), "V20").tolist()).bin.encode("hex")}
        )
    else:
        records = pl.DataFrame(
            {"key": random.integers(2**62, size=count), "value": random.integers(256**VALUE_BYTES, size=count)}
        )
    kind, key_type = (keyless.Filter, "hex") if row == "filter" else (keyless.Map, "int")
    new = records[removals:].sample(fraction=1, shuffle=True, seed=1)
    return Case(kind, key_type, records[:size], records[size:], records["key"][:removals], new)


def compare_writes(
    given: argparse.Namespace, case: Case, where: str, jobs: Any, load: Callable[[str, Any], Any]
) -> Iterator[list[str]]:
    """`load` gives the table that a job has made."""
    seconds = race(given, jobs, lambda name, result: case.is_updated(load(name, result)))
    for name, bound in [("update", 4), ("patch", 20)]:
        yield line(f"seconds, {where}, {name}", seconds[name], "new build", seconds["build"], Rule.SPEEDUP, bound)


def compare_reads(
    given: argparse.Namespace, where: str, jobs: Any, check: Callable[[str, Any], bool]
) -> Iterator[list[str]]:
    seconds = race(given, jobs, lambda name, result: name == "before" or check(name, result))
    before = seconds.pop("before")
    for name, after in seconds.items():
        yield line(f"seconds, {where}, look-ups after {name}", after, "before", before, Rule.AT_MOST, 1.3)


def in_python(given: argparse.Namespace, case: Case) -> Iterator[list[str]]:
    table = case.kind(case.old, key_type=case.key_type, quiet=True)
    jobs = {
        "build": partial(case.kind, case.new, key_type=case.key_type, quiet=True),
        "update": partial(table.updated, case.added, remove=case.removed),
        "patch": partial(table.patch, case.added, remove=case.removed),
    }
    yield from compare_writes(
        given, case, "Python", jobs, lambda name, made: table.patched(made) if name == "patch" else made
    )

    stepped = table
    for step in range(STEPS):
        stepped = stepped.updated(case.added[step::STEPS], remove=case.removed[step::STEPS])
    tables = {"before": table, "1 update": jobs["update"](), f"{STEPS} updates": stepped}
    reads = {name: partial(case.answer, each) for name, each in tables.items()}
    yield from compare_reads(given, "Python", reads, lambda _, answers: case.is_right(answers))

    changes = len(case.added) + len(case.removed)
    allowed = 18 + VALUE_BYTES * (case.kind is keyless.Map) + 256 / changes
    yield line("patch bytes for each change", len(jobs["patch"]()) / changes, "limit", allowed, Rule.AT_MOST, 1)


def on_command_line(given: argparse.Namespace, case: Case) -> Iterator[list[str]]:
    def write(name: str, frame: pl.DataFrame) -> Path:
        frame.write_csv(given.work / name, separator="\t", include_header=False)
        return Path(given.work / name)

    def update(name: str, added: Path, removed: Path, *options: str | Path) -> None:
        run(given, "update", given.work / name, added, "--remove", removed, *options)

    def restart(name: str) -> None:
        """An update replaces its file by a rename, so a link serves as a copy."""
        (given.work / name).unlink(missing_ok=True)
        os.link(given.work / "before", given.work / name)

    def update_anew() -> None:
        restart("update")
        update("update", *changes)

    def load(name: str, _: None) -> Any:
        path = given.work / name
        return keyless.open(given.work / "before").patched(path.read_bytes()) if name == "patch" else keyless.open(path)

    build = partial(run, given, "build", case.kind.__name__.lower(), "--key-type", case.key_type)
    build(write("old.tsv", case.old), "-o", given.work / "before")
    changes = write("added.tsv", case.added), write("removed.tsv", case.removed.to_frame())
    jobs = {
        "build": partial(build, write("new.tsv", case.new), "-o", given.work / "build"),
        "update": update_anew,
        "patch": partial(update, "before", *changes, "--write-patch", given.work / "patch"),
    }
    yield from compare_writes(given, case, "command line", jobs, load)

    restart("stepped")
    for step in range(STEPS):
        update("stepped", write("a.tsv", case.added[step::STEPS]), write("r.tsv", case.removed[step::STEPS].to_frame()))
    out, files = given.work / "out.txt", {"before": "before", "1 update": "update", f"{STEPS} updates": "stepped"}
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
    reads = {name: partial(run, given, "get", given.work / file, *options) for name, file in files.items()}
    yield from compare_reads(
        given,
        "command line",
        reads,
        lambda *_: case.is_right(pl.read_csv(out, has_header=False).to_series().to_numpy()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run updates", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--rows", type=names_among(["filter", "map"]), default=["filter", "map"], help="filter, map")
    add("--size", type=parse_count, default=10**7, help="keys (default: 1e7)")
    add("--rounds", type=parse_count, default=3, help="timed runs of each job (default: %(default)s)")
    add("--data", type=Path, default=BUILD_FOLDER, help="a folder for temporary files (default: build-bench)")
    add("--program", type=Path, default=BUILD_FOLDER / "keyless", help="a keyless to time; none is compiled")
    arguments = parser.parse_args()
    if arguments.size < 400 * STEPS:
        parser.error(f"--size must be at least {400 * STEPS}, so that each of {STEPS} updates removes a key")
    for row in arguments.rows:
        with tempfile.TemporaryDirectory(dir=arguments.data) as work:
            arguments.work, case = Path(work), make_case(row, arguments.size)
            lines = [*in_python(arguments, case), *on_command_line(arguments, case)]
            print_table([[row, "keyless", "against", "figure", "ratio", "target", "outcome"], *lines])
