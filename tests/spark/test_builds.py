"""A build on Spark gives the bytes and the errors of a build on one machine."""

import re
from pathlib import Path

import keyless
import numpy as np
import pyarrow as pa
import pytest
from keyless.spark import _driver, _tasks, build_filter, build_map, build_perfect_hash, with_lookup
from pyspark import TaskContext
from pyspark.sql.functions import expr

MANY = 600_000  # enough for several parts


def rows(spark, count, *columns):
    return spark.range(0, count, 1, 2).selectExpr(*columns)


def same(table, expected):
    return type(table) is type(expected) and bytes(table) == bytes(expected)


@pytest.mark.parametrize(
    ("count", "key", "value", "options", "method", "value_type"),
    [
        (MANY, "id * 7 - 99", "id % 200", {"fp_rate": 2**-4}, "ribbon", "uint"),
        (MANY, "concat('k', id)", "int(id - 1)", {"seed": 5}, "slots", "int"),
        (MANY, "id", "if(id % 50 = 0, concat('é', id % 7), '')", {"fp_rate": 1}, "entropy", "text"),
        (1000, "unhex(md5(string(id)))", "id", {"mutable": True}, "slots", "int"),
        (1000, "id", "id % 2 = 0", {"method": "ribbon"}, "ribbon", "uint"),
        (1000, "id", "float(id / 4)", {"method": "slots"}, "slots", "float"),
    ],
)
def test_a_map_has_the_same_bytes(spark, count, key, value, options, method, value_type):
    frame = rows(spark, count, f"{key} as k", f"{value} as v")
    table = build_map(frame, "k", "v", shares=4, **options)
    assert (table.info["method"], table.info["value_type"]) == (method, value_type)
    assert same(table, keyless.Map(frame.toArrow(), **options))


def test_typed_columns_have_the_same_bytes_and_come_back_from_look_ups(spark):
    keys = {"shop": "concat('s', id % 7)", "day": "date_from_unix_date(int(id div 7))"}
    values = {
        "price": "cast(nullif(id, 5) / 4 as decimal(10, 2))",
        "since": "timestamp_micros(id)",
        "local": "timestamp_ntz'2027-01-04 00:00:00'",
        "wait": "make_dt_interval(0, 0, 0, id)",
        "note": "if(id % 3 = 0, null, string(id))",
        "embedding": "if(id = 9, null, array(float(id), float(0.5)))",
    }
    frame = rows(spark, 500, *(f"{sql} as {name}" for name, sql in (keys | values).items()))
    table, local = build_map(frame, list(keys), list(values), shares=2, metadata={"a": "b"}), frame.toArrow()
    vectors = local.set_column(7, "embedding", local["embedding"].cast(pa.list_(pa.float32(), 2)))
    assert same(table, keyless.Map(vectors, key=list(keys), metadata={"a": "b"}))
    found = with_lookup(frame.select(*keys), table, list(keys))
    assert (found.dtypes, found.toArrow().to_pylist()) == (frame.dtypes, local.to_pylist())


