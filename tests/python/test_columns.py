"""Typed and compound keys, several values and joins give the same answers and bytes from every library."""

import collections
import csv
import datetime
import json
import pickle
import random
import uuid
from decimal import Decimal
from pathlib import Path

import keyless
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from . import frames
from .frames import KEY_TYPES, VALUE_TYPES

DAY, NOON = datetime.date(2027, 1, 4), datetime.datetime(2027, 1, 4, 12)
PRICES = {
    "shop": ["north", "north", "south"],
    "sku": ["a-1", "b-2", "a-1"],
    "price": [9.5, None, 8.0],
    "since": [DAY, DAY, None],
    "embedding": np.arange(6, dtype="float32").reshape(3, 2),
}


def draw_case(seed, key_types=KEY_TYPES, value_types=VALUE_TYPES):
    """The first seeds give each type a turn as the only key and the only value."""
    source, keys, values = random.Random(seed), [name for name in KEY_TYPES if name in key_types], list(value_types)
    if seed < len(values):
        chosen = [keys[seed % len(keys)]], [values[seed]]
    else:
        chosen = source.choices(keys, k=source.randint(1, 3)), source.choices(values, k=source.randint(1, 6))
    table, rows = frames.draw_frame(source, *chosen, source.choice([20, 70, 1100]))
    return source, table, rows, *chosen


def shown_types(table):
    return [column["type"] for column in table.info["key_columns"] + table.info["value_columns"]]


def plain(value):
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("seed", range(60))
def test_a_join_equals_a_left_join_in_polars(seed):
    source, right, keys, key_types, value_types = draw_case(seed)
    on = right.column_names[: len(key_types)]
    table = keyless.loads(bytes(keyless.Map(right, key=on)))
    assert shown_types(table) == key_types + value_types
    queries = source.choices(keys + frames.draw_rows(source, key_types, len(keys), 0.3), k=source.choice([0, 50, 2100]))
    left = frames.to_table(queries, key_types, "k").append_column("v0", pa.array(range(len(queries)), pa.int64()))
    expected = pl.DataFrame(left).join(pl.DataFrame(right), on=on, how="left", maintain_order="left")

    joined = table.join(pl.DataFrame(left))
    assert joined.schema == expected.schema and joined.equals(expected)
    others = table.join(frames.in_other_layouts(source, left))
    others.validate(full=True)
    assert pl.DataFrame(others.drop_columns(left.column_names)).equals(expected.drop(left.column_names))
    in_pandas = pa.Table.from_pandas(table.join(frames.to_pandas(left)))
    assert in_pandas.drop_columns(on).to_pylist() == others.drop_columns(on).to_pylist()

    rows = [tuple(row.values()) for row in others.drop_columns(left.column_names).to_pylist()]
    members = set(keys)
    assert table.contains_many(queries).tolist() == [query in members for query in queries]
    for query, row in zip(queries[:20], rows, strict=False):
        answer = table.get(query if len(query) > 1 else query[0], "absent")
        fields = tuple(map(plain, answer if isinstance(answer, tuple) else [answer]))
        assert fields == (row if query in members else ("absent",))


@pytest.mark.parametrize("seed", range(50))
def test_arrow_numpy_pandas_and_polars_give_the_same_bytes(seed):
    source, table, _, key_types, value_types = draw_case(seed)
    key = table.column_names[: len(key_types)]
    expected = bytes(keyless.Map(table, key=key))
    for form in [
        table.to_reader(33),
        frames.in_other_layouts(source, table),
        {name: frames.to_numpy(table[name]) for name in table.column_names},
        frames.to_pandas(table),
        table if "uuid" in key_types + value_types else pl.DataFrame(table),  # Polars turns UUIDs into bytes.
    ]:
        assert bytes(keyless.Map(form, key=key)) == expected


OBJECT_TYPES = ["int64", "uint64", "bool", "text", "bytes", "date", "timestamp[us]", "timestamp[us, Europe/Oslo]"]
OBJECT_TYPES += ["decimal(38,10)", "uuid", "float64", "duration[us]", "float64[1]", "int64[2]"]


@pytest.mark.parametrize("seed", range(24))
def test_python_objects_give_the_same_bytes(seed):
    _, table, _, key_types, _ = draw_case(seed, OBJECT_TYPES, OBJECT_TYPES)
    key = table.column_names[: len(key_types)]
    expected = keyless.Map(table, key=key)
    if all(column.null_count < len(column) for column in table.columns) and len(table) > 2:
        assert bytes(keyless.Map(table.to_pydict(), key=key)) == bytes(expected)
    Key, Value = collections.namedtuple("Key", key), collections.namedtuple("Value", table.column_names[len(key) :])
    pairs = [(Key(*row[: len(key)]), Value(*row[len(key) :])) for row in zip(*table.to_pydict().values(), strict=True)]
    assert keyless.Map(iter(pairs)).join(table.select(key)).to_pylist() == table.to_pylist()


