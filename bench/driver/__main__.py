"""Times keyless beside its peers. A missed target is a result: only a failure to measure is an error."""

import argparse
import pickle
import shutil
import subprocess
import sys
import tempfile
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from pathlib import Path

import rows
from rows.contenders import ALL_WIDTHS, CONTENDERS, WIDTHS

from .machine import describe_setup
from .measurement import Measurement, load, merge, save
from .needs import BUILD, REPOSITORY, provide, python
from .report import fill_page, format_size, print_results, table
from .row import TYPE_NAMES, Bench, Row

LAST_RUN = BUILD / "results.json"
PUBLISHED = REPOSITORY / "bench/results.json"
PAGE = REPOSITORY / "docs/benchmarks.md"


def _count(text: str) -> int:
    try:
        number = float(text)
    except ValueError:
        number = 0.0
    if number < 1 or not number.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(number)


def _counts(text: str) -> list[int]:
    return sorted({_count(each) for each in text.split(",")})


def _widths(text: str) -> list[int]:
    widths = list(WIDTHS) if text == "all" else _counts(text)
    if not set(widths) <= set(ALL_WIDTHS):
        raise argparse.ArgumentTypeError("a width is from 1 to 32, or 96")
    return widths


def _matching(text: str, names: list[str]) -> list[str]:
    chosen = []
    for pattern in text.split(","):
        found = [name for name in names if fnmatchcase(name, pattern)]
        if not found:
            raise argparse.ArgumentTypeError(f"{pattern!r} matches none of {', '.join(names)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _absolute(text: str) -> Path:
    return Path(text).absolute()


def _parse_options(names: list[str]) -> argparse.Namespace:
    epilog = "Lists are separated by commas, and names may have wildcards. See bench/README.md."
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, epilog=epilog, allow_abbrev=False)
    types, peers = list(TYPE_NAMES), list(CONTENDERS)
    add = parser.add_argument
    add("--list", action="store_true", help="describe the rows, and run none")
    add("--rows", type=lambda text: _matching(text, names), help="default: those that --list marks")
    add("--sizes", type=_counts, help="such as 1e6,1e7 (default: each row's own)")
    add("--rounds", type=_count, default=3, help="runs of each contender (default: %(default)s)")
    add("--data", type=_absolute, default=BUILD / "data", help="the folder for inputs, outputs and scratch files")
    add("--publish", action="store_true", help="put the last run, or with --rows this one, in docs/benchmarks.md")
    add("--types", type=lambda text: _matching(text, types), default=types, help="of key (default: int,string)")
    add("--threads", type=_counts, default=[1, 2], help="for the rows that vary them (default: 1,2)")
    add("--time-limit", type=_count, default=20, help="seconds after which a peer is slow (default: %(default)s)")
    add("--program", type=_absolute, help="a keyless program to time, in place of this checkout's")
    add = parser.add_argument_group("for the rows of rows/tables.py").add_argument
    add("--widths", type=_widths, help="bits per cell, or 'all' (default: filters 8, maps 32, mutable maps 96)")
    add("--peers", type=lambda text: _matching(text, peers), default=peers, help="default: all")
    add("--no-check", dest="check", action="store_false", help="do not check the answers")
    return parser.parse_args()


def _prepare(chosen: list[Row], options: argparse.Namespace, failures: list[str]) -> list[Row]:
    """Returns the rows that can run. All compiling comes first, so that it disturbs no timing."""
    ready, compiled = [], {"keyless_cli"} if options.program else set()
    for row in chosen:
        try:
            provide(row.needs, compiled)
            ready.append(row)
        except (subprocess.CalledProcessError, OSError) as error:
            print(f"bench/run: cannot prepare {row.name}: {error}", file=sys.stderr)
            failures.append(row.name)
    return ready


def _run(ready: list[Row], options: argparse.Namespace, results: list[Measurement], failures: list[str]) -> None:
    """Adds to `results` and saves them after each row, so that they survive an interruption."""
    plan = [(row.name, n) for row in ready for n in options.sizes or row.sizes]
    given = {field.name: getattr(options, field.name, None) for field in fields(Bench)}
    given["program"] = options.program or BUILD / "keyless"
    setup = describe_setup()
    with tempfile.TemporaryDirectory(dir=options.data) as shared:
        for name, n in plan:
            print(f"{name}, {format_size(n)}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=options.data) as work:
                at_this_size = [other for other, size in plan if size == n]
                own = {"n": n, "rows": at_this_size, "work": Path(work), "shared": Path(shared)}
                path = Path(work, "measurements.json")
                request = pickle.dumps((name, Bench(**given | own), path))  # type: ignore[arg-type]
                worker = subprocess.run([python(), "-B", "-P", "-m", "driver.worker"], input=request, check=False)
                if worker.returncode:
                    failures.append(f"{name} at {format_size(n)}")
                if path.exists():
                    results += [replace(each, setup=setup) for each in load(path)]
                    save(LAST_RUN, results)


def _measure(chosen: list[Row], options: argparse.Namespace) -> list[str]:
    """Returns what failed."""
    results: list[Measurement] = []
    failures: list[str] = []
    for folder in (BUILD, options.data):
        folder.mkdir(parents=True, exist_ok=True)
    save(LAST_RUN, results)
    shutil.rmtree(BUILD / "plots", ignore_errors=True)
    try:
        _run(_prepare(chosen, options, failures), options, results, failures)
    except KeyboardInterrupt:
        failures.append("the rows after the interruption")
    print_results(results)
    return failures


def _publish() -> None:
    new = load(LAST_RUN) if LAST_RUN.exists() else []
    save(PUBLISHED, merge(load(PUBLISHED), new))
    PAGE.write_text(fill_page(PAGE.read_text(), load(PUBLISHED)))
    for plot in BUILD.glob("plots/*.png"):
        shutil.copy(plot, REPOSITORY / "docs/plots")
    print(f"Merged {len(new)} measurements into {PUBLISHED}, and rewrote the tables of {PAGE}")


def _describe(row: Row) -> dict[str, str]:
    sizes = ", ".join(map(format_size, row.sizes))
    return {"Row": row.name, "Default": "yes" if row.default else "", "Sizes": sizes, "What it measures": row.about}


def main() -> str | None:
    """Returns an error message, or None."""
    every = rows.load()
    options = _parse_options(list(every))
    if options.list:
        print(table([_describe(every[name]) for name in options.rows or every], aligned=True), end="")
        return None
    failures = []
    if options.rows or not options.publish:
        names = options.rows or [name for name, row in every.items() if row.default]
        failures = _measure([every[name] for name in names], options)
    if options.publish:
        _publish()
    return f"bench/run: could not measure {', '.join(failures)}" if failures else None


if __name__ == "__main__":
    sys.exit(main())
