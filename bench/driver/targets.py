"""The contenders and the targets."""

import math
from collections.abc import Callable
from dataclasses import replace

from .model import FILTERS, MAPS, MPHF, MUTABLE_MAPS, WIDE, Contender, IfSlow, Rival, Rule, Run, Shapes, Target, shapes

SIZES = (10**3, 10**6, 10**7, 10**8)
THREADS = (1, 2)
QUERIES = ("members", "others")
WIDTHS = (1, 4, 8, 13, 16, 32, WIDE)
DEFAULT_SHAPES = MPHF | shapes("filter", 8) | shapes("map", 32) | shapes("mutable", WIDE)

KEYLESS = Contender("keyless", "bench-keyless", MPHF | FILTERS | MAPS | MUTABLE_MAPS)
PHASTR = Contender("phastr", "bench-rust")
PHASTR_XXH3 = Contender("phastr-xxh3", "bench-rust")
PHAST_PLUS = Contender("phast+", "bench-rust")
PHAST_PLUS_WRAP = Contender("phast+wrap", "bench-rust")
PHAST = Contender("phast", "bench-rust", if_slow=IfSlow.RUN_ONCE)
FMPH = Contender("fmph", "bench-rust")
PTRHASH = Contender("ptrhash", "bench-rust", parallel=False)
PTRHASH_PARTS = Contender("ptrhash-parts", "bench-rust")
BBHASH = Contender("bbhash", "bench-bbhash", if_slow=IfSlow.RUN_ONCE)
CHD = Contender("chd", "bench-chd", parallel=False, if_slow=IfSlow.STOP)
FLOOR = Contender("floor", "bench-floor", parallel=False, sized_like=KEYLESS)
KEYLESS_BBHASH = Contender("keyless-bbhash", "bench-keyless")
SPLIT = Contender("keyless-split", "bench-keyless")

MIB = 2**20
SMALL_BUDGET = 256 * MIB
PAPER_BUDGET = 5 * 10**9
# The paper's 462 s for 10^10 keys, in nanoseconds per key.
PAPER_BUILD = 46.2


def _large(name: str, *options: str, program: str = "bench-scale") -> Contender:
    return Contender(name, program, if_slow=IfSlow.RUN_ONCE, scale_options=options)


UNCAPPED = _large("keyless-uncapped", "--memory", "1e15")
SPILLING = _large("keyless-256mib", "--memory", str(SMALL_BUDGET))
REREADING = _large("keyless-5gb", "--memory", str(PAPER_BUDGET), "--no-spill")
PHASTR_OFFLINE = _large("phastr-offline", program="bench-scale-phastr")
LARGE = (UNCAPPED, SPILLING, REREADING, PHASTR_OFFLINE)

RIBBON = Contender("keyless-ribbon", "bench-keyless", FILTERS | MAPS)
SLOTS = Contender("keyless-slots", "bench-keyless", FILTERS | MAPS | MUTABLE_MAPS)
PEEL = Contender("keyless-peel", "bench-keyless", FILTERS | MAPS | MUTABLE_MAPS)
METHODS = (RIBBON, SLOTS, PEEL)


def _through(reader: str, contender: Contender = KEYLESS) -> Contender:
    """The same table through the inline reader or the released library."""
    return replace(contender, name=contender.name.replace("keyless", reader), program=f"bench-{reader}")


INLINE = _through("inline")
RELEASED = _through("released")
# Between them, these use sweep, ribbon, slots, peel and bbhash.
KEPT_AS_FAST = (KEYLESS, PEEL, KEYLESS_BBHASH)
OTHER_READERS = (
    *(_through("inline", each) for each in (KEYLESS, *METHODS)),
    *(_through("released", each) for each in KEPT_AS_FAST),
)
# A speed of this share of the release's counts as no slower, to allow for noise.
NO_SLOWER = 0.95

# The row of the inline reader's size, and its bytes of code by the methods that are compiled in.
CODE_ROW = "inline-size"
CODE_BOUNDS = {"all": 64_000} | dict.fromkeys(
    ("sweep", "slots", "ribbon", "peel", "bbhash", "entropy", "cascade", "split"), 8_000
)

