"""Compares the median figures with the targets."""

from dataclasses import dataclass

from .model import Rule, Run
from .plan import Case
from .runner import Results


@dataclass(frozen=True)
class Verdict:
    """A field is None where a run that it needs has no figure."""

    case: Case
    figure: float | None
    best_rival: Run | None
    rival_figure: float | None
    missing_rivals: list[str]

    @property
    def value(self) -> float | None:
        """What the target bounds: the figure, or its ratio to the rival's."""
        if self.case.target.rival is None:
            return self.figure
        if self.figure is None or self.rival_figure is None:
            return None
        ratio = self.figure / self.rival_figure
        return ratio if self.case.target.rule is Rule.AT_MOST else 1 / ratio

    @property
    def met(self) -> bool | None:
        return self.case.target.rule.judge(self.value, self.case.bound)


def _median(results: Results, run: Run, figure: str) -> float | None:
    return results[run].medians().get(figure) if run in results else None


def judge(case: Case, results: Results) -> Verdict:
    target = case.target
    name = target.rival.figure if target.rival and target.rival.figure else target.figure
    rivals = {run: figure for run in case.rival_runs() if (figure := _median(results, run, name)) is not None}
    best = min(rivals, key=lambda run: rivals[run], default=None)
    return Verdict(
        case=case,
        figure=_median(results, case.run, target.figure),
        best_rival=best,
        rival_figure=rivals[best] if best else None,
        missing_rivals=[run.contender.name for run in case.rival_runs() if run not in rivals],
    )
