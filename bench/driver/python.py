"""The Python package beside its PyPI peers, dict and set, and its batch look-ups beside C."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

from .machine import describe_machine
from .model import SORTS, Figures, Rule
from .options import BUILD_FOLDER, names_among, parse_count, parse_counts
from .report import OUTCOMES, format_number, print_table, print_totals, save_json
from .runner import Result, run_rounds

KEYLESS = "keyless"
ROWS = ("build", "batch", "single", "single-dict", "memory")
FORMS = ("list", "numpy", "arrow", "dict", "numpy-s", "numpy-t")
FIGURES = ("build", "table", "held", "peak", "equal", "same", "others", "fp_percent", "batch", "batch_c")
# They take microseconds per key, and so do not run on more keys than this.
SLOW_PEERS, SLOW_LIMIT = ("pyfusefilter", "filtercascade"), 10**6
BUILD_SPEEDUP, SINGLE_SPEEDUP, BATCH_SLOWDOWN, DICT_SLOWDOWN = 2, 1, 1.15, 1.5
DICT_CASE = ("map", "string", 10**6)


@dataclass(frozen=True)
class Job:
    sorts: tuple[str, ...]
    peers: tuple[str, ...] = ()
    builtin: tuple[str, ...] = ()
    peer_form: str = "list"
    batch: bool = False


JOBS = {
    "map": Job(SORTS, builtin=("dict",), batch=True),
    "map-verified": Job(("string",), ("fastconstmap-verified", "fastconstmap-paired"), peer_form="dict"),
    "map-unchecked": Job(("string",), ("fastconstmap",), peer_form="dict"),
    "filter": Job(SORTS, ("rbloom", "pyfusefilter"), ("set",), batch=True),
    "exclude": Job(("string",), ("filtercascade",)),
    "mphf": Job(("int",), ("bbhash",), batch=True),
}
PEERS = [name for job in JOBS.values() for name in (*job.peers, *job.builtin)]


@dataclass(frozen=True)
class Trial:
    job: str
    sort: str
    n: int
    contender: str
    form: str

    @property
    def case(self) -> tuple[str, str, int]:
        return self.job, self.sort, self.n

    def cells(self) -> list[str]:
        return [self.job, self.sort, f"{self.n:,}", self.contender, self.form]

    def command(self, options: argparse.Namespace) -> list[str]:
        words = [options.python.absolute(), "-B", "-m", "pybench", *asdict(self).values(), "--threads", options.threads]
        if self.contender == KEYLESS and JOBS[self.job].batch and "batch" in options.rows:
            words += ["--library", options.library.absolute()]
        return list(map(str, words))


@dataclass(frozen=True)
class Verdict:
    row: str
    trial: Trial
    figure_name: str
    figure: float
    rival: str
    rival_figure: float
    rule: Rule
    bound: float | None = None

    @property
    def value(self) -> float | None:
        over, under = (self.figure, self.rival_figure)[:: 1 if self.rule is Rule.AT_MOST else -1]
        return over / under if under > 0 else None

    @property
    def met(self) -> bool | None:
        return self.rule.judge(self.value, self.bound)

    def cells(self) -> list[str]:
        figures = [format_number(self.figure), f"{format_number(self.rival_figure)} {self.rival}"]
        goal = [f"{self.rule.value} {self.bound:g}x", OUTCOMES[self.met]] if self.bound else ["none", "-"]
        return [self.row, *self.trial.cells(), self.figure_name, *figures, format_number(self.value, "x"), *goal]

    def json(self) -> dict[str, object]:
        return asdict(self) | {"rule": self.rule.value, "value": self.value, "met": self.met}


Medians = dict[Trial, Figures]


def _takes(job: str, sort: str, form: str) -> bool:
    if form == "dict":
        return job.startswith("map")
    return sort == "string" or not form.startswith("numpy-")


def _trials(name: str, sort: str, n: int, options: argparse.Namespace) -> list[Trial]:
    """Only those that the chosen rows need."""
    job, rows = JOBS[name], set(options.rows)
    rivals = list(job.peers) if rows & {"build", "single"} else []
    if rows & {"build", "memory"} or "single-dict" in rows and name == "map":
        rivals += job.builtin
    rivals = [each for each in rivals if each in options.peers and (n <= SLOW_LIMIT or each not in SLOW_PEERS)]
    if sort not in job.sorts or not (rivals or job.batch and "batch" in rows):
        return []
    forms = [form for form in options.forms if _takes(name, sort, form)]
    if rows <= {"single", "single-dict"}:
        forms = [form for form in forms if form == "list"]
    ours = [Trial(name, sort, n, KEYLESS, form) for form in forms]
    return ours and ours + [Trial(name, sort, n, each, job.peer_form) for each in rivals]


def _verdicts(trial: Trial, medians: Medians) -> Iterator[Verdict]:
    own, job = medians[trial], JOBS[trial.job]
    rivals = {each.contender: figures for each, figures in medians.items() if each.case == trial.case}

    def against_best(row: str, name: str, among: tuple[str, ...], rule: Rule, bound: float | None) -> list[Verdict]:
        found = sorted((rivals[each][name], each) for each in among if name in own and name in rivals.get(each, {}))
        return [Verdict(row, trial, name, own[name], rival, figure, rule, bound) for figure, rival in found[:1]]

    yield from against_best("build", "build", job.peers, Rule.SPEEDUP, BUILD_SPEEDUP)
    yield from against_best("build", "build", job.builtin, Rule.SPEEDUP, None)
    if "batch" in own:
        yield Verdict("batch", trial, "batch", own["batch"], "C", own["batch_c"], Rule.AT_MOST, BATCH_SLOWDOWN)
    for name in ("equal", "same", "others"):
        yield from against_best("single", name, job.peers, Rule.SPEEDUP, SINGLE_SPEEDUP)
        bound = DICT_SLOWDOWN if trial.case == DICT_CASE else None
        yield from against_best("single-dict", name, job.builtin, Rule.AT_MOST, bound)
    for name in ("held", "peak"):
        yield from against_best("memory", name, job.builtin, Rule.AT_MOST, None)


def _versions(python: Path) -> dict[str, str]:
    script = "import importlib.metadata as m, json, keyless, platform\n"
    script += "found = {each.name: each.version for each in m.distributions()}\n"
    script += "print(json.dumps(found | {'python': platform.python_version(), 'keyless': keyless.__version__}))"
    return dict(json.loads(subprocess.check_output([python, "-c", script])))


def _report(results: dict[Trial, Result], versions: dict[str, str], options: argparse.Namespace) -> None:
    medians = {trial: result.medians() for trial, result in results.items()}
    found = [verdict for trial in medians if trial.contender == KEYLESS for verdict in _verdicts(trial, medians)]
    verdicts = [verdict for row in options.rows for verdict in found if verdict.row == row]
    headings = ["job", "sort", "n", "contender", "form"]
    print(f"Medians per key: bytes for table, held and peak, else nanoseconds. Build threads: {options.threads}.")
    print(f"{' and '.join(SLOW_PEERS)} are too slow to run on more than {SLOW_LIMIT:,} keys.\n")
    lines = [[*trial.cells(), *(format_number(own.get(name)) for name in FIGURES)] for trial, own in medians.items()]
    print_table([[*headings, *FIGURES], *lines])
    print("A ratio is keyless's speed over the rival's in build and single, and its cost over the rival's elsewhere.\n")
    headings = ["row", *headings, "figure", KEYLESS, "against", "ratio", "target", "outcome"]
    print_table([headings, *(verdict.cells() for verdict in verdicts)])
    print_totals([verdict.met for verdict in verdicts if verdict.bound])
    document = {
        "machine": describe_machine(),
        "versions": versions,
        "options": {name: value for name, value in vars(options).items() if not isinstance(value, Path)},
        "runs": [asdict(trial) | {"medians": medians[trial], "rounds": each.rounds} for trial, each in results.items()],
        "targets": [verdict.json() for verdict in verdicts],
    }
    save_json(options.json, document)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run python", description=__doc__)
    add = parser.add_argument
    for name, names in (("--rows", ROWS), ("--jobs", list(JOBS)), ("--peers", PEERS), ("--sorts", SORTS)):
        add(name, type=names_among(names), default=names, help=", ".join(names))
    add("--forms", type=names_among(FORMS), default=FORMS[:3], help=f"{', '.join(FORMS)} (default: the first three)")
    add("--sizes", type=parse_counts, default=[10**3, 10**6, 10**7], help="numbers of keys (default: 1e3,1e6,1e7)")
    add("--threads", type=parse_count, default=1, help="build threads (default: %(default)s)")
    add("--rounds", type=parse_count, default=1, help="runs of each contender (default: %(default)s)")
    add("--library", type=Path, default=BUILD_FOLDER / "libkeyless.so", help="default: build-bench/libkeyless.so")
    add("--json", type=Path, default=BUILD_FOLDER / "python.json", help="default: build-bench/python.json")
    add("--python", type=Path, required=True, help=argparse.SUPPRESS)  # bench/run passes it
    return parser.parse_args()


def main() -> str | None:
    """Returns an error message, or None."""
    options = _parse_options()
    plan = [_trials(job, sort, n, options) for n, sort, job in product(options.sizes, options.sorts, options.jobs)]
    if not any(plan):
        return "these rows have nothing to run with these jobs, peers, sorts, forms and sizes"
    try:
        versions = _versions(options.python)
    except subprocess.CalledProcessError, OSError:
        return f"{options.python} cannot import keyless; install it there, or unset BENCH_PYTHON"
    results: dict[Trial, Result] = {}
    failure = run_rounds(plan, lambda trial: trial.command(options), options.rounds, results)
    _report(results, versions, options)
    return failure


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
