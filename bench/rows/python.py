"""The Python package beside C, its peers on PyPI, dict and set. bench/pybench measures each in a new process."""

import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, Needs
from driver.row import NS, TYPE_NAMES, Bench, Figures, best, row
lazy import keyless
lazy from pybench.checks import check_members
lazy from pybench.records import in_form, random_records

SIZES = (10**3, 10**6, 10**7)
FORMS = ("list", "numpy", "arrow")
PACKAGE = Needs(pypi=("keyless", "pyarrow"))
WITH_C = replace(PACKAGE, cmake=("keyless_shared",))
WITH_PEERS = Needs(pypi=(*PACKAGE.pypi, "bbhash", "fastconstmap", "filtercascade", "pyfusefilter", "rbloom"))
# They take microseconds per key, and so do not run on more keys than this.
SLOW_PEERS, SLOW_LIMIT = ("pyfusefilter", "filtercascade"), 10**6
QUERIES = {"equal": "new objects", "same": "the build's objects", "others": "non-members"}
BATCH_CALLS = {"map": "get_many", "filter": "contains_many", "mphf": "index_many"}
CALLS = 10**4


@dataclass(frozen=True)
class Job:
    types: tuple[str, ...]
    peers: tuple[str, ...] = ()
    builtin: tuple[str, ...] = ()
    peer_form: str = "list"


JOBS = {
    "map": Job(("int", "string"), builtin=("dict",)),
    "map-verified": Job(("string",), ("fastconstmap-verified", "fastconstmap-paired"), peer_form="dict"),
    "map-unchecked": Job(("string",), ("fastconstmap",), peer_form="dict"),
    "filter": Job(("int", "string"), ("rbloom", "pyfusefilter"), ("set",)),
    "exclude": Job(("string",), ("filtercascade",)),
    "mphf": Job(("int",), ("bbhash",)),
}


def _trial(bench: Bench, job: str, key_type: str, contender: str, *form: str) -> Callable[[], Figures]:
    return bench.figures([sys.executable, "-B", "-m", "pybench", job, key_type, str(bench.n), contender, *form])


def _cases(bench: Bench, names: list[str]) -> Iterator[tuple[str, str, str]]:
    for name, key_type in product(names, bench.types):
        if key_type in JOBS[name].types:
            yield f"{name}, {TYPE_NAMES[key_type]}", name, key_type


def _races(bench: Bench) -> Iterator[tuple[str, Job, dict[str, Figures]]]:
    """keyless's figures are named for the form of its input, and the others' for the contender."""
    for case, name, key_type in _cases(bench, list(JOBS)):
        job = JOBS[name]
        peers = [peer for peer in (*job.peers, *job.builtin) if bench.n <= SLOW_LIMIT or peer not in SLOW_PEERS]
        trials = {form: _trial(bench, name, key_type, "keyless", form) for form in FORMS}
        trials |= {peer: _trial(bench, name, key_type, peer, job.peer_form) for peer in peers}
        if peers:
            yield case, job, bench.once(case, partial(bench.race, trials))


@row("python-batch", "Batches, beside the same call in C", WITH_C, SIZES, default=True)
def batch(bench: Bench) -> Iterator[Measurement]:
    library = ("--library", str(BUILD / "libkeyless.so"))
    for case, name, key_type in _cases(bench, list(BATCH_CALLS)):
        results = bench.race({form: _trial(bench, name, key_type, "keyless", form, *library) for form in FORMS})
        for form, figures in results.items():
            rule, bound = (Rule.PLUS, 8) if form == "list" else (Rule.TIMES, 1.15)
            yield Measurement(f"{case}, {form}", NS, figures["batch"], "C", figures["batch_c"], rule, bound)


def _per_call(call: Callable[[], object]) -> Figures:
    return {"ns": statistics.median(timeit.repeat(call, number=CALLS)) * 1e9 / CALLS}


@row("python-call", "The fixed cost of a call: a batch of one key", PACKAGE, sizes=(10**3,), default=True)
def call(bench: Bench) -> Iterator[Measurement]:
    for case, name, key_type in _cases(bench, list(BATCH_CALLS)):
        records = random_records(name, key_type, bench.n, seed=0)
        if name == "map":
            table: object = keyless.Map(records.keys, records.values, quiet=True)
        else:
            table = (keyless.Filter if name == "filter" else keyless.PerfectHash)(records.keys, quiet=True)
        method = getattr(table, BATCH_CALLS[name])
        calls = {form: partial(method, in_form(records, form).keys[:1]) for form in FORMS}
        for each in calls.values():
            check_members(name, records, [0], each())
        for form, figures in bench.race({form: partial(_per_call, each) for form, each in calls.items()}).items():
            yield Measurement(f"{case}, {form}", "ns per call", figures["ns"], rule=Rule.LIMIT, bound=1000)


@row("python-build", "Builds, beside the peers on PyPI, or else dict", WITH_PEERS, SIZES)
def build(bench: Bench) -> Iterator[Measurement]:
    for (case, job, results), form in product(_races(bench), FORMS):
        peer = best(results, job.peers or job.builtin, "build")
        yield Measurement(f"{case}, {form}", NS, results[form]["build"], *peer, bound=2 if job.peers else None)


@row("python-forms", "Builds from a dict and NumPy's other strings, beside a list", PACKAGE, SIZES)
def forms(bench: Bench) -> Iterator[Measurement]:
    others = ("dict", "numpy-s", "numpy-t")
    results = bench.race({form: _trial(bench, "map", "string", "keyless", form) for form in ("list", *others)})
    for form in others:
        yield Measurement(f"map, strings, {form}", NS, results[form]["build"], "a list", results["list"]["build"])


@row("python-single", "Single look-ups, beside the peers on PyPI", WITH_PEERS, SIZES)
def single(bench: Bench) -> Iterator[Measurement]:
    for (case, job, results), (figure, title) in product(_races(bench), QUERIES.items()):
        if job.peers and figure in results["list"]:
            peer = best(results, job.peers, figure)
            yield Measurement(f"{case}, {title}", NS, results["list"][figure], *peer, bound=1)


@row("python-dict", "Single look-ups and memory, beside dict and set", WITH_PEERS, SIZES)
def builtin(bench: Bench) -> Iterator[Measurement]:
    for case, job, results in _races(bench):
        for figure, title in (QUERIES | {"held": "memory held", "peak": "memory to build"}).items():
            if job.builtin and figure in results["list"]:
                bound = 1.5 if figure in QUERIES and (case, bench.n) == ("map, strings", 10**6) else None
                unit, peer = NS if figure in QUERIES else "bytes per key", best(results, job.builtin, figure)
                yield Measurement(f"{case}, {title}", unit, results["list"][figure], *peer, Rule.TIMES, bound)