FUSE = Contender("fuse", "bench-rust", shapes("filter", 8, 16, 32), parallel=False)
ROCKSDB = Contender("rocksdb-ribbon", "bench-rocksdb", FILTERS, parallel=False)
ANY_VFILTER = tuple(Contender(f"vfilter{edges}", "bench-rust", FILTERS) for edges in ("", "-shards", "-aug"))
ANY_VFUNC = tuple(Contender(f"vfunc{edges}", "bench-rust", MAPS) for edges in ("", "-shards", "-aug"))
PHASTR_ARRAY = Contender("phastr-array", "bench-rust", MAPS | MUTABLE_MAPS)
FILTER_PEERS = (FUSE, *ANY_VFILTER, ROCKSDB)
MAP_PEERS = (*ANY_VFUNC, PHASTR_ARRAY)

ANY_PHASTR = (PHASTR, PHASTR_XXH3)
ANY_PTRHASH = (PTRHASH, PTRHASH_PARTS)
MAIN_PEERS = (*ANY_PHASTR, PHAST_PLUS, PHAST_PLUS_WRAP)
OTHER_PEERS = (PHAST, FMPH, *ANY_PTRHASH, BBHASH, CHD)
MPHF_PEERS = (*MAIN_PEERS, *OTHER_PEERS)

# In the order of the first round, where a contender must follow the one that it is sized like.
CONTENDERS = (
    KEYLESS,
    KEYLESS_BBHASH,
    SPLIT,
    *METHODS,
    *OTHER_READERS,
    *MPHF_PEERS,
    *FILTER_PEERS,
    *MAP_PEERS,
    FLOOR,
    *LARGE,
)

# The packages whose versions go into the results.
CRATES = ("sux", "ph", "ptr_hash", "gxhash", "xorf")
DEBIAN_PACKAGES = ("libbbhash-dev", "libcmph-dev", "librocksdb-dev", "libxxhash-dev")


def _sizes(first_exponent: int, end_exponent: int = 13) -> range:
    return range(10**first_exponent, 10**end_exponent)


def _lookup_targets(queries: str) -> list[Target]:
    loop, batch = f"loop_{queries}", f"batch_{queries}"
    return [
        Target("mphf-batch", KEYLESS, batch, Rule.SPEEDUP, 1, _sizes(6), Rival(ANY_PTRHASH)),
        Target("mphf-batch-loops", KEYLESS, batch, Rule.SPEEDUP, 2, _sizes(8), Rival(MPHF_PEERS, figure=loop)),
        Target("mphf-batch-floor", KEYLESS, batch, Rule.AT_MOST, 1.25, _sizes(8), Rival((FLOOR,))),
    ]


def _size(row: str, bound: Callable[[int], float], subject: Contender = KEYLESS) -> Target:
    return Target(row, subject, "bits", Rule.AT_MOST, lambda run: bound(run.shape.width), _sizes(6))


def _build(row: str, bound: float, peers: tuple[Contender, ...], subject: Contender = KEYLESS) -> Target:
    return Target(row, subject, "build", Rule.SPEEDUP, bound, _sizes(6), Rival(peers), threads=THREADS)


def _batch(
    row: str, bound: float, peers: tuple[Contender, ...], first_exponent: int, subject: Contender = KEYLESS
) -> list[Target]:
    sizes = _sizes(first_exponent)
    return [
        Target(row, subject, f"batch_{each}", Rule.SPEEDUP, bound, sizes, Rival(peers, f"loop_{each}"))
        for each in QUERIES
    ]


def _single(row: str, bound: float, peers: tuple[Contender, ...], subject: Contender = KEYLESS) -> list[Target]:
    return [Target(row, subject, f"loop_{each}", Rule.SPEEDUP, bound, _sizes(6), Rival(peers)) for each in QUERIES]


def _for(tables: Shapes, *targets: Target) -> list[Target]:
    return [replace(target, shapes=tables) for target in targets]


def _near_optimal(width: int) -> float:
    return 1.05 * width + 0.03


def _narrow_or_cell(width: int) -> float:
    return _near_optimal(width) if width <= 16 else _cell_per_key(width)


def _cell_per_key(width: int) -> float:
    return width + 2.1


def _map_speeds(kind: str) -> list[Target]:
    return [
        _build(f"{kind}-build", 2, MAP_PEERS),
        *_batch(f"{kind}-batch", 2, MAP_PEERS, 8),
    ]


