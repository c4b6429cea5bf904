"""Which targets the options select, and the runs that they need."""

from dataclasses import dataclass
from itertools import product

from .model import LOOKUP_FIGURES, Run, Shape, Target
from .options import Options
from .targets import CONTENDERS, DEFAULT_SHAPES, SIZES, TARGETS


@dataclass(frozen=True)
class Case:
    """A target at one size, sort of key, thread count and shape."""

    target: Target
    run: Run

    @property
    def bound(self) -> float | None:
        bound = self.target.bound
        return bound(self.run) if callable(bound) else bound

    def rival_runs(self) -> list[Run]:
        return self.target.rival.runs(self.run) if self.target.rival else []


@dataclass(frozen=True)
class Job:
    run: Run
    lookups: bool


def _shapes(target: Target, options: Options) -> list[Shape]:
    if options.widths is None:
        return sorted(target.shapes & DEFAULT_SHAPES or target.shapes)
    return sorted(shape for shape in target.shapes if shape.width in (0, *options.widths))


def _sizes(target: Target, options: Options) -> list[int]:
    default = [target.own_size] if target.own_size else SIZES
    return [n for n in options.sizes or default if n in target.sizes]


def select_cases(options: Options) -> list[Case]:
    """Leaves out a comparison at a width that none of its rivals has."""
    cases = [
        Case(target, Run(target.subject, sort, n, threads, shape))
        for row, sort, target, threads in product(options.rows, options.sorts, TARGETS, options.threads)
        if target.row == row and sort in target.sorts and threads in target.threads
        for n in _sizes(target, options)
        for shape in _shapes(target, options)
    ]
    return [case for case in cases if case.rival_runs() or not case.target.rival]


def plan_jobs(cases: list[Case], options: Options) -> list[Job]:
    """One job for each run that the cases need. Jobs on the same keys and shape are adjacent."""
    lookups: dict[Run, bool] = {}
    for case in cases:
        for run in (case.run, *case.rival_runs()):
            if run.contender == case.target.subject or run.contender.name in options.peers:
                lookups[run] = lookups.get(run, False) or case.target.figure in LOOKUP_FIGURES
    order = sorted(lookups, key=lambda run: (run.sort, run.n, run.shape, run.threads, CONTENDERS.index(run.contender)))
    return [Job(run, lookups[run]) for run in order]
