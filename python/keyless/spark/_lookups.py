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
from keyless._answers import key_column
from keyless._inputs import BYTES, FLOAT, INT, TEXT, UINT
from keyless.spark._columns import Field, Name, read_array

_TYPES = {FLOAT: types.DoubleType(), TEXT: types.StringType(), BYTES: types.BinaryType()}
_DTYPES = {UINT: "uint64", INT: "int64", FLOAT: "float64"}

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


def _answer(table: keyless.Table, keys: Any, value_type: Any) -> Any:
    """Membership, if there is no value type."""
    nulls = keys.is_null().to_numpy(zero_copy_only=False) if keys.null_count else None
    if nulls is not None:
        keys = keys.fill_null(0 if pa.types.is_integer(keys.type) else "")
    sort = table._sorts[1]
    found = np.empty(len(keys), "bool")
    values = None if value_type is None else np.empty(len(keys), _DTYPES.get(sort, "int64"))
    _core.look_up_column(table, key_column(table, read_array(keys), 0), values, found, 0, 1)
    if values is None:
        return pa.array(found, mask=nulls)
    answers = pa.array(values, mask=~found if nulls is None else ~found | nulls)
    if sort < TEXT:
        try:
            return answers.cast(value_type)
        except pa.ArrowInvalid:  # the values are large but close together, so the table keeps few bits of each
            raise OverflowError(
                "a value exceeds Spark's bigint; build the map with mutable=True for decimals"
            ) from None
    numbers = answers.dictionary_encode()
    return pa.array(_core.value_objects(table, numbers.dictionary.to_numpy()), value_type).take(numbers.indices)


def _look_up(frame: DataFrame, table: keyless.Table, key: Name, result: types.DataType) -> Column:
    field = Field(frame, key, "key")
    if len(table):
        field.require(table._sorts[0], f"the table's key_type {table.info['key_type']}")
    is_membership = isinstance(result, types.BooleanType)
    if is_membership:
        _core.check_membership(table)
    name = _send(table, frame.sparkSession.sparkContext)
    value_type = None if is_membership else to_arrow_type(result)

    def keyless_lookup(keys: pa.Array) -> pa.Array:
        return _answer(_open(name), keys, value_type)

    # The stubs lack the form that goes by type hints, and Spark warns of the others.
    column: Column = arrow_udf(keyless_lookup, result)(field.column)  # type: ignore[call-overload]
    return column


def _checked(table: object) -> keyless.Table:
    if not isinstance(table, keyless.Table):
        raise TypeError(f"expected a Map, Filter or PerfectHash, not {type(table).__name__}; keyless.open reads a file")
    return table


def with_lookup(frame: DataFrame, table: keyless.Table, key: Name, name: str) -> DataFrame:
    """Adds the column `name`: a Map's value or a PerfectHash's number, null for an absent key; or a Filter's boolean.

    A null key gives null. Unsigned values of 64 bits are decimal(20,0), and other integers bigint.
    """
    sort = _checked(table)._sorts[1]
    result = _TYPES.get(sort, types.LongType())
    if isinstance(table, keyless.Filter):
        result = types.BooleanType()
    elif sort == UINT and table.info["value_bits"] == 64:
        result = types.DecimalType(20, 0)
    return frame.withColumn(name, _look_up(frame, table, key, result))


def prune(frame: DataFrame, table: keyless.Table, key: Name) -> DataFrame:
    """Keeps the rows whose key is in the table, and a share of at most fp_rate of the others. Null keys are dropped."""
    return frame.where(_look_up(frame, _checked(table), key, types.BooleanType()))
