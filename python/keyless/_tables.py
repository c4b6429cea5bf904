"""The three kinds of table, and the ways to get one from a file."""

import builtins
from collections.abc import Buffer, Callable
from typing import Any, NoReturn, Self, Unpack, overload

lazy import numpy as np
lazy from numpy.typing import NDArray

from keyless import _answers, _core, _joins, _sequences, _updates
from keyless._answers import RAISE
from keyless._build import build, to_source
from keyless._chunks import arrange
from keyless._layout import Layout
from keyless._objects import encode, encode_field, row_decoder, split
from keyless._options import (
    ChangeOptions,
    HashOptions,
    MapOptions,
    Names,
    Options,
    PatchOptions,
    Path,
    UpdateOptions,
    read_options,
)
from keyless._queries import key_names, value_fields
from keyless._records import to_keys
from keyless._types import NO_TYPE, ColumnType, Field
from keyless._values import ArrowAnswers

type OneSequence = str | bytes | bytearray | memoryview


def _show_columns(columns: list[dict[str, Any]]) -> str:
    types = ", ".join(column["type"] for column in columns)
    return types if len(columns) == 1 else f"({types})"


class Table(_core.Table):
    """What Map, Filter and PerfectHash share.

    Keys and values come as any iterable, a NumPy array, an Arrow array or stream, or the columns of a data frame.
    A tuple is a key of several columns. Every kind takes these options:

    key           the name of a data frame's key column, or a list of names
    metadata      a dict from str to str, which the table keeps for `info`
    fp_rate       an upper bound on the share of other keys that are not reported absent; 1 is no check
    method        "auto" by default
    key_type      "text", "bytes", "int", "hex", "hex:N", "hex:any" or such as "kmer:31"; by default, the first key's
    sequences     the keys are DNA sequences, and stand for their k-mers
    on_duplicate  "error" by default, or "first", "last", "sum" or "drop", which leaves out a key with two values
    min_count     keep only the keys that occur at least this often
    max_count     keep only the keys that occur at most this often
    histogram     fill in the table's `histogram`
    seed          0 by default
    threads       by default, the CPUs that the process may use
    memory        a cap on the build's own memory, in bytes or such as "4G"; past it, records go to scratch files
    tmpdir        the folder for those
    no_spill      read the input again instead
    output        stream the table to this file, and map it from there
    quiet         show no progress
    """

    __slots__ = ("__weakref__", "_histogram", "_decoder")
    __module__ = "keyless"
    _decoder: Callable[[list[Any]], Any]

    # The extension calls these four for a single key or value that is not a plain number or string.
    _encode = staticmethod(encode_field)

    def _arrange(self, key: tuple[Any, ...]) -> tuple[Any, ...]:
        return arrange(key, tuple(key_names(self)))

    def _count(self, duration: object) -> object:
        return encode(split(duration), value_fields(self)[0].type)

    def _decode(self, fields: list[Any]) -> Any:
        try:
            decoder = self._decoder
        except AttributeError:
            decoder = self._decoder = row_decoder(value_fields(self))
        return decoder(fields)

    @property
    def info(self) -> dict[str, Any]:
        """The fields of `keyless info --json`: kind, method, keys, key_type, fp_rate, bytes, metadata and more."""
        info = self._describe()
        info["bits_per_key"] = 8 * info["bytes"] / info["keys"] if info["keys"] else None
        info["key_columns"] = [{"name": name, "type": str(ColumnType(*type_))} for name, type_, *_ in self._key_columns]
        info["value_columns"] = [
            {"name": name, "type": str(ColumnType(*type_)), "has_nulls": has_nulls, "bits": bits}
            for name, type_, has_nulls, bits in self._value_columns
        ]
        if len(info["key_columns"]) > 1 or self._key_type == _core.TYPED or info["key_columns"][0]["type"] == "bool":
            info["key_type"] = ",".join(column["type"] for column in info["key_columns"])
        if info["value_type"] == "row" or info["value_dtype"] in ("date", "timestamp", "duration"):
            info["value_type"] = ",".join(column["type"] for column in info["value_columns"])
        info["metadata"] = dict(self._metadata)
        return info

    @property
    def histogram(self) -> dict[int, int]:
        """For each count, in ascending order, the number of keys that occurred so often, before the count limits."""
        rows = getattr(self, "_histogram", None)
        if rows is None:
            raise AttributeError("only the table that a build with histogram=True returns has one; it is not saved")
        return dict(rows)

    def contains_many(self, keys: Any, *, strict: bool = True, threads: int | None = None) -> NDArray[np.bool_]:
        """Whether each key is present. A malformed key is a ValueError, or absent with strict=False."""
        return _answers.contains_many(self, keys, threads, strict)

    def get_arrow(self, keys: Any, *, strict: bool = True, threads: int | None = None) -> ArrowAnswers:
        """Each key's answer, for pyarrow.array, polars.Series or any other reader of Arrow's PyCapsule interface.

        An absent key gives null, or false in a Filter. Several value columns make a struct, or a record batch.
        """
        return _joins.get_arrow(self, keys, threads, strict)

    def join(
        self,
        frame: Any,
        on: Names | None = None,
        *,
        suffix: str = "_right",
        strict: bool = True,
        threads: int | None = None,
    ) -> Any:
        """The frame, in its own library and order, with the answers as more columns: null where a key is absent.

        `on` names the frame's key columns, in the order of the table's; by default they have the table's names.
        A new column whose name the frame has already gets the suffix.
        """
        return _joins.join(self, frame, on, suffix, threads, strict)

    @overload
    def contains_kmers(  # type: ignore[overload-overlap]
        self, sequence: OneSequence, *, strict: bool = True, threads: int | None = None
    ) -> NDArray[np.bool_]: ...
    @overload
    def contains_kmers(
        self, sequence: object, *, strict: bool = True, threads: int | None = None
    ) -> tuple[NDArray[np.bool_], NDArray[np.int64]]: ...
    def contains_kmers(self, sequence: object, *, strict: bool = True, threads: int | None = None) -> Any:
        """Whether each window of a DNA sequence is present. One with an N, or another uncertain base, is absent.

        Line ends are dropped. Any other character that is not DNA is a ValueError, or like an N with strict=False.

        Many reads, in a list or an array, give (answers, offsets): read i has answers[offsets[i] : offsets[i + 1]].
        """
        return _sequences.contains_kmers(self, sequence, threads, strict)

    def match_reads(
        self, reads: Any, min_match: int | None = None, *, strict: bool = True, threads: int | None = None
    ) -> NDArray[np.bool_]:
        """Whether each read shares a stretch of `min_match` bases with the table, as in `keyless select`.

        The default is enough k-mers in a row for 32 check bits in all. Letters are read as in contains_kmers.
        """
        return _sequences.match_reads(self, reads, min_match, threads, strict)

    def updated(
        self, records: Any = None, values: Any = None, *, remove: Any = None, **options: Unpack[UpdateOptions]
    ) -> Self:
        """A new Map or Filter, with the records added or replaced and the keys in `remove` absent.

        Records come as for the constructor. A frame's columns are found by the table's names, or by `key` and `value`.
        `key` also applies to a frame in `remove`.
        Values must fit the table's columns exactly, but a lone column of integers or floats widens as needed.

        `output` is a new file, or one that holds this very table. If another writer has changed it meanwhile, that is
        a ConflictError: open it again and repeat the update.
        """
        table: Self = _updates.update(self, (records, values, remove), options)
        return table

    def patch(
        self, records: Any = None, values: Any = None, *, remove: Any = None, **options: Unpack[ChangeOptions]
    ) -> bytes:
        """Only the changes that `updated` would make, for `patched` or `keyless update --apply`."""
        return _updates.make_patch(self, (records, values, remove), options)

    def patched(self, patch: Buffer, **options: Unpack[PatchOptions]) -> Self:
        """A new table with a patch's changes. A patch for any other table, or state of this one, is a ConflictError.

        `output` works as in `updated`.
        """
        table: Self = _updates.apply_patch(self, patch, options)
        return table

    def save(self, path: Path) -> None:
        """Replaces the file all at once: after a failure or a crash, it holds the old content or the new."""
        _core.save_table(self, path)

    def __bytes__(self) -> bytes:
        return _core.serialize_table(self)

    def __reduce__(self) -> tuple[Callable[[bytes], Table], tuple[bytes]]:
        return loads, (bytes(self),)

    def __iter__(self) -> NoReturn:
        raise TypeError("a table does not store its keys, so it cannot be iterated")

    __reversed__ = __iter__

    def __repr__(self) -> str:
        info = self.info
        key_type = _show_columns(info["key_columns"]) if len(info["key_columns"]) > 1 else info["key_type"]
        values = (
            f" to {'mutable ' * info['mutable']}{_show_columns(info['value_columns'])}" if info["value_type"] else ""
        )
        check = f"fp_rate 2**-{info['check_bits']}" if info["check_bits"] else "no check"
        size = f"{info['bytes']:,} bytes" + (f" ({info['bits_per_key']:.2f} bits/key)" if info["keys"] else "")
        keys = f"{info['keys']:,} {key_type} key{'s' * (info['keys'] != 1)}"
        size += f", {info['changes']:,} changed" if info["changes"] else ""
        return f"<keyless.{type(self).__name__}: {keys}{values}, {info['method']}, {check}, {size}>"


