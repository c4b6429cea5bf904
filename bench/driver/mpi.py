"""keyless-mpi on one rank and on two, with one thread each, beside `keyless build --threads 1`."""

import argparse
import filecmp
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .inputs import FORMATS
from .options import BUILD_FOLDER, names_among, parse_count
from .report import OUTCOMES, format_number, print_table
from .runner import ContenderError

TARGET = 1.6
STEPS = ("route", "survey", "solve", "assemble")
FILES = 4
# Shared memory only, so the job does not spend its start looking for networks.
SETTINGS = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


def _write_inputs(name: str, folder: Path, count: int) -> list[Path]:
    """One file that the ranks cut, or several compressed ones."""
    if name != "zstd":
        return [FORMATS[name].write(folder, count)[0]]
    lines, _ = FORMATS["lines"].write(folder, count)
    subprocess.run(
        ["split", "-n", f"l/{FILES}", "--filter", 'zstd -1 -q -o "$FILE.zst"', lines], cwd=folder, check=True
    )
    lines.unlink()
    return sorted(folder.glob("*.zst"))


def _time(command: list[str | Path]) -> tuple[float, str]:
    start = time.perf_counter()
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise ContenderError(result.stderr.strip())
    return time.perf_counter() - start, result.stderr


def _measure(programs: Path, name: str, count: int, rounds: int, folder: Path) -> list[list[str]]:
    build: list[str | Path] = ["build", *FORMATS[name].build, *_write_inputs(name, folder, count), "--threads", "1"]
    os.sync()
    starts: list[list[str | Path]] = [[programs / "keyless"]]
    starts += [["mpirun", "--allow-run-as-root", *SETTINGS, "-n", ranks, programs / "keyless-mpi"] for ranks in "12"]
    tables = [folder / f"{ranks}.kl" for ranks in range(len(starts))]
    commands = [[*start, *build, "-o", table] for start, table in zip(starts, tables, strict=True)]
    runs = [[_time(command) for command in commands] for _ in range(rounds)]
    if not all(filecmp.cmp(tables[0], table, shallow=False) for table in tables[1:]):
        raise ContenderError(f"the tables from {name} differ")
    medians = [sorted(each)[rounds // 2] for each in zip(*runs, strict=True)]

    lines = [[name, "keyless", format_number(medians[0][0]), *["-"] * (len(STEPS) + 3)]]
    for ranks, (seconds, summary) in enumerate(medians[1:], 1):
        steps = [float(re.findall(rf"{step} (\S+) s", summary)[0]) * 1e9 / count for step in STEPS]
        traffic = int(re.findall(r"(\d+) bytes sent", summary)[0]) / count
        speedup = medians[1][0] / seconds
        verdict = [format_number(speedup, "x"), OUTCOMES[speedup >= TARGET]] if ranks > 1 else ["-", "-"]
        lines.append([name, str(ranks), *map(format_number, [seconds, *steps, traffic]), *verdict])
    return lines


def main() -> str | None:
    """Returns an error message, or None."""
    parser = argparse.ArgumentParser(prog="bench/run mpi", description=__doc__)
    add = parser.add_argument
    add("--formats", type=names_among(["lines", "zstd", "u64le", "tsv"]), default=["lines", "zstd", "u64le"])
    add("--size", type=parse_count, default=10**8, help="the number of records (default: 1e8)")
    add("--rounds", type=parse_count, default=3, help="runs of each command (default: %(default)s)")
    add("--programs", type=Path, default=BUILD_FOLDER, help="their folder (default: build-bench)")
    given = parser.parse_args()
    lines = [["format", "ranks", "seconds", *STEPS, "bytes sent", "speed-up", f"{TARGET}x"]]
    try:
        for name in given.formats:
            print(f"{name}, {given.size:,} records", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                lines += _measure(given.programs, name, given.size, given.rounds, Path(folder))
    except (ContenderError, subprocess.CalledProcessError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return "interrupted"
    print("Seconds are for the whole job, with MPI's start. Steps are in nanoseconds, and like bytes are per record.\n")
    print_table(lines)
    return None


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
