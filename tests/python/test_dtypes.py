"""Values come back in the dtype that they had, and a default widens it only as far as it must."""

import math
from fractions import Fraction

import keyless
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
FORMS = {
    "numpy": lambda array: array,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "arrow": pa.array,
    "stream": lambda array: pa.table({"value": array}).to_reader(),
    "pandas": pd.Series,
}


def extremes(dtype):
    if dtype == "bool":
        return np.array([True, False])
    limits = np.finfo(dtype) if dtype.startswith("float") else np.iinfo(dtype)
    return np.array([limits.max, limits.min], dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_values_keep_their_dtype(dtype, form):
    for values in [extremes(dtype), np.array([1, 0], dtype)]:
        table = keyless.loads(bytes(keyless.Map(["ACG", "CGA"], form(values), key_type="kmer:3")))
        assert table.info["value_dtype"] == dtype
        for answers in [table.get_many(["ACG", "CGA"]), table.get_many(iter(["ACG", "CGA"])), table.get_kmers("ACGA")]:
            assert (answers.dtype, answers.tolist()) == (dtype, values.tolist())
        assert (type(table["ACG"]), table.get("ACG")) == (type(values[0].item()), values[0])


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_empty_array_has_a_dtype_too(dtype):
    assert keyless.Map([], np.empty(0, dtype)).get_many([]).dtype == dtype


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32"])
def test_a_long_batch_of_narrow_values_is_right_on_threads(dtype):
    keys = np.arange(200_001)
    values = (keys % 251).astype(dtype)
    answers = keyless.Map(keys[::2], values[::2]).get_many(keys, 0, threads=3)
    assert answers.dtype == dtype
    assert (answers[::2] == values[::2]).all() and not answers[1::2].any()


def test_every_float16_comes_back():
    values = np.arange(2**16, dtype="uint16").view("float16")
    answers = keyless.Map(range(2**16), values).get_many(range(2**16))
    assert np.array_equal(answers, values, equal_nan=True)
    assert np.signbit(answers[2**15])


@pytest.mark.parametrize(
    ("values", "options", "dtype"),
    [
        ([10, 20], {}, "int64"),
        ([10, 2**63], {}, "uint64"),
        ([True, np.False_], {}, "bool"),
        ([True, 2], {}, "int64"),
        (pd.array([1, 2], "Int16"), {}, "int16"),
        (pd.Series([True, False], dtype="boolean"), {}, "bool"),
        (None, {"row_numbers": True}, "int64"),
        (np.array([True, False]), {"value_type": "uint"}, "int64"),
        (np.array([1, 2], "uint8"), {"value_type": "int"}, "int64"),
        (np.array([1, 2], "int8"), {"value_type": "float"}, "float64"),
        ([10, 20], {"mutable": True}, "int64"),
        ([10, 200], {"mutable": True, "value_bits": 8}, "int64"),
        ([10, 2**63], {"mutable": True}, "uint64"),
        ([10, 20], {"mutable": True, "value_type": "uint"}, "uint64"),
        *(
            (np.array([1, 0], narrow), options, wide)
            for options in [{"mutable": True}, {"on_duplicate": "sum"}]
            for narrow, wide in [("bool", "int64"), ("int8", "int64"), ("uint8", "uint64"), ("float32", "float64")]
        ),
    ],
)
def test_integers_are_signed_unless_they_cannot_be_and_those_that_can_grow_have_64_bits(values, options, dtype):
    answers = keyless.Map(["a", "b"], values, **options).get_many(["a", "b"])
    assert (answers.dtype, answers.tolist()) == (dtype, [0, 1] if values is None else list(values))


@pytest.mark.parametrize("values", [[True] * 300, np.ones(300, "bool"), np.ones(300, "int8")])
def test_a_sum_outgrows_the_dtype_of_its_terms(values):
    assert keyless.Map([7] * 300, values, on_duplicate="sum").get_many([7]).tolist() == [300]


def test_a_mutable_map_of_plain_integers_goes_below_zero():
    table = keyless.Map({"a": 10}, mutable=True)
    table["a"] -= 15
    assert table.get_many(["a"]).tolist() == [-5]


@pytest.mark.parametrize(
    ("value", "given", "default", "dtype"),
    [
        (True, "bool", False, "bool"),
        (True, "bool", np.False_, "bool"),
        (True, "bool", 0, "bool"),
        (True, "bool", -1, "int64"),
        (True, "bool", None, object),
        (-128, "int8", 127, "int8"),
        (-128, "int8", np.int64(-1), "int8"),
        (-128, "int8", 128, "int64"),
        (255, "uint8", -1, "int64"),
        (1, "uint64", 0, "uint64"),
        (1, "uint64", -1, "int64"),
        (2**63, "uint64", -1, object),
        (1, "int64", 2**64 - 1, "uint64"),
        (1, "int8", 2**64 - 1, "uint64"),
        (-1, "int64", 2**63, object),
        (1, "int64", 2**64, object),
        (1, "int64", None, object),
        (1, "int64", "none", object),
        (-1, "int32", 0.5, "float64"),
        (2**53, "int64", math.inf, "float64"),
        (2**53 + 1, "int64", math.inf, object),
        (0.5, "float16", -1, "float16"),
        (0.5, "float16", 10**6, "float64"),
        (0.5, "float32", -math.inf, "float32"),
        (0.5, "float32", np.float32(0.1), "float32"),
        (0.5, "float32", 0.1, "float64"),
        (0.5, "float32", 1e300, "float64"),
        (0.5, "float64", 0, "float64"),
        (0.5, "float64", 2**53 + 1, object),
        (0.5, "float64", np.int64(2**53 + 1), object),
        (0.5, "float64", 10**400, object),
        (0.5, "float64", Fraction(1, 3), object),
        (0.5, "float64", None, object),
        ("a", object, None, object),
        ("a", object, 0, object),
        ("a", object, (1, 2), object),
    ],
)
def test_a_default_is_never_rounded_to_suit_the_array(value, given, default, dtype):
    table = keyless.Map(["AAC"], np.array([value], given), key_type="kmer:3")
    for answers in [table.get_many(["AAA", "AAC", "ACC"], default), table.get_kmers("AAACC", default)]:
        assert (answers.dtype, answers.tolist()) == (dtype, [default, value, default])


@pytest.mark.parametrize(("given", "dtype"), [("int8", "float64"), ("float16", "float16"), ("float32", "float32")])
def test_nan_marks_the_absent_keys(given, dtype):
    answers = keyless.Map(["a"], np.ones(1, given)).get_many(["a", "b"], math.nan)
    assert (answers.dtype, answers[0], np.isnan(answers[1])) == (dtype, 1, True)
