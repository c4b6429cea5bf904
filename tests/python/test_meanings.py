"""A column keeps its meaning on its way to a table and back: its name, its zone and its type."""

import collections
import datetime
from decimal import Decimal

import duckdb
import keyless
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

Swapped = collections.namedtuple("Swapped", "b other a")
Ordered = collections.namedtuple("Ordered", "a b")


@pytest.mark.parametrize(
    "expression",
    [
        "'10:00:00+02'::timetz",
        "'101'::bit",
        "interval 3000000 hour",
        "interval '-1 month 2 days -3.000004 seconds'",
        f"{2**128 - 1}::uhugeint",
        f"'{-(2**127)}'::hugeint",
        f"'{10**50}'::bignum",
        "null::interval",
        "'infinity'::timestamp",
        "'-infinity'::date",
        "'24:00:00'::time",
        "'10:00:00.123456789'::time_ns",
        "'2027-01-01 00:00:00.123456789+00'::timestamptz_ns",
        "{'a': [uuid '00000000-0000-0000-0000-000000000007'], 'b': map {1: 'x'::enum('x')}, 'c': [1.5]::float[1]}",
        "union_value(x := 1)",
        "'{}'::json",
        "null",
    ],
)
def test_a_join_gives_duckdb_its_own_columns_back(expression):
    relation = duckdb.sql(f"select 1::hugeint k, {expression} x")
    joined = keyless.Map({Decimal(1): 10}).join(relation, on="k")
    assert joined.types[:2] == relation.types
    assert joined.select("x::varchar, value").fetchall() == [(relation.select("x::varchar").fetchall()[0][0], 10)]


def test_what_duckdb_cannot_pass_exactly_is_refused():
    for expression in ["[interval 3000000 hour]", "{'a': '101'::bit}", "1::variant"]:
        with pytest.raises(TypeError, match="column 'x' holds .* cannot give back exactly"):
            keyless.Map({1: 10}).join(duckdb.sql(f"select 1 k, {expression} x"), on="k")
    for expression in ["'101'::bit", "5::bignum"]:
        with pytest.raises(TypeError, match="column 'x' holds .* cast it to VARCHAR"):
            keyless.Map(duckdb.sql(f"select 1 k, {expression} x"))
    for expression in [f"{2**128 - 1}::uhugeint", f"{10**38}::hugeint"]:
        with pytest.raises((OSError, duckdb.Error), match="column 'x' has an integer of over 38 digits"):
            keyless.Map(duckdb.sql(f"select 1 k, {expression} x"))
    assert keyless.Map(duckdb.sql(f"select 1 k, {10**38 - 1}::uhugeint x"))[1] == 10**38 - 1
    with pytest.raises(ValueError, match="microseconds cannot hold"):
        keyless.Map([1], np.array([1], "m8[ns]")).join(duckdb.sql("select 1 k"), on="k")


def test_duckdb_gets_half_floats_as_floats():
    table = keyless.Map({"k": [1], "x": np.array([0.5], "f2"), "y": np.array([[1, 2]], "f2")}, key="k")
    assert table.join(duckdb.sql("select unnest([1, 2]) k")).fetchall() == [(1, 0.5, (1, 2)), (2, None, None)]


def test_named_tuples_and_index_levels_are_matched_by_name():
    columns = {"a": [1, 2], "b": [2, 1], "v": [10, 20]}
    table, frame = keyless.Map(columns, key=["a", "b"], mutable=True), pd.DataFrame({"b": [2], "a": [1]})
    index = frame.set_index(["b", "a"]).index
    for keys in [frame.itertuples(), frame.itertuples(index=False), index, [Swapped(2, "x", 1)], [(1, 2)]]:
        assert table.get_many(keys).tolist() == [10]
    assert table.get_many([(2, 1), Swapped(2, 0, 1), None, Ordered(2, 1)], 0).tolist() == [20, 10, 0, 20]
    table[Swapped(2, 0, 1)] += 1
    assert table[1, 2] == 11
    for excluded in [index, [Swapped(2, 0, 1)]]:
        exact = keyless.Filter({"a": [2], "b": [1]}, key=["a", "b"], exclude=excluded, fp_rate=1)
        assert (2, 1) in exact and (1, 2) not in exact
    assert keyless.Map([Ordered(1, 2), Swapped(3, 0, 4)], [5, 6])[4, 3] == 6
    assert keyless.Map(index, [7]).get_many(frame[["a", "b"]]).tolist() == [7]
    assert keyless.Map(index.set_names([None, None]), [7])[2, 1] == 7
    misplaced = frame.rename(columns={"a": "c"})
    for keys in [misplaced, misplaced.itertuples(index=False)]:
        with pytest.raises(ValueError, match="has 'b' in another place"):
            table.get_many(keys)


