"""Looked-up columns and pruning."""

import keyless
import numpy as np
import pytest
from keyless.spark import prune, with_lookup


def test_each_type_of_answer_comes_back_and_absent_or_null_keys_give_null(spark):
    frame = spark.range(0, 4, 1, 1).selectExpr("int(nullif(id, 3)) as n", "string(n) as s", "binary(s) as b")
    numbers = keyless.PerfectHash([0, 1], fp_rate=2**-32)
    cases = [
        (keyless.Map({0: 5, 1: 0}), "n", "bigint", [5, 0, None, None]),
        (keyless.Map({0: 2**64 - 1, 1: 0}), "n", "decimal(20,0)", [2**64 - 1, 0, None, None]),
        (keyless.Map({"0": -5, "1": 2**62, "": 1}), "s", "bigint", [-5, 2**62, None, None]),
        (keyless.Map({b"0": 0.5, b"2": -1.0}), "b", "double", [0.5, None, -1.0, None]),
        (keyless.Map({0: "é", 1: "", 2: "é"}), "n", "string", ["é", "", "é", None]),
        (keyless.Map({1: b"\0"}), "n", "binary", [None, b"\0", None, None]),
        (keyless.Map({9: "x"}), "n", "string", [None] * 4),
        (keyless.Map({0: True, 1: False}), "n", "boolean", [True, False, None, None]),
        (keyless.Map([0], np.array([-5], "int8")), "n", "tinyint", [-5, None, None, None]),
        (keyless.Map([0], np.array([65535], "uint16")), "n", "int", [65535, None, None, None]),
        (keyless.Map([0], np.array([0.5], "float16")), "n", "float", [0.5, None, None, None]),
        (keyless.Map({0: 2**63}), "n", "decimal(20,0)", [2**63, None, None, None]),
        (keyless.Map({}), "n", "bigint", [None] * 4),
        (keyless.Map({0: "a", 1: "b"}).updated({2: "new"}, remove=[0]), "n", "string", [None, "b", "new", None]),
        (keyless.Map([0], np.array([5], "int8")).updated({1: -300}), "n", "bigint", [5, -300, None, None]),
        (keyless.Filter([0, 2]).updated([1], remove=[2]), "n", "boolean", [True, True, False, None]),
        (numbers, "n", "bigint", [numbers[0], numbers[1], None, None]),
        (keyless.Filter([0, 2], fp_rate=2**-32), "n", "boolean", [True, False, True, None]),
    ]
    for number, (table, key, _, _) in enumerate(cases):
        frame = with_lookup(frame, table, key, f"answer{number}")
    answers = frame.drop("n", "s", "b")
    assert [name for _, name in answers.dtypes] == [case[2] for case in cases]
    assert [list(column) for column in zip(*answers.collect(), strict=True)] == [case[3] for case in cases]


def test_pruning_keeps_what_the_filter_does_and_sends_it_once(spark):
    table, context = keyless.Filter(range(0, 50_000, 10)), spark.sparkContext
    frame = spark.range(0, 50_000, 1, 4).selectExpr("id", "nullif(id, 0) as k")
    files = len(context.listFiles)
    kept = prune(prune(frame, table, "k"), table, "k").toArrow()["id"].to_pylist()
    assert kept == [key for key in range(1, 50_000) if key in table]
    assert len(context.listFiles) == files + 1


def test_a_malformed_key_fails_the_query_unless_it_is_not_strict_and_a_null_never_does(spark):
    table = keyless.Filter(["00ff"], key_type="hex:4")
    frame = spark.range(0, 3, 1, 1).selectExpr("array('00FF', null, 'zz')[id] as k")
    assert (
        prune(frame, table, "k", strict=False).collect() == prune(frame.limit(2), table, "k").collect() == [("00FF",)]
    )
    with pytest.raises(Exception, match='"zz" is not 4 hex digits'):
        prune(frame, table, "k").collect()


def test_a_mutable_map_answers_as_it_was_at_the_call(spark):
    table = keyless.Map({0: 1}, mutable=True, value_bits=8)
    before = with_lookup(spark.range(0, 1, 1, 1), table, "id", "old")
    table[0] = 2
    assert with_lookup(before, table, "id", "new").collect() == [(0, 1, 2)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (keyless.Filter(["a"]), "'id' is of type bigint, and must suit the table's key_type text"),
        (keyless.PerfectHash([1]), "check"),
        ("table.kl", "keyless.open"),
    ],
)
def test_a_table_that_cannot_prune_is_refused_at_the_call(spark, table, message):
    with pytest.raises(TypeError, match=message):
        prune(spark.range(3), table, "id")
