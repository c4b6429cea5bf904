"""keyless-mpi on one rank and on two, with one thread each."""

import filecmp
import re
from collections.abc import Iterator
from functools import partial

from driver.measurement import Measurement
from driver.needs import BUILD, Needs
from driver.row import Bench, Command, Figures, require, row

from .inputs import FORMATS, write_parts

NEEDS = Needs(cmake=("keyless_cli", "keyless_mpi"), debian=("openmpi-bin", "libopenmpi-dev", "zstd"))
STEPS = ("route", "survey", "solve", "assemble")
# Shared memory only, so the job does not spend its start looking for networks.
SETTINGS = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


def _on_ranks(bench: Bench, ranks: str, build: Command) -> Figures:
    start: Command = ["mpirun", "--allow-run-as-root", *SETTINGS, "-n", ranks, BUILD / "keyless-mpi"]
    figures = bench.time(ranks, [*start, "build", *build, "--threads", "1", "-o", "table.kl"])
    summary = (bench.work / ranks / "log").read_text()
    steps = {step: float(re.findall(rf"{step} (\S+) s", summary)[0]) for step in STEPS}
    return figures | steps | {"sent": int(re.findall(r"(\d+) bytes sent", summary)[0])}


@row("mpi", "An mphf on two ranks, beside one rank and the plain program", NEEDS, sizes=(10**8,))
def ranks(bench: Bench) -> Iterator[Measurement]:
    lines = FORMATS["lines"].write(bench.work, bench.n)
    integers = FORMATS["u64le"].write(bench.work, bench.n)
    for name, sources in {"lines": [lines], "zstd": write_parts(lines, "zstd", "zst"), "u64le": [integers]}.items():
        build: Command = ["mphf", *sources]
        jobs = {count: partial(_on_ranks, bench, count, build) for count in "12"}
        plain, one, two = bench.race({"plain": bench.build("plain", *build, threads=1), **jobs}).values()
        for count in jobs:
            is_same = filecmp.cmp(bench.work / "plain/table.kl", bench.work / count / "table.kl", shallow=False)
            require(is_same, f"the tables from {name} differ")
        yield Measurement(f"{name}, 1 rank", "seconds", one["seconds"], "keyless build", plain["seconds"])
        yield Measurement(f"{name}, 2 ranks", "seconds", two["seconds"], "1 rank", one["seconds"], bound=1.6)
        for step in STEPS:
            yield Measurement(f"{name}, 2 ranks, step {step}", "seconds", two[step])
        yield Measurement(f"{name}, 2 ranks, traffic", "bytes per key", two["sent"] / bench.n)
