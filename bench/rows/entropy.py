"""Skewed values and exclusions: size beside the information bound, and times beside CompVFunc."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, REPOSITORY, Needs
from driver.row import NS, Bench, Figures, best, row

CODE_POINTS = 0x110000
# The shares of the rarer of two values, each with a number of keys that filtercascade builds in a few seconds.
SHARES = {"50%": 200_000, "20%": 200_000, "1.4%": 500_000, "0.01%": 10**6}
SKEWS = (*SHARES, "geometric", "zipf", "unicode")
PEERS = ("compvfunc", "compvfunc-shards")
BITS = "bits per key"
OURS = Needs(cmake=("bench-keyless",))
WITH_PEERS = Needs(cmake=("bench-keyless", "bench-compvfunc"), debian=("unicode-data",), tools=("rust",))


def _job(bench: Bench, name: str, skew: str) -> Callable[[], Figures]:
    program, contender = ("bench-compvfunc", name) if name in PEERS else ("bench-keyless", f"keyless-{name}")
    n = CODE_POINTS if skew == "unicode" else bench.n
    command = [str(BUILD / "bench" / program), contender, "int", str(n), "--skew", skew]
    return bench.figures([*command, "--exclude"] if name == "exclude" else command)


def _cases(bench: Bench) -> Iterator[tuple[str, Figures, dict[str, Figures]]]:
    """Each case, with keyless's figures and everyone's."""
    for skew in SKEWS:
        ours = ("entropy", "exclude") if skew in SHARES else ("entropy",)
        results = bench.once(skew, partial(bench.race, {name: _job(bench, name, skew) for name in (*ours, *PEERS)}))
        for name in ours:
            yield f"{name}, {skew}", results[name], results


@row("entropy-size", "Bits per key, within 1.15 times the entropy plus 0.02", WITH_PEERS)
def size(bench: Bench) -> Iterator[Measurement]:
    for case, ours, results in _cases(bench):
        most = 1.15 * ours["entropy"] + 0.02
        yield Measurement(case, BITS, ours["bits"], *best(results, PEERS, "bits"), Rule.LIMIT, most)


def _times(figure: str, peer_figure: str, bound: float | None, bench: Bench) -> Iterator[Measurement]:
    for case, ours, results in _cases(bench):
        yield Measurement(case, NS, ours[figure], *best(results, PEERS, peer_figure), bound=bound)


LOOP = "loop_members"
row("entropy-build", "Builds, beside CompVFunc", WITH_PEERS)(partial(_times, "build", "build", 2))
row("entropy-batch", "Batches, beside its loop", WITH_PEERS, default=True)(partial(_times, "batch_members", LOOP, 1))
row("entropy-single", "Single look-ups, beside its loop", WITH_PEERS)(partial(_times, LOOP, LOOP, None))


@row("entropy-universe", "A filter of 1.4% of the keys that excludes the rest", OURS, sizes=(10**8,))
def universe(bench: Bench) -> Iterator[Measurement]:
    ours = bench.race({"exclude": _job(bench, "exclude", "1.4%")})["exclude"]
    yield Measurement("size", BITS, ours["bits"], rule=Rule.LIMIT, bound=0.125)
    yield Measurement("build", NS, ours["build"])


@row("entropy-cascades", "entropy and cascade, beside filtercascade", replace(OURS, pypi=("filtercascade",)))
def cascades(bench: Bench) -> Iterator[Measurement]:
    script = str(REPOSITORY / "bench/contenders/filter_cascade.py")
    for skew, most_keys in SHARES.items():
        jobs = {name: _job(bench, name, skew) for name in ("entropy", "cascade")}
        peer = bench.figures([sys.executable, script, str(min(bench.n, most_keys)), "--skew", skew])
        results = bench.race({**jobs, "filtercascade": peer})
        for name in jobs:
            for title, figure, unit in [("size", "bits", BITS), ("build", "build", NS), ("one at a time", LOOP, NS)]:
                theirs = results["filtercascade"][figure]
                yield Measurement(f"{title}, {name}, {skew}", unit, results[name][figure], "filtercascade", theirs)
