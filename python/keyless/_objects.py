"""Dates, times, decimals, UUIDs and vectors, between Python's objects and the numbers or bytes that a table holds."""

import datetime
import re
import sys
from collections import namedtuple
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any
lazy import zoneinfo

lazy import numpy as np

from keyless import _core
from keyless._core import BYTES, FLOAT, INT
from keyless._types import NO_TYPE, PLAIN_TYPES, TIME_UNITS, ColumnType, Field

_MOST_DIGITS = 38
_EPOCH = datetime.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = datetime.timedelta(microseconds=1)
_DATE, _UUID = ColumnType("date"), ColumnType("uuid")
WHOLE_DECIMAL = ColumnType("decimal", 0, _MOST_DIGITS)
_SCALES = {unit: scale for scale, unit in TIME_UNITS.items()}
_NUMPY_UNITS = {
    "M": dict.fromkeys("YMWD", "D") | dict.fromkeys(["h", "m", "generic"], "s"),
    "m": dict.fromkeys("WDhm", "s"),
}

# An object's own type, and its count of that type's units, or its bytes, or itself if it is plain.
type Item = tuple[ColumnType, Any]
_NULL: Item = NO_TYPE, None


def is_instance(data: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, the data is not of its classes."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def is_null(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    return item is None or (pandas is not None and (item is pandas.NA or item is pandas.NaT))


def name_zone(zone: datetime.tzinfo) -> str:
    """As Arrow names it. A zone that has no such name counts as UTC, which keeps the instant."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if isinstance(name, str):
        return name
    return _name_offset(zone.utcoffset(None) or datetime.timedelta())


@lru_cache
def _name_offset(offset: datetime.timedelta) -> str:
    minutes, rest = divmod(offset, datetime.timedelta(minutes=1))
    return f"{'+-'[minutes < 0]}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes and not rest else "UTC"


def find_zone(name: str) -> datetime.tzinfo:
    if offset := re.fullmatch(r"([+-])([01]\d|2[0-3]):?([0-5]\d)", name):
        minutes = int(offset[1] + "1") * (60 * int(offset[2]) + int(offset[3]))
        return datetime.timezone(datetime.timedelta(minutes=minutes))
    try:
        return datetime.UTC if name == "UTC" else zoneinfo.ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError(
            f"the time zone {name!r} is unknown; correct its name, or install tzdata if this machine lacks it"
        ) from None


def count_times(times: Any) -> Item:
    """For NumPy's datetime64 or timedelta64, an array or a scalar: the type, and the same times in its unit."""
    kind = times.dtype.kind
    own, step = np.datetime_data(times.dtype)
    unit = _NUMPY_UNITS[kind].get(own, own)
    if unit not in _SCALES and unit != "D":
        raise TypeError(f"a table cannot hold {times.dtype}; cast it to a unit from s to ns")
    counted = times if (unit, 1) == (own, step) else times.astype(f"{kind}8[{unit}]")
    if counted is not times and not np.array_equal(counted.astype(times.dtype), times, equal_nan=True):
        raise OverflowError(f"a time does not fit {counted.dtype}")
    return _DATE if unit == "D" else ColumnType("timestamp" if kind == "M" else "duration", _SCALES[unit]), counted


def _split_numpy_time(time: Any) -> Item:
    if time != time:
        return _NULL
    type_, counted = count_times(time)
    return type_, int(counted.astype("int64"))


def _split_datetime(time: datetime.datetime) -> Item:
    zone = "" if time.utcoffset() is None or not time.tzinfo else name_zone(time.tzinfo)
    if not datetime.MINYEAR <= time.year <= datetime.MAXYEAR:  # pandas's
        raise OverflowError(f"{time} does not fit a datetime; pass it in an array")
    count = datetime.datetime.__sub__(time, _UTC_EPOCH if zone else _EPOCH) // _MICROSECOND
    if nanoseconds := getattr(time, "nanosecond", 0):  # pandas's
        return ColumnType("timestamp", 9, 0, 0, zone), count * 1000 + nanoseconds
    return ColumnType("timestamp", 6, 0, 0, zone), count


def _split_timedelta(span: datetime.timedelta) -> Item:
    count = (span.days * 86400 + span.seconds) * 10**6 + span.microseconds
    if nanoseconds := getattr(span, "nanoseconds", 0):  # pandas's
        return ColumnType("duration", 9), count * 1000 + nanoseconds
    return ColumnType("duration", 6), count


def _split_decimal(number: Any) -> Item:
    if not number.is_finite() or (number and abs(number.adjusted()) > _MOST_DIGITS):
        raise ValueError(f"{number!r} does not fit a decimal of {_MOST_DIGITS} digits; pass it as a str")
    scale = min(max(-number.as_tuple().exponent, 0), _MOST_DIGITS)
    numerator, denominator = number.as_integer_ratio()
    count, rest = divmod(numerator * 10**scale, denominator)
    if rest:
        raise ValueError(f"{number!r} has more than {_MOST_DIGITS} digits after its point; round it first")
    return ColumnType("decimal", scale, _MOST_DIGITS), count


def _split_vector(vector: Any) -> Item:
    if isinstance(vector, list):
        own = _core.type_of_list(vector)
        dtype = PLAIN_TYPES[own].dtype if own else ""
    else:
        dtype = vector.dtype.name if vector.ndim == 1 else ""
    if not len(vector) or not ColumnType("bool").item_type < ColumnType(dtype).item_type <= FLOAT:
        raise TypeError("a list or an array is a vector, of one or more integers or floats; a tuple is several columns")
    return ColumnType(dtype, length=len(vector)), vector


def _split_plain(item: object) -> Item:
    if own := _core.type_of_list([item]):
        return PLAIN_TYPES[own], item
    if is_null(item):
        return _NULL
    raise TypeError(f"a table cannot hold a {type(item).__name__}; convert it to a number, str or bytes")


@lru_cache
def _find_splitter(cls: type) -> Callable[[Any], Item]:
    splitters: list[tuple[str, str, Callable[[Any], Item]]] = [
        ("pandas.api.typing", "NaTType", _split_plain),
        ("datetime", "datetime", _split_datetime),
        ("datetime", "date", lambda date: (_DATE, date.toordinal() - _EPOCH_DAY)),
        ("datetime", "timedelta", _split_timedelta),
        ("decimal", "Decimal", _split_decimal),
        ("uuid", "UUID", lambda uuid: (_UUID, uuid.bytes)),
        ("numpy", "datetime64", _split_numpy_time),
        ("numpy", "timedelta64", _split_numpy_time),
        ("numpy", "ndarray", _split_vector),
        ("builtins", "list", _split_vector),
    ]
    for module, name, splitter in splitters:
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return splitter
    return _split_plain


def split(item: Any) -> Item:
    return _find_splitter(item.__class__)(item)


def _pack_vector(vector: Any, dtype: str) -> bytes:
    if isinstance(vector, list) or vector.dtype != dtype or isinstance(vector, np.ma.MaskedArray):
        numbers = vector if isinstance(vector, list) else vector.tolist()
        if None in numbers:
            raise ValueError("a vector has a null in it; fill that in, as with NaN, or make the whole vector None")
        _core.column_of_list(numbers, ColumnType(dtype).item_type)  # refuses what 64 bits of this sort cannot hold
        with np.errstate(all="ignore"):
            vector = np.array(numbers, dtype)
        if vector.itemsize < 8 and not np.array_equal(vector, numbers, equal_nan=True):
            raise ValueError(f"a vector does not fit {dtype}, the column's type; give every vector that dtype")
    packed: bytes = vector.tobytes()
    return packed


def encode(item: Item, wanted: ColumnType) -> int | bytes | None:
    """The item in another type: the count of a date or a time, or else its bytes."""
    own, content = item
    if content is None:
        return None
    is_number = own.dtype in ("int64", "uint64") and not own.length and wanted.dtype == "decimal"
    is_same = own.length == wanted.length and (own.length or own.dtype == wanted.dtype)
    if not is_number and (not is_same or bool(own.time_zone) != bool(wanted.time_zone)):
        raise TypeError(f"expected {wanted}, not {own}")
    if wanted.length:
        return _pack_vector(content, wanted.dtype)
    if wanted.dtype == "uuid":
        return bytes(content)
    count, rest = divmod(int(content) * int(10**wanted.scale), int(10**own.scale))
    if rest:
        raise ValueError(f"{wanted}, the column's type, has too few digits for this; round it, or build from a list")
    limit = 10**wanted.precision if wanted.dtype == "decimal" else 2**31 if wanted.dtype == "date" else 2**63
    if abs(count) >= limit:
        raise OverflowError(f"the item is too large for {wanted}")
    return count.to_bytes(16, "little", signed=True) if wanted.dtype == "decimal" else count


def column_of_objects(objects: list[Any], wanted: ColumnType) -> _core.Column:
    return column_of_items(map(split, objects), wanted)


def column_of_items(items: Iterable[Item], wanted: ColumnType) -> _core.Column:
    encoded = [encode(item, wanted) for item in items]
    is_counted = wanted.dtype in ("date", "timestamp", "duration")
    return _core.column_of_list(encoded, INT if is_counted else BYTES).with_type(wanted)


def encode_field(field: object) -> tuple[ColumnType, bytes] | None:
    """For a field of a single key that is not a str, bytes or an int of 64 bits."""
    own, content = item = split(field)
    if content is None:
        return None
    if own.item_type == FLOAT or own.length:
        raise TypeError(f"a key cannot be a {type(field).__name__}; use an int, a Decimal, a str or a tuple")
    if isinstance(content, int) and own.item_type != _core.TYPED:  # one of over 64 bits
        own = WHOLE_DECIMAL
    if own.item_type != _core.TYPED:
        return own, content.encode() if isinstance(content, str) else bytes(content)
    encoded = encode(item, own)
    return own, encoded.to_bytes(8, "little", signed=True) if isinstance(encoded, int) else encoded or b""


def _decode_time(type_: ColumnType, zone: datetime.tzinfo | None, count: int) -> Any:
    """Python's own types have microseconds, and the years 1 to 9999. NumPy's hold the other times."""
    try:
        if type_.dtype == "date":
            return datetime.date.fromordinal(count + _EPOCH_DAY)
        microseconds, rest = divmod(count * 10**6, 10**type_.scale)
        span = microseconds * _MICROSECOND
        if not rest:
            return (
                span if type_.dtype == "duration" else (_UTC_EPOCH + span).astimezone(zone) if zone else _EPOCH + span
            )
    except OverflowError, ValueError:
        pass
    return np.array(count).astype(type_.numpy_dtype)[()]


@lru_cache
def find_decoder(type_: ColumnType) -> Callable[[Any], Any] | None:
    """What makes an object from an item as the extension gives it. None if that is the object already."""
    if type_.length:
        return lambda data: np.frombuffer(data, type_.dtype).copy()
    if type_.dtype == "decimal":
        from decimal import Decimal

        return lambda data: Decimal(f"{int.from_bytes(data, 'little', signed=True)}e-{type_.scale}")
    if type_.dtype == "uuid":
        from uuid import UUID

        return lambda data: UUID(bytes=data)
    if type_.item_type != _core.TYPED:
        return None
    return partial(_decode_time, type_, find_zone(type_.time_zone) if type_.time_zone else None)


def list_objects(column: _core.Column) -> list[Any]:
    items, decode = column.tolist(), find_decoder(ColumnType(*column.column_type))
    return [None if item is None else decode(item) for item in items] if decode else items


@lru_cache
def _row_class(names: tuple[str, ...]) -> Any:
    """A name that cannot be an attribute is replaced by its position, as in _1."""
    row: Any = namedtuple("Row", names, rename=True, module="keyless")  # type: ignore[misc]
    cls: Any = row
    cls.__reduce__ = lambda values: (make_row, (names, tuple(values)))
    return cls


def make_row(names: tuple[str, ...], values: Iterable[Any]) -> Any:
    return _row_class(names)._make(values) if any(names) else tuple(values)


def row_decoder(fields: Sequence[Field]) -> Callable[[list[Any]], Any]:
    names = tuple(field.name for field in fields)
    cls = _row_class(names) if len(names) > 1 and any(names) else tuple
    decoders = [(i, decode) for i, field in enumerate(fields) if (decode := find_decoder(field.type))]

    def decode_row(items: list[Any]) -> Any:
        for i, decode in decoders:
            if items[i] is not None:
                items[i] = decode(items[i])
        return tuple.__new__(cls, items) if len(items) > 1 else items[0]

    return decode_row
