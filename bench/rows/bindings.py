"""Look-ups in a map through the packages in bindings/, beside the same through the C library."""

import random
import subprocess
import sys
from array import array
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, REPOSITORY, Needs
from driver.row import NS, TYPE_NAMES, Bench, Command, Figures, require, row

BOUNDS = {"rust": 1.2, "go": 1.2, "java": 1.2, "javascript": 2.5}
QUERIES = 10**6


def make_key(key_type: str, number: int) -> str:
    """A scattered 64-bit integer, or a string of 10 to 50 bytes."""
    word = number * 0x9E3779B97F4A7C15 % 2**64
    return str(word) if key_type == "int" else f"{number:010}" + (f"{word:016x}" * 3)[: word % 41]


def prepare(bench: Bench, key_type: str, table: Path, queries: Path) -> str:
    """Writes a map from each key to its number, and members to ask for. Returns the sum of their values."""
    records = "".join(f"{make_key(key_type, number)}\t{number}\n" for number in range(bench.n))
    options = ["--key-type", key_type, "--value-type", "uint64", "--quiet"]
    subprocess.run([bench.program, "build", "map", "-", *options, "-o", table], input=records, text=True, check=True)
    numbers = random.Random(1).choices(range(bench.n), k=QUERIES)
    keys = [make_key(key_type, number) for number in numbers]
    queries.write_bytes(bytes(array("Q", map(int, keys))) if key_type == "int" else "\n".join([*keys, ""]).encode())
    return str(sum(numbers))


def look_up(bench: Bench, command: Command, expected: str) -> Figures:
    result = bench.output(command)
    require(result["sum"] == expected, f"{command} gave wrong answers")
    return {way: result[way] for way in ("batch", "single")}


def measure(language: str, bench: Bench) -> Iterator[Measurement]:
    for name in bench.types:
        key_type = "int" if name == "int" else "text"
        table, queries = (bench.shared / f"bindings-{name}-{bench.n}.{extension}" for extension in ("kl", "keys"))
        expected = bench.once(f"bindings-{name}", partial(prepare, bench, key_type, table, queries))
        settings = [f"TABLE={table}", f"TYPE={key_type}", f"KEYS={queries}", f"PYTHON={sys.executable}"]
        commands: dict[str, Command] = {
            language: ["make", "-s", "-C", REPOSITORY / "bindings" / language, "bench", *settings],
            "C": [BUILD / "bench/bench-bindings", table, key_type, queries],
        }
        ours, c = bench.race({who: partial(look_up, bench, each, expected) for who, each in commands.items()}).values()
        yield Measurement(
            f"batch, {TYPE_NAMES[name]}", NS, ours["batch"], "C", c["batch"], Rule.TIMES, BOUNDS[language]
        )
        yield Measurement(f"one at a time, {TYPE_NAMES[name]}", NS, ours["single"], "C", c["single"])


for _language in BOUNDS:
    _pypi = ("ziglang",) if _language == "javascript" else ()  # which compiles its WebAssembly
    _needs = Needs(cmake=("bench-bindings", "keyless_cli"), pypi=_pypi, tools=(_language,))
    _declare = row(f"language-{_language}", "Look-ups in a map, beside C", _needs, (10**5, 10**7), default=True)
    _declare(partial(measure, _language))
