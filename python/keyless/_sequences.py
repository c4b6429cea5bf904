"""Look-ups of the k-mers of one DNA sequence, or of many reads."""

import mmap
import operator
from collections.abc import Iterator
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

from keyless import _core
from keyless._answers import RAISE, choose_dtype, convert_answers, raw_dtype
from keyless._chunks import Chunk, to_reads
from keyless._core import TYPED
from keyless._dtypes import merge_default
from keyless._frames import open_data, select_keys
from keyless._options import read_threads
from keyless._values import to_arrays


def _require_kmers(table: _core.Table) -> None:
    if not table._kmer_length:
        raise TypeError('only a table with key_type="kmer:K" answers for the windows of a sequence')


class _Sequence:
    """The windows of one sequence, which threads share."""

    def __init__(self, table: _core.Table, sequence: Any, threads: int, strict: bool) -> None:
        self.table, self.threads, self.is_text = table, threads, isinstance(sequence, str)
        if self.is_text:
            letters = sequence.encode("ascii", "replace")
        else:
            letters = sequence if type(sequence) is bytes else bytes(memoryview(sequence))
        self.letters = letters.translate(None, b"\r\n") if _core.is_wrapped(letters, threads, strict) else letters
        self.count = max(len(self.letters) - table._kmer_length + 1, 0)

    def look_up(self, values: NDArray[Any] | None, found: NDArray[Any], missing: int) -> bool:
        return _core.look_up_kmers(self.table, self.letters, values, found, missing, self.threads)

    def window(self, position: int) -> Any:
        letters = self.letters[position : position + self.table._kmer_length]
        return letters.decode() if self.is_text else letters

    def result(self, answers: NDArray[Any]) -> Any:
        return answers


class _Reads:
    """The windows of many reads, one read after another."""

    def __init__(self, table: _core.Table, reads: Any, threads: int, strict: bool) -> None:
        self.table, self.threads = table, threads
        self.chunks: list[tuple[int, Chunk, _core.Column]] = []  # with the position of each chunk's first read
        counts, first = [np.zeros(1, "int64")], 0
        for chunk in _chunks_of(reads):
            column = to_reads(chunk, first)
            counts.append(np.empty(len(chunk), "int64"))
            _core.count_windows(table, column, counts[-1], threads, strict, first)
            self.chunks.append((first, chunk, column))
            first += len(chunk)
        self.offsets = np.concatenate(counts).cumsum()
        self.count = int(self.offsets[-1])

    def look_up(self, values: NDArray[Any] | None, found: NDArray[Any], missing: int) -> bool:
        all_found = True
        for first, _, column in self.chunks:
            offsets = self.offsets[first : first + len(column) + 1]
            all_found &= _core.look_up_reads(self.table, column, offsets, values, found, missing, self.threads)
        return all_found

    def window(self, position: int) -> Any:
        number = int(self.offsets.searchsorted(position, "right")) - 1
        read = next(chunk[number - first] for first, chunk, _ in self.chunks if number < first + len(chunk))
        return _Sequence(self.table, read, 1, False).window(position - int(self.offsets[number]))

    def result(self, answers: NDArray[Any]) -> Any:
        return answers, self.offsets


def _chunks_of(reads: Any) -> Iterator[Chunk]:
    """A list stays whole, because one of its usual chunks is too little work for many threads."""
    if type(reads) is list:
        return iter([reads[:]])
    return (chunk for (chunk,) in select_keys(open_data(reads), [""]).read())


def _to_windows(table: _core.Table, sequences: Any, threads: int | None, strict: bool) -> _Sequence | _Reads:
    _require_kmers(table)
    workers = 0 if threads is None else read_threads(threads)
    is_one = isinstance(sequences, str | bytes | bytearray | memoryview | mmap.mmap)
    is_letter_array = isinstance(sequences, np.ndarray) and sequences.itemsize == 1
    return (_Sequence if is_one or is_letter_array else _Reads)(table, sequences, workers, strict)


def contains_kmers(table: _core.Table, sequences: Any, threads: int | None, strict: bool) -> Any:
    _core.check_membership(table)
    windows = _to_windows(table, sequences, threads, strict)
    found = np.empty(windows.count, "bool")
    windows.look_up(None, found, 0)
    return windows.result(found)


def get_kmers(table: _core.Table, sequences: Any, default: object, threads: int | None, strict: bool) -> Any:
    windows = _to_windows(table, sequences, threads, strict)
    is_typed = table._value_type == TYPED
    dtype, missing = (None, 0) if is_typed else choose_dtype(table, default)
    raw, found = np.empty(windows.count, raw_dtype(dtype)), np.empty(windows.count, "bool")
    if not windows.look_up(raw, found, missing or 0) and default is RAISE:
        raise KeyError(windows.window(int(np.argmin(found))))
    if is_typed:
        columns = _core.read_rows(table, raw, found, windows.threads)
        return windows.result(to_arrays(table, columns, None if default is RAISE else ~found, default))
    values = convert_answers(table, raw, dtype)
    return windows.result(values if missing is not None else merge_default(values, ~found, default))


def match_reads(
    table: _core.Table, reads: Any, min_match: int | None, threads: int | None, strict: bool
) -> NDArray[Any]:
    _require_kmers(table)
    _core.check_membership(table)
    workers = 0 if threads is None else read_threads(threads)
    if min_match is not None and not table._kmer_length <= operator.index(min_match) <= _core.LONGEST_MATCH:
        raise ValueError(f"min_match takes from {table._kmer_length} to {_core.LONGEST_MATCH} bases, not {min_match}")
    matches, first = [np.empty(0, "bool")], 0
    for chunk in _chunks_of(reads):
        column = to_reads(chunk, first)
        matches.append(np.empty(len(chunk), "bool"))
        _core.match_reads(table, column, matches[-1], min_match or 0, workers, strict, first)
        first += len(chunk)
    return np.concatenate(matches)
