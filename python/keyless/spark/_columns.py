"""Spark's columns: which types they may have, and how the extension reads their Arrow arrays."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_type

from keyless import _core
from keyless._chunks import Chunk
from keyless._types import label

type Name = str | Column
type Names = Name | Sequence[Name]

_FLOATS = (types.FloatType, types.DoubleType)
_ORDERS = (types.IntegralType, types.DateType, types.TimestampType, types.TimestampNTZType)
_KEYS = (*_ORDERS, types.StringType, types.BinaryType, types.BooleanType, types.DecimalType)
_VALUES = (*_KEYS, *_FLOATS, types.DayTimeIntervalType)
_ROLES: dict[str, tuple[tuple[type, ...], str]] = {
    "key": (_KEYS, "an integer, string, binary, boolean, decimal, date or timestamp"),
    "value": (_VALUES, "a number, string, binary, boolean, date, timestamp, day-time interval or array of numbers"),
    "order_by": (_ORDERS, "an integer, date or timestamp"),
}


def read_array(array: Any, name: str = "", length: int = 0) -> Chunk:
    """With a length, the array holds vectors, which Spark sends as lists of any length."""
    if length:
        try:
            array = array.cast(pa.list_(array.type.value_type, length))
        except pa.ArrowInvalid:
            raise ValueError(f"the arrays of {label(name)} differ in length; a table holds vectors of one") from None
    schema, data = array.__arrow_c_array__()
    return _core.column_of_arrow(schema, data, 0, label(name), 0)


class Field:
    """A column whose type suits its role."""

    def __init__(self, frame: DataFrame, name: Name, role: str) -> None:
        if not isinstance(frame, DataFrame):
            raise TypeError(f"expected a Spark DataFrame, not {type(frame).__name__}")
        fields = frame.select(name).schema.fields
        if len(fields) != 1:
            raise ValueError(f"expected one {role} column, not {len(fields)}")
        self.column = functions.col(name) if isinstance(name, str) else name
        self.name, self.type, self.length = fields[0].name, fields[0].dataType, 0
        self.label = f"the {role} column {self.name!r}"
        classes, wanted = _ROLES[role]
        item_type = self.type.elementType if isinstance(self.type, types.ArrayType) else None
        if role == "value" and isinstance(item_type, (types.IntegralType, *_FLOATS)):
            sizes = frame.select(functions.array_size(self.column).alias("size")).where("size > 0").take(1)
            self.length = sizes[0][0] if sizes else 1
        elif not isinstance(self.type, classes):
            raise self.misfit(f"be {wanted}")

    def misfit(self, wanted: str) -> TypeError:
        return TypeError(f"{self.label} is of type {self.type.simpleString()}, and must {wanted}; cast it first")

    def empty_column(self) -> Chunk:
        return read_array(pa.array([], to_arrow_type(self.type, timezone="UTC")), self.name, self.length)

    def require(self, wanted: int, option: str) -> None:
        """Raises unless the extension can read the column as the type of item that the option calls for."""
        column = self.empty_column()
        assert not isinstance(column, list)
        try:
            column.read_as(wanted)
        except TypeError:
            raise self.misfit(f"suit {option}") from None

    def as_order(self) -> Column:
        """For an ordering column: one in the same order, whose Arrow array holds 64-bit integers."""
        # Spark's conversions of a local time go through a time zone, where some hours do not exist.
        if isinstance(self.type, types.TimestampNTZType):
            return self.column
        if isinstance(self.type, types.TimestampType):
            return functions.unix_micros(self.column)
        is_date = isinstance(self.type, types.DateType)
        return (functions.unix_date(self.column) if is_date else self.column).cast("bigint")


def to_fields(frame: DataFrame, names: Names, role: str) -> list[Field]:
    fields = [Field(frame, name, role) for name in ([names] if isinstance(names, str | Column) else names)]
    if not fields:
        raise ValueError(f"expected at least one {role} column")
    return fields
