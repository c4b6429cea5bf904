"""The size, build time and look-up times of each kind of table in C, beside the libraries that do the same job."""

import math
import subprocess
from collections.abc import Iterator
from dataclasses import replace

from driver.measurement import Measurement, Rule
from driver.needs import BUILD, Needs
from driver.row import Bench, row

from . import contenders as c
from .contenders import FILTERS, INLINE, KEYLESS, MAPS, MPHF, MUTABLE_MAPS, PEEL, Contender, Shapes, shapes, through
from .harness import SIZES, Bound, Run, Target, declare

LARGE, LARGEST = SIZES[1:], SIZES[2:]
INTEGERS, STRINGS = ("int",), ("string",)
# The paper's 462 s for 10^10 keys, in nanoseconds per key.
PAPER_BUILD = 46.2
# A speed of this share of the release's counts as no slower, to allow for noise.
NO_SLOWER = 0.95


def bbhash_bits(gamma: float = 2, rank_interval: int = 512) -> float:
    """The size per key in BBHash's paper: the levels, and a rank sample of 64 bits for each interval."""
    return gamma * math.exp(1 / gamma) * (1 + 64 / rank_interval)


def _bbhash_memory(run: Run) -> float:
    """The paper's bound at gamma 2 is twice the finished structure."""
    return 2 * bbhash_bits() / 8 + 32 * c.MIB / run.n


def _most_bits(run: Run) -> float:
    width = run.shape.width
    return 1.05 * width + 0.03 if width <= 16 and run.shape.kind != "mutable" else width + 2.1


def _mphf_speedup(run: Run) -> float:
    return 2 if run.n < 10**7 else 2.5 if run.n < 10**8 else 3


def _size(bound: Bound, peers: tuple[Contender, ...], subject: Contender = KEYLESS, tables: Shapes = MPHF) -> Target:
    """A limit on the bits per key. The smallest peer is only shown."""
    return Target("bits", bound, peers, subject, tables, Rule.LIMIT)


def _batch(bound: float | None, peers: tuple[Contender, ...], subject: Contender, tables: Shapes) -> Target:
    """keyless's batch, beside a loop over the peers' single look-ups."""
    return Target("batch", bound, peers, subject, tables, peer_figure="loop")


def _latency(bound: float | None, peers: tuple[Contender, ...], subject: Contender, tables: Shapes) -> list[Target]:
    return [Target("latency", bound, peers, each, tables) for each in (through("inline", subject), subject)]


def _overview(peers: tuple[Contender, ...], tables: Shapes, batch: str = "batch") -> list[Target]:
    """The main figures, with no target."""
    labels = {"bits": "size", "build": "build", "loop": "one at a time", "batch": "batch"}
    return [
        Target(figure, None, peers, KEYLESS, tables, label=label, peer_figure=batch if figure == "batch" else "")
        for figure, label in labels.items()
    ]


declare("mphf-size", "Bits per key", _size(2.0, c.MAIN_PEERS))
declare("mphf-build", "Builds, beside PHastR and PHast+", Target("build", _mphf_speedup, c.MAIN_PEERS))
declare("mphf-build-others", "Builds, beside every other peer", Target("build", 2, c.OTHER_PEERS), sizes=LARGE)
declare("mphf-batch", "Batches, beside PtrHash's stream", Target("batch", 1, c.ANY_PTRHASH))
declare("mphf-batch-loops", "Batches, beside every peer's loop", _batch(2, c.MPHF_PEERS, KEYLESS, MPHF), sizes=LARGEST)
_floor = Target("batch", 1.25, (c.FLOOR,), rule=Rule.TIMES)
declare("mphf-batch-floor", "Batches, beside one random read for each key", _floor, sizes=LARGEST, default=True)
_small = Target("build", 3, (KEYLESS,), rule=Rule.TIMES, threads=(1,), peer_n=10**6)
declare("mphf-small", "Small builds, beside one of 10^6 keys", _small, sizes=(10**3,))
_two_threads = Target("build", 1.8, (KEYLESS,), threads=(2,), peer_threads=1)
declare("mphf-threads", "Builds on two threads, beside one", _two_threads, sizes=LARGEST)
declare("mphf-memory", "A build's memory", Target("memory", lambda run: 10 if run.type == "int" else 19))