def _loops_of(sort: str, tables: Shapes, targets: list[Target], first_exponent: int = 6) -> list[Target]:
    return [replace(target, sorts=(sort,), shapes=tables, sizes=_sizes(first_exponent)) for target in targets]


def _inline_loops() -> list[Target]:
    slots = _through("inline", SLOTS)
    return [
        *_loops_of("int", MPHF, _single("inline-mphf", 1, ANY_PHASTR, INLINE)),
        *_loops_of("string", MPHF, _single("inline-mphf", 0.9, ANY_PHASTR, INLINE)),
        *_loops_of("int", shapes("filter", 8), _single("inline-filter", 0.9, (FUSE,), INLINE)),
        *_loops_of("int", MAPS | MUTABLE_MAPS, _single("inline-slots", 1, (PHASTR_ARRAY,), slots)),
        *_loops_of("int", MAPS, _single("inline-slots-vfunc", 0.9, ANY_VFUNC, slots), first_exponent=7),
        *_loops_of("string", FILTERS | MAPS, _single("inline-strings", 1.3, (RELEASED,), INLINE)),
    ]


def _latency(
    row: str, bound: float | None, subject: Contender, peers: tuple[Contender, ...], tables: Shapes
) -> list[Target]:
    return [
        Target(row, each, "latency", Rule.SPEEDUP, bound, _sizes(7), Rival(peers), shapes=tables)
        for each in (_through("inline", subject), subject)
    ]


def _no_slower(subject: Contender) -> list[Target]:
    build = _build("released-build", NO_SLOWER, (_through("released", subject),), subject)
    batches = [replace(build, row="released-batch", figure=f"batch_{each}", threads=(1,)) for each in QUERIES]
    return _for(subject.shapes, build, *batches)


def _methods(kind: str, tables: Shapes) -> list[Target]:
    """Shows `auto` beside the best of the methods in each figure, at any size."""
    return [
        Target(
            f"methods-{kind}",
            KEYLESS,
            figure,
            Rule.AT_MOST,
            None,
            _sizes(0),
            Rival(METHODS),
            shapes=tables,
            threads=THREADS if figure == "build" else (1,),
        )
        for figure in ("bits", "build", "loop_members", "batch_members")
    ]


def bbhash_bits(gamma: float = 2, rank_interval: int = 512) -> float:
    """The size per key in BBHash's paper: the levels, and a rank sample of 64 bits for each interval."""
    return gamma * math.exp(1 / gamma) * (1 + 64 / rank_interval)


def _bbhash_memory(run: Run) -> float:
    """The paper's bound at gamma 2 is twice the finished structure."""
    return 2 * bbhash_bits() / 8 + 32 * MIB / run.n


def _bbhash() -> list[Target]:
    return [
        _size("bbhash-size", lambda _: 1.01 * bbhash_bits(), KEYLESS_BBHASH),
        replace(_build("bbhash-build", 3, (BBHASH,), KEYLESS_BBHASH), sizes=_sizes(8)),
        Target("bbhash-memory", KEYLESS_BBHASH, "memory", Rule.AT_MOST, _bbhash_memory, _sizes(6), threads=THREADS),
        *_batch("bbhash-batch", 4, (BBHASH,), 8, KEYLESS_BBHASH),
        *_single("bbhash-single", 1.2, (BBHASH,), KEYLESS_BBHASH),
    ]


def _large_builds() -> list[Target]:
    small = Target(
        "beyond-memory",
        SPILLING,
        "peak_mib",
        Rule.AT_MOST,
        SMALL_BUDGET / MIB,
        _sizes(6),
        sorts=("int",),
        threads=THREADS,
        own_size=10**9,
    )
    # The paper had eight threads.
    paper = replace(small, row="paper-scale", subject=REREADING, threads=tuple(range(2, 9)), own_size=10**10)
    return [
        small,
        replace(small, figure="build", bound=1.5, rival=Rival((UNCAPPED,))),
        replace(small, figure="build", rule=Rule.SPEEDUP, bound=2, rival=Rival((PHASTR_OFFLINE,))),
        replace(paper, bound=PAPER_BUDGET / MIB),
        replace(paper, figure="build", bound=PAPER_BUILD),
    ]