@pytest.mark.parametrize("fp_rate", [2**-32, 1])
def test_a_string_with_too_few_or_too_many_fields_is_malformed(fp_rate):
    table = keyless.Map({"k": ["a"], "j": ["b"], "v": [1]}, key=["k", "j"], fp_rate=fp_rate)
    assert table["a\tb"] == table.get_many(["a\tb"])[0] == 1
    for key in ["a", "a\tb\tc"]:
        for call in [table.get, lambda key: table.get_many(pd.Series([key])), lambda key: table.get_arrow([key])]:
            with pytest.raises(ValueError, match="a tuple of 2 strings"):
                call(key)
        assert fp_rate == 1 or table.get(key, strict=False) is None


def test_an_extension_type_is_understood_or_refused():
    flags = pa.array([1, 0], pa.int8()).view(pa.bool8())
    assert bytes(keyless.Map([1, 2], flags)) == bytes(keyless.Map([1, 2], [True, False]))
    assert keyless.Map([1], pa.array(["{}"], pa.json_()))[1] == "{}"
    with pytest.raises(ValueError, match="neither 0 nor 1"):
        keyless.Map([1], pa.array([2], pa.int8()).view(pa.bool8()))
    periods = pa.array(pd.Series(pd.period_range("2027-01", periods=1, freq="M")))
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2, 2)))
    intervals = pa.array(pd.Series(pd.interval_range(0, 1)))
    for array in [periods, tensors, intervals, pa.DictionaryArray.from_arrays([0], periods)]:
        for data in [array, pa.table({"x": array})]:
            for call in [lambda data: keyless.Map([1], data), keyless.Filter, keyless.Filter([684]).contains_many]:
                with pytest.raises(TypeError, match="extension type"):
                    call(data)


def test_a_dict_that_may_hold_columns_or_vectors_is_refused():
    for columns in [{"id": [1, 2], "v": [10, 20]}, {"v": np.array([0.5, 2]), "id": np.array([1, 2])}]:
        with pytest.raises(TypeError, match="columns or vectors"):
            keyless.Map(columns)
        assert keyless.Map(columns, key="id")[2] == columns["v"][1]
        assert keyless.Map(columns.items())["id"].tolist() == [1, 2]
    assert keyless.Map({"a": [0.5, 1.0], "b": [2.0, 3.0]})["b"].tolist() == [2, 3]
    assert "id" in keyless.Filter({"id": ["a", "b"]})
    assert keyless.Filter({"id": ["a"]}, key="id").contains_many({"id": ["a", "b"]}).tolist() == [True, False]


def test_an_unknown_zone_is_an_error(monkeypatch):
    times = pa.array([0], pa.timestamp("us", "Europe/Berln"))
    with pytest.raises(ValueError, match="'Europe/Berln' is unknown"):
        keyless.Map([1], times)
    with monkeypatch.context() as patch:  # as on a machine that has such a zone
        patch.setattr(keyless._layout, "find_zone", lambda _: None)
        table = keyless.Map([1], times)
    for call in [lambda: table[1], lambda: table.join(pd.DataFrame({"k": [1]}), "k")]:
        with pytest.raises(ValueError, match="'Europe/Berln' is unknown"):
            call()
    assert table.get_many([1]).tolist() == [datetime.datetime(1970, 1, 1)]


@pytest.mark.parametrize("zone", ["+05:30", "-13:00", "dateutil/Europe/Berlin"])
def test_a_time_in_any_of_pandas_zones_keeps_its_instant(zone):
    times = pd.to_datetime(["2027-07-01"]).tz_localize(zone)
    for values in [times, list(times)]:
        table = keyless.Map([1], values)
        assert table[1].isoformat() == times[0].isoformat()
        assert table.join(pl.DataFrame({"k": [1]}), "k")["value"][0] == times[0]