declare("split-size", "Bits per key", _size(1.54, c.ANY_PHASTR, c.SPLIT), default=True)
declare(
    "split-build", "Builds, beside PHastR", Target("build", 1.25, c.ANY_PHASTR, c.SPLIT, rule=Rule.TIMES), default=True
)
declare("split-batch", "Batches, beside sweep's", Target("batch", None, (KEYLESS,), c.SPLIT), default=True)
declare("split-single", "Single look-ups, beside sweep's", Target("loop", None, (KEYLESS,), c.SPLIT))

_ours, _theirs = c.KEYLESS_BBHASH, (c.BBHASH,)
declare("bbhash-size", "Bits per key, within 1% of the paper's", Target("bits", 1.01 * bbhash_bits(), subject=_ours))
declare("bbhash-build", "Builds, beside BBHash", Target("build", 3, _theirs, _ours), sizes=LARGEST)
declare("bbhash-memory", "A build's memory, within the paper's bound", Target("memory", _bbhash_memory, subject=_ours))
declare("bbhash-batch", "Batches, beside BBHash's loop", _batch(4, _theirs, _ours, MPHF), sizes=LARGEST)
declare("bbhash-single", "Single look-ups, beside BBHash", Target("loop", 1.2, _theirs, _ours))

_fuse = (c.FUSE,)
declare("filter-size", "Bits per key", _size(_most_bits, c.FILTER_PEERS, tables=FILTERS))
declare("filter-build", "Builds, beside fuse, VFilter and Ribbon", Target("build", 2, c.FILTER_PEERS, shapes=FILTERS))
declare("filter-batch", "Batches, beside binary fuse's loop", _batch(2.5, _fuse, KEYLESS, FILTERS), sizes=LARGE)
_default = _batch(2, _fuse, KEYLESS, shapes("filter", 32))
declare("filter-batch-default", "The same at the default 32 bits", _default, sizes=LARGEST, default=True)
declare("filter-single-ribbon", "Single look-ups, beside RocksDB's", Target("loop", 2, (c.ROCKSDB,), shapes=FILTERS))
declare("filter-bloom", "A Bloom filter of the same fp-rate", *_overview((c.BLOOM,), FILTERS, "loop"), default=True)

for _kind, _tables in [("map", MAPS), ("mutable", MUTABLE_MAPS)]:
    declare(f"{_kind}-size", "Bits per key", _size(_most_bits, c.MAP_PEERS, tables=_tables))
    declare(f"{_kind}-build", "Builds, beside VFunc and PHastR", Target("build", 2, c.MAP_PEERS, shapes=_tables))
    declare(f"{_kind}-memory", "A build's memory, beside theirs", Target("memory", None, c.MAP_PEERS, shapes=_tables))
    declare(f"{_kind}-batch", "Batches, beside their loops", _batch(2, c.MAP_PEERS, KEYLESS, _tables), sizes=LARGEST)

declare("peel-size", "Bits per key", Target("bits", lambda run: 1.16 * run.shape.width, (), PEEL, FILTERS | MAPS))
declare("peel-build", "Builds, beside binary fuse", Target("build", 1.5, _fuse, PEEL, FILTERS))
declare("peel-batch", "Batches, beside binary fuse's loop", _batch(1.5, _fuse, PEEL, FILTERS), sizes=LARGEST)
declare("peel-single", "Single look-ups, beside binary fuse", Target("loop", 0.9, _fuse, PEEL, FILTERS))

for _kind, _tables in [("filter", FILTERS), ("map", MAPS), ("mutable", MUTABLE_MAPS)]:
    declare(f"methods-{_kind}", "The method that auto picks, beside the best one", *_overview(c.METHODS, _tables))

