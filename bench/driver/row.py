"""How a row is declared, and the tools that it measures with."""

import json
import os
import pickle
import random
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .measurement import Measurement
from .needs import Needs

# A contender's figures, by name. Lower is better in each.
type Figures = dict[str, float]
type Command = Sequence[str | Path]
type Measure = Callable[[Bench], Iterable[Measurement]]

NS = "ns per key"
TYPE_NAMES = {"int": "integers", "string": "strings"}
TIMED_OUT = 124  # the status of timeout(1)


class Failure(Exception):
    """A contender failed, or gave a wrong answer."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


@dataclass(frozen=True)
class Row:
    name: str
    about: str
    measure: Measure
    needs: Needs
    sizes: tuple[int, ...]
    default: bool


ROWS: dict[str, Row] = {}


def row(
    name: str, about: str, needs: Needs, sizes: tuple[int, ...] = (10**7,), default: bool = False
) -> Callable[[Measure], Measure]:
    """Declares a function as a row, which is called once for each size. Its targets hold from the smallest size."""

    def declare(measure: Measure) -> Measure:
        ROWS[name] = Row(name, about, measure, needs, sizes, default)
        return measure

    return declare


def best(results: Mapping[str, Figures], peers: Iterable[str], figure: str) -> tuple[str, float | None]:
    """The name and the figure of the best of the peers that have it."""
    found = [(results[peer][figure], peer) for peer in peers if figure in results.get(peer, {})]
    if not found:
        return "", None
    value, peer = min(found)
    return f"{peer} (stopped)" if results[peer].get("stopped") else peer, value


def on_threads(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def _seconds(call: Callable[[], object]) -> Figures:
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    del result  # so that freeing it is outside the time
    return {"seconds": seconds}


@dataclass(frozen=True)
class Bench:
    """What a row's function is given: its size, its folders, and the options of bench/run."""

    n: int
    rows: list[str]  # all that run at this size
    work: Path  # an empty folder, which is removed when the row ends
    shared: Path  # a folder for all the rows of this run
    data: Path
    program: Path
    rounds: int
    threads: list[int]
    types: list[str]
    widths: list[int] | None
    peers: list[str]
    time_limit: int
    check: bool

    def race[Name](self, jobs: Mapping[Name, Callable[[], Figures]]) -> dict[Name, Figures]:
        """Each job's median figures, from rounds in which they take turns. The first round keeps their order."""
        turns, shuffler = list(jobs), random.Random(0)
        samples: dict[Name, dict[str, list[float]]] = {name: {} for name in jobs}
        for _ in range(self.rounds):
            for name in turns:
                figures = jobs[name]()
                print(f"  {name}:", *(f"{figure}={value:.4g}" for figure, value in figures.items()), file=sys.stderr)
                for figure, value in figures.items():
                    samples[name].setdefault(figure, []).append(value)
            # A process gains from the pages that the one before it freed, so the order changes.
            shuffler.shuffle(turns)
        return {name: {key: statistics.median(values) for key, values in samples[name].items()} for name in jobs}

    def race_calls(self, calls: Mapping[str, Callable[[], Any]], check: Callable[[str, Any], bool]) -> dict[str, float]:
        """The seconds that each function takes. An extra first call is checked, and is not timed."""
        for name, call in calls.items():
            require(check(name, call()), f"{name} gave wrong answers")
        results = self.race({name: partial(_seconds, call) for name, call in calls.items()})
        return {name: figures["seconds"] for name, figures in results.items()}

    def time(self, name: str, command: Command, cpus: int = 0, discard: bool = False, limit: bool = False) -> Figures:
        """Times a whole process in the empty folder work/NAME, where its output goes to the files "out" and "log".

        With `limit`, the process is stopped at --time-limit, and its time is then a lower bound.
        """
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if cpus:
            command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cpus])), *command]
        if limit:
            command = ["timeout", "--foreground", str(self.time_limit), *command]
        with open(os.devnull if discard else folder / "out", "wb") as out, open(folder / "log", "wb") as log:
            start = time.perf_counter()
            with subprocess.Popen(command, cwd=folder, stdout=out, stderr=log) as process:
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if limit and os.waitstatus_to_exitcode(status) == TIMED_OUT:
            return {"seconds": self.time_limit, "stopped": 1}
        require(status == 0, f"{shlex.join(map(str, command))} failed: {(folder / 'log').read_text().strip()}")
        return {"seconds": seconds, "CPU seconds": usage.ru_utime + usage.ru_stime, "peak MiB": usage.ru_maxrss / 1024}

    def build(self, name: str, *words: str | Path, threads: int, program: Path | None = None) -> Callable[[], Figures]:
        """A job that builds work/NAME/table.kl. Its CPUs are limited too, as a program may start extra threads."""
        command = [program or self.program, "build", *words, "-o", "table.kl", "--threads", str(threads)]
        return partial(self.time, name, command, threads)

    def check_keys(self, name: str, expected: int) -> None:
        info = subprocess.check_output([self.program, "info", self.work / name / "table.kl", "--json"])
        found = json.loads(info)["keys"]
        require(found == expected, f"{name} gave {found} keys, not {expected}")

    def keyless(self, *words: str | Path) -> None:
        subprocess.run([self.program, *words, "--quiet"], check=True)

    def output(self, command: Command) -> Any:
        """The JSON that a contender's program prints, or None if it ended at its own time limit."""
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            environment = os.environ | {"TMPDIR": scratch}
            process = subprocess.run(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, check=False)
        if process.returncode == -signal.SIGALRM:
            return None
        require(process.returncode == 0, f"{shlex.join(map(str, command))} ended with status {process.returncode}")
        return json.loads(process.stdout)

    def figures(self, command: Command) -> Callable[[], Figures]:
        """A job for a program that times and checks itself."""
        return lambda: dict(self.output(command)["figures"])

    def once[Result](self, name: str, compute: Callable[[], Result]) -> Result:
        """Lets the rows of one run share a result at this size."""
        path = self.shared / f"{name}-{self.n}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(compute()))
        result: Result = pickle.loads(path.read_bytes())
        return result
