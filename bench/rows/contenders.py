"""The contenders that link the harness in bench/harness or bench/scale, and the tables that each can build."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class IfSlow(Enum):
    """What happens when a build takes longer than --time-limit."""

    REPEAT = auto()  # it runs in every round all the same
    RUN_ONCE = auto()  # it finishes, and is left out of later rounds
    STOP = auto()  # it is stopped, and the limit is a lower bound on its time


# The one width at which an immutable map has a check: 64 value bits and 32 check bits.
WIDE = 96
NARROW_WIDTHS = tuple(range(1, 33))
ALL_WIDTHS = (*NARROW_WIDTHS, WIDE)
WIDTHS = (1, 4, 8, 13, 16, 32, WIDE)  # for --widths all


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
        kind = "mutable map" if self.kind == "mutable" else self.kind
        return f"{self.width}-bit {kind}" if self.width else kind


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

    def __post_init__(self) -> None:
        CONTENDERS[self.name] = self


# In the order of the first round, where a contender must follow the one that it is sized like.
CONTENDERS: dict[str, Contender] = {}
# What a program needs from Debian. Those of RUST_PROGRAMS need cargo.
DEBIAN = {"bench-bbhash": "libbbhash-dev", "bench-chd": "libcmph-dev", "bench-rocksdb": "librocksdb-dev"}
RUST_PROGRAMS = {"bench-rust", "bench-scale-phastr"}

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


def _large(name: str, *options: str, program: str = "bench-scale") -> Contender:
    return Contender(name, program, if_slow=IfSlow.RUN_ONCE, scale_options=options)


UNCAPPED = _large("keyless-uncapped", "--memory", "1e15")
SPILLING = _large("keyless-256mib", "--memory", str(SMALL_BUDGET))
REREADING = _large("keyless-5gb", "--memory", str(PAPER_BUDGET), "--no-spill")
PHASTR_OFFLINE = _large("phastr-offline", program="bench-scale-phastr")

RIBBON = Contender("keyless-ribbon", "bench-keyless", FILTERS | MAPS)
SLOTS = Contender("keyless-slots", "bench-keyless", FILTERS | MAPS | MUTABLE_MAPS)
PEEL = Contender("keyless-peel", "bench-keyless", FILTERS | MAPS | MUTABLE_MAPS)
METHODS = (RIBBON, SLOTS, PEEL)


def through(reader: str, contender: Contender = KEYLESS) -> Contender:
    """The same table through the inline reader or the released library."""
    return replace(contender, name=contender.name.replace("keyless", reader), program=f"bench-{reader}")


INLINE = through("inline")
RELEASED = through("released")
FUSE = Contender("fuse", "bench-rust", shapes("filter", 8, 16, 32), parallel=False)
BLOOM = Contender("fastbloom", "bench-rust", FILTERS, parallel=False)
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
