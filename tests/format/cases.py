"""The inputs and options of every golden file. Once released, a case and its file never change."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import shake_128
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "golden"
VERSION = 2  # that builds write


def words(label, count):
    """The first words of an endless stream that depends only on the label."""
    return array("Q", shake_128(label.encode()).digest(8 * count))


def kmer(word, length):
    return bytes(b"ACGTacgt"[byte % 8] for byte in shake_128(b"%d" % word).digest(length))


def make_key(key_type, word):
    match key_type.split(":"):
        case ["text"]:
            # XXH3 treats lengths of up to 8, 16, 128 and 240 bytes each in its own way.
            return f"{word >> 36:x}{'é' * [0, 1, 4, 20, 80, 150][word % 6]}".encode()
        case ["bytes"]:
            return b"k\xff\x00%x" % word
        case ["hex"]:
            return b"%016x" % word + b"Ab" * (word % 20)
        case ["hex", digits]:
            return shake_128(b"%d" % word).hexdigest(int(digits) // 2).encode()
        case ["kmer", length]:
            return kmer(word, int(length))


def below(limit, base=0):
    return lambda word: base + word % limit


def mostly_seven(word):
    return 7 if word % 50 else 8 + (word >> 8) % 3


def counts(word):
    """A few common values, and too many rare ones for each to have a code."""
    return 5 + (word >> 8) % 2 ** [0, 0, 0, 1, 2, 3, 12, 40][word % 8]


def fraction(word):
    return [0.0, -0.0, float("inf"), 5e-324][word % 4] if word % 10 < 2 else (word % 20001 - 10000) / 7


def city(word):
    return ["Oslo", "Zürich", "", "São Paulo", "東京"][word % 5].encode()


def blob(word):
    return b"v\xfe\x00%d" % (word % 37)


class GoldenFile:
    """Where a case with a `name` and a `version` is kept."""

    @property
    def path(self):
        return GOLDEN / f"v{self.version}" / f"{self.name}.kl"

    @property
    def digest_path(self):
        return self.path.with_suffix(".sha256")


@dataclass
class Case(GoldenFile):
    name: str
    command: str  # a kind and the options of `keyless build`; for an import, BBHash's gamma
    count: int = 300
    key_type: str = "int"
    value_type: str | None = None
    value: Callable | None = None  # makes a value from a random word
    excluded_count: int = 0
    version: int = VERSION

    @property
    def bbhash_path(self):
        """The file that an import converts, with the numbers that its library gave beside it."""
        return GOLDEN / "v1" / f"{self.name}.bbhash"

    @property
    def kind(self):
        return "mphf" if self.is_imported else self.command.split()[0]

    @property
    def is_imported(self):
        return self.command.startswith("import")

    def make_keys(self, label, count):
        stream = words(label, count)
        return stream if self.key_type == "int" else [make_key(self.key_type, word) for word in stream]

    @cached_property
    def keys(self):
        return self.make_keys("members", self.count)

    @cached_property
    def values(self):
        return [self.value(word) for word in words("values", self.count)]

    @cached_property
    def excluded(self):
        return self.make_keys("excluded", self.excluded_count)

    @cached_property
    def strangers(self):
        return self.make_keys("strangers", 500)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: f"v{case.version}-{case.name}")


SINCE_VERSION_1 = [
    Case("sweep-one-key", "mphf", 1),
    Case("sweep-tail", "mphf", key_type="text"),
    Case("sweep-level", "mphf", 17_000),
    Case("sweep-checked", "mphf --fp-rate 2^-5 --seed 18446744073709551615", key_type="hex"),
    Case("slots-filter", "filter --method slots --fp-rate 2^-3", key_type="kmer:32"),
    Case("slots-int", "map --method slots --fp-rate 2^-4", 300, "bytes", "int", below(1000, -400)),
    Case("slots-float", "map --method slots --fp-rate 2^-64", 100, "text", "float", fraction),
    Case("slots-text", "map --method slots --fp-rate 1", 300, "kmer:64", "text", city),
    Case("slots-mutable", "map --mutable --value-bits 11", 100, "text", "int", below(2048, -1024)),
    Case("slots-mutable-float", "map --mutable", 100, "int", "float", fraction),
    Case("ribbon-0", "map --method ribbon --fp-rate 1", 300, "int", "uint", below(1, 42)),
    Case("ribbon-1", "filter --method ribbon --fp-rate 2^-1", 5000),
    Case("ribbon-8", "filter --method ribbon --fp-rate 2^-8 --seed 12345", 2000, "text"),
    Case("ribbon-13", "map --method ribbon --fp-rate 2^-3", 1000, "kmer:21", "uint", below(1000, 10**12)),
    Case("ribbon-128", "map --method ribbon --fp-rate 2^-64", 100, "kmer:33", "uint", below(2**64)),
    Case("ribbon-bytes", "map --method ribbon --fp-rate 2^-1", 300, "hex", "bytes", blob),
    Case("ribbon-no-text", "map --method ribbon --fp-rate 2^-1", 10, "int", "text", lambda word: b""),
    Case("peel-filter", "filter --method peel --fp-rate 2^-7", key_type="bytes"),
    Case("peel-map", "map --method peel --fp-rate 2^-3 --seed 7", 300, "int", "uint", below(500, 9)),
    Case("peel-wide", "map --method peel --fp-rate 2^-21", 100, "text", "int", below(2**64, -(2**63))),
    Case("peel-mutable", "map --method peel --mutable --fp-rate 2^-3 --value-bits 9", 300, "text", "uint", below(512)),
    Case("peel-mutable-int", "map --method peel --mutable", 100, "int", "int", below(2**64, -(2**63))),
    Case("entropy-skewed", "map --method entropy --fp-rate 1", 5000, "int", "uint", mostly_seven),
    Case("entropy-checked", "map --method entropy --fp-rate 2^-3", 2000, "text", "uint", mostly_seven),
    Case("entropy-long-check", "map --method entropy --fp-rate 2^-64", 100, "int", "int", below(5, -2)),
    Case("entropy-ranges", "map --method entropy --fp-rate 2^-1", 2000, "int", "uint", counts),
    Case("entropy-text", "map --method entropy --fp-rate 1 --seed 1", 1000, "text", "text", city),
    Case("entropy-float", "map --method entropy --fp-rate 1", 300, "int", "float", fraction),
    Case("entropy-exclusions", "filter --fp-rate 2^-3", 300, "text", excluded_count=3000),
    Case("entropy-exact", "filter --fp-rate 1", 1000, excluded_count=100),
    Case("cascade-numbers", "map --method cascade --fp-rate 2^-1", 500, "int", "int", below(16, -5)),
    Case("cascade-text", "map --method cascade --fp-rate 2^-6", 300, "text", "text", city),
    Case("cascade-long-check", "map --method cascade --fp-rate 2^-64", 50, "hex", "uint", below(2, 2**63)),
    Case("bbhash-default", "mphf --method bbhash", 1000),
    Case("bbhash-ranks-64", "mphf --method bbhash --rank-interval 64 --gamma 1", 1000, "text"),
    Case("bbhash-ranks-4096", "mphf --method bbhash --rank-interval 4096 --gamma 3.5", 2000),
    Case("bbhash-rest", "mphf --method bbhash --levels 2 --seed 3", key_type="text"),
    Case("bbhash-checked", "mphf --method bbhash --levels 3 --fp-rate 2^-3"),
    Case("bbhash-imported", "import 2"),
    Case("bbhash-imported-rest", "import 0.1", 300),
    Case("empty-mphf", "mphf", 0),
    Case("empty-filter", "filter", 0, "text"),
    Case("empty-map", "map", 0, "text", "text", city),
]

CASES = [
    *SINCE_VERSION_1,
    Case("filter-default", "filter", 100),
    Case("digests", "filter --fp-rate 2^-2", 100, "hex:40"),
    Case("below-2-to-the-63", "map --fp-rate 2^-2", 100, "int", "uint", below(2**63 - 2**60, 2**60)),
    Case("split-one-leaf", "mphf --method split", 5),
    Case("split-buckets", "mphf --method split --seed 3", 3000),
    Case("split-checked", "mphf --method split --fp-rate 2^-5", 400, "text"),
]

# Every file that must open.
STORED_CASES = [*(replace(case, version=1) for case in SINCE_VERSION_1), *CASES]

# Only their SHA-256 is kept.
LARGE_CASES = [
    Case("large-sweep", "mphf", 2_500_000),
    Case("large-slots", "map --method slots --fp-rate 2^-2", 300_000, "int", "uint", below(2**60)),
    Case("large-ribbon", "filter --method ribbon --fp-rate 2^-5", 300_000),
    Case("large-peel", "map --method peel --mutable --fp-rate 2^-2 --value-bits 3", 1_100_000, "int", "uint", below(8)),
    Case("large-entropy", "map --method entropy --fp-rate 2^-1", 300_000, "int", "uint", counts),
    Case("large-cascade", "map --method cascade --fp-rate 2^-2", 100_000, "int", "uint", below(3)),
    Case("large-bbhash", "mphf --method bbhash", 300_000),
    Case("large-split", "mphf --method split --fp-rate 2^-2", 600_000),
]
