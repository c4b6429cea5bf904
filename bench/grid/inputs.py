"""The grid's keys, as Arrow arrays. Each sort has a key for every number, and other numbers give other keys."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
import pyarrow as pa
import pyarrow.compute as pc
from pybench.records import string_buffers

WORDS = Path("/usr/share/dict/american-english-insane")
K = 31
LONG_BYTES = 1000
MOST_QUERIES = 10**6
MOST_VALUES = 16  # as many as `cascade` takes


def _text(part: Any) -> Any:
    return pa.scalar(part, pa.large_string()) if isinstance(part, str) else pc.cast(part, pa.large_string())


def _join(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*map(_text, parts), _text(""))


def _words(numbers: Any) -> Any:
    """Two words, once the single ones run out."""
    words = WORDS.read_text(encoding="utf-8").split()
    second, first = np.divmod(numbers, len(words))
    return _join(pa.array(words).take(first), pa.array(["", *(f" {word}" for word in words)]).take(second))


def _kmers(numbers: Any) -> Any:
    """The windows of one random sequence."""
    codes = np.random.default_rng(0).integers(4, size=int(numbers.max()) + K, dtype=np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(b"ACGT", np.uint8)[codes], K)[numbers]
    offsets = np.arange(len(numbers) + 1) * K
    return pa.LargeStringArray.from_buffers(len(numbers), pa.py_buffer(offsets), pa.py_buffer(windows))


def _urls(numbers: Any) -> Any:
    return _join("https://www.example.org/wiki/", _words(numbers % 1000), "?revision=", numbers)


@dataclass(frozen=True)
class Sort:
    make: Callable[[Any], Any]
    key_type: str = "text"
    repeats: bool = False


SORTS = {
    "sequence": Sort(pa.array, "int"),
    "kmers": Sort(_kmers, f"kmer:{K}"),
    "words": Sort(_words),
    "urls": Sort(_urls),
    "long": Sort(lambda numbers: pc.ascii_lpad(_text(numbers), LONG_BYTES, "x")),
    "repeats": Sort(lambda numbers: pa.array(numbers * np.uint64(0x9E3779B97F4A7C15)), "int", repeats=True),
}


@dataclass(frozen=True)
class Records:
    sort: Sort
    keys: Any
    values: Any
    members: Any
    others: Any


def make_records(sort: Sort, n: int) -> Records:
    """With repeats, half of the distinct keys come twice. The values are skewed, so that every method suits them."""
    random = np.random.default_rng(1)
    distinct = n - n // 3 if sort.repeats else n
    numbers = np.arange(n, dtype=np.uint64) % np.uint64(distinct)
    values = np.minimum(random.geometric(0.5, distinct), MOST_VALUES).astype(np.uint64)[numbers]
    asked = random.integers(distinct, size=min(n, MOST_QUERIES), dtype=np.uint64)
    return Records(sort, sort.make(numbers), values, sort.make(asked), sort.make(asked + np.uint64(n)))


def write_lines(path: Path, keys: Any, values: Any = None) -> None:
    offsets, data = string_buffers(_join(keys, "\n") if values is None else _join(keys, "\t", values, "\n"))
    path.write_bytes(data[: offsets[-1]])
