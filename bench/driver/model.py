"""The types in which contenders, targets and runs are declared."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

SORTS = ("int", "string")
LOOKUP_FIGURES = ("loop_members", "loop_others", "batch_members", "batch_others", "latency")

# What a contender program prints, by name. Lower is better in every figure.
Figures = dict[str, float]


class IfSlow(Enum):
    """What happens when a build takes longer than --time-limit."""

    REPEAT = auto()  # it runs in every round all the same
    RUN_ONCE = auto()  # it finishes, and is left out of later rounds
    STOP = auto()  # it is stopped, and the limit is a lower bound on its time


# The one width at which an immutable map has a check: 64 value bits and 32 check bits.
WIDE = 96
NARROW_WIDTHS = tuple(range(1, 33))


@dataclass(frozen=True, order=True)
class Shape:
    """The job that a table does, and the bits in each of its cells."""

    kind: str  # mphf, filter, map or mutable
    width: int = 0

    @property
    def check_bits(self) -> int:
        if self.width == WIDE:
            return 32
        return {"filter": self.width, "mutable": self.width // 2}.get(self.kind, 0)

    @property
    def value_bits(self) -> int:
        return self.width - self.check_bits

    def __str__(self) -> str:
        return f"{self.kind}/{self.width}" if self.width else self.kind


Shapes = frozenset[Shape]


def shapes(kind: str, *widths: int) -> Shapes:
    return frozenset(Shape(kind, width) for width in widths)


MPHF = shapes("mphf", 0)
FILTERS = shapes("filter", *NARROW_WIDTHS)
MAPS = shapes("map", *NARROW_WIDTHS, WIDE)
# A cell of one bit has no room for both a value and a check.
MUTABLE_MAPS = shapes("mutable", *NARROW_WIDTHS[1:], WIDE)


@dataclass(frozen=True)
class Contender:
    name: str
    program: str
    shapes: Shapes = MPHF
    # One that is not parallel runs on one thread only, and those figures stand for any thread count.
    parallel: bool = True
    if_slow: IfSlow = IfSlow.REPEAT
    # It is told the size of this contender's table.
    sized_like: Contender | None = None
    # Set for a program that generates its keys (scale/main.c): its options beyond the number of keys and threads.
    scale_options: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Run:
    """One contender on one set of keys."""

    contender: Contender
    sort: str
    n: int
    threads: int
    shape: Shape

    def __str__(self) -> str:
        return f"{self.contender.name} {self.shape} {self.sort} n={self.n} threads={self.threads}"


@dataclass(frozen=True)
class Rival:
    """The figure that a target is a ratio to. A field that is None is the same as for the target's own run."""

    contenders: tuple[Contender, ...]  # the best of them counts
    figure: str | None = None
    n: int | None = None
    threads: int | None = None

    def runs(self, own: Run) -> list[Run]:
        threads = self.threads or own.threads
        return [
            Run(each, own.sort, self.n or own.n, threads if each.parallel else 1, own.shape)
            for each in self.contenders
            if own.shape in each.shapes
        ]


class Rule(Enum):
    AT_MOST = "<="  # the figure, or with a rival, the figure over the rival's
    SPEEDUP = ">="  # the rival's figure over the figure

    def judge(self, value: float | None, bound: float | None) -> bool | None:
        if value is None or bound is None:
            return None
        return value <= bound if self is Rule.AT_MOST else value >= bound


@dataclass(frozen=True)
class Target:
    row: str
    subject: Contender
    figure: str
    rule: Rule
    # It may depend on the run. With None, the ratio is shown and not judged.
    bound: float | Callable[[Run], float] | None
    sizes: range
    rival: Rival | None = None
    sorts: tuple[str, ...] = SORTS
    threads: tuple[int, ...] = (1,)
    shapes: Shapes = MPHF
    # A long row has a size of its own, which only --sizes replaces.
    own_size: int | None = None

    @property
    def only_when_named(self) -> bool:
        return self.bound is None or self.own_size is not None
