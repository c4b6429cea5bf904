"""Bad input raises a standard exception, and never gives a table or an answer."""

import operator
import pickle
import re

import keyless
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from .support import build, every_kind

BAD_KEYS = {
    "none": None,
    "number": 5,
    "bare str": "abc",
    "bare bytes": b"abc",
    "bare bytearray": bytearray(b"abc"),
    "nested": [[1, 2], [3, 4]],
    "floats": [1.0],
    "int and str": [1, "1"],
    "str and bytes": ["a", b"b"],
    "late change": [*range(100_000), "a"],
    "surrogate": ["\ud800"],
    "numpy surrogate": np.array(["\ud800"]),
    "numpy floats": np.array([1.0]),
    "numpy complex": np.array([1j]),
    "numpy 0-d": np.array(1),
    "numpy 2-d": np.ones((2, 2), int),
    "arrow dictionary twice": pa.DictionaryArray.from_arrays(pa.array([0]), pa.array(["a"]).dictionary_encode()),
    "arrow floats": pa.array([1.0]),
    "arrow lists": pa.array([[1]]),
    "arrow three columns": pa.table({"a": [1], "b": [2], "c": [3]}),
    "pandas two columns": pd.DataFrame({"a": [1], "b": [2]}),
}
NULL_KEYS = {
    "none later": [1, None],
    "numpy masked": np.ma.array([1, 2], mask=[False, True]),
    "arrow null": pa.array([1, None]),
    "arrow null string": pa.array(["a", None]),
    "arrow null in a later chunk": pa.chunked_array([[1], [None]]),
    "arrow null index": pa.array(["a", None]).dictionary_encode(),
    "arrow null in the dictionary": pa.array(["a", None]).dictionary_encode(null_encoding="encode"),
    "arrow null row": pa.StructArray.from_arrays([pa.array([1, 2])], ["key"], mask=pa.array([False, True])),
    "pandas missing int": pd.Series([1, None], dtype="Int64"),
    "pandas missing string": pd.Series(["a", None]),
    "polars null": pl.Series(["a", None]),
    "pandas NA": [1, pd.NA],
    "pandas missing object": pd.Series(["a", np.nan], dtype=object),
    "pandas missing category": pd.Series(["a", None], dtype="category"),
    "numpy missing string": np.array(["a", None], np.dtypes.StringDType(na_object=None)),
}


@pytest.mark.parametrize("keys", BAD_KEYS.values(), ids=BAD_KEYS)
def test_bad_keys_are_refused_in_builds_and_batches(keys):
    for call in [
        keyless.Filter,
        keyless.PerfectHash,
        lambda keys: keyless.Map(keys, row_numbers=True),
        lambda keys: keyless.Filter([0], exclude=0.5 if keys is None else keys),
        keyless.Filter([0]).contains_many,
        keyless.Filter(["a"]).contains_many,
    ]:
        with pytest.raises((TypeError, ValueError)):
            call(keys)


@pytest.mark.parametrize("keys", NULL_KEYS.values(), ids=NULL_KEYS)
def test_a_null_key_fails_a_build_and_is_absent_in_a_query(keys):
    for call in [keyless.Filter, keyless.PerfectHash, lambda keys: keyless.Map(keys, row_numbers=True)]:
        with pytest.raises(ValueError, match="(position|row) 1 .*is null"):
            call(keys)
    # A null's item holds a zero, an empty string or a stale value, and none of those may answer for it.
    members = [0, 1, 2] if re.search("[12]", str(list(keys)[0])) else ["", "a"]
    assert keyless.Filter(members).contains_many(keys).tolist() == [True, False]
    assert pa.array(keyless.PerfectHash(members).get_arrow(keys)).is_null().to_pylist() == [False, True]
    assert None not in keyless.Filter(members)


@pytest.mark.parametrize("bad", [1.5, "a"])
@pytest.mark.parametrize("form", [list, iter])
def test_a_bad_key_is_located(bad, form):
    for call in [keyless.Filter, keyless.Filter([0]).contains_many]:
        with pytest.raises((TypeError, ValueError), match="position 123456"):
            call(form([0] * 123_456 + [bad]))


@every_kind
@pytest.mark.parametrize(("key", "others"), [("1", [1, b"1"]), (b"1", [1, "1"]), (1, ["1", b"1", 1.0])])
def test_a_query_of_another_type_is_an_error(kind, key, others):
    table = build(kind, [key])
    calls = [table.__contains__, lambda other: table.contains_many([other])]
    if kind is not keyless.Filter:
        calls += [table.__getitem__, table.get]
    for call in calls:
        for other in [*others, [key], (key, key)]:
            with pytest.raises(TypeError):
                call(other)


@pytest.mark.parametrize(
    ("values", "value_type"),
    [
        ([1, "a"], None),
        (["a", b"a"], None),
        ([[1], [2, 3]], None),
        ([1j, 2j], None),
        ("ab", None),
        ([-1, 2**63], None),
        ([0, 2**64], None),
        ([0.5, 2**53 + 1], None),
        *(
            (form(values), value_type)
            for form in [list, np.array, pa.array]
            for values, value_type in [
                ([1, -1], "uint"),
                ([1.0, 1.5], "int"),
                ([1, 2**53 + 1], "float"),
                ([1, 2], "text"),
                (["1", "2"], "uint"),
                ([b"\xff", b"a"], "text"),
            ]
        ),
        (np.array([0, 2**63], np.uint64), "int"),
    ],
)
def test_values_that_would_not_come_back_are_refused(values, value_type):
    with pytest.raises((TypeError, ValueError, OverflowError)):
        keyless.Map(["a", "b"], values, **({"value_type": value_type} if value_type else {}))