_slots = through("inline", c.SLOTS)
for _name, _about, _target in [
    ("mphf", "PHastR", Target("loop", lambda run: 1 if run.type == "int" else 0.9, c.ANY_PHASTR, INLINE)),
    ("filter", "binary fuse", Target("loop", 0.9, _fuse, INLINE, shapes("filter", 8), types=INTEGERS)),
    (
        "slots",
        "PHastR with an array",
        Target("loop", 1, (c.PHASTR_ARRAY,), _slots, MAPS | MUTABLE_MAPS, types=INTEGERS),
    ),
    ("slots-vfunc", "VFunc", Target("loop", 0.9, c.ANY_VFUNC, _slots, MAPS, types=INTEGERS)),
    ("strings", "the released library", Target("loop", 1.3, (c.RELEASED,), INLINE, FILTERS | MAPS, types=STRINGS)),
]:
    _sizes = LARGE if _name == "slots-vfunc" else SIZES
    declare(f"inline-{_name}", f"A loop on the inline reader, beside {_about}", _target, sizes=_sizes, default=True)

for _name, _targets in {
    "sweep": _latency(1, c.ANY_PHASTR, KEYLESS, MPHF),
    "ribbon": _latency(1, _fuse, c.RIBBON, FILTERS),
    "peel": _latency(1, (c.FUSE, *c.ANY_VFUNC), PEEL, FILTERS | MAPS),
    "slots": _latency(None, c.MAP_PEERS, c.SLOTS, MAPS),
}.items():
    declare(f"latency-{_name}", "Each look-up waits for the last", *_targets, sizes=LARGE, default=_name != "slots")

_call = Target("loop", lambda run: 1.15 if run.type == "string" else None, (c.RELEASED,), shapes=MPHF | FILTERS | MAPS)
declare("released-call", "Single look-ups, beside the release", _call, default=True)
for _figure in ("build", "batch"):
    # Between them, these use sweep, ribbon, slots, peel and bbhash.
    _subjects = (KEYLESS, PEEL, c.KEYLESS_BBHASH)
    _targets = [Target(_figure, NO_SLOWER, (through("released", each),), each, each.shapes) for each in _subjects]
    declare(f"released-{_figure}", f"No {_figure} is slower than in the release", *_targets, default=True)

_capped = Target("peak_mib", c.SMALL_BUDGET / c.MIB, subject=c.SPILLING, types=INTEGERS, label="peak memory")
declare(
    "beyond-memory",
    "A build in 256 MiB",
    _capped,
    replace(_capped, figure="build", bound=1.5, peers=(c.UNCAPPED,), rule=Rule.TIMES, label="cost of the cap"),
    replace(_capped, figure="build", bound=2, peers=(c.PHASTR_OFFLINE,), label="build"),
    sizes=(10**9,),
)
# The paper had eight threads.
_paper = replace(_capped, bound=c.PAPER_BUDGET / c.MIB, subject=c.REREADING, threads=tuple(range(2, 9)))
_paper_time = replace(_paper, figure="build", bound=PAPER_BUILD, label="build")
declare("paper-scale", "A build in 5 GB with no scratch, as in BBHash's paper", _paper, _paper_time, sizes=(10**10,))


@row("inline-size", "The inline reader's code at -Os", Needs(cmake=("bench-sizes",)), sizes=(1,), default=True)
def inline_size(_: Bench) -> Iterator[Measurement]:
    for method in ("all", "sweep", "slots", "ribbon", "peel", "bbhash", "entropy", "cascade", "split"):
        for calls, title in {"every": "every call", "single": "single look-ups"}.items():
            listing = subprocess.check_output(["size", "-A", BUILD / f"bench/bench-size-{method}-{calls}"], text=True)
            code = [line for line in listing.splitlines() if line.startswith((".text", ".rodata", ".data.rel.ro"))]
            size = sum(int(line.split()[1]) for line in code)
            bound = 64_000 if method == "all" else 8_000
            yield Measurement(f"{method}, {title}", "bytes", size, rule=Rule.LIMIT, bound=bound)