def _plotted(subject: Contender, peers: tuple[Contender, ...], tables: Shapes) -> Target:
    """Comparing look-ups has every figure of the contenders measured."""
    return Target(
        "plots", subject, "loop_members", Rule.SPEEDUP, None, _sizes(6), Rival(peers), sorts=("int",), shapes=tables
    )


TARGETS = (
    Target("mphf-size", KEYLESS, "bits", Rule.AT_MOST, 2.0, _sizes(6)),
    Target("mphf-build", KEYLESS, "build", Rule.SPEEDUP, 2, _sizes(6, 7), Rival(MAIN_PEERS), threads=THREADS),
    Target("mphf-build", KEYLESS, "build", Rule.SPEEDUP, 2.5, _sizes(7, 8), Rival(MAIN_PEERS), threads=THREADS),
    Target("mphf-build", KEYLESS, "build", Rule.SPEEDUP, 3, _sizes(8), Rival(MAIN_PEERS), threads=THREADS),
    Target("mphf-build-others", KEYLESS, "build", Rule.SPEEDUP, 2, _sizes(7), Rival(OTHER_PEERS), threads=THREADS),
    *_lookup_targets("members"),
    *_lookup_targets("others"),
    Target("mphf-small", KEYLESS, "build", Rule.AT_MOST, 3, _sizes(3, 4), Rival((KEYLESS,), n=10**6)),
    Target("mphf-threads", KEYLESS, "build", Rule.SPEEDUP, 1.8, _sizes(8), Rival((KEYLESS,), threads=1), threads=(2,)),
    Target("mphf-memory", KEYLESS, "memory", Rule.AT_MOST, 10, _sizes(6), sorts=("int",), threads=THREADS),
    Target("mphf-memory", KEYLESS, "memory", Rule.AT_MOST, 19, _sizes(6), sorts=("string",), threads=THREADS),
    *_for(
        FILTERS,
        _size("filter-size", _narrow_or_cell),
        _build("filter-build", 2, FILTER_PEERS),
        *_batch("filter-batch", 2.5, (FUSE,), 7),
        *_single("filter-single-ribbon", 2, (ROCKSDB,)),
    ),
    *_for(MAPS, _size("map-size", _narrow_or_cell)),
    *_for(MAPS, *_map_speeds("map")),
    *_for(MUTABLE_MAPS, _size("mutable-size", _cell_per_key), *_map_speeds("mutable")),
    *_for(FILTERS | MAPS, _size("peel-size", lambda width: 1.16 * width, PEEL)),
    *_for(
        FILTERS,
        _build("peel-build", 1.5, (FUSE,), PEEL),
        *_batch("peel-batch", 1.5, (FUSE,), 8, PEEL),
        *_single("peel-single", 0.9, (FUSE,), PEEL),
    ),
    *_for(shapes("filter", 32), *_batch("filter-batch-default", 2, (FUSE,), 8)),
    *_inline_loops(),
    *_latency("latency-sweep", 1, KEYLESS, ANY_PHASTR, MPHF),
    *_latency("latency-ribbon", 1, RIBBON, (FUSE,), FILTERS),
    *_latency("latency-peel", 1, PEEL, (FUSE, *ANY_VFUNC), FILTERS | MAPS),
    *_latency("latency-slots", None, SLOTS, (PHASTR_ARRAY,), MAPS),
    *_loops_of("string", MPHF | FILTERS | MAPS, _single("released-call", 1.15, (RELEASED,))),
    *(target for subject in KEPT_AS_FAST for target in _no_slower(subject)),
    _size("split-size", lambda _: 1.54, SPLIT),
    _build("split-build", 1 / 1.25, ANY_PHASTR, SPLIT),
    Target("split-batch", SPLIT, "batch_members", Rule.SPEEDUP, None, _sizes(6), Rival((KEYLESS,))),
    _plotted(KEYLESS, (SPLIT, KEYLESS_BBHASH, PHASTR, PHAST_PLUS, PTRHASH_PARTS, FMPH, BBHASH), MPHF),
    _plotted(KEYLESS, (PEEL, FUSE, ANY_VFILTER[1]), shapes("filter", 8)),
    _plotted(KEYLESS, (PEEL, PHASTR_ARRAY, ANY_VFUNC[1]), shapes("map", 32)),
    *_bbhash(),
    *_large_builds(),
    *_methods("filter", FILTERS),
    *_methods("map", MAPS),
    *_methods("mutable", MUTABLE_MAPS),
)
