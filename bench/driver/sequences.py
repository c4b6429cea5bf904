"""Screening read pairs beside Deacon, counting k-mers beside KMC, and gzip input beside the released program."""

import argparse
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from .cli import Command
from .inputs import K
from .machine import describe_machine
from .model import Figures, Rule
from .options import BUILD_FOLDER, names_among, parse_count, parse_counts
from .reads import HOST_ERRORS, LINES, OTHER, PAIRS, scaled, write_inputs
from .report import OUTCOMES, format_number, print_table, print_totals, save_json
from .runner import ContenderError

DEACON = BUILD_FOLDER / "deacon/bin/deacon"
KMERS = ("--key-type", f"kmer:{K}")
MIN_COUNT = 2
# The name of each frozen index, by its fingerprint bits. Deacon's default is 32.
FROZEN = {"deacon": "32", "deacon-16": "16"}
# The extensions of the inputs and the outputs, and the speed-up to reach.
SCREENS = {"screen-plain": ("fq", "fq", 3), "screen-gzip-in": ("fq.gz", "fq", 2), "screen-gzip": ("fq.gz", "fq.gz", 2)}
ROWS = ["build", *SCREENS, "count", "gzip-one", "gzip-several", "gzip-bgzip"]


@dataclass(frozen=True)
class Line:
    """A figure beside a peer's. The rule bounds their ratio, and a line with no bound is only shown."""

    figure: str
    threads: int
    ours: float
    peer: str
    theirs: float
    rule: Rule = Rule.AT_MOST
    bound: float | None = None

    @property
    def ratio(self) -> float | None:
        above, below = (self.ours, self.theirs) if self.rule is Rule.AT_MOST else (self.theirs, self.ours)
        return above / below if below else None

    @property
    def met(self) -> bool | None:
        if self.ratio is None and self.bound is not None:
            return self.ours == 0
        return self.rule.judge(self.ratio, self.bound)

    def cells(self) -> list[str]:
        ours, theirs = (f"{x:,}" if isinstance(x, int) else format_number(x) for x in (self.ours, self.theirs))
        verdict = ["-", "-"] if self.bound is None else [f"{self.rule.value} {self.bound:g}x", OUTCOMES[self.met]]
        return [self.figure, str(self.threads), ours, self.peer, theirs, format_number(self.ratio, "x"), *verdict]


@dataclass(frozen=True)
class Bench:
    program: Path
    released: Path
    inputs: Path
    work: Path
    scale: float
    threads: Sequence[int]
    rounds: int

    def run(self, name: str, command: Command, threads: int) -> Figures:
        """Runs in an empty folder of that name. The CPUs are limited too, as a program may start extra threads."""
        folder = self.work / name
        folder.mkdir(exist_ok=True)
        for old in folder.iterdir():
            old.unlink()
        cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
        with (folder / "log").open("wb") as log:
            start = time.perf_counter()
            with subprocess.Popen(["taskset", "-c", cpus, *command], cwd=folder, stdout=log, stderr=log) as process:
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            raise ContenderError(f"{' '.join(map(str, command))} failed: {(folder / 'log').read_text().strip()}")
        return {"seconds": seconds, "CPU seconds": usage.ru_utime + usage.ru_stime, "peak MiB": usage.ru_maxrss / 1024}

    def race(self, contenders: Mapping[str, tuple[Command, int]]) -> dict[str, Figures]:
        """Each contender's medians, from rounds in which they take turns."""
        rounds = [{name: self.run(name, *each) for name, each in contenders.items()} for _ in range(self.rounds)]
        return {
            name: {figure: statistics.median(each[name][figure] for each in rounds) for figure in figures}
            for name, figures in rounds[0].items()
        }

    def build(self, *words: str | Path, threads: int, program: Path | None = None) -> tuple[Command, int]:
        return [program or self.program, "build", *words, "-o", "table.kl", "--threads", str(threads)], threads

    def check_keys(self, name: str, expected: int, program: Path | None = None) -> None:
        info = subprocess.check_output([program or self.program, "info", self.work / name / "table.kl", "--json"])
        if (found := json.loads(info)["keys"]) != expected:
            raise ContenderError(f"{name} gave {found} keys, not {expected}")


def _index_builds(bench: Bench, genome: str) -> dict[str, tuple[Command, int]]:
    source, threads = bench.inputs / f"{genome}.fa", max(bench.threads)
    return {
        f"keyless-{genome}": bench.build("filter", source, *KMERS, "--fp-rate", "2^-3", threads=threads),
        f"deacon-{genome}": ([DEACON, "index", "build", source, "-o", "index", "-t", str(threads)], threads),
    }


def _build(bench: Bench) -> Iterator[Line]:
    threads = max(bench.threads)
    medians = bench.race(_index_builds(bench, "host") | _index_builds(bench, "repeats"))
    repeats, host = (medians[f"keyless-{genome}"]["seconds"] for genome in ("repeats", "host"))
    yield Line("seconds, repeats", threads, repeats, "no repeats", host, Rule.AT_MOST, 1.3)
    for genome in ("host", "repeats"):
        ours, theirs = medians[f"keyless-{genome}"], medians[f"deacon-{genome}"]
        for figure, rule in [("seconds", Rule.SPEEDUP), ("peak MiB", Rule.AT_MOST)]:
            yield Line(f"{figure}, {genome}", threads, ours[figure], "deacon", theirs[figure], rule)


