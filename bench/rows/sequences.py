"""Screening read pairs beside Deacon, and counting k-mers beside KMC. A row's size is its genome's bases."""

import gzip
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, Needs
from driver.row import Bench, Command, Figures, best, on_threads, require, row

from .inputs import K
from .reads import HOST_BASES, HOST_ERRORS, OTHER, PAIRS, pair_counts, write_host, write_reads

DEACON = BUILD / "deacon/bin/deacon"
WITH_DEACON = Needs(cmake=("keyless_cli",), pypi=("numpy",), crates=("deacon@0.20.0",))
WITH_KMC = Needs(cmake=("keyless_cli",), pypi=("numpy",), debian=("kmc",))
KMERS = ("--key-type", f"kmer:{K}")
MIN_COUNT = 2
# The name of each frozen index, with its fingerprint bits. Deacon's default is 32.
FROZEN = {"deacon": "32", "deacon-16": "16"}


def _inputs(bench: Bench, write: Callable[[Path, int], None]) -> Path:
    """The folder of these inputs, which stays in --data for later runs."""
    inputs = bench.data / f"{write.__name__.removeprefix('write_')}-{bench.n}"
    if not inputs.exists():
        # Another process writes them, because a command's peak memory would include this one's.
        with tempfile.TemporaryDirectory(dir=bench.data) as unfinished, ProcessPoolExecutor(1) as pool:
            pool.submit(write, Path(unfinished), bench.n).result()
            Path(unfinished).rename(inputs)
        os.sync()
    return inputs


def _index_builds(bench: Bench, genome: str) -> dict[str, Callable[[], Figures]]:
    source, threads = _inputs(bench, write_host) / f"{genome}.fa", max(bench.threads)
    ours, theirs = f"keyless-{genome}", f"deacon-{genome}"
    index: Command = [DEACON, "index", "build", source, "-o", "index", "-t", str(threads)]
    return {
        ours: bench.build(ours, "filter", source, *KMERS, "--fp-rate", "2^-3", threads=threads),
        theirs: partial(bench.time, theirs, index, threads),
    }


@row("screen-index", "Building a genome's filter, with and without repeats", WITH_DEACON, (HOST_BASES,), default=True)
def index(bench: Bench) -> Iterator[Measurement]:
    results = bench.race(_index_builds(bench, "host") | _index_builds(bench, "repeats"))
    repeats, host = (results[f"keyless-{genome}"]["seconds"] for genome in ("repeats", "host"))
    yield Measurement("cost of 30% repeats", "seconds", repeats, "no repeats", host, Rule.TIMES, 1.3)
    for genome, title in {"host": "no repeats", "repeats": "30% repeats"}.items():
        ours, theirs = results[f"keyless-{genome}"], results[f"deacon-{genome}"]
        yield Measurement(f"build, {title}", "seconds", ours["seconds"], "deacon", theirs["seconds"])
        yield Measurement(f"memory, {title}", "MiB", ours["peak MiB"], "deacon", theirs["peak MiB"])


def _indexes(bench: Bench) -> dict[str, Path]:
    """Builds each contender's index of the host, in the folder that the rows share."""
    bench = replace(bench, work=bench.shared / f"indexes-{bench.n}")
    bench.work.mkdir(exist_ok=True)
    for build in _index_builds(bench, "host").values():
        build()
    for name, bits in FROZEN.items():
        bench.time(name, [DEACON, "index", "freeze", bench.work / "deacon-host/index", "-b", bits, "-o", "index"])
    return {"keyless": bench.work / "keyless-host/table.kl", **{name: bench.work / name / "index" for name in FROZEN}}


def _pairs_kept(folder: Path, extension: str) -> dict[str, int]:
    """The number of pairs from each origin, which must be the same in both files."""
    counts = []
    for mate in "12":
        data = (folder / f"{mate}.{extension}").read_bytes()
        text = gzip.decompress(data) if extension.endswith(".gz") else data
        names = re.findall(rb"@(\w+):", text)
        counts.append({origin: names.count(origin.encode()) for origin in PAIRS})
    require(counts[0] == counts[1], f"{folder.name} wrote different numbers of first and second mates")
    return counts[0]


