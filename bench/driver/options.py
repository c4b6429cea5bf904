"""The command line."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .model import NARROW_WIDTHS, SORTS, WIDE
from .targets import CODE_ROW, CONTENDERS, TARGETS, THREADS, WIDTHS

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD_FOLDER = REPOSITORY / "build-bench"


@dataclass(frozen=True)
class Options:
    rows: Sequence[str]
    peers: Sequence[str]
    sizes: Sequence[int] | None
    sorts: Sequence[str]
    threads: Sequence[int]
    widths: Sequence[int] | None
    rounds: int
    time_limit: int
    check: bool
    huge_malloc: bool
    list_only: bool
    json: Path


def parse_count(text: str) -> int:
    try:
        number = float(text)
    except ValueError:
        number = 0.0
    if number < 1 or not number.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(number)


def parse_counts(text: str) -> list[int]:
    return sorted({parse_count(each) for each in text.split(",")})


def _widths(text: str) -> list[int]:
    widths = list(WIDTHS) if text == "all" else parse_counts(text)
    if not set(widths) <= {*NARROW_WIDTHS, WIDE}:
        raise argparse.ArgumentTypeError(f"a width is from 1 to {NARROW_WIDTHS[-1]}, or {WIDE}")
    return widths


def names_among(names: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        patterns = text.split(",")
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for name in names):
                raise argparse.ArgumentTypeError(f"{pattern!r} matches none of {', '.join(names)}")
        return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]

    return parse


def parse_options() -> Options:
    rows = [*dict.fromkeys(target.row for target in TARGETS), CODE_ROW]
    usual = [*dict.fromkeys(target.row for target in TARGETS if not target.only_when_named), CODE_ROW]
    peers = [contender.name for contender in CONTENDERS]
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Times keyless beside its peers. Lists are separated by commas, and names may have wildcards.",
        epilog="Other suites, with their own --help: bench/run cli, entropy, grid, mpi, paper, python, sequences "
        "and spark. 'bench/run plot' draws this one's results.",
    )
    add = parser.add_argument
    add("--rows", type=names_among(rows), default=usual, help=", ".join(rows))
    add("--peers", "--contenders", type=names_among(peers), default=peers, help=", ".join(peers))
    add("--sizes", type=parse_counts, help="numbers of keys (default: 1e3,1e6,1e7,1e8, or a long row's own)")
    add("--sorts", type=names_among(SORTS), default=SORTS, help=", ".join(SORTS))
    add("--threads", type=parse_counts, default=THREADS, help="build threads (default: 1,2)")
    add("--widths", type=_widths, help="cell bits, or 'all' (default: filters 8, maps 32, mutable maps 96)")
    add("--rounds", type=parse_count, default=3, help="runs of each contender (default: %(default)s)")
    add("--time-limit", type=parse_count, default=20, help="seconds after which a build is slow (default: %(default)s)")
    add("--no-check", dest="check", action="store_false", help="do not check the answers")
    add("--huge-malloc", action="store_true", help="have glibc's malloc use huge pages, in every contender")
    add("--list", dest="list_only", action="store_true", help="print the commands of the first round, and run none")
    add("--json", type=Path, default=BUILD_FOLDER / "results.json", help="default: build-bench/results.json")
    return Options(**vars(parser.parse_args()))
