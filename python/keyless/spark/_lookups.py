"""Look-ups in Spark's tasks. A table goes to the executors as a file, which each Python process maps once."""

import os
import tempfile
import uuid
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from pyspark import SparkContext, SparkFiles
from pyspark.sql import Column, DataFrame, types
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_type

import keyless
from keyless import _core
from keyless._answers import key_column, raw_dtype
from keyless._core import TEXT
from keyless.spark._columns import Field, Name, read_array

# Spark has no unsigned integers and no 16-bit floats, so those take the next wider type. An mphf has no dtype.
_TYPES: dict[str | None, types.DataType] = {
    "bool": types.BooleanType(),
    "int8": types.ByteType(),
    **dict.fromkeys(["int16", "uint8"], types.ShortType()),
    **dict.fromkeys(["int32", "uint16"], types.IntegerType()),
    **dict.fromkeys(["int64", "uint32", None], types.LongType()),
    "uint64": types.DecimalType(20, 0),
    **dict.fromkeys(["float16", "float32"], types.FloatType()),
    "float64": types.DoubleType(),
    "text": types.StringType(),
    "bytes": types.BinaryType(),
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


def _answer(table: keyless.Table, keys: Any, value_type: Any, strict: bool) -> Any:
    """Membership, if there is no value type."""
    if keys.null_count:
        is_valid = keys.is_valid().to_numpy(zero_copy_only=False)
        places = pa.array(np.cumsum(is_valid) - 1, mask=~is_valid)
        return _answer(table, keys.drop_null(), value_type, strict).take(places)
    found = np.empty(len(keys), "bool")
    values = None if value_type is None else np.empty(len(keys), raw_dtype(_core.DTYPES[table._value_dtype]))
    _core.look_up_column(table, key_column(table, read_array(keys), 0), values, found, 0, 1, strict, 0)
    if values is None:
        return pa.array(found)
    answers = pa.array(values, mask=~found)
    if table._value_type < TEXT:
        return answers.cast(value_type)
    numbers = answers.dictionary_encode()
    return pa.array(_core.value_objects(table, numbers.dictionary.to_numpy()), value_type).take(numbers.indices)


def _look_up(frame: DataFrame, table: keyless.Table, key: Name, is_membership: bool, strict: bool) -> Column:
    field = Field(frame, key, "key")
    if len(table):
        field.require(table._key_type, f"the table's key_type {table.info['key_type']}")
    if is_membership:
        _core.check_membership(table)
    result = types.BooleanType() if is_membership else _TYPES[table.info["value_dtype"]]
    name = _send(table, frame.sparkSession.sparkContext)
    value_type = None if is_membership else to_arrow_type(result)

    def keyless_lookup(keys: pa.Array) -> pa.Array:
        return _answer(_open(name), keys, value_type, strict)

    # The stubs lack the form that goes by type hints, and Spark warns of the others.
    column: Column = arrow_udf(keyless_lookup, result)(field.column)  # type: ignore[call-overload]
    return column


def _checked(table: object) -> keyless.Table:
    if not isinstance(table, keyless.Table):
        raise TypeError(f"expected a Map, Filter or PerfectHash, not {type(table).__name__}; keyless.open reads a file")
    return table


def with_lookup(frame: DataFrame, table: keyless.Table, key: Name, name: str, *, strict: bool = True) -> DataFrame:
    """Adds the column `name`: a Map's value or a PerfectHash's number, null for an absent key; or a Filter's boolean.

    A null key gives null. A malformed key fails the query, or is absent with strict=False.
    """
    return frame.withColumn(name, _look_up(frame, _checked(table), key, isinstance(table, keyless.Filter), strict))


def prune(frame: DataFrame, table: keyless.Table, key: Name, *, strict: bool = True) -> DataFrame:
    """Keeps the rows whose key is in the table, and a share of at most fp_rate of the others.

    Null keys are dropped. A malformed key fails the query, or is dropped with strict=False.
    """
    return frame.where(_look_up(frame, _checked(table), key, True, strict))
