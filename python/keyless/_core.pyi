# The extension, whose source is in python/core. `classes` holds the class to return for each keyless_kind.
# `threads` is 0 for all.
from collections.abc import Callable, Iterable, Iterator
from typing import Any, SupportsIndex, TypeAlias, final, overload

from _typeshed import ReadableBuffer, StrOrBytesPath
from typing_extensions import disjoint_base

from keyless._build import Source

VERSION: str
KINDS: list[str | None]
METHODS: list[str | None]
KEY_TYPES: list[str | None]
DTYPES: list[str | None]
DUPLICATE_RULES: list[str | None]

# What items are, or should be; see objects.h. The numbers come from the narrowest to the widest, and 0 is no type.
BOOL: int
SMALL_UINT: int
UINT: int
INT: int
FLOAT: int
TEXT: int
BYTES: int
STRING: int
INT_KEY: int

_Key: TypeAlias = str | bytes | bytearray | memoryview | SupportsIndex
_Classes: TypeAlias = tuple[type, ...]
_Array: TypeAlias = Any

@final
class Column:
    @property
    def type(self) -> int: ...
    @property
    def dtype(self) -> int: ...  # in DTYPES, or 0 for strings
    def read_as(self, wanted: int, /) -> Column: ...  # raises unless every item can be; returns itself
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> Any: ...
    @overload
    def __getitem__(self, part: slice, /) -> Column: ...

@final
class Options:
    threads: int
    memory: int
    no_spill: bool
    mutable: bool
    has_exclusions: bool
    def set(self, keyword: str, text: str, /) -> None: ...  # by keyless_set_option
    def infer_value_type(self, found: int, dtype: int, /) -> None: ...  # `found` is the values' narrowest item type
    @property
    def key_type(self) -> int: ...  # of the items that keys are made from, or 0 if it is not set
    @property
    def value_type(self) -> int: ...
    # From the keyless_report of the build that used these options:
    @property
    def usual_digits(self) -> int: ...
    @property
    def stray_keys(self) -> int: ...
    @property
    def first_stray_place(self) -> int: ...

def new_options(kind: int, tmpdir: StrOrBytesPath | None, /) -> Options: ...

@disjoint_base
class Table:
    @property
    def _key_type(self) -> int: ...
    @property
    def _value_type(self) -> int: ...
    @property
    def _value_dtype(self) -> int: ...  # in DTYPES
    @property
    def _kmer_length(self) -> int: ...
    def _describe(self) -> dict[str, Any]: ...
    def __len__(self) -> int: ...
    def __contains__(self, key: _Key, /) -> bool: ...

class KeyedTable(Table):
    def get(self, key: _Key, /, default: Any = None, *, strict: bool = True) -> Any: ...
    def __getitem__(self, key: _Key, /) -> Any: ...
    def __setitem__(self, key: _Key, value: float, /) -> None: ...

# The list must be the caller's own, and stay unchanged.
def column_of_list(items: list[Any], wanted: int, /) -> Column: ...
def column_of_array(array: _Array, dtype_kind: str, is_native: bool, /) -> Column: ...
def columns_of_arrow(schema: object, array: object, /) -> list[Column]: ...
def next_in_stream(stream: object, /) -> list[Column] | None: ...
def type_of_list(items: list[Any], /) -> int: ...
def take_objects(items: Iterator[Any], most: int, /) -> list[Any]: ...  # fewer, if they are long strings

# `whole_keys` and `whole_values`, if set, are all that the source gives.
def build_table(
    classes: _Classes,
    options: Options,
    source: Source,
    progress: Callable[[str, int, int], None] | None,
    output: bytes,
    whole_keys: Column | None,
    whole_values: Column | None,
    /,
) -> Any: ...
def import_bbhash(classes: _Classes, data: bytes, keys: Source, /) -> Any: ...
def open_table(classes: _Classes, path: StrOrBytesPath, verify: bool, in_memory: bool, /) -> Any: ...
def copy_table(classes: _Classes, data: ReadableBuffer, verify: bool, /) -> Any: ...
def save_table(table: Table, path: StrOrBytesPath, /) -> None: ...
def serialize_table(table: Table, /) -> bytes: ...
def check_membership(table: Table, /) -> None: ...
def check_default(table: Table, strict: bool, /) -> None: ...

# With `values`, these return whether every key was present. That array's dtype must hold every value and `missing`, and
# is not float16. `first` is the position of the first key, for messages.
def look_up_column(
    table: Table,
    keys: Column,
    values: _Array | None,
    found: _Array | None,
    missing: int,
    threads: int,
    strict: bool,
    first: int,
    /,
) -> bool: ...
def look_up_kmers(
    table: Table, sequence: bytes, values: _Array | None, found: _Array, missing: int, threads: int, /
) -> bool: ...
def is_wrapped(sequence: bytes, threads: int, strict: bool, /) -> bool: ...  # if strict, raises unless it is DNA
def value_objects(table: Table, values: _Array, /) -> list[Any]: ...

# The steps of a cluster build. Shares and assemblers are opaque.
def route_records(options: Options, source: Source, shares: int, parcels: list[tuple[int, bytes]], /) -> None: ...
def locate_repeat(options: Options, source: Source, plan: bytes, /) -> bytes: ...
def new_share(options: Options, index: int, shares: int, expected: int, /) -> object: ...
def add_parcel(share: object, parcel: bytes, /) -> None: ...
def survey_share(share: object, /) -> bytes: ...
def solve_share(share: object, plan: bytes, /) -> None: ...
def next_piece(share: object, /) -> bytes: ...  # empty at the end
def new_assembler(options: Options, /) -> object: ...
def add_survey(assembler: object, survey_or_finding: bytes, /) -> None: ...

# The plan and its number of parts. With `can_locate`, a repeat gives no parts and the plan for locate_repeat.
def make_plan(assembler: object, can_locate: bool, /) -> tuple[bytes, int]: ...
def assemble_table(classes: _Classes, assembler: object, pieces: Iterable[bytes], output: bytes, /) -> Any: ...
