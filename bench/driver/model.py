"""The types in which contenders, targets and runs are declared."""

from dataclasses import dataclass
from enum import Enum, auto

SORTS = ("int", "string")
LOOKUP_FIGURES = ("loop_members", "loop_others", "batch_members", "batch_others")

# What a contender program prints, by name. Lower is better in every figure.
Figures = dict[str, float]


class IfSlow(Enum):
    """What happens when a build takes longer than --time-limit."""

    REPEAT = auto()  # it runs in every round all the same
    RUN_ONCE = auto()  # it finishes, and is left out of later rounds
    STOP = auto()  # it is stopped, and the limit is a lower bound on its time


@dataclass(frozen=True)
class Contender:
    name: str
    program: str
    # One that is not parallel runs on one thread only, and those figures stand for any thread count.
    parallel: bool = True
    if_slow: IfSlow = IfSlow.REPEAT
    # It is told the size of this contender's table.
    sized_like: "Contender | None" = None


@dataclass(frozen=True)
class Run:
    """One contender on one set of keys."""

    contender: Contender
    sort: str
    n: int
    threads: int


@dataclass(frozen=True)
class Rival:
    """The figure that a target is a ratio to. A field that is None is the same as for the target's own run."""

    contenders: tuple[Contender, ...]  # the best of them counts
    figure: str | None = None
    n: int | None = None
    threads: int | None = None

    def runs(self, own: Run) -> list[Run]:
        threads = self.threads or own.threads
        return [Run(each, own.sort, self.n or own.n, threads if each.parallel else 1) for each in self.contenders]


class Rule(Enum):
    AT_MOST = "<="  # the figure, or with a rival, the figure over the rival's
    SPEEDUP = ">="  # the rival's figure over the figure


@dataclass(frozen=True)
class Target:
    row: str
    subject: Contender
    figure: str
    rule: Rule
    bound: float
    sizes: range
    rival: Rival | None = None
    sorts: tuple[str, ...] = SORTS
    threads: tuple[int, ...] = (1,)
