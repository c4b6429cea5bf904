"""Every kind, method, key type and value type answers as a dict would."""

import collections
import enum
import struct
import types

import keyless
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .support import KINDS, build, check, dna, every_kind, every_method, words

UINTS, INTS = st.integers(0, 2**64 - 1), st.integers(-(2**63), 2**63 - 1)
KEYS = {
    "text": st.text(),
    "bytes": st.binary(),
    "int": UINTS,
    "hex:any": st.binary(min_size=1).map(bytes.hex),
    # None of these is the reverse complement of another.
    "kmer:33": st.text("ACGT", min_size=31, max_size=31).map(lambda middle: f"A{middle}A"),
}
VALUES = {
    "uint": (UINTS, np.int64),
    "int": (INTS, np.int64),
    "float": (st.floats(), np.float64),
    "text": (st.text(), object),
    "bytes": (st.binary(), object),
}


def exactly(values):
    return [struct.pack("d", value) if type(value) is float else (type(value), value) for value in values]


@every_method
@given(st.sampled_from(list(KEYS)), st.data())
def test_members_are_answered_and_others_absent(kind, method, key_type, data):
    other, *keys = data.draw(st.lists(KEYS[key_type], min_size=1, unique=True))
    table = build(kind, keys, method=method, key_type=key_type)
    check(table, keys)
    assert other not in table
    assert (table.info["kind"], table.info["key_type"]) == (KINDS[kind], key_type.removesuffix(":any"))
    assert method in ("auto", table.info["method"])


@pytest.mark.parametrize("value_type", VALUES)
@given(st.sampled_from(["auto", "slots", "ribbon", "peel", "entropy", "cascade"]), st.data())
def test_values_come_back_exactly(value_type, method, data):
    values, dtype = VALUES[value_type]
    expected = data.draw(st.dictionaries(st.text(), values, max_size=16))
    table = keyless.Map(expected, value_type=value_type, method=method)
    batch = table.get_many(list(expected))
    is_large = value_type == "uint" and any(value >> 63 for value in expected.values())
    assert batch.dtype == (np.uint64 if is_large else dtype)
    for answers in [batch.tolist(), [table[key] for key in expected], [table.get(key) for key in expected]]:
        assert exactly(answers) == exactly(expected.values())


@every_method
def test_every_small_count_builds_and_loads(kind, method):
    for count in [*range(40), 255, 256, 257, 11_500]:
        check(keyless.loads(bytes(build(kind, range(count), method=method))), range(count))


@every_kind
def test_an_empty_table_calls_every_key_absent(kind):
    table = build(kind, [])
    assert not table
    assert table.info["bits_per_key"] is None
    for key in ["a", b"a", 1]:
        assert key not in table
        assert table.contains_many([key]).tolist() == [False]


@every_kind
def test_integer_keys_are_taken_modulo_two_to_the_64(kind):
    table = build(kind, [0, -1, -(2**63), 2**63 - 1])
    check(table, [0, 2**64 - 1, 2**63, 2**63 - 1])
    for key in [2**64, -(2**63) - 1]:
        for call in [table.__contains__, lambda key: table.contains_many([key]), lambda key: build(kind, [key])]:
            with pytest.raises(OverflowError):
                call(key)


def test_keys_are_compared_byte_for_byte():
    keys = ["", " ", "a", "a ", "a\0", "a\0b", "A", "\N{LATIN SMALL LETTER E WITH ACUTE}", "e\u0301", "🔑", "x" * 10**6]
    check(build(keyless.Map, keys), keys)


def test_subclasses_and_numpy_scalars_are_keys():
    number, word = enum.IntEnum("Number", {"SEVEN": 7}), enum.StrEnum("Word", {"ADA": "ada"})
    for key, others in [
        (7, [number.SEVEN, np.int8(7), np.uint64(7)]),
        ("ada", [word.ADA, np.str_("ada")]),
        (b"ada", [np.bytes_(b"ada")]),
    ]:
        for other in others:
            assert keyless.Map({key: 1})[other] == keyless.Map([other], [1])[key] == 1


def test_hex_keys_ignore_case_and_a_malformed_one_fails_a_build():
    table = keyless.Map({"00ff": 1}, key_type="hex")
    assert table.get_many(["00FF", "0ff", "zz", "ff"], default=0, strict=False).tolist() == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="0fg0"):
        keyless.Filter(["00", "0fg0"], key_type="hex")


@pytest.mark.parametrize(
    ("values", "value_type"),
    [
        ([0, 2**64 - 1], "uint"),
        ([True, False], "uint"),
        ([1, -1], "int"),
        ([1] * 100_000 + [-1], "int"),
        ([1, 2.5], "float"),
        ([1] * 100_000 + [2.5], "float"),
        ([np.float32(0.5), np.int8(-1)], "float"),
        (["a", ""], "text"),
        ([b"\xff", b""], "bytes"),
    ],
)
def test_the_values_decide_their_type(values, value_type):
    table = keyless.Map(range(len(values)), values)
    assert table.info["value_type"] == value_type
    assert table.get_many(range(len(values))).tolist() == values


