"""The experiments of BBHash's paper, with keyless's method `bbhash` beside the authors' library."""

from collections.abc import Iterator
from dataclasses import dataclass

from driver.measurement import Measurement
from driver.needs import BUILD, Needs
from driver.row import NS, TYPE_NAMES, Bench, best, on_threads, row

from .contenders import BBHASH, KEYLESS_BBHASH, Contender
from .harness import UNITS
from .tables import bbhash_bits

NEEDS = Needs(cmake=("bench-keyless", "bench-bbhash"), debian=("libbbhash-dev",))
FIGURES = {
    "bits": "size",
    "memory": "memory",
    "build": "build",
    "loop_members": "one at a time",
    "batch_members": "batch",
}
# The only one that the authors' library has.
RANK_INTERVAL = 512


@dataclass(frozen=True)
class Experiment:
    gamma: int
    threads: int = 1
    scratch: bool = True
    rank_interval: int = RANK_INTERVAL
    type: str = "int"

    @property
    def times_lookups(self) -> bool:
        """Threads and scratch files change only the build."""
        return self.threads == 1 and self.scratch

    def __str__(self) -> str:
        words = [f"gamma {self.gamma}", TYPE_NAMES[self.type], on_threads(self.threads)]
        if not self.scratch:
            words.append("no scratch")
        if self.rank_interval != RANK_INTERVAL:
            words.append(f"samples every {self.rank_interval}")
        return ", ".join(words)

    def command(self, contender: Contender, n: int) -> list[str]:
        command = [str(BUILD / "bench" / contender.program), contender.name, self.type, str(n)]
        command += ["--gamma", str(self.gamma), "--threads", str(self.threads)]
        if self.rank_interval != RANK_INTERVAL:
            command += ["--rank-interval", str(self.rank_interval)]
        if not self.scratch:
            command.append("--no-spill")
        if not self.times_lookups:
            command.append("--no-lookups")
        return command


PAPER_GAMMAS = (1, 2, 5)
EXPERIMENTS = (
    *(Experiment(gamma) for gamma in range(1, 11)),
    *(Experiment(gamma, threads=2) for gamma in PAPER_GAMMAS),
    *(Experiment(gamma, threads, scratch=False) for threads in (1, 2) for gamma in PAPER_GAMMAS),
    Experiment(1, rank_interval=1024),
    Experiment(2, type="string"),
)


@row("paper-bbhash", "The experiments of BBHash's paper", NEEDS)
def experiments(bench: Bench) -> Iterator[Measurement]:
    for experiment in EXPERIMENTS:
        contenders = [KEYLESS_BBHASH, BBHASH] if experiment.rank_interval == RANK_INTERVAL else [KEYLESS_BBHASH]
        results = bench.race({each.name: bench.figures(experiment.command(each, bench.n)) for each in contenders})
        ours = results[KEYLESS_BBHASH.name]
        for figure, title in FIGURES.items():
            if figure in ours:
                peer = best(results, [BBHASH.name], figure.replace("batch", "loop"))
                yield Measurement(f"{title}, {experiment}", UNITS.get(figure, NS), ours[figure], *peer)
        in_paper = bbhash_bits(experiment.gamma, experiment.rank_interval)
        yield Measurement(f"size by formula, {experiment}", UNITS["bits"], ours["bits"], "the paper", in_paper)