def _accuracy(bench: Bench, extension: str, peers: list[str]) -> Iterator[Measurement]:
    """Judges the outputs of the last round."""
    kept = {name: _pairs_kept(bench.work / name, extension) for name in ["keyless", *peers]}
    others = pair_counts(bench.n)[OTHER]
    lost = {name: others - counts[OTHER] for name, counts in kept.items()}
    yield Measurement("other pairs lost", "pairs", lost["keyless"], "deacon", lost["deacon"], Rule.LIMIT, others / 1e6)
    for peer in peers:
        for origin, rate in HOST_ERRORS.items():
            yield _beside(
                peer, f"host pairs kept, {rate:.0%} errors", "pairs", kept["keyless"][origin], kept[peer][origin], 1
            )


def _beside(peer: str, case: str, unit: str, ours: float, theirs: float, bound: float | None) -> Measurement:
    """Only Deacon's default index sets a target."""
    if peer == "deacon":
        return Measurement(case, unit, ours, peer, theirs, bound=bound)
    return Measurement(f"{case}, beside 16 bits", unit, ours, peer, theirs)


def _screen(given: str, written: str, speedup: float, bench: Bench) -> Iterator[Measurement]:
    """`given` and `written` are the extensions of the inputs and the outputs."""
    indexes = bench.once("indexes", partial(_indexes, bench))
    mates = [_inputs(bench, write_host) / f"R{mate}.{given}" for mate in "12"]
    first, second = f"1.{written}", f"2.{written}"
    peers = list(FROZEN) if given == "fq" else ["deacon"]
    commands: dict[str, Command] = {
        "keyless": [
            bench.program,
            "select",
            indexes["keyless"],
            "--invert",
            "--paired",
            *mates,
            "-o",
            first,
            "-o",
            second,
        ],
        **{peer: [DEACON, "filter", "--deplete", indexes[peer], *mates, "-o", first, "-O", second] for peer in peers},
    }
    for threads in bench.threads:
        option = ["--threads", str(threads)]
        results = bench.race(
            {name: partial(bench.time, name, [*commands[name], *option], threads) for name in commands}
        )
        for peer in peers:
            ours, theirs = results["keyless"]["seconds"], results[peer]["seconds"]
            yield _beside(peer, on_threads(threads), "seconds", ours, theirs, speedup)
    yield from _accuracy(bench, written, peers)
    if given == "fq":
        for peer in peers:
            ours, theirs = (indexes[name].stat().st_size / 1e6 for name in ("keyless", peer))
            yield _beside(peer, "index", "MB", ours, theirs, 1)
    if written == "fq.gz":
        ours, theirs = ((bench.work / name / first).stat().st_size / 1e6 for name in commands)
        yield Measurement("output of first mates", "MB", ours, "deacon", theirs)


for _name, _about, _measure in [
    ("screen-plain", "in plain files", partial(_screen, "fq", "fq", 3)),
    ("screen-gzip-in", "from gzip files", partial(_screen, "fq.gz", "fq", 2)),
    ("screen-gzip", "from gzip to gzip", partial(_screen, "fq.gz", "fq.gz", 2)),
]:
    row(_name, f"Removing a host's read pairs {_about}", WITH_DEACON, (HOST_BASES,), default=True)(_measure)


@row("count", "Counting 31-mers at 20-fold coverage, beside KMC", WITH_KMC, (5 * 10**6,), default=True)
def count(bench: Bench) -> Iterator[Measurement]:
    reads, threads = _inputs(bench, write_reads) / "reads.fq", max(bench.threads)
    kmc = {}
    # KMC runs with its default memory limit and with its lowest, in GB. The better one counts for each figure.
    for limit in ("-m12", "-m2"):
        command: Command = ["kmc", f"-k{K}", f"-ci{MIN_COUNT}", limit, f"-t{threads}", reads, "counts", "."]
        kmc[f"kmc {limit}"] = partial(bench.time, f"kmc{limit}", command, threads)
    cap = int(min(job()["peak MiB"] for job in kmc.values()))
    options = ["--value", "count", "--min-count", str(MIN_COUNT), "--memory", f"{cap}M"]
    results = bench.race({"keyless": bench.build("keyless", "map", reads, *KMERS, *options, threads=threads), **kmc})
    counted = re.findall(r"unique counted k-mers\s*:\s*(\d+)", (bench.work / "kmc-m2/out").read_text())
    bench.check_keys("keyless", int(counted[0]))
    for case, figure, bound in [("CPU time", "CPU seconds", 2.5), ("memory", "peak MiB", 1), ("time", "seconds", None)]:
        yield Measurement(case, figure, results["keyless"][figure], *best(results, kmc, figure), bound=bound)
