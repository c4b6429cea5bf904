"""Spark's columns: which types they may have, and how the extension reads their Arrow arrays."""

from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_type

from keyless import _core

Name = str | Column

_KEYS = {types.IntegralType: "int", types.StringType: "text", types.BinaryType: "bytes"}
_VALUES = _KEYS | {types.BooleanType: "uint", types.FloatType: "float", types.DoubleType: "float"}
_ORDERS = {
    types.IntegralType: "int",
    types.DateType: "date",
    types.TimestampType: "time",
    types.TimestampNTZType: "local time",
}
_ROLES: dict[str, tuple[dict[Any, str], str]] = {
    "key": (_KEYS, "an integer, string or binary"),
    "value": (_VALUES, "an integer, boolean, float, double, string or binary"),
    "order_by": (_ORDERS, "an integer, date or timestamp"),
}


def read_array(array: Any) -> _core.Column:
    return _core.columns_of_arrow(*array.__arrow_c_array__())[0]


class Field:
    """A column whose type suits its role. `type_name` is keyless's name for that type."""

    def __init__(self, frame: DataFrame, name: Name, role: str) -> None:
        if not isinstance(frame, DataFrame):
            raise TypeError(f"expected a Spark DataFrame, not {type(frame).__name__}")
        fields = frame.select(name).schema.fields
        if len(fields) != 1:
            raise ValueError(f"expected one {role} column, not {len(fields)}")
        self.column = functions.col(name) if isinstance(name, str) else name
        self.type = fields[0].dataType
        self.label = f"the {role} column {fields[0].name!r}"
        names, wanted = _ROLES[role]
        self.type_name = next((names[each] for each in names if isinstance(self.type, each)), "")
        if not self.type_name:
            raise self._misfit(f"be {wanted}")

    def _misfit(self, wanted: str) -> TypeError:
        return TypeError(f"{self.label} is of type {self.type.simpleString()}, and must {wanted}; cast it first")

    def empty_column(self) -> _core.Column:
        return read_array(pa.array([], to_arrow_type(self.type)))

    def require(self, wanted: int, option: str) -> None:
        """Raises unless the extension can read the column as the type of item that the option calls for."""
        try:
            self.empty_column().read_as(wanted)
        except TypeError:
            raise self._misfit(f"suit {option}") from None

    def as_order(self) -> Column:
        """For an ordering column: one in the same order, whose Arrow array holds 64-bit integers."""
        if self.type_name == "local time":  # Spark's conversions go through a time zone, where some hours do not exist
            return self.column
        if self.type_name == "time":
            return functions.unix_micros(self.column)
        return (functions.unix_date(self.column) if self.type_name == "date" else self.column).cast("bigint")
