"""The types of columns, as the library describes them."""

from collections.abc import Sequence
from typing import NamedTuple

from keyless import _core
from keyless._core import BOOL, BYTES, FLOAT, INT, SMALL_UINT, STRING, TEXT, TYPED, UINT

TIME_UNITS = {0: "s", 3: "ms", 6: "us", 9: "ns"}  # by scale


class ColumnType(NamedTuple):
    """As keyless_column. The dtype is "" for a column that has shown no type, as one of nulls has not."""

    dtype: str = ""
    scale: int = 0
    precision: int = 0
    length: int = 0
    time_zone: str = ""

    def __str__(self) -> str:
        return _core.show_type(self)

    @property
    def item_type(self) -> int:
        """What the extension reads such items as, when they are a table's only key or value."""
        return TYPED if self.length else _ITEM_TYPES.get(self.dtype, TYPED)

    @property
    def numpy_dtype(self) -> str | None:
        """None if NumPy can hold such items only as objects."""
        if self.dtype in ("timestamp", "duration"):
            return f"{'datetime64' if self.dtype == 'timestamp' else 'timedelta64'}[{TIME_UNITS[self.scale]}]"
        if self.dtype == "date":
            return "datetime64[D]"
        return self.dtype if _ITEM_TYPES.get(self.dtype, TYPED) <= FLOAT else None


class Field(NamedTuple):
    name: str
    type: ColumnType


_ITEM_TYPES = (
    {"": 0, "bool": BOOL, "text": TEXT, "bytes": BYTES, "hex": TEXT, "kmer": STRING}
    | {f"int{bits}": INT for bits in (8, 16, 32, 64)}
    | {f"uint{bits}": UINT for bits in (8, 16, 32, 64)}
    | {f"float{bits}": FLOAT for bits in (16, 32, 64)}
)

NO_TYPE = ColumnType()

# The types of plain Python objects, by the narrowest item type that holds them.
PLAIN_TYPES = {
    BOOL: ColumnType("bool"),
    SMALL_UINT: ColumnType("int64"),
    UINT: ColumnType("uint64"),
    INT: ColumnType("int64"),
    FLOAT: ColumnType("float64"),
    TEXT: ColumnType("text"),
    BYTES: ColumnType("bytes"),
}

# Each holds the Python objects of those before it, as far as any type does.
_NUMBERS = ["bool", "int64", "uint64", "float64", "decimal"]


def merge_types(first: ColumnType, second: ColumnType) -> ColumnType:
    """The type for a column of objects of both. If there is none it is the first, which then refuses the others."""
    if first == second or not first.dtype or not second.dtype:
        return first if first.dtype else second
    if first.length != second.length or bool(first.time_zone) != bool(second.time_zone):
        return first
    if first.dtype == second.dtype:
        zone = first.time_zone if first.time_zone == second.time_zone else "UTC"
        return first._replace(scale=max(first.scale, second.scale), time_zone=zone)
    if first.dtype in _NUMBERS and second.dtype in _NUMBERS:
        return max(first, second, key=lambda each: _NUMBERS.index(each.dtype))
    return first


def refuse_moved_names(labels: Sequence[str], names: Sequence[str], advice: str) -> None:
    """For labels that stand for the names in order. One of the names in another place is most often a slip."""
    if len(labels) != len(names):
        return
    for own, name in zip(labels, names, strict=True):
        if own and own != name and own in names:
            raise ValueError(f"expected {list(names)}, and {list(labels)} has {own!r} in another place; {advice}")


def match_names(labels: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """Where each name is among the labels. If some are not there, the labels count in order, and this is None."""
    if all(name and labels.count(name) == 1 for name in names):
        return [labels.index(name) for name in names]
    refuse_moved_names(labels, names, "give the columns the table's names")
    return None


def label(name: str) -> str:
    return f"column {name!r}" if name else "the column"