class Map(Table, _core.KeyedTable):
    """Answers with a key's value. Another key is absent, except with probability `fp_rate` (2**-32 by default).

    Give keys and values; or a mapping, pairs, or a data frame. A value may be None. A tuple is a value of several
    columns, and a list is a vector. Beside the options of Table:

    value         the name of a data frame's value column, or a list of names; by default, all but the key's
    value_type    "uint", "int", "float", "text" or "bytes"; by default, the first of them that holds the values
    mutable       numeric values can be set
    value_bits    narrows a mutable map's integers
    row_numbers   a key's value is its position in the input
    counts        a key's value is the number of times that it occurs
    """

    __slots__ = ()
    __module__ = "keyless"

    def __new__(
        cls,
        keys: Any,
        values: Any = None,
        *,
        key: Names | None = None,
        value: Names | None = None,
        **options: Unpack[MapOptions],
    ) -> Self:
        table: Self = build(cls, "map", keys, values, None, (key, value), options)
        return table

    def get_many(self, keys: Any, default: object = RAISE, *, strict: bool = True, threads: int | None = None) -> Any:
        """Each key's value, in the dtype that the values had. That widens if it cannot hold the default.

        Vectors make an array of two dimensions, and several columns a named tuple of arrays.
        An absent key needs a default. A malformed key is a ValueError, or absent with strict=False.
        """
        return _answers.get_many(self, keys, default, threads, strict)

    @overload
    def get_kmers(  # type: ignore[overload-overlap]
        self, sequence: OneSequence, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> NDArray[Any]: ...
    @overload
    def get_kmers(
        self, sequence: object, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.int64]]: ...
    def get_kmers(
        self, sequence: object, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> Any:
        """As get_many, for each window of a DNA sequence. Many reads give offsets too, as in contains_kmers."""
        return _sequences.get_kmers(self, sequence, default, threads, strict)


class Filter(Table):
    """Answers `key in filter`. Another key is absent, except with probability `fp_rate` (2**-32 by default).

    The keys in `exclude` are absent with certainty. Table lists the options.
    """

    __slots__ = ()
    __module__ = "keyless"

    def __new__(cls, keys: Any, *, key: Names | None = None, exclude: Any = None, **options: Unpack[Options]) -> Self:
        table: Self = build(cls, "filter", keys, None, exclude, (key, None), options)
        return table


class PerfectHash(Table, _core.KeyedTable):
    """Gives each of n keys its own number in range(n). Without an `fp_rate`, any other key gets one of those too.

    Beside the options of Table, method="bbhash" takes `gamma`, `rank_interval` and `levels`.
    """

    __slots__ = ()
    __module__ = "keyless"

    def __new__(cls, keys: Any, *, key: Names | None = None, **options: Unpack[HashOptions]) -> Self:
        table: Self = build(cls, "mphf", keys, None, None, (key, None), options)
        return table

    def index_many(
        self, keys: Any, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> NDArray[Any]:
        """Each key's number, as int64. The dtype, the default and `strict` work as in Map.get_many."""
        indexes: NDArray[Any] = _answers.get_many(self, keys, default, threads, strict)
        return indexes

    @overload
    def index_kmers(  # type: ignore[overload-overlap]
        self, sequence: OneSequence, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> NDArray[Any]: ...
    @overload
    def index_kmers(
        self, sequence: object, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.int64]]: ...
    def index_kmers(
        self, sequence: object, default: object = RAISE, *, strict: bool = True, threads: int | None = None
    ) -> Any:
        """As index_many, for each window of a DNA sequence. Many reads give offsets too, as in contains_kmers."""
        return _sequences.get_kmers(self, sequence, default, threads, strict)


CLASSES = (Table, Map, Filter, PerfectHash)  # by keyless_kind


def open(path: Path, *, verify: bool = True, in_memory: bool = False) -> Any:
    """The Map, Filter or PerfectHash in a file.

    The file is mapped, so processes share its pages. `in_memory` reads it into private memory instead, where look-ups
    in a large table are faster. `verify=False` skips the checksum, for an open in constant time.
    """
    return _core.open_table(CLASSES, path, verify, in_memory)


def loads(data: Buffer, *, verify: bool = True) -> Any:
    """The Map, Filter or PerfectHash in a copy of `data`, which is what bytes(table) gives."""
    return _core.copy_table(CLASSES, data, verify)


def import_bbhash(path: Path, keys: Any) -> PerfectHash:
    """Converts a file that BBHash saved, for 64-bit keys. It is refused unless `keys` map one-to-one onto range(n)."""
    with builtins.open(path, "rb") as file:
        data = file.read()
    options = read_options("mphf", {"key_type": "int"})
    source = to_source(options, Layout((Field("", NO_TYPE),)), to_keys(keys).source)
    table: PerfectHash = _core.import_bbhash(CLASSES, data, source)
    return table