def _indexes(bench: Bench) -> dict[str, Path]:
    """Each contender's index of the host. Only those that no earlier row has left are built."""
    builds = _index_builds(bench, "host")
    for name, bits in FROZEN.items():
        freeze: Command = [DEACON, "index", "freeze", bench.work / "deacon-host/index", "-b", bits, "-o", "index"]
        builds[f"frozen-{name}"] = freeze, max(bench.threads)
    for name, build in builds.items():
        if not (bench.work / name).exists():
            bench.run(name, *build)
    frozen = {name: bench.work / f"frozen-{name}/index" for name in FROZEN}
    return {"keyless": bench.work / "keyless-host/table.kl", **frozen}


def _pairs_kept(folder: Path, extension: str) -> dict[str, int]:
    """The number of pairs from each origin, which must be the same in both files."""
    counts = []
    for mate in "12":
        data = (folder / f"{mate}.{extension}").read_bytes()
        text = gzip.decompress(data) if extension.endswith(".gz") else data
        names = re.findall(rb"@(\w+):", text)
        counts.append({origin: names.count(origin.encode()) for origin in PAIRS})
    if counts[0] != counts[1]:
        raise ContenderError(f"{folder.name} wrote different numbers of first and second mates")
    return counts[0]


def _accuracy(bench: Bench, extension: str, peers: Sequence[str]) -> Iterator[Line]:
    """Judges the outputs of the last run."""
    threads, others = max(bench.threads), scaled(PAIRS[OTHER], bench.scale)
    # Other processes read them, because a command's peak memory would include this one's.
    with ProcessPoolExecutor() as pool:
        jobs = {name: pool.submit(_pairs_kept, bench.work / name, extension) for name in ["keyless", *peers]}
    ours = jobs["keyless"].result()
    yield Line("other pairs lost", threads, others - ours[OTHER], "1 in 10^6", others / 1e6, Rule.AT_MOST, 1)
    for peer in peers:
        theirs, bound = jobs[peer].result(), 1 if peer == "deacon" else None
        yield Line("other pairs lost", threads, others - ours[OTHER], peer, others - theirs[OTHER])
        for origin, rate in HOST_ERRORS.items():
            yield Line(f"host pairs kept, {rate:.0%} errors", threads, ours[origin], peer, theirs[origin], bound=bound)


def _screen(bench: Bench, row: str) -> Iterator[Line]:
    given, written, speedup = SCREENS[row]
    indexes = _indexes(bench)
    mates = [bench.inputs / f"R{mate}.{given}" for mate in "12"]
    first, second = f"1.{written}", f"2.{written}"
    peers = list(FROZEN) if row == "screen-plain" else ["deacon"]
    commands: dict[str, Command] = {
        "keyless": [bench.program, "select", indexes["keyless"], "--invert", "--paired", *mates, "-o", first, "-o"],
        **{peer: [DEACON, "filter", "--deplete", indexes[peer], *mates, "-o", first, "-O"] for peer in peers},
    }
    for threads in bench.threads:
        medians = bench.race({n: ([*c, second, "--threads", str(threads)], threads) for n, c in commands.items()})
        for peer in peers:
            ours, theirs = medians["keyless"]["seconds"], medians[peer]["seconds"]
            yield Line("seconds", threads, ours, peer, theirs, Rule.SPEEDUP, speedup if peer == "deacon" else None)
    yield from _accuracy(bench, written, peers)
    if row == "screen-plain":
        sizes = {name: path.stat().st_size / 1e6 for name, path in indexes.items()}
        for peer in peers:
            yield Line("index MB", threads, sizes["keyless"], peer, sizes[peer], bound=1 if peer == "deacon" else None)
    if written.endswith(".gz"):
        sizes = {name: (bench.work / name / first).stat().st_size / 1e6 for name in commands}
        yield Line("output MB, first mates", threads, sizes["keyless"], "deacon", sizes["deacon"])


def _count(bench: Bench) -> Iterator[Line]:
    reads, threads = bench.inputs / "reads.fq", max(bench.threads)
    # KMC runs with its default memory limit and with its lowest, in GB. The better one counts for each figure.
    kmc: dict[str, tuple[Command, int]] = {
        f"kmc-m{gb}": (["kmc", f"-k{K}", f"-ci{MIN_COUNT}", f"-m{gb}", f"-t{threads}", reads, "counts", "."], threads)
        for gb in (12, 2)
    }
    cap = int(min(bench.run(name, *each)["peak MiB"] for name, each in kmc.items()))
    options = ["--value", "count", "--min-count", str(MIN_COUNT), "--memory", f"{cap}M"]
    medians = bench.race({"counts": bench.build("map", reads, *KMERS, *options, threads=threads), **kmc})
    counted = re.findall(r"unique counted k-mers\s*:\s*(\d+)", (bench.work / "kmc-m2/log").read_text())
    bench.check_keys("counts", int(counted[0]))
    targets = [("CPU seconds", Rule.SPEEDUP, 2.5), ("peak MiB", Rule.AT_MOST, 1), ("seconds", Rule.SPEEDUP, None)]
    for figure, rule, bound in targets:
        theirs, best = min((medians[name][figure], name) for name in kmc)
        yield Line(figure, threads, medians["counts"][figure], best, theirs, rule, bound)


