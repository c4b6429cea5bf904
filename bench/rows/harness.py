"""Turns declared targets into rows. Their contenders are programs that time and check themselves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, Needs
from driver.row import NS, TYPE_NAMES, Bench, Failure, Figures, best, on_threads, require, row

from .contenders import (
    CONTENDERS,
    DEBIAN,
    DEFAULT_SHAPES,
    KEYLESS,
    MPHF,
    RUST_PROGRAMS,
    Contender,
    IfSlow,
    Shape,
    Shapes,
)

SIZES = (10**6, 10**7, 10**8)
UNITS = {"bits": "bits per key", "memory": "bytes per key", "peak_mib": "MiB"}
LOOKUPS = ("loop", "batch", "latency")
# A table smaller than this is built several times, from other keys each time, to make up this many keys.
KEYS_PER_TIMING = 10**6


@dataclass(frozen=True)
class Run:
    """One contender on one set of keys."""

    contender: Contender
    type: str
    n: int
    threads: int
    shape: Shape

    def __str__(self) -> str:
        return f"{self.contender.name}, {self.shape}, {self.n:,} {TYPE_NAMES[self.type]}, {on_threads(self.threads)}"


type Bound = float | Callable[[Run], float | None] | None


@dataclass(frozen=True)
class Target:
    # One that the programs print. "loop" and "batch" stand for two each: on members, and on non-members.
    figure: str
    bound: Bound
    peers: tuple[Contender, ...] = ()  # the best of them counts; with none, the bound is a limit on the figure
    subject: Contender = KEYLESS
    shapes: Shapes = MPHF
    rule: Rule = Rule.SPEEDUP
    types: tuple[str, ...] = tuple(TYPE_NAMES)
    threads: tuple[int, ...] = ()  # by default, all of --threads for a build's time and memory, and else one
    label: str = ""  # tells the targets of one row apart
    # Where the peers' runs differ from the subject's.
    peer_figure: str = ""
    peer_n: int = 0
    peer_threads: int = 0

    def cases(self, bench: Bench) -> Iterator[tuple[Run, list[Run]]]:
        """The subject's runs, each with the peers' runs. A width that none of the peers has is left out."""
        shapes = self.shapes & DEFAULT_SHAPES or self.shapes
        if bench.widths:
            shapes = frozenset(shape for shape in self.shapes if shape.width in (0, *bench.widths))
        counts = [1]
        if self.figure in ("build", "memory", "peak_mib"):
            counts = [count for count in bench.threads if count in self.threads or not self.threads]
        for key_type, shape, threads in product(self.types, sorted(shapes), counts):
            peers = [
                Run(peer, key_type, self.peer_n or bench.n, self.peer_threads or threads if peer.parallel else 1, shape)
                for peer in self.peers
                if shape in peer.shapes
            ]
            if key_type in bench.types and (peers or not self.peers):
                yield Run(self.subject, key_type, bench.n, threads, shape), peers


TARGETS: dict[str, tuple[Target, ...]] = {}


@dataclass
class Heat:
    """The runs on one type of key and one shape, which take turns. One that fails does not stop the others."""

    first: dict[Run, Figures] = field(default_factory=dict)
    medians: dict[Run, Figures] = field(default_factory=dict)
    checksums: set[str] = field(default_factory=set)
    failures: dict[Run, str] = field(default_factory=dict)

    def command(self, bench: Bench, run: Run, lookups: bool) -> list[str]:
        contender, shape = run.contender, run.shape
        program = str(BUILD / "bench" / contender.program)
        common = [str(run.n), "--threads", str(run.threads)]
        if run in self.first or not bench.check:
            common.append("--no-check")
        if contender.scale_options is not None:
            return [program, *common, *contender.scale_options]
        command = [program, contender.name, run.type, *common]
        if shape.check_bits:
            command += ["--check-bits", str(shape.check_bits)]
        if shape.value_bits:
            command += ["--value-bits", str(shape.value_bits)]
        if shape.kind == "mutable":
            command.append("--mutable")
        if run.n < KEYS_PER_TIMING:
            command += ["--builds", str(min(KEYS_PER_TIMING // run.n, 10**5))]
        if contender.if_slow is IfSlow.STOP:
            command += ["--time-limit", str(bench.time_limit)]
        if contender.sized_like and (model := self.first.get(replace(run, contender=contender.sized_like))):
            command += ["--table-bytes", str(round(model["bits"] * run.n / 8))]
        return command if lookups else [*command, "--no-lookups"]

    def take_turn(self, bench: Bench, run: Run, lookups: bool) -> Figures:
        limit = bench.time_limit * 1e9 / run.n
        was_slow = run in self.first and self.first[run]["build"] >= limit
        if run in self.failures or was_slow and run.contender.if_slow is not IfSlow.REPEAT:
            return {}
        try:
            output = bench.output(self.command(bench, run, lookups)) or {"figures": {"build": limit, "stopped": 1}}
            # The contenders that write a file differ only in memory and threads, which must not change its bytes.
            if checksum := output.get("checksum"):
                self.checksums.add(checksum)
                require(len(self.checksums) == 1, f"{run} wrote another file than an earlier run did")
        except Failure as failure:
            self.failures[run] = str(failure)
            return {}
        figures: Figures = output["figures"]
        self.first.setdefault(run, figures)
        return figures


def _run_heat(bench: Bench, key_type: str, shape: Shape) -> Heat:
    lookups: dict[Run, bool] = {}
    for target in (target for name in bench.rows for target in TARGETS.get(name, ())):
        for own, peers in target.cases(bench):
            if (own.type, own.shape) == (key_type, shape):
                for run in (own, *(run for run in peers if run.contender.name in bench.peers)):
                    lookups[run] = lookups.get(run, False) or target.figure in LOOKUPS
    heat, names = Heat(), list(CONTENDERS)
    order = sorted(lookups, key=lambda run: (run.threads, names.index(run.contender.name)))
    heat.medians = bench.race({run: partial(heat.take_turn, bench, run, lookups[run]) for run in order})
    return heat


def heat_of(bench: Bench, key_type: str, shape: Shape) -> Heat:
    """Makes the runs that any of the chosen rows needs on these keys, once for all of them."""
    return bench.once(f"{key_type}-{shape}", partial(_run_heat, bench, key_type, shape))


def _compare(bench: Bench, target: Target, own: Run, peers: list[Run]) -> Iterator[Measurement]:
    heat = heat_of(bench, own.type, own.shape)
    for run in (own, *peers):
        require(run not in heat.failures, heat.failures.get(run, ""))
    results = {run.contender.name: heat.medians[run] for run in peers if run in heat.medians}
    subject = "" if own.contender == KEYLESS else own.contender.name.removeprefix("keyless-")
    words = [target.label, subject, str(own.shape), TYPE_NAMES[own.type], on_threads(own.threads) * (own.threads > 1)]
    bound = target.bound(own) if callable(target.bound) else target.bound
    queries = {"_members": "", "_others": "non-members"} if target.figure in ("loop", "batch") else {"": ""}
    for suffix, title in queries.items():
        peer, theirs = best(results, results, (target.peer_figure or target.figure) + suffix)
        if results and len(results) < len(peers):
            peer += f" (of {len(results)} in {len(peers)})"
        case, unit = ", ".join(filter(None, [*words, title])), UNITS.get(target.figure, NS)
        ours = heat.medians[own][target.figure + suffix]
        yield Measurement(case, unit, ours, peer, theirs, target.rule if peers else Rule.LIMIT, bound)


def _measure(targets: tuple[Target, ...], bench: Bench) -> Iterator[Measurement]:
    for target in targets:
        for own, peers in target.cases(bench):
            yield from _compare(bench, target, own, peers)


def needs_of(targets: tuple[Target, ...]) -> Needs:
    programs = sorted({each.program for target in targets for each in (target.subject, *target.peers)})
    debian = tuple(DEBIAN[program] for program in programs if program in DEBIAN)
    return Needs(cmake=tuple(programs), debian=debian, tools=("rust",) if RUST_PROGRAMS & set(programs) else ())


def declare(name: str, about: str, *targets: Target, sizes: tuple[int, ...] = SIZES, default: bool = False) -> None:
    TARGETS[name] = targets
    row(name, about, needs_of(targets), sizes, default)(partial(_measure, targets))
