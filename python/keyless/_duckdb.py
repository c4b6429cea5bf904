"""SQL that takes a DuckDB relation's columns through Arrow, which changes some of DuckDB's types."""

from collections.abc import Sequence
from typing import Any

from keyless._chunks import Chunk, Rows
from keyless._types import ColumnType

# Types by their ids. These come back from Arrow as they were.
_EXACT = {
    *["null", "boolean", "float", "double", "decimal", "varchar", "blob", "uuid", "enum", "date", "time", "time_ns"],
    *["tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger", "ubigint"],
    *["timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", "timestamp with time zone", "timestamptz_ns"],
}
_NESTED = {"list", "array", "struct", "tuple", "map", "union"}
_WIDE_INTEGERS = {"hugeint", "uhugeint"}
_EXACT_AS_TEXT = _WIDE_INTEGERS | {"bignum", "bit", "interval", "time with time zone"}


def quote_sql(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _is_exact(type_: Any) -> bool:
    if type_.id not in _NESTED:
        return type_.id in _EXACT
    return all(_is_exact(child) for _, child in type_.children if not isinstance(child, int))  # an array has its size


def _for_table(column: str, name: str, type_: Any) -> str:
    if type_.id == "uuid":  # Arrow would get its text
        return f"{column}::BLOB"
    if type_.id in _WIDE_INTEGERS:
        message = f"column {name!r} has an integer of over 38 digits; cast it to VARCHAR".replace("'", "''")
        decimal = f"TRY_CAST({column} AS DECIMAL(38, 0))"
        return f"CASE WHEN {column} IS NOT NULL AND {decimal} IS NULL THEN error('{message}') ELSE {decimal} END"
    if not _is_exact(type_):
        cure = "select epoch_us() of it, or cast it" if type_.id == "interval" else "cast it"
        raise TypeError(f"column {name!r} holds {type_}, which a table cannot; {cure} to VARCHAR")
    return column


def select_for_table(relation: Any, positions: Sequence[int]) -> list[str]:
    """Expressions for columns that are to be keys or values. Their chunks must go through with_uuids."""
    names, types = relation.columns, relation.types
    return [f"{_for_table(f'#{i + 1}', names[i], types[i])} AS {quote_sql(names[i])}" for i in positions]


def with_uuids(rows: Rows, types: Sequence[Any]) -> Rows:
    def retype(chunk: Chunk, type_: Any) -> Chunk:
        return chunk.with_type(ColumnType("uuid")) if type_.id == "uuid" and not isinstance(chunk, list) else chunk

    return tuple(map(retype, rows, types, strict=True))


def select_for_return(relation: Any) -> list[str]:
    """Expressions for all the columns, in forms that a cast to their own types restores exactly."""
    expressions = []
    for i, (name, type_) in enumerate(zip(relation.columns, relation.types, strict=True)):
        if type_.id not in _EXACT_AS_TEXT and not _is_exact(type_):
            raise TypeError(
                f"column {name!r} holds {type_}, which a join cannot give back exactly; "
                "leave it out, or cast it to VARCHAR"
            )
        expressions.append(f"#{i + 1}{'::VARCHAR' * (type_.id in _EXACT_AS_TEXT)} AS column{i}")
    return expressions