@pytest.mark.parametrize(
    "form",
    [
        collections.OrderedDict,
        collections.UserDict,
        types.MappingProxyType,
        dict.items,
        lambda pairs: list(pairs.items()),
        lambda pairs: map(list, pairs.items()),
    ],
)
def test_a_map_takes_any_mapping_or_pairs(form):
    pairs = {word: len(word) for word in words(70_000)}
    assert bytes(keyless.Map(form(pairs))) == bytes(keyless.Map(pairs.keys(), pairs.values()))


@pytest.mark.parametrize(("kind", "many"), [(keyless.Map, "get_many"), (keyless.PerfectHash, "index_many")])
def test_a_miss_raises_or_gives_the_default(kind, many):
    table = build(kind, ["ada"])
    many = getattr(table, many)
    for call in [lambda: table["bob"], lambda: many(["ada", "bob"]), lambda: many(iter(["ada", "bob"]))]:
        with pytest.raises(KeyError, match="bob"):
            call()
    assert (table.get("bob"), table.get("bob", 5), table.get("bob", default=5)) == (None, 5, 5)
    assert many(["bob", "ada"], -1).tolist() == [-1, 0]
    assert many([]).shape == (0,)


@pytest.mark.parametrize("method", ["slots", "peel"])
@given(st.sampled_from(["uint", "int", "float"]), st.data())
def test_a_mutable_map_follows_a_dict(method, value_type, data):
    values = VALUES[value_type][0]
    expected = data.draw(st.dictionaries(st.text(), values, min_size=1))
    table = keyless.Map(expected, mutable=True, method=method, value_type=value_type)
    for key, value in data.draw(st.lists(st.tuples(st.sampled_from(list(expected)), values))):
        table[key] = expected[key] = value
    for copy in [table, keyless.loads(bytes(table))]:
        assert exactly(copy.get_many(list(expected)).tolist()) == exactly(expected.values())


@pytest.mark.parametrize(
    ("key", "value", "error"),
    [
        ("bob", 1, KeyError),
        ("ada", 256, OverflowError),
        ("ada", -1, OverflowError),
        ("ada", 2**64, OverflowError),
        ("ada", 1.5, TypeError),
        ("ada", "1", TypeError),
        ("ada", None, TypeError),
        (1, 1, TypeError),
    ],
)
def test_a_failed_set_changes_nothing(key, value, error):
    table = keyless.Map({"ada": 36}, mutable=True, value_bits=8)
    before = bytes(table)
    with pytest.raises(error):
        table[key] = value
    assert bytes(table) == before


def test_kmer_tables_answer_for_each_window():
    sequences, k = [dna(200).lower(), dna(50, 1) + "N" + dna(50, 2), "ACG"], 21
    read = sequences[1] + sequences[0][:30]
    windows = [read[start : start + k] for start in range(len(read) - k + 1)]
    options = {"key_type": f"kmer:{k}", "sequences": True, "fp_rate": 2**-32}
    owner = {s[i : i + k]: n for n, s in enumerate(sequences) for i in range(len(s) - k + 1) if "N" not in s[i : i + k]}

    table = keyless.Map(sequences, [0, 1, 2], **options)
    assert len(table) == len(owner)
    assert table.get_kmers(read, -1).tolist() == [owner.get(window, -1) for window in windows]
    reverse = sequences[0].upper().translate(str.maketrans("ACGT", "TGCA"))[::-1]
    assert table.get_kmers(reverse.encode()).tolist() == [0] * 180
    assert table.get_kmers("ACG").size == 0
    with pytest.raises(KeyError):
        table.get_kmers(read)

    assert keyless.Filter(sequences, **options).contains_kmers(read).tolist() == [w in owner for w in windows]
    index = keyless.PerfectHash(sequences * 2, **options)
    assert index.index_kmers(read, -1).tolist() == [index.get(window, -1) for window in windows]
    assert sorted(index.index_many(list(owner))) == list(range(len(owner)))


@pytest.mark.parametrize("form", [list, np.array, pa.array])
def test_long_sequences_count_each_window_once(form):
    sequences = [dna(length, length) for length in [50, 140_000, 2**16, 3, 50, 70_000]]
    expected = collections.Counter()
    for weight, sequence in enumerate(sequences, 1):
        for start in range(len(sequence) - 4):
            expected[sequence[start : start + 5]] += weight
    options = {"key_type": "kmer:5", "on_duplicate": "sum"}
    table = keyless.Map(form(sequences), range(1, 7), sequences=True, **options)
    assert bytes(table) == bytes(keyless.Map(expected, **options))
