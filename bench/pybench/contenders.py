"""How each contender builds its table, and how large that is."""

import io
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import keyless  # type: ignore[import-not-found, import-untyped, unused-ignore]
lazy import bbhash  # type: ignore[import-not-found]
lazy import fastconstmap  # type: ignore[import-not-found, unused-ignore]
lazy import filtercascade  # type: ignore[import-not-found]
lazy import pyfusefilter  # type: ignore[import-not-found]
lazy import rbloom  # type: ignore[import-not-found, unused-ignore]

from .records import Records

FILTER_RATE = 2**-8
MAP_RATES = {"map": 2**-32, "map-verified": 2**-64, "map-unchecked": 1.0}
BBHASH_GAMMA = 2.0


@dataclass(frozen=True)
class Contender:
    build: Callable[[Records, str, int], Any]  # from the records, the job and the threads
    size: Callable[[Any], int]
    method: str | None = None  # for a table that answers by a call, and not by an operator


def _keyless(records: Records, job: str, threads: int) -> Any:
    if job == "mphf":
        return keyless.PerfectHash(records.keys, threads=threads, quiet=True)
    if job in MAP_RATES:
        return keyless.Map(records.keys, records.values, fp_rate=MAP_RATES[job], threads=threads, quiet=True)
    rate = FILTER_RATE if job == "filter" else 1.0
    return keyless.Filter(records.keys, exclude=records.excluded, fp_rate=rate, threads=threads, quiet=True)


def _constmap(kind: Any) -> Contender:
    return Contender(lambda records, *_: kind(records.keys, hash="xxh3"), kind.nbytes)


def _bloom(kind: Any, records: Records, *_: object) -> Any:
    table = kind(len(records.keys), FILTER_RATE)
    table.update(records.keys)
    return table


def _bbhash(kind: Any, records: Records, _: str, threads: int) -> Any:
    return kind(records.keys, len(records.keys), threads, BBHASH_GAMMA)


def _bbhash_size(table: Any) -> int:
    with tempfile.NamedTemporaryFile() as file:
        table.save(file.name)
        return Path(file.name).stat().st_size


def _cascade(kind: Any, records: Records, *_: object) -> Any:
    table = kind()
    table.set_crlite_error_rates(include_len=len(records.keys), exclude_len=len(records.excluded))
    table.initialize(include=records.keys, exclude=records.excluded)
    return table


def _cascade_size(table: Any) -> int:
    file = io.BytesIO()
    table.tofile(file)
    return file.tell()


# Each entry is a function, so that only the chosen peer must be installed, and is imported before the clock starts.
CONTENDERS: dict[str, Callable[[], Contender]] = {
    "keyless": lambda: Contender(_keyless, lambda table: len(bytes(table))),
    "dict": lambda: Contender(lambda records, *_: dict(zip(records.keys, records.values, strict=True)), sys.getsizeof),
    "set": lambda: Contender(lambda records, *_: set(records.keys), sys.getsizeof),
    "fastconstmap": lambda: _constmap(fastconstmap.ConstMap),
    "fastconstmap-verified": lambda: _constmap(fastconstmap.VerifiedConstMap),
    "fastconstmap-paired": lambda: _constmap(fastconstmap.PairedVerifiedConstMap),
    "rbloom": lambda: Contender(partial(_bloom, rbloom.Bloom), lambda table: table.size_in_bits // 8),
    "pyfusefilter": lambda: Contender(
        lambda records, *_: pyfusefilter.Fuse8(records.keys), pyfusefilter.Fuse8.size_in_bytes
    ),
    "bbhash": lambda: Contender(partial(_bbhash, bbhash.PyMPHF), _bbhash_size, method="lookup"),
    "filtercascade": lambda: Contender(partial(_cascade, filtercascade.FilterCascade), _cascade_size),
}