def _gzip_one(bench: Bench) -> Iterator[Line]:
    programs, source = {"keyless": bench.program, "released": bench.released}, bench.inputs / "input.txt.gz"
    for threads in bench.threads:
        medians = bench.race({n: bench.build("mphf", source, threads=threads, program=p) for n, p in programs.items()})
        for name, program in programs.items():
            bench.check_keys(name, scaled(LINES, bench.scale), program)
        ours, theirs = (medians[name]["seconds"] for name in programs)
        yield Line("seconds", threads, ours, "released", theirs, Rule.SPEEDUP, 2)


def _gzip_threads(bench: Bench, pattern: str) -> Iterator[Line]:
    sources = sorted(bench.inputs.glob(pattern))
    medians = bench.race({f"threads-{threads}": bench.build("mphf", *sources, threads=threads) for threads in (1, 2)})
    for name in medians:
        bench.check_keys(name, scaled(LINES, bench.scale))
    one, two = (figures["seconds"] for figures in medians.values())
    yield Line("seconds", 2, two, "one thread", one, Rule.SPEEDUP, 1.8)


def _measure(bench: Bench, row: str) -> Iterator[Line]:
    if row in SCREENS:
        return _screen(bench, row)
    if pattern := {"gzip-several": "part-*.gz", "gzip-bgzip": "blocks.txt.gz"}.get(row):
        return _gzip_threads(bench, pattern)
    return {"build": _build, "count": _count, "gzip-one": _gzip_one}[row](bench)


def _cached_inputs(data: Path, scale: float) -> Path:
    inputs = data / f"scale-{scale:g}"
    if not inputs.exists():
        print(f"Writing {inputs}", file=sys.stderr)
        data.mkdir(parents=True, exist_ok=True)
        # Another process writes them, because a command's peak memory would include this one's.
        with tempfile.TemporaryDirectory(dir=data) as partial, ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, Path(partial), scale).result()
            Path(partial).rename(inputs)
        os.sync()
    return inputs


def _absolute(text: str) -> Path:
    return Path(text).absolute()


def main() -> str | None:
    """Returns an error message, or None. A row that fails does not stop the others."""
    parser = argparse.ArgumentParser(prog="bench/run sequences", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--rows", type=names_among(ROWS), default=ROWS, help=", ".join(ROWS))
    add("--scale", type=float, default=1.0, help="multiplies the size of every input; at least 0.001 (default: 1)")
    add("--threads", type=parse_counts, default=[1, 2], help="build and count take the highest (default: 1,2)")
    add("--rounds", type=parse_count, default=1, help="runs of each contender (default: %(default)s)")
    add("--data", type=_absolute, default=BUILD_FOLDER / "sequences", help="for inputs and outputs")
    add("--program", type=_absolute, default=BUILD_FOLDER / "keyless", help="a keyless to time; none is compiled")
    add("--released", type=_absolute, default=BUILD_FOLDER / "keyless-released", help="the same, for the release")
    add("--json", type=Path, default=BUILD_FOLDER / "sequences.json", help="default: build-bench/sequences.json")
    given = parser.parse_args()
    if not given.scale >= 0.001:
        parser.error("--scale must be at least 0.001")

    inputs = _cached_inputs(given.data, given.scale)
    results: list[tuple[str, Line]] = []
    failures = {}
    with tempfile.TemporaryDirectory(dir=given.data) as work:
        bench = Bench(given.program, given.released, inputs, Path(work), given.scale, given.threads, given.rounds)
        for row in given.rows:
            try:
                for line in _measure(bench, row):
                    print(row, *line.cells(), sep="  ", file=sys.stderr)
                    results.append((row, line))
            except (ContenderError, subprocess.CalledProcessError, OSError) as error:
                failures[row] = str(error)

    headings = ["row", "figure", "threads", "keyless", "against", "its figure", "ratio", "target", "outcome"]
    print_table([headings, *([row, *line.cells()] for row, line in results)])
    print_totals([line.met for _, line in results if line.bound is not None] + [None] * len(failures))
    lines = [
        {"row": row, **asdict(line), "rule": line.rule.value, "ratio": line.ratio, "met": line.met}
        for row, line in results
    ]
    options = {name: str(value) if isinstance(value, Path) else value for name, value in vars(given).items()}
    save_json(given.json, {"machine": describe_machine(), "options": options, "targets": lines, "failures": failures})
    return "\n".join(f"{row}: {failure}" for row, failure in failures.items()) or None


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
