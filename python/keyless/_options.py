"""The keywords of a build, checked and numbered for the extension."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from keyless import _core

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Options(TypedDict, total=False):
    fp_rate: float | None
    method: Literal["auto", "sweep", "bbhash", "slots", "ribbon", "peel", "cascade", "entropy"] | None
    seed: int | None
    on_duplicate: Literal["error", "first", "last", "sum"] | None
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


class HashOptions(Options, total=False):
    gamma: float | None
    rank_interval: int | None
    levels: int | None


KEYWORDS = {
    "map": MapOptions.__optional_keys__,
    "filter": Options.__optional_keys__,
    "mphf": HashOptions.__optional_keys__,
}


class Settings(NamedTuple):
    """keyless_options, in the order that the extension reads. Zero is the default."""

    kind: int
    method: int = 0
    key_type: int = 0
    kmer_length: int = 0
    value_type: int = 0
    on_duplicate: int = 0
    threads: int = 0
    fp_rate: float = 0
    seed: int = 0
    memory: int = 0
    tmpdir: bytes = b""
    no_spill: bool = False
    mutable: bool = False
    value_bits: int = 0
    gamma: float = 0
    rank_interval: int = 0
    levels: int = 0
    has_exclusions: bool = False
    progress: Callable[[str, int, int], None] | None = None


def whole_number(name: str, value: Any, least: int = 1, bits: int = 31) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an int, not {value!r}")
    number = operator.index(value)
    if number < least or number >> bits:
        raise ValueError(f"{name} must be from {least} to 2**{bits} - 1, not {number}")
    return number


def _positive(name: str, value: float) -> float:
    if not value > 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return value


def _size(name: str, value: int | str) -> int:
    if isinstance(value, str):
        parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", value, re.IGNORECASE)
        if not parts:
            raise ValueError(f'{name} must be a number of bytes, or a size such as "512M" or "4G", not {value!r}')
        value = int(float(parts[1]) * 1024 ** " KMGT".index((parts[2] or " ").upper()))
    return whole_number(name, value, bits=64)


def _one_of(names: list[str | None]) -> Callable[[str, str], int]:
    def choose(name: str, value: str) -> int:
        if value not in names:
            raise ValueError(f"{name} must be one of {', '.join(filter(None, names))}, not {value!r}")
        return names.index(value)

    return choose


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "method": _one_of(_core.METHODS),
    "value_type": _one_of(_core.VALUE_TYPES),
    "on_duplicate": _one_of(_core.DUPLICATE_RULES),
    "threads": whole_number,
    "fp_rate": _positive,
    "seed": lambda name, value: whole_number(name, value, 0, 64),
    "memory": _size,
    "tmpdir": lambda _, value: os.fsencode(value),
    "no_spill": lambda _, value: bool(value),
    "mutable": lambda _, value: bool(value),
    "value_bits": whole_number,
    "gamma": _positive,
    "rank_interval": whole_number,
    "levels": whole_number,
}


def read_options(kind: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of Settings that the options set."""
    fields: dict[str, Any] = {"kind": _core.KINDS.index(kind)}
    for name, value in options.items():
        if name not in KEYWORDS[kind]:
            raise TypeError(f"{name!r} is not an option of kind {kind}; it has {', '.join(sorted(KEYWORDS[kind]))}")
        if value is None:
            continue
        if name == "key_type":
            parts = re.fullmatch(r"kmer:(\d{1,9})|text|bytes|int|hex", str(value))
            if not parts:
                raise ValueError(f'key_type must be text, bytes, int, hex or such as "kmer:31", not {value!r}')
            fields[name] = _core.KEY_TYPES.index(value.partition(":")[0])
            fields["kmer_length"] = int(parts[1] or 0)
        elif name in _READERS:
            fields[name] = _READERS[name](name, value)
    if options.get("sequences") and kind == "mphf":  # k-mers from sequences count once
        fields.setdefault("on_duplicate", _core.DUPLICATE_RULES.index("first"))
    return fields


def read_output(options: Mapping[str, Any]) -> bytes:
    """The path, or nothing for a table in memory."""
    output = options.get("output")
    if output is not None and not os.fspath(output):
        raise ValueError("output must name a file")
    return os.fsencode(output or "")