@pytest.mark.parametrize("last", [2**63, 0.5])
def test_a_late_value_of_a_wider_type_in_a_generator_points_to_the_option(last):
    with pytest.raises((TypeError, ValueError, OverflowError), match="value_type"):
        keyless.Map(range(300_001), iter([1] * 300_000 + [last]))


def test_a_late_number_among_booleans_points_to_the_option():
    values = [True] * 20_000 + [5]
    with pytest.raises(OverflowError, match="5 is not a bool.*value_type"):
        keyless.Map(range(20_001), iter(values))
    assert keyless.Map(range(20_001), iter(values), value_type="uint")[20_000] == 5


@pytest.mark.parametrize("form", [list, iter, np.array, lambda items: pa.array(items, pa.int64())])
@pytest.mark.parametrize(("keys", "values"), [(2, 3), (3, 2), (0, 1), (1, 0), (2**16, 2**16 + 1)])
def test_keys_and_values_must_be_as_many(form, keys, values):
    with pytest.raises(ValueError, match="values"):
        keyless.Map(form(list(range(keys))), form(list(range(values))))


@pytest.mark.parametrize("pairs", [["ab", "cd"], [1, 2], [("a",)], [("a", 1, 2)], pa.table({"a": [1]}), np.arange(2)])
def test_keys_alone_are_not_a_map(pairs):
    with pytest.raises((TypeError, ValueError)):
        keyless.Map(pairs)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((keyless.Map, {"fp_rate": rate}) for rate in [0, -1, 2, 2**-65, float("nan"), "low"]),
        *(
            (keyless.Map, {"key_type": name})
            for name in ["str", "kmer", "kmer:0", "kmer:65", "kmer:x", "text:3", "hex:3", str]
        ),
        *((keyless.Map, {"memory": size}) for size in [-1, "much", "1X", ""]),
        *((keyless.Map, {"seed": seed}) for seed in [-1, 2**64, 1.5]),
        *((keyless.Map, {"threads": threads}) for threads in [-1, 2**32 + 1]),
        (keyless.Map, {"method": "sweep"}),
        (keyless.Map, {"method": "best"}),
        (keyless.Map, {"value_type": "double"}),
        (keyless.Map, {"on_duplicate": "any"}),
        (keyless.Map, {"mutable": True, "fp_rate": 1}),
        (keyless.Map, {"mutable": True, "value_bits": 65}),
        (keyless.Map, {"row_numbers": True}),
        (keyless.Map, {"sequences": True}),
        (keyless.Map, {"fprate": 0.1}),
        (keyless.Filter, {"fp_rate": 1}),
        (keyless.Filter, {"mutable": True}),
        (keyless.PerfectHash, {"method": "bbhash", "gamma": 0.5}),
        (keyless.PerfectHash, {"exclude": ["b"]}),
    ],
)
def test_bad_options_are_refused(kind, options):
    with pytest.raises((TypeError, ValueError, OverflowError)):
        build(kind, ["a"], **options)


def test_no_spill_needs_input_that_can_be_read_again():
    with pytest.raises(ValueError, match="no_spill"):
        keyless.Filter(iter([1]), no_spill=True)


@every_kind
def test_a_table_refuses_what_it_cannot_do(kind):
    table = build(kind, [0])
    for call in [iter, list, reversed, lambda t: operator.setitem(t, 0, 1), lambda t: operator.delitem(t, 0)]:
        with pytest.raises(TypeError):
            call(table)
    with pytest.raises(TypeError):
        table.contains_kmers("ACGT")


@pytest.mark.parametrize("kind", [keyless.Map, keyless.PerfectHash])
def test_a_table_with_no_check_refuses_membership(kind):
    table = build(kind, [0, 1], fp_rate=1)
    assert table[99] in (0, 1)
    for call in [lambda: 0 in table, lambda: table.contains_many([0])]:
        with pytest.raises(TypeError, match="fp_rate"):
            call()


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_in_a_generator_passes_through_and_spares_the_old_file(folder, error):
    def keys():
        yield from range(100_000)
        raise error

    old = keyless.Filter([1], output="t.kl")
    for call in [lambda keys: keyless.Filter(keys, output="t.kl"), old.contains_many]:
        with pytest.raises(error):
            call(keys())
    assert [path.read_bytes() for path in folder.iterdir()] == [bytes(old)]


def test_errors_are_standard_ones_and_cross_processes():
    for error in [keyless.FormatError, keyless.DuplicateKeyError, keyless.LimitError]:
        assert {keyless.Error, ValueError} <= set(error.__mro__)
    with pytest.raises(keyless.DuplicateKeyError) as caught:
        keyless.PerfectHash([1, 1])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.positions) == (caught.type, str(caught.value), (0, 1))


@pytest.mark.parametrize("values", [{"b": 2, "a": 1}, {"x", "y"}])
def test_values_with_no_order_of_their_own_are_refused(values):
    with pytest.raises(TypeError, match="order of the keys"):
        keyless.Map(["a", "b"], values)
