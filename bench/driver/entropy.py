"""Skewed values and exclusions: size against the information bound, and times beside CompVFunc and filtercascade."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from .model import Figures
from .options import BUILD_FOLDER, REPOSITORY, names_among, parse_count
from .report import OUTCOMES, format_number, print_table
from .runner import Result, run_rounds

CODE_POINTS = 0x110000
# The shares of the rarer of two values, each with a number of keys that filtercascade builds in a few seconds.
SHARES = {"50%": 200_000, "20%": 200_000, "1.4%": 500_000, "0.01%": 10**6}
UNIVERSE = "universe"
UNIVERSE_SHARE = "1.4%"
CASES = (*SHARES, "geometric", "zipf", "unicode", UNIVERSE)

ENTROPY, EXCLUDE, CASCADE, FILTERCASCADE = "keyless-entropy", "keyless-exclude", "keyless-cascade", "filtercascade"
RIVALS = ("compvfunc", "compvfunc-shards")
CONTENDERS = (ENTROPY, EXCLUDE, CASCADE, *RIVALS, FILTERCASCADE)

# The targets, in bits per key and in times the speed of the faster rival.
SIZE_FACTOR, SIZE_SLACK, UNIVERSE_BITS = 1.15, 0.02, 0.125
SPEEDUPS = (("build", "build", "build", 2), ("batch", "batch_members", "loop_members", 1))


@dataclass(frozen=True)
class Trial:
    case: str
    contender: str
    n: int

    def command(self, threads: int) -> list[str]:
        skew = ["--skew", UNIVERSE_SHARE if self.case == UNIVERSE else self.case]
        if self.contender == FILTERCASCADE:
            script = REPOSITORY / "bench/contenders/filter_cascade.py"
            return [str(BUILD_FOLDER / "venv/bin/python"), str(script), str(self.n), *skew]
        program = BUILD_FOLDER / "bench" / ("bench-compvfunc" if self.contender in RIVALS else "bench-keyless")
        command = [str(program), self.contender, "int", str(self.n), "--threads", str(threads), *skew]
        return [*command, "--exclude"] if self.contender == EXCLUDE else command


Medians = dict[Trial, Figures]


def _trials(case: str, options: argparse.Namespace) -> list[Trial]:
    if case == UNIVERSE:
        sizes = {EXCLUDE: options.universe}
    elif case in SHARES:
        sizes = dict.fromkeys(CONTENDERS, options.size) | {FILTERCASCADE: min(options.size, SHARES[case])}
    else:
        sizes = dict.fromkeys((ENTROPY, *RIVALS), CODE_POINTS if case == "unicode" else options.size)
    return [Trial(case, name, n) for name, n in sizes.items() if name in options.peers]


def _figure_line(trial: Trial, figures: Figures) -> list[str]:
    bits, bound = figures["bits"], figures["entropy"]
    return [
        *(trial.case, trial.contender, f"{trial.n:,}", f"{bits:.4f}", f"{bound:.4f}"),
        format_number(bits / bound if bound else None, "x"),
        *(format_number(figures.get(name)) for name in ("build", "batch_members", "loop_members")),
    ]


def _verdicts(trial: Trial, medians: Medians) -> Iterator[list[str]]:
    own = medians[trial]
    most = UNIVERSE_BITS if trial.case == UNIVERSE else SIZE_FACTOR * own["entropy"] + SIZE_SLACK
    yield ["size", f"{own['bits']:.4f}", f"<= {most:.4f}", OUTCOMES[own["bits"] <= most]]
    if trial.case == UNIVERSE:
        return
    rivals = [figures for each, figures in medians.items() if each.case == trial.case and each.contender in RIVALS]
    for row, figure, rival_figure, least in SPEEDUPS:
        ratio = min((figures[rival_figure] / own[figure] for figures in rivals), default=None)
        yield [row, format_number(ratio, "x"), f">= {least}x", OUTCOMES[None if ratio is None else ratio >= least]]


def _report(medians: Medians, threads: int) -> None:
    print(f"Medians per key, excluded ones included: bits and nanoseconds. Build threads: {threads}.")
    print("No table has check bits. filtercascade runs on one thread, and on fewer keys: see n.\n")
    headings = ["case", "contender", "n", "bits", "bound", "ratio", "build", "batch", "loop"]
    print_table([headings, *(_figure_line(trial, figures) for trial, figures in medians.items())])
    print("Speeds are over that of the faster CompVFunc: its build, and its loop.")
    judged = [trial for trial in medians if trial.contender in (ENTROPY, EXCLUDE)]
    lines = [[trial.case, trial.contender, *verdict] for trial in judged for verdict in _verdicts(trial, medians)]
    print_table([["case", "contender", "row", "figure", "target", "outcome"], *lines])


def main() -> str | None:
    """Returns an error message, or None."""
    parser = argparse.ArgumentParser(prog="bench/run entropy", description=__doc__)
    add = parser.add_argument
    add("--cases", type=names_among(CASES), default=CASES, help=", ".join(CASES).replace("%", "%%"))
    add("--peers", type=names_among(CONTENDERS), default=CONTENDERS, help=", ".join(CONTENDERS))
    add("--size", type=parse_count, default=10**7, help="the number of keys (default: 1e7)")
    add("--universe", type=parse_count, default=10**8, help="the number of keys in case 'universe' (default: 1e8)")
    add("--threads", type=parse_count, default=1, help="build threads (default: %(default)s)")
    add("--rounds", type=parse_count, default=1, help="runs of each contender (default: %(default)s)")
    options = parser.parse_args()
    plan = [_trials(case, options) for case in options.cases]
    if not any(plan):
        return "none of these contenders runs in these cases"
    results: dict[Trial, Result] = {}
    failure = run_rounds(plan, lambda trial: trial.command(options.threads), options.rounds, results)
    _report({trial: result.medians() for trial, result in results.items()}, options.threads)
    return failure


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