def test_a_perfect_hash_streams_to_a_file_a_few_shares_at_a_time(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(_driver, "_FETCH_BYTES", 100_000)
    table = build_perfect_hash(spark.range(0, 2_500_000, 1, 2), "id", output=tmp_path / "t.kl")
    assert (
        (tmp_path / "t.kl").read_bytes()
        == bytes(table)
        == bytes(keyless.PerfectHash({"id": range(2_500_000)}, key="id"))
    )


def test_a_filter_excludes_the_keys_of_another_frame(spark):
    table = build_filter(spark.range(5000), "id", exclude=spark.range(4990, 20000), on_duplicate="last", shares=2)
    assert same(table, keyless.Filter({"id": range(5000)}, key="id", exclude=range(4990, 20000), on_duplicate="last"))


def test_sequences_stand_for_their_kmers(spark):
    frame = rows(spark, 100, "translate(sha2(string(id), 512), '0123456789abcdef', 'ACGTACGTACGTACGT') as dna")
    options = {"key_type": "kmer:11", "sequences": True}
    assert same(build_filter(frame, "dna", **options), keyless.Filter(frame.toArrow(), **options))


def test_count_limits_the_histogram_and_drop_work_as_on_one_machine(spark):
    frame = rows(spark, 2500, "id % 1000 as key", "id div 2400 as value")
    options = {"min_count": 3, "histogram": True, "on_duplicate": "drop"}
    table = build_map(frame, "key", "value", shares=2, **options)
    assert (len(table), table.histogram) == (400, {2: 500, 3: 500})
    assert same(table, keyless.Map(frame.toArrow(), **options))


def test_empty_input_gives_an_empty_table_of_the_columns_types(spark):
    frame = spark.range(10).where("id * id < 0")
    halves = frame.withColumn("half", expr("id / 2"))
    assert same(build_map(halves, "id", "half"), keyless.Map(halves.toArrow()))
    assert same(build_filter(frame.limit(0), "id", shares=2), keyless.Filter({"id": np.empty(0, "int64")}, key="id"))


@pytest.mark.parametrize(
    ("rule", "order"),
    [
        ("first", "500 - id"),
        ("last", "timestamp_seconds(500 - id)"),
        ("last", "timestamp_ntz'1970-01-01 00:00:00' + make_dt_interval(0, 0, 0, (500 - id) / 1000000)"),
    ],
)
def test_first_and_last_go_by_the_ordering_column(spark, rule, order):
    frame = rows(spark, 1000, "id % 300 as k", "id")
    table = build_map(frame, "k", "id", on_duplicate=rule, order_by=expr(order), value_type="uint", shares=1)
    assert same(table, keyless.Map(frame.toArrow()[::-1], on_duplicate=rule))


def test_a_task_that_fails_once_in_each_step_changes_nothing(spark, tmp_path, monkeypatch):
    def fail_once(step):
        def run(*arguments):
            task = TaskContext.get()
            with (tmp_path / step.__name__).open("a") as log:
                log.write(f"{task.attemptNumber()}")
            for output in step(*arguments):
                yield output
                if (task.partitionId(), task.attemptNumber()) == (1, 0):
                    raise RuntimeError("this task fails once")

        return run

    class Reader(_tasks.Reader):
        route = fail_once(_tasks.Reader.route)

    class Shares(_tasks.Shares):
        survey, solve = fail_once(_tasks.Shares.survey), fail_once(_tasks.Shares.solve)

    monkeypatch.setattr(_driver, "Reader", Reader)
    monkeypatch.setattr(_driver, "Shares", Shares)
    frame = rows(spark, MANY, "id % 400000 as k", "1 as v")
    options = {"on_duplicate": "sum", "method": "ribbon"}
    assert same(build_map(frame, "k", "v", shares=2, **options), keyless.Map(frame.toArrow(), **options))
    # Each task ran once and one ran again, so the shuffle served both the survey and the solving.
    assert [sorted((tmp_path / step).read_text()) for step in ("route", "survey", "solve")] == [["0", "0", "1"]] * 3


def test_a_repeat_on_two_partitions_is_named_and_the_old_output_stays(spark, tmp_path):
    (tmp_path / "t.kl").write_text("old")
    with pytest.raises(keyless.DuplicateKeyError, match='^key "k0" is repeated; keep one'):
        build_perfect_hash(rows(spark, 1000, "concat('k', id % 999) as k"), "k", shares=2, output=tmp_path / "t.kl")
    assert (tmp_path / "t.kl").read_text() == "old"


@pytest.mark.parametrize(
    ("key", "value", "options", "error", "message"),
    [
        ("nullif(id, 7)", "id", {}, ValueError, "key column 'k' has a null"),
        ("id", "id - 1", {"value_type": "uint"}, OverflowError, "-1"),
        ("'xy'", "id", {"key_type": "hex"}, ValueError, '"xy"'),
        ("id / 2", "id", {}, TypeError, "key column 'k' is of type double"),
        ("id", "map(id, id)", {}, TypeError, "value column 'v' is of type map<bigint,bigint>"),
        ("id", "id", {"key_type": "text"}, TypeError, "must suit key_type text"),
        ("id", "id", {"value_type": "text"}, TypeError, "must suit value_type text"),
        ("id", "id", {"on_duplicate": "last"}, ValueError, "needs a column in order_by"),
        ("id", "id", {"order_by": "v"}, ValueError, "order_by needs on_duplicate"),
        ("id", "id", {"row_numbers": True}, ValueError, "rows have no numbers"),
        ("id", "id", {"method": "cascade"}, ValueError, "one machine only"),
        ("id", "id", {"shares": 3}, ValueError, "power of two"),
        ("id", "id", {"gamma": 3}, TypeError, "not an option"),
    ],
)
def test_bad_input_is_refused_on_the_driver(spark, key, value, options, error, message):
    frame = rows(spark, 10, f"{key} as k", f"{value} as v")
    with pytest.raises(error, match=message):
        build_map(frame, "k", "v", **{"shares": 2, "value_type": "int"} | options)


def test_a_frame_with_no_rows_does_not_replace_a_table_that_has_keys(spark, tmp_path):
    old = keyless.Filter([1], output=tmp_path / "t.kl")
    with pytest.raises(ValueError, match="no records"):
        build_filter(spark.range(0), "id", output=tmp_path / "t.kl")
    assert (tmp_path / "t.kl").read_bytes() == bytes(old)


def test_a_stray_hex_key_gets_a_warning(spark):
    with pytest.warns(UserWarning, match="32 hex digits, but not 1 of them, so"):
        build_filter(rows(spark, 10, "if(id = 7, 'ab', md5(string(id))) as k"), "k", key_type="hex", shares=2)


def test_a_frame_of_another_library_is_refused():
    with pytest.raises(TypeError, match="expected a Spark DataFrame"):
        build_filter(pa.table({"k": [1]}), "k")


@pytest.mark.usefixtures("spark")
def test_the_example_in_the_docs_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/spark.md").read_text(encoding="utf-8")
    exec(re.search(r"^```python\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)[1], {})
    assert len(keyless.open("prices.kl")) == 2
