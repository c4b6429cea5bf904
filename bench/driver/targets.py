"""The contenders and the targets."""

from .model import Contender, IfSlow, Rival, Rule, Target

SIZES = (10**3, 10**6, 10**7, 10**8)
THREADS = (1, 2)

KEYLESS = Contender("keyless", "bench-keyless")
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

ANY_PHASTR = (PHASTR, PHASTR_XXH3)
ANY_PTRHASH = (PTRHASH, PTRHASH_PARTS)
MAIN_PEERS = (*ANY_PHASTR, PHAST_PLUS, PHAST_PLUS_WRAP)
OTHER_PEERS = (PHAST, FMPH, *ANY_PTRHASH, BBHASH, CHD)
MPHF_PEERS = (*MAIN_PEERS, *OTHER_PEERS)

# In the order of the first round, where a contender must follow the one that it is sized like.
CONTENDERS = (KEYLESS, *MPHF_PEERS, FLOOR)

# The packages whose versions go into the results.
CRATES = ("sux", "ph", "ptr_hash", "gxhash")
DEBIAN_PACKAGES = ("libbbhash-dev", "libcmph-dev", "libxxhash-dev")


def _sizes(first_exponent: int, end_exponent: int = 13) -> range:
    return range(10**first_exponent, 10**end_exponent)


def _lookup_targets(queries: str) -> list[Target]:
    loop, batch = f"loop_{queries}", f"batch_{queries}"
    return [
        Target("mphf-batch", KEYLESS, batch, Rule.SPEEDUP, 1, _sizes(6), Rival(ANY_PTRHASH)),
        Target("mphf-batch-loops", KEYLESS, batch, Rule.SPEEDUP, 2, _sizes(8), Rival(MPHF_PEERS, figure=loop)),
        Target("mphf-batch-floor", KEYLESS, batch, Rule.AT_MOST, 1.25, _sizes(8), Rival((FLOOR,))),
        Target("mphf-single", KEYLESS, loop, Rule.SPEEDUP, 1, _sizes(6), Rival(ANY_PHASTR)),
    ]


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
)
