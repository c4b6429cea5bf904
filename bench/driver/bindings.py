"""Look-ups in a map through the packages in bindings/, beside the same through the C library."""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path

from .model import Rule
from .options import BUILD_FOLDER, REPOSITORY, names_among, parse_count, parse_counts
from .report import OUTCOMES, format_number, print_table

BOUNDS = {"rust": 1.2, "go": 1.2, "java": 1.2, "javascript": 2.5}
QUERIES = 10**6


def make_key(key_type: str, number: int) -> str:
    """A scattered 64-bit integer, or a string of 10 to 50 bytes."""
    word = number * 0x9E3779B97F4A7C15 % 2**64
    return str(word) if key_type == "int" else f"{number:010}" + (f"{word:016x}" * 3)[: word % 41]


def prepare(key_type: str, size: int, table: Path, queries: Path) -> str:
    """Writes a map from each key to its number, and members to ask for. Returns the sum of their values."""
    records = "".join(f"{make_key(key_type, number)}\t{number}\n" for number in range(size))
    options = ["--key-type", key_type, "--value-type", "uint64", "--quiet"]
    subprocess.run(
        [BUILD_FOLDER / "keyless", "build", "map", "-", *options, "-o", table], input=records, text=True, check=True
    )
    numbers = random.Random(1).choices(range(size), k=QUERIES)
    keys = [make_key(key_type, number) for number in numbers]
    queries.write_bytes(bytes(array("Q", map(int, keys))) if key_type == "int" else "\n".join([*keys, ""]).encode())
    return str(sum(numbers))


def measure(given: argparse.Namespace, key_type: str, size: int, folder: Path) -> Iterator[list[str]]:
    table, queries = folder / "table.kl", folder / "queries"
    expected = prepare(key_type, size, table, queries)
    commands: dict[str, list[str | Path]] = {"c": [BUILD_FOLDER / "bench" / "bench-bindings", table, key_type, queries]}
    for name in given.languages:
        settings = [f"TABLE={table}", f"TYPE={key_type}", f"KEYS={queries}"]
        commands[name] = ["make", "-s", "-C", REPOSITORY / "bindings" / name, "bench", *settings]
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in commands}
    for _ in range(given.rounds):
        for name, command in commands.items():
            result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
            if result["sum"] != expected:
                raise SystemExit(f"bench/run: {name} gave wrong answers")
            runs[name].append(result)
    batch, single = (
        {name: statistics.median(run[way] for run in each) for name, each in runs.items()}
        for way in ("batch", "single")
    )
    for name in given.languages:
        ratio, bound = batch[name] / batch["c"], BOUNDS[name]
        outcome = [format_number(ratio, "x"), f"at most {bound}x", OUTCOMES[Rule.AT_MOST.judge(ratio, bound)]]
        times = [format_number(each[who]) for each in (batch, single) for who in (name, "c")]
        yield [name, *times[:2], *outcome, *times[2:]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run bindings", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--languages", type=names_among(list(BOUNDS)), default=list(BOUNDS), help=", ".join(BOUNDS))
    add("--sizes", type=parse_counts, default=[10**5, 10**7], help="keys in the map (default: 1e5,1e7)")
    add("--rounds", type=parse_count, default=3, help="runs of each language (default: %(default)s)")
    arguments = parser.parse_args()
    for keys in arguments.sizes:
        for type_of_key in ["int", "text"]:
            with tempfile.TemporaryDirectory() as work:
                headings = [
                    f"{type_of_key}, {keys:,} keys",
                    "batch, ns",
                    "in C",
                    "ratio",
                    "target",
                    "outcome",
                    "single, ns",
                    "in C",
                ]
                print_table([headings, *measure(arguments, type_of_key, keys, Path(work))])
