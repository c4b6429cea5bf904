"""The keywords of a build. The library parses their values, as it does the command line's."""

import operator
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, TypedDict

from keyless import _core

type Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
type Names = str | Sequence[str]  # of one column, or of several


class Options(TypedDict, total=False):
    metadata: Mapping[str, str] | None
    fp_rate: float | str | None
    method: str | None
    seed: int | None
    on_duplicate: Literal["error", "first", "last", "sum", "drop"] | None
    min_count: int | None
    max_count: int | None
    histogram: bool
    key_type: str | None
    sequences: bool
    threads: int | None
    memory: int | str | None
    tmpdir: Path | None
    no_spill: bool
    output: Path | None
    quiet: bool


class MapOptions(Options, total=False):
    value_type: Literal["uint", "int", "float", "text", "bytes"] | None
    mutable: bool
    value_bits: int | None
    row_numbers: bool
    counts: bool


class HashOptions(Options, total=False):
    gamma: float | None
    rank_interval: int | None
    levels: int | None


class _WorkOptions(TypedDict, total=False):
    threads: int | None
    memory: int | str | None
    quiet: bool


class ChangeOptions(_WorkOptions, total=False):
    key: Names | None
    value: Names | None
    key_type: Literal["text"] | None
    on_duplicate: Literal["error", "first", "last"] | None
    sequences: bool


class PatchOptions(_WorkOptions, total=False):
    output: Path | None


class UpdateOptions(ChangeOptions, PatchOptions):
    pass


KEYWORDS = {
    "map": MapOptions.__optional_keys__,
    "filter": Options.__optional_keys__,
    "mphf": HashOptions.__optional_keys__,
}


# These are not text on the command line, and the package acts on them itself.
_UNPARSED = {"sequences", "tmpdir", "no_spill", "output", "quiet", "mutable", "row_numbers", "counts", "histogram"}
_UNPARSED.add("metadata")


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if hasattr(value, "__index__"):
        return str(operator.index(value))
    if hasattr(value, "__float__"):
        return repr(float(value))
    raise TypeError(f"{name} takes a number or a str, not {value!r}")


def _list_metadata(metadata: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(metadata, Mapping):
        raise TypeError(f"metadata takes a mapping from str to str, not a {type(metadata).__name__}")
    for name, text in metadata.items():
        if not isinstance(name, str) or not isinstance(text, str):
            raise TypeError(
                f"metadata has only str in it, not {name!r}: {text!r}; convert it with str() or json.dumps()"
            )
    return tuple(metadata.items())


def read_options(kind: str, keywords: Mapping[str, Any]) -> _core.Options:
    histogram = keywords.get("histogram")
    if histogram not in (None, False, True):
        raise TypeError(f"histogram takes True or False, not {histogram!r}; the result is the table's histogram")
    options = _core.new_options(_core.KINDS.index(kind), keywords.get("tmpdir"), bool(histogram))
    options.counts = bool(keywords.get("counts"))
    options.no_spill = bool(keywords.get("no_spill"))
    options.mutable = bool(keywords.get("mutable"))
    if keywords.get("metadata") is not None:
        options.set_metadata(_list_metadata(keywords["metadata"]))
    if keywords.get("sequences") and kind == "mphf":  # k-mers from sequences count once
        options.set("on_duplicate", "first")
    for name, value in keywords.items():
        if name not in KEYWORDS[kind]:
            raise TypeError(f"{name!r} is not an option of kind {kind}; it has {', '.join(sorted(KEYWORDS[kind]))}")
        if value is not None and name not in _UNPARSED:
            options.set(name, _as_text(name, value))
    return options


@lru_cache(typed=True)
def read_threads(threads: int) -> int:
    """For a batch call, which can be over in less time than parsing takes."""
    return read_options("filter", {"threads": threads}).threads
