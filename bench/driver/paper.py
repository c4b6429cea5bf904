"""The experiments of BBHash's paper, with keyless's method `bbhash` beside the authors' library."""

import argparse
import sys
from dataclasses import dataclass

from .model import Contender, Figures
from .options import parse_count
from .report import format_number, print_table
from .runner import ContenderError, execute, program_of
from .targets import BBHASH, KEYLESS_BBHASH, THREADS, bbhash_bits

# The only one that the authors' library has.
RANK_INTERVAL = 512


@dataclass(frozen=True)
class Experiment:
    gamma: int
    threads: int = 1
    scratch: bool = True
    rank_interval: int = RANK_INTERVAL
    sort: str = "int"

    @property
    def times_lookups(self) -> bool:
        """Threads and scratch files change only the build."""
        return self.threads == 1 and self.scratch


PAPER_GAMMAS = (1, 2, 5)
EXPERIMENTS = (
    *(Experiment(gamma) for gamma in range(1, 11)),
    *(Experiment(gamma, threads=2) for gamma in PAPER_GAMMAS),
    *(Experiment(gamma, threads, scratch=False) for threads in THREADS for gamma in PAPER_GAMMAS),
    Experiment(1, rank_interval=1024),
    Experiment(2, sort="string"),
)
# The figures that both have, and their headings.
PAIRED = {"bits": "bits", "memory": "memory", "build": "build", "loop_members": "single"}


def _measure(contender: Contender, experiment: Experiment, size: int, check: bool) -> Figures:
    command = [program_of(contender), contender.name, experiment.sort, str(size)]
    command += ["--gamma", str(experiment.gamma), "--threads", str(experiment.threads)]
    if experiment.rank_interval != RANK_INTERVAL:
        if contender == BBHASH:
            return {}
        command += ["--rank-interval", str(experiment.rank_interval)]
    if not experiment.scratch:
        command.append("--no-spill")
    if not experiment.times_lookups:
        command.append("--no-lookups")
    if not check:
        command.append("--no-check")
    output = execute(command)
    return output.figures if output else {}


def _line(experiment: Experiment, size: int, check: bool) -> list[str]:
    ours, theirs = (_measure(each, experiment, size, check) for each in (KEYLESS_BBHASH, BBHASH))
    return [
        experiment.sort,
        *map(str, (experiment.gamma, experiment.rank_interval, experiment.threads)),
        "scratch" if experiment.scratch else "reread",
        format_number(bbhash_bits(experiment.gamma, experiment.rank_interval)),
        *(format_number(figures.get(name)) for name in PAIRED for figures in (ours, theirs)),
        format_number(ours.get("batch_members")),
    ]


def main() -> str | None:
    """Returns an error message, or None."""
    parser = argparse.ArgumentParser(prog="bench/run paper", description=__doc__)
    parser.add_argument("--size", type=parse_count, default=10**7, help="the number of keys (default: 1e7)")
    parser.add_argument("--no-check", dest="check", action="store_false", help="do not check the answers")
    options = parser.parse_args()
    lines = [
        ["keys", "gamma", "rank", "threads", "disk", "paper's bits"]
        + [heading for name in PAIRED.values() for heading in (name, "ref")]
        + ["batch"]
    ]
    failure = None
    try:
        for number, experiment in enumerate(EXPERIMENTS, 1):
            print(f"{number}/{len(EXPERIMENTS)} {experiment}", file=sys.stderr)
            lines.append(_line(experiment, options.size, options.check))
    except (ContenderError, OSError) as error:
        failure = str(error)
    except KeyboardInterrupt:
        failure = "interrupted"
    print(f"Per key, of {options.size:,}: bits, bytes of memory and nanoseconds. Each 'ref' is the authors' library.\n")
    print_table(lines)
    return failure


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
