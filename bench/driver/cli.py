"""The speed of `keyless build` for each input format, and of the command line beside cmph and grep."""

import argparse
import filecmp
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .inputs import FORMATS
from .options import BUILD_FOLDER, names_among, parse_count, parse_counts
from .report import OUTCOMES, format_number, print_table
from .runner import ContenderError

Command = Sequence[str | Path]

CMPH_ALGORITHMS = ("chm", "bdz", "chd")
TIMED_OUT = 124  # the status of timeout(1)


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int = 0
    stopped: bool = False  # so the seconds are a lower bound

    def show(self, number: float, unit: str = "") -> str:
        return format_number(number, unit + ("+" if self.stopped else ""))


@dataclass(frozen=True)
class Bench:
    program: Path
    formats: Sequence[str]
    sizes: Sequence[int]
    threads: int
    rounds: int
    peers: bool
    time_limit: int

    def time(self, command: Command, output: Path = Path(os.devnull), rounds: int | None = None) -> Timing:
        times = []
        for _ in range(rounds or self.rounds):
            with output.open("wb") as out:
                start = time.perf_counter()
                with subprocess.Popen(command, stdout=out) as process:
                    _, status, usage = os.wait4(process.pid, 0)
                times.append(time.perf_counter() - start)
            if status:
                raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        return Timing(statistics.median(times), usage.ru_maxrss * 1024)

    def time_peer(self, command: Command, output: Path = Path(os.devnull)) -> Timing:
        try:
            return self.time(["timeout", "--foreground", str(self.time_limit), *command], output, rounds=1)
        except subprocess.CalledProcessError as error:
            if error.returncode != TIMED_OUT:
                raise
            return Timing(self.time_limit, stopped=True)

    def keyless(self, *words: str | Path) -> Command:
        return [self.program, *words, "--threads", str(self.threads)]

    def time_build(self, options: Sequence[str], source: Path, table: Path, keys: int) -> Timing:
        timing = self.time(self.keyless("build", *options, source, "-o", table, "--quiet"))
        found = json.loads(subprocess.check_output([self.program, "info", table, "--json"]))["keys"]
        if found != keys:
            raise ContenderError(f"{source.name} gave {found} keys, not {keys}")
        return timing


def _format_line(bench: Bench, name: str, count: int, folder: Path) -> list[str]:
    chosen = FORMATS[name]
    path, size = chosen.write(folder, count)
    os.sync()  # or a build, which flushes its table, would wait for the input to be written
    build = bench.time_build(chosen.build, path, folder / "table.kl", count)
    ours, theirs = build.seconds, bench.time([*chosen.baseline, path]).seconds
    figures = [
        size / 1e6,
        ours * 1e3,
        ours * 1e9 / count,
        build.peak_bytes / count,
        size / 1e6 / ours,
        size / 1e6 / theirs,
    ]
    return [name, chosen.build[0], f"{count:,}", *map(format_number, figures), " ".join(chosen.baseline)]


def _print_formats(bench: Bench) -> None:
    lines = [
        ["format", "kind", "records", "MB", "ms", "ns/record", "peak B/record", "MB/s", "baseline MB/s", "baseline"]
    ]
    for count in bench.sizes:
        for name in bench.formats:
            print(f"{name}, {count:,} records", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                lines.append(_format_line(bench, name, count, Path(folder)))
    print("`keyless build`, as a whole process. Megabytes are counted before compression.\n")
    print_table(lines)


def _compare(job: str, ours: Timing, peers: dict[str, Timing], target: int) -> list[list[str]]:
    lines = []
    for name, theirs in peers.items():
        ratio = theirs.seconds / ours.seconds
        outcome = OUTCOMES[None if theirs.stopped and ratio < target else ratio >= target]
        figures = [format_number(ours.seconds), name, theirs.show(theirs.seconds), theirs.show(ratio, "x")]
        lines.append([job, *figures, f"{target}x", outcome])
    return lines or [[job, format_number(ours.seconds), "-", "-", "-", f"{target}x", OUTCOMES[None]]]


def _beside_cmph(bench: Bench, keys: Path, count: int) -> list[list[str]]:
    table = keys.with_name("mphf.kl")
    build = bench.time_build(["mphf"], keys, table, count)
    get = bench.time(bench.keyless("get", table, "--input", keys))
    builds, queries = {}, {}
    for algorithm in CMPH_ALGORITHMS:
        name, files = f"cmph {algorithm}", ["-m", str(keys.with_name(f"{algorithm}.mph")), str(keys)]
        print(name, file=sys.stderr)
        builds[name] = bench.time_peer(["cmph", "-g", "-s", "1", "-a", algorithm, *files])
        if not builds[name].stopped:
            queries[name] = bench.time_peer(["cmph", *files])
    return _compare("build mphf", build, builds, 10) + _compare("get", get, queries, 5)


def _beside_grep(bench: Bench, keys: Path, count: int) -> list[list[str]]:
    wanted, table, ours, theirs = map(keys.with_name, ["wanted.txt", "wanted.kl", "ours.txt", "theirs.txt"])
    wanted.write_bytes(subprocess.check_output(["sed", "-n", "1~10p", keys]))
    build = bench.time_build(["filter", "--fp-rate", "2^-32"], wanted, table, len(range(0, count, 10)))
    # To files, as grep stops at its first match when its output is /dev/null.
    select = bench.time(bench.keyless("select", table, keys), ours)
    grep = bench.time_peer(["env", "LC_ALL=C", "grep", "-Fxf", wanted, keys], theirs)
    for output in [ours] if grep.stopped else [ours, theirs]:
        if not filecmp.cmp(output, wanted, shallow=False):
            raise ContenderError(f"{output.name} does not hold just the wanted lines")
    peers, both = {"grep -Fxf": grep}, Timing(build.seconds + select.seconds)
    return _compare("select", select, peers, 10) + _compare("build filter, select", both, peers, 10)


def _print_peers(bench: Bench) -> None:
    count = max(bench.sizes)
    with tempfile.TemporaryDirectory() as folder:
        keys, _ = FORMATS["lines"].write(Path(folder), count)
        os.sync()
        lines = _beside_cmph(bench, keys, count) + _beside_grep(bench, keys, count)
    print(f"Seconds for {count:,} lines. A + marks a peer that was stopped at its time limit.\n")
    print_table([["job", "keyless", "peer", "its time", "ratio", "target", "outcome"], *lines])


def main() -> str | None:
    """Returns an error message, or None."""
    parser = argparse.ArgumentParser(prog="bench/run cli", description=__doc__)
    add = parser.add_argument
    add("--formats", type=names_among(list(FORMATS)), default=list(FORMATS), help=", ".join(FORMATS))
    add("--sizes", type=parse_counts, default=[10**4, 10**7], help="numbers of records (default: 1e4,1e7)")
    add("--threads", type=parse_count, default=0, help="default: all CPUs")
    add("--rounds", type=parse_count, default=3, help="runs of each command but a peer's (default: %(default)s)")
    add("--peers", action="store_true", help="also time cmph and grep -Fxf, at the largest size")
    add("--time-limit", type=parse_count, default=20, help="seconds for each run of a peer (default: %(default)s)")
    add("--program", type=Path, default=BUILD_FOLDER / "keyless", help="default: build-bench/keyless")
    bench = Bench(**vars(parser.parse_args()))
    try:
        _print_formats(bench)
        if bench.peers:
            _print_peers(bench)
    except (ContenderError, subprocess.CalledProcessError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return "interrupted"
    return None


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
