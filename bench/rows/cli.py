"""The command line: each input format, compressed input, its use of threads, and cmph and grep."""

import filecmp
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from driver.measurement import Measurement, Rule
from driver.needs import RELEASED_PROGRAM, Needs
from driver.row import Bench, Command, Figures, best, on_threads, require, row

from .inputs import FORMATS, write_compressed, write_parts

PROGRAM = Needs(cmake=("keyless_cli",))
WITH_BGZIP = replace(PROGRAM, debian=("tabix",))
MEMORY = "/dev/shm"


@row("cli-formats", "keyless build from each format", replace(PROGRAM, debian=("zstd",)), sizes=(10**4, 10**7))
def formats(bench: Bench) -> Iterator[Measurement]:
    for name, chosen in FORMATS.items():
        path = chosen.write(bench.work, bench.n)
        build: Command = [bench.program, "build", *chosen.build, path, "-o", "table.kl"]
        commands: dict[str, Command] = {"keyless": build, "reader": [*chosen.baseline, path]}
        results = bench.race({who: partial(bench.time, who, each, discard=True) for who, each in commands.items()})
        bench.check_keys("keyless", bench.n)
        path.unlink()
        ours, theirs = (results[who]["seconds"] * 1e9 / bench.n for who in commands)
        yield Measurement(name, "ns per record", ours, " ".join(chosen.baseline), theirs)
        yield Measurement(f"{name}, memory", "bytes per record", results["keyless"]["peak MiB"] * 2**20 / bench.n)


@row("cli-cmph", "build and get, beside cmph", replace(PROGRAM, debian=("libcmph-tools",)))
def beside_cmph(bench: Bench) -> Iterator[Measurement]:
    keys = FORMATS["lines"].write(bench.work, bench.n)
    files = {name: ["-m", str(bench.work / f"{name}.mph"), str(keys)] for name in ("chm", "bdz", "chd")}
    peer = partial(bench.time, discard=True, limit=True)
    jobs = {f"cmph {name}": partial(peer, name, ["cmph", "-g", "-s", "1", "-a", name, *files[name]]) for name in files}
    builds = bench.race({"keyless": bench.build("keyless", "mphf", keys, threads=max(bench.threads)), **jobs})
    bench.check_keys("keyless", bench.n)
    yield Measurement("build mphf", "seconds", builds["keyless"]["seconds"], *best(builds, jobs, "seconds"), bound=10)

    finished = [name for name in files if "stopped" not in builds[f"cmph {name}"]]
    jobs = {f"cmph {name}": partial(peer, name, ["cmph", *files[name]]) for name in finished}
    get: Command = [bench.program, "get", bench.work / "keyless/table.kl", "--input", keys]
    gets = bench.race({"keyless": partial(bench.time, "get", get, max(bench.threads), discard=True), **jobs})
    yield Measurement("get", "seconds", gets["keyless"]["seconds"], *best(gets, jobs, "seconds"), bound=5)


@row("cli-grep", "select of every tenth line, beside grep -Fxf", PROGRAM)
def beside_grep(bench: Bench) -> Iterator[Measurement]:
    keys, wanted, threads = FORMATS["lines"].write(bench.work, bench.n), bench.work / "wanted.txt", max(bench.threads)
    wanted.write_bytes(subprocess.check_output(["sed", "-n", "1~10p", keys]))
    # Both write to files, as grep stops at its first match when its output is /dev/null.
    jobs: dict[str, Callable[[], Figures]] = {
        "build": bench.build("build", "filter", "--fp-rate", "2^-32", wanted, threads=threads),
        "select": partial(bench.time, "select", [bench.program, "select", "../build/table.kl", keys], threads),
        "grep": partial(bench.time, "grep", ["env", "LC_ALL=C", "grep", "-Fxf", wanted, keys], limit=True),
    }
    results = bench.race(jobs)
    bench.check_keys("build", len(range(0, bench.n, 10)))
    for name in ("select", "grep"):
        is_right = filecmp.cmp(bench.work / name / "out", wanted, shallow=False)
        require(is_right or "stopped" in results[name], f"{name} did not copy just the wanted lines")
    select, grep = results["select"]["seconds"], best(results, ["grep"], "seconds")
    yield Measurement("select", "seconds", select, *grep, bound=10)
    yield Measurement("build filter, then select", "seconds", results["build"]["seconds"] + select, *grep, bound=10)


@row("gzip-one", "A build from one gzip file, beside the release", Needs(("keyless_cli", "released_cli")), default=True)
def gzip_one(bench: Bench) -> Iterator[Measurement]:
    source = FORMATS["gzip"].write(bench.work, bench.n)
    programs = {"keyless": bench.program, "released": RELEASED_PROGRAM}
    for threads in bench.threads:
        jobs = {name: bench.build(name, "mphf", source, threads=threads, program=programs[name]) for name in programs}
        ours, theirs = (figures["seconds"] for figures in bench.race(jobs).values())
        for name in programs:
            bench.check_keys(name, bench.n)
        yield Measurement(on_threads(threads), "seconds", ours, "released", theirs, bound=2)


def _parallel_inputs(folder: Path, count: int) -> dict[str, list[Path]]:
    """The same lines in each form that several threads can read at once."""
    lines = FORMATS["lines"].write(folder, count)
    bgzip = write_compressed(lines, ["bgzip", "-l", "1", "--threads", str(os.process_cpu_count())])
    return {"a plain file": [lines], "a bgzip file": [bgzip], "four gzip files": write_parts(lines, "gzip", "gz")}


@row("gzip-threads", "Builds from gzip files on two threads, beside one", WITH_BGZIP, default=True)
def gzip_threads(bench: Bench) -> Iterator[Measurement]:
    inputs = _parallel_inputs(bench.work, bench.n)
    for case in ("a bgzip file", "four gzip files"):
        jobs = {name: bench.build(name, "mphf", *inputs[case], threads=int(name)) for name in "12"}
        one, two = (figures["seconds"] for figures in bench.race(jobs).values())
        for name in jobs:
            bench.check_keys(name, bench.n)
        yield Measurement(f"{case}, 2 threads", "seconds", two, "1 thread", one, bound=1.8)


@row("cli-serial", "The share of a build that only one thread can do", WITH_BGZIP, sizes=(10**8,), default=True)
def serial_share(bench: Bench) -> Iterator[Measurement]:
    """On two CPUs, wall = serial + parallel / 2 and CPU = serial + parallel, so serial = 2 * wall - CPU.

    This counts idle waiting as serial too. The files are in memory, so that none of it is for a disk.
    """
    require(len(os.sched_getaffinity(0)) >= 2, "this needs two CPUs")
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        bench = replace(bench, work=Path(folder))
        for case, sources in _parallel_inputs(bench.work, bench.n).items():
            figures = bench.race({case: bench.build("build", "mphf", *sources, threads=2)})[case]
            bench.check_keys("build", bench.n)
            share = (2 * figures["seconds"] - figures["CPU seconds"]) / figures["CPU seconds"]
            yield Measurement(case, "% of CPU time", 100 * share, rule=Rule.LIMIT, bound=2)
