"""Times one table through C, the command line or Python. Each call takes the interface's defaults, threads included."""

import ctypes
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import keyless
import numpy as np  # type: ignore[import-not-found, unused-ignore]
from driver.needs import BUILD
from driver.row import Figures, require
from keyless import _core
from pybench.batch import c_keys

from .inputs import Records, write_lines

ENOUGH_SECONDS = 0.02
MOST_PYTHON_LOOP = 10**5


@dataclass(frozen=True)
class Shape:
    kind: str
    method: str
    mutable: bool = False


def _time(call: Callable[[], object], count: int) -> float:
    """The median in nanoseconds per item, of as many calls as fit in a moment."""
    times: list[int] = []
    deadline = time.perf_counter() + ENOUGH_SECONDS
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / count


def _rule(shape: Shape, records: Records) -> str:
    return "first" if records.sort.repeats and shape.kind == "mphf" else "error"


class Interface:
    """Holds the records in its own form. `measure` leaves the table in a file."""

    def __init__(self, records: Records, folder: Path) -> None:
        self.records, self.folder = records, folder
        self.n, self.asked = len(records.keys), len(records.members)

    def measure(self, shape: Shape, path: Path) -> Figures:
        raise NotImplementedError


class C(Interface):
    def __init__(self, records: Records, folder: Path) -> None:
        super().__init__(records, folder)
        self.sort = "int" if records.sort.key_type == "int" else "string"
        self.keys, self.members, self.others = (
            c_keys(column, self.sort).ctypes for column in (records.keys, records.members, records.others)
        )
        self.library = ctypes.CDLL(str(BUILD / "bench/libbench-grid.so"))
        self.library.grid_build.restype = ctypes.c_void_p

    def measure(self, shape: Shape, path: Path) -> Figures:
        library, table, asked = self.library, ctypes.c_void_p(), ctypes.c_size_t(self.asked)
        key_type, _, length = self.records.sort.key_type.partition(":")
        arguments = [
            *(_core.KINDS.index(shape.kind), _core.METHODS.index(shape.method), _core.KEY_TYPES.index(key_type)),
            *(int(length or 0), shape.mutable, _core.DUPLICATE_RULES.index(_rule(shape, self.records))),
            *(self.keys, self.records.values.ctypes if shape.kind == "map" else None, ctypes.c_size_t(self.n)),
        ]

        def build() -> None:
            library.keyless_free(table)
            table.value = library.grid_build(*arguments)

        def reopen() -> None:
            library.keyless_free(table)
            require(library.keyless_open(bytes(path), 0, ctypes.byref(table), None) == 0, "C cannot open the table")

        figures = {"build": _time(build, self.n)}
        require(bool(table) and library.keyless_save(table, bytes(path), None) == 0, "C cannot build the table")
        figures["open"] = _time(reopen, self.n)
        many = getattr(library, f"keyless_get_many_{'u64' if self.sort == 'int' else 'bytes'}")
        values, found = np.ones(self.asked, "uint64").ctypes, np.ones(self.asked, "bool").ctypes
        require(library.grid_get_each(table, self.members, asked) == self.asked, "C calls a member absent")
        for name, keys in (("hit", self.members), ("miss", self.others)):
            figures[name] = _time(partial(many, table, keys, asked, values, found), self.asked)
        figures["single"] = _time(partial(library.grid_get_each, table, self.members, asked), self.asked)
        if shape.mutable:
            figures["set"] = _time(partial(library.grid_set_each, table, self.members, asked), self.asked)
        library.keyless_free(table)
        return figures


class Python(Interface):
    def measure(self, shape: Shape, path: Path) -> Figures:
        records, tables = self.records, list[Any]()
        kind: Any = {"map": keyless.Map, "filter": keyless.Filter, "mphf": keyless.PerfectHash}[shape.kind]
        # A table records its values' type. This is the one that C and the command line give by default.
        values = records.values.view("uint64" if shape.mutable else "int64")
        make = partial(kind, values=values, mutable=shape.mutable) if shape.kind == "map" else kind
        options = {"method": shape.method, "key_type": records.sort.key_type, "on_duplicate": _rule(shape, records)}

        def build() -> None:
            tables[:] = [make(records.keys, **options, quiet=True)]

        figures = {"build": _time(build, self.n)}
        tables.pop().save(path)
        figures["open"] = _time(partial(keyless.open, path), self.n)
        table = keyless.open(path)
        many = getattr(table, {"map": "get_many", "filter": "contains_many", "mphf": "index_many"}[shape.kind])
        for name, keys in (("hit", records.members), ("miss", records.others)):
            figures[name] = _time(partial(many, keys, *[0] * (shape.kind == "map")), self.asked)
        objects = records.members[:MOST_PYTHON_LOOP].to_pylist()

        def assign() -> None:
            for key in objects:
                table[key] = 1

        is_filter = shape.kind == "filter"
        figures["single"] = _time(lambda: [key in table if is_filter else table[key] for key in objects], len(objects))
        if shape.mutable:
            figures["set"] = _time(assign, len(objects))
        return figures


class CommandLine(Interface):
    def __init__(self, records: Records, folder: Path) -> None:
        super().__init__(records, folder)
        write_lines(folder / "keys.txt", records.keys)
        write_lines(folder / "pairs.tsv", records.keys, records.values)
        write_lines(folder / "hit.txt", records.members)
        write_lines(folder / "miss.txt", records.others)
        write_lines(folder / "set.tsv", records.members, "1")

    def _time(self, count: int, *arguments: str | Path) -> float:
        command = [BUILD / "keyless", *arguments]
        return _time(partial(subprocess.run, command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True), count)

    def measure(self, shape: Shape, path: Path) -> Figures:
        build = ["build", shape.kind, "pairs.tsv" if shape.kind == "map" else "keys.txt", "--method", shape.method]
        build += ["--key-type", self.records.sort.key_type, "--on-duplicate", _rule(shape, self.records), "--quiet"]
        figures = {"build": self._time(self.n, *build, *["--mutable"] * shape.mutable, "-o", path)}
        figures["open"] = self._time(self.n, "get", path, str(self.records.members[0]))
        for name in ("hit", "miss"):
            figures[name] = self._time(self.asked, "get", path, "--input", f"{name}.txt")
        if shape.mutable:
            (copy := self.folder / "copy.kl").write_bytes(path.read_bytes())
            figures["set"] = self._time(self.asked, "set", copy, "--input", "set.tsv")
        return figures


INTERFACES: dict[str, type[Interface]] = {"C": C, "command line": CommandLine, "Python": Python}
