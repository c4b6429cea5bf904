"""Look-ups in Spark's tasks. A table goes to the executors as a file, which each Python process maps once."""

import os
import tempfile
import uuid
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import SparkContext, SparkFiles
from pyspark.sql import Column, DataFrame, types
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_type

import keyless
from keyless import _core
from keyless._joins import name_answers
from keyless._queries import key_columns, look_up_rows, value_fields
from keyless._types import ColumnType
from keyless._values import ArrowAnswers
from keyless.spark._columns import Field, Names, read_array, to_fields

# Spark has no unsigned integers and no 16-bit floats, so those take the next wider type. Nor has it UUIDs.
_TYPES: dict[str, types.DataType] = {
    "bool": types.BooleanType(),
    "int8": types.ByteType(),
    **dict.fromkeys(["int16", "uint8"], types.ShortType()),
    **dict.fromkeys(["int32", "uint16"], types.IntegerType()),
    **dict.fromkeys(["int64", "uint32"], types.LongType()),
    "uint64": types.DecimalType(20, 0),
    **dict.fromkeys(["float16", "float32"], types.FloatType()),
    "float64": types.DoubleType(),
    "text": types.StringType(),
    **dict.fromkeys(["bytes", "uuid"], types.BinaryType()),
    "date": types.DateType(),
    "duration": types.DayTimeIntervalType(),
}

_sent: WeakKeyDictionary[keyless.Table, tuple[SparkContext, str]] = WeakKeyDictionary()


def _send(table: keyless.Table, context: SparkContext) -> str:
    """The name of the table's file on the executors."""
    if table in _sent and _sent[table][0] is context:
        return _sent[table][1]
    name = f"keyless-{uuid.uuid4().hex}.kl"
    path = os.path.join(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()), name)  # Spark removes it when it stops
    table.save(path)
    context.addFile(path)
    if not table.info["mutable"]:
        _sent[table] = context, name
    return name


@cache
def _open(name: str) -> keyless.Table:
    table: keyless.Table = keyless.open(SparkFiles.get(name))
    return table


def _to_spark_type(type_: ColumnType) -> types.DataType:
    if type_.length:
        return types.ArrayType(_TYPES[type_.dtype])
    if type_.dtype == "timestamp":
        return types.TimestampType() if type_.time_zone else types.TimestampNTZType()
    return types.DecimalType(type_.precision, type_.scale) if type_.dtype == "decimal" else _TYPES[type_.dtype]


def _type_of_answers(table: keyless.Table) -> types.DataType:
    each = [_to_spark_type(field.type) for field in value_fields(table)] or [types.LongType()]
    if len(each) == 1:
        return each[0]
    return types.StructType(list(map(types.StructField, name_answers(table), each, strict=True)))


def _answer(table: keyless.Table, keys: Sequence[Any], result: Any, strict: bool) -> Any:
    """Membership, if there is no type for the result. A time that Spark's microseconds cannot hold is an error."""
    rows = tuple(map(read_array, keys))
    if result is None:
        found = np.empty(len(keys[0]), "bool")
        _core.look_up_columns(table, key_columns(table, rows, None), None, found, 0, 1, strict, 0)
        is_null = reduce(pc.or_, [array.is_null() for array in keys])
        return pc.if_else(is_null, None, found)
    arrays = [pa.array(ArrowAnswers([values], [""], False)) for values in look_up_rows(table, [rows], [""], 1, strict)]
    if len(arrays) == 1:
        return arrays[0].cast(result)
    cast = [array.cast(field.type) for array, field in zip(arrays, result, strict=True)]
    return pa.StructArray.from_arrays(cast, fields=list(result))


def _check_types(table: keyless.Table, fields: list[Field]) -> None:
    """A key of nulls shows on the driver whether the columns can match."""
    nulls = [pa.nulls(1, to_arrow_type(field.type, timezone="UTC")) for field in fields]
    try:
        look_up_rows(table, [tuple(map(read_array, nulls))], [""], 1, True)
    except TypeError:
        if len(fields) > 1:
            raise
        raise fields[0].misfit(f"suit the table's key_type {table.info['key_type']}") from None


def _look_up(frame: DataFrame, table: keyless.Table, key: Names, is_membership: bool, strict: bool) -> Column:
    fields = to_fields(frame, key, "key")
    _check_types(table, fields)
    if is_membership:
        _core.check_membership(table)
    result = types.BooleanType() if is_membership else _type_of_answers(table)
    name = _send(table, frame.sparkSession.sparkContext)
    arrow_result = None if is_membership else to_arrow_type(result, timezone="UTC")

    def keyless_lookup(*keys: pa.Array) -> pa.Array:
        return _answer(_open(name), keys, arrow_result, strict)

    # The stubs lack the form that goes by type hints, and Spark warns of the others.
    column: Column = arrow_udf(keyless_lookup, result)(*(field.column for field in fields))  # type: ignore[call-overload]
    return column


def _checked(table: object) -> keyless.Table:
    if not isinstance(table, keyless.Table):
        raise TypeError(f"expected a Map, Filter or PerfectHash, not {type(table).__name__}; keyless.open reads a file")
    return table


def with_lookup(
    frame: DataFrame, table: keyless.Table, key: Names, name: str | None = None, *, strict: bool = True
) -> DataFrame:
    """Adds the column `name`: a Map's value or a PerfectHash's number, null for an absent key; or a Filter's boolean.

    Several value columns make a struct. With no name, each is added by itself, and named as Table.join names it.
    A null key gives null. A malformed key fails the query, or is absent with strict=False.
    """
    answers = _look_up(frame, _checked(table), key, isinstance(table, keyless.Filter), strict)
    if name is not None:
        return frame.withColumn(name, answers)
    own, names = name_answers(table), name_answers(table, frame.columns)
    columns = [answers.getField(each) for each in own] if len(own) > 1 else [answers]
    return frame.select("*", *(column.alias(each) for column, each in zip(columns, names, strict=True)))


def prune(frame: DataFrame, table: keyless.Table, key: Names, *, strict: bool = True) -> DataFrame:
    """Keeps the rows whose key is in the table, and a share of at most fp_rate of the others.

    Null keys are dropped. A malformed key fails the query, or is dropped with strict=False.
    """
    return frame.where(_look_up(frame, _checked(table), key, True, strict))
