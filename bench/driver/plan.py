"""Which targets the options select, and the runs that they need."""

from dataclasses import dataclass
from itertools import product

from .model import LOOKUP_FIGURES, Run, Target
from .options import Options
from .targets import CONTENDERS, TARGETS


@dataclass(frozen=True)
class Case:
    """A target at one size, sort of key and thread count."""

    target: Target
    run: Run

    def rival_runs(self) -> list[Run]:
        return self.target.rival.runs(self.run) if self.target.rival else []


@dataclass(frozen=True)
class Job:
    run: Run
    lookups: bool


def select_cases(options: Options) -> list[Case]:
    return [
        Case(target, Run(target.subject, sort, n, threads))
        for row, sort, n, threads, target in product(
            options.rows, options.sorts, options.sizes, options.threads, TARGETS
        )
        if target.row == row and sort in target.sorts and n in target.sizes and threads in target.threads
    ]


def plan_jobs(cases: list[Case], options: Options) -> list[Job]:
    """One job for each run that the cases need. Jobs on the same keys are adjacent."""
    lookups: dict[Run, bool] = {}
    for case in cases:
        for run in (case.run, *case.rival_runs()):
            if run.contender == case.target.subject or run.contender.name in options.peers:
                lookups[run] = lookups.get(run, False) or case.target.figure in LOOKUP_FIGURES
    order = sorted(lookups, key=lambda run: (run.sort, run.n, run.threads, CONTENDERS.index(run.contender)))
    return [Job(run, lookups[run]) for run in order]