@pytest.mark.parametrize("seed", range(30))
def test_duckdb_gives_the_same_bytes_and_takes_a_join(seed):
    duckdb = pytest.importorskip("duckdb")
    # DuckDB has no half floats, keeps a zone for a connection and not a column, and gives intervals for durations.
    types = [name for name in VALUE_TYPES if name != "float16" and ", " not in name and "duration" not in name]
    _, table, _, key_types, _ = draw_case(seed, types, types)
    key = table.column_names[: len(key_types)]
    with duckdb.connect(config={"threads": 1}) as database:
        relation = database.from_arrow(table)
        built = keyless.Map(relation, key=key)
        assert bytes(built) == bytes(keyless.Map(table, key=key))
        joined = built.join(relation.select(*key))
        assert (joined.types, joined.fetchall()) == (relation.types, relation.fetchall())


def to_cell(value):
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1)
    return (
        value.isoformat() if isinstance(value, datetime.date) else f"{value:f}" if isinstance(value, Decimal) else value
    )


@pytest.mark.parametrize("seed", range(34))
def test_the_command_line_gives_the_same_bytes_from_csv(folder, command, seed):
    types = [name for name in VALUE_TYPES if name not in ("bytes", "duration[ms]")]
    _, table, _, key_types, value_types = draw_case(seed, types, types)
    key, value = table.column_names[: len(key_types)], table.column_names[len(key_types) :]
    if "text" in value_types:  # An empty cell is an empty string there.
        table = table.drop_null()
    with open("rows.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table.column_names, *(map(to_cell, row.values()) for row in table.to_pylist())])
    options = {"key": key, "value": value, "key-type": key_types, "value-type": value_types, "meta": ["as_of=today"]}
    command(
        "build", "map", "rows.csv", "-qo", "t.kl", *(f"--{name}={','.join(each)}" for name, each in options.items())
    )
    built = keyless.Map(table, key=key, metadata={"as_of": "today"})
    assert Path("t.kl").read_bytes() == bytes(built)
    shown = json.loads(command("info", "t.kl", "--json"))
    assert built.info == shown | {"bits_per_key": pytest.approx(shown["bits_per_key"])}


def test_several_values_are_a_named_tuple_and_a_tuple_of_arrays():
    table = keyless.Map(PRICES, key=["shop", "sku"])
    row = pickle.loads(pickle.dumps(table["north", "a-1"]))
    assert (row.price, row.since, row.embedding.tolist(), row.embedding.dtype) == (9.5, DAY, [0, 1], "float32")
    with pytest.raises(KeyError) as caught:
        table["west", "a-1"]
    assert caught.value.args == (("west", "a-1"),)
    with pytest.raises(KeyError) as caught:
        table.get_many(pa.table({"sku": ["a-1", "c-3"], "other": [1, 2], "shop": ["north", "north"]}))
    assert caught.value.args == (("north", "c-3"),)
    keys = [("south", "a-1"), ("north", "b-2"), ("west", "a-1")]
    price, since, embedding = table.get_many(keys, None)
    assert (price.tolist(), since.tolist()) == ([8.0, None, None], [None, DAY, None])
    assert embedding.tolist() == [[4, 5], [2, 3], [None, None]]
    price, since, embedding = table.get_many(keys, (-1, datetime.date.min, [7, 8]))
    assert (price.tolist(), since.tolist()) == ([8.0, None, -1], [None, DAY, datetime.date.min])
    assert (type(embedding), embedding.dtype, embedding[2].tolist()) == (np.ndarray, "float32", [7, 8])
    assert repr(table).startswith("<keyless.Map: 3 (text, text) keys to (float64, date, float32[2]), slots")


@pytest.mark.parametrize("change", [np.asfortranarray, lambda vectors: vectors.astype(">f4"), list, iter])
def test_vectors_in_any_layout_come_back_as_one_array(change):
    vectors = np.arange(24, dtype="float32").reshape(4, 6)[::-1, :3]
    table = keyless.Map(range(4), change(vectors))
    assert bytes(table) == bytes(keyless.Map(range(4), vectors))
    answers = table.get_many([3, 9, 0], np.nan)
    assert (answers.dtype, answers[::2].tolist(), np.isnan(answers[1]).all()) == (
        "float32",
        vectors[::-3].tolist(),
        True,
    )


@pytest.mark.parametrize(
    ("key", "same", "other"),
    [
        (DAY, [np.datetime64("2027-01-04"), datetime.datetime(2027, 1, 4), pd.Timestamp(DAY)], NOON),
        (
            NOON,
            [np.datetime64("2027-01-04T12"), pd.Timestamp(NOON).as_unit("ns")],
            np.datetime64("2027-01-04T12:00:00.000000001"),
        ),
        (
            NOON.replace(tzinfo=frames.OSLO),
            [NOON.replace(hour=11, tzinfo=datetime.UTC)],
            NOON.replace(tzinfo=datetime.UTC),
        ),
        (Decimal("2.00"), [Decimal("2"), Decimal("2.0000"), 2, np.int8(2)], Decimal("2.001")),
        (uuid.UUID(int=1), [uuid.UUID(int=1).bytes], bytes(16)),
        (Decimal(10**20), [10**20], -(10**20)),
        (1, [Decimal("1.0"), True], Decimal("1.5")),
        (("a\tb", "c"), [("a\tb", b"c")], ("a", "b\tc")),
        ((-1, "a"), [(np.int8(-1), np.str_("a"))], (None, "a")),
    ],
)
def test_equal_keys_are_one_key_whatever_their_type(key, same, other):
    table = keyless.Map({key: 1}, mutable=True)
    for number, each in enumerate(same):
        table[each] = number
        assert table[key] == table[each] == table.get_many([each])[0] == number
    assert other not in table and not table.contains_many([other])[0]
    with pytest.raises(KeyError):
        table[other] = 1


def test_times_that_python_cannot_hold_come_back_as_numpys():
    for times in [np.array([1, "NaT"], "M8[ns]"), np.array([-1, "NaT"], "m8[ns]"), np.array([10**7, "NaT"], "M8[D]")]:
        table = keyless.Map([0, 1], times)
        assert bytes(keyless.Map([0, 1], iter(times))) == bytes(table)
        assert (table[0], table[1], table.get_many([0, 1]).tobytes()) == (times[0], None, times.tobytes())


@pytest.mark.parametrize(
    ("key", "value", "error", "message"),
    [
        (pa.array([1, None]), [1, 2], ValueError, "row 1 of the key column 'k' is null"),
        ([0.5, 1.0], [1, 2], TypeError, "key column 'k'.*float64; cast"),
        ([1, 2], pa.array([[1], [2]]), TypeError, "column 'v' holds lists.*pl.Array"),
        ([1, 2], pa.array([1, 2], pa.decimal256(50, 0)), TypeError, "column 'v' holds decimals of more than 38.*cast"),
        ([1, 2], pl.Series([datetime.time(1)] * 2), TypeError, "column 'v' holds times of day"),
        ([1, 2], pl.Series([{"a": 1}] * 2), TypeError, "column 'v' holds structs.*unnest"),
        ([1, 2], np.array([1j, 2j]), TypeError, "column 'v' holds complex128"),
        ([1, 2], [1, 1j], TypeError, "row 1 of the value column 'v'.*complex"),
        ([1, 2], pa.array([[1], [None]], pa.list_(pa.int8(), 1)), ValueError, "row 1 of column 'v' is a vector with a"),
        ([1, 2], pa.array([0, 1]).view(pa.date64()), ValueError, "row 1 of column 'v' is a date64"),
        ([1, 2], [DAY, NOON], TypeError, "row 1 of the value column 'v': expected date"),
        ([1, 2], [NOON, NOON.replace(tzinfo=datetime.UTC)], TypeError, "row 1 of the value column 'v'"),
        ([1, 2], [Decimal(1), Decimal("NaN")], ValueError, "row 1 of the value column 'v'"),
        ([1, 2], [Decimal("1e-30"), Decimal("1e9")], OverflowError, "row 1 of the value column 'v'"),
        ([1, 2], [[0.5], [2**53 + 1]], OverflowError, "row 1 of the value column 'v'"),
        ([1, 2], [0.5, 2**53 + 1], OverflowError, "row 1 of the value column 'v'"),
        ([1, 2], [1, 2, 3], ValueError, "2 items in 'k' and 3 items in 'v'"),
    ],
)
def test_bad_data_is_named_by_its_column_and_row(key, value, error, message):
    with pytest.raises(error, match=message):
        keyless.Map({"k": key, "v": value}, key="k")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: table.join({"shop": ["a"], "sku": [1]}), '"sku" has type text, which int64 cannot match'),
        (lambda table: table.join({"shop": ["a", "b"], "sku": ["a", 1]}), "row 1 of the key column 'sku'"),
        (lambda table: table.join({"shop": ["a"]}), "no column has that name"),
        (lambda table: table.join({"shop": ["a"]}, on="shop"), "2 columns, not 1"),
        (lambda table: table.join(pl.LazyFrame({"shop": ["a"]})), "collect"),
        (lambda table: table.join(PRICES | {"price_right": [1, 2, 3]}), "two columns named 'price_right'"),
        (lambda table: table["north", "a-1", 1], "2 columns, not 3"),
        (lambda _: keyless.Filter([uuid.UUID(int=0)]).contains_many([bytes(16), b""]), "position 1: .* must be 16"),
        (lambda _: keyless.Map(pl.DataFrame(PRICES)), "key= and value="),
        (lambda _: keyless.Map({"a": 1}).join({"k": ["a"]}), "on="),
        (lambda _: keyless.Filter([1], metadata={"a": 1}), "metadata"),
        (lambda _: keyless.Map([1], [None], mutable=True), "null"),
        (lambda _: keyless.Filter([(1, 2), (1, 2, 3)]), "position 1: expected a tuple of 2"),
    ],
)
def test_a_mistaken_call_says_what_is_wrong(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(keyless.Map(PRICES, key=["shop", "sku"]))


def test_a_join_gives_back_the_callers_kind_of_frame():
    table, orders = keyless.Map({"id": [1, 2], "n": [2**60 + 1, 5]}, key="id"), {"id": [2, 3, 1]}
    expected = [5, None, 2**60 + 1]
    assert table.join(orders)["n"].tolist() == expected
    assert table.join(np.array([(2,), (3,), (1,)], [("id", "int8")]))["n"].tolist() == expected
    assert table.join(pa.record_batch(orders)) == pa.record_batch(orders | {"n": expected})
    assert table.join(pa.table(orders).to_reader(2)).read_all() == pa.table(orders | {"n": expected})
    frame = pd.DataFrame({0: [1, 2, 3], "n": 0}, index=pd.Index([2, 3, 2], name="id"))
    assert table.join(frame, suffix="2").equals(frame.assign(n2=pd.array([5, None, 5], "Int64")))
    assert keyless.Filter([1]).join(pl.DataFrame({"id": [1, 2, None]}), "id")["present"].to_list() == [
        True,
        False,
        False,
    ]
    assert pl.Series(keyless.PerfectHash([7]).get_arrow([7, None])).to_list() == [0, None]


def test_threads_share_a_long_join_of_short_chunks_and_its_answers_outlive_the_table():
    keys = np.arange(150_000)
    right = pl.DataFrame({"k": keys[::2], "n": keys[::2]}).with_columns(
        s=pl.col("n").cast(str).str.zfill(pl.col("n") // 7000)
    )
    left = pa.Table.from_batches(pa.table({"k": keys}).to_batches(777))
    expected = pl.DataFrame(left).join(right, on="k", how="left", maintain_order="left")
    for frame in [left, pl.DataFrame(left)]:
        assert pl.DataFrame(keyless.Map(right, key="k").join(frame, threads=2)).equals(expected)


def test_the_other_kinds_and_options_take_a_frame():
    frame = pl.DataFrame({"id": [uuid.UUID(int=1).bytes] * 3, "day": [DAY, DAY, datetime.date.max], "n": [1, 2, 4]})
    key, first = ["id", "day"], frame.row(0)[:2]
    assert keyless.Map(frame, key=key, on_duplicate="sum")[first] == 3
    assert keyless.Map(frame, key=key, counts=True)[first] == 2
    assert keyless.Map(frame, key=key, row_numbers=True, on_duplicate="last")[first] == 1
    assert sorted(set(keyless.PerfectHash(frame, key=key, on_duplicate="first").index_many(frame))) == [0, 1]
    for exclude in [frame[:1], [first]]:
        assert keyless.Filter(frame[2:], key=key, exclude=exclude, fp_rate=1).contains_many(frame).tolist() == [0, 0, 1]
    assert keyless.Map(["ACG"], [(DAY, 1)], key_type="kmer:3").get_kmers("ACGG", None)[0].tolist() == [DAY, None]
    assert keyless.Map([1, 2], [3, None], value_type="float").get_many([1, 2]).tolist() == [3.0, None]
    waits = keyless.Map({1: datetime.timedelta(1)}, mutable=True)
    waits[1] *= 2
    assert waits[1] == datetime.timedelta(2)


def test_keys_that_were_joined_by_tabs_answer_tuples_and_joins():
    table = keyless.Map({"north\ta-1": 5})
    orders = pl.DataFrame({"shop": ["north", "north", None], "sku": ["a-1", "b-2", "a-1"]})
    assert table["north", "a-1"] == keyless.Map({("north", "a-1"): 5})["north\ta-1"] == 5
    assert (
        table.join(orders, ["shop", "sku"])["value"].to_list()
        == table.get_many(orders, None).tolist()
        == [5, None, None]
    )


def test_text_that_is_not_utf8_never_reaches_arrow():
    data = bytes(keyless.Map({1: "café au lait"})).replace("é".encode(), b"\xc3(")
    with pytest.raises(keyless.FormatError, match="UTF-8"):
        keyless.loads(data, verify=False).get_arrow([1])
