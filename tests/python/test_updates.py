"""An updated table answers as a dict with the same changes would, through every kind of look-up."""

import collections
import datetime
import fcntl
import json
import pickle
import random
import signal
from concurrent.futures import ThreadPoolExecutor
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
from .support import KINDS, METHODS, dna

GOLDEN = Path(__file__).parents[1] / "format/golden/v1"
DRAWS = {
    "numbers": lambda source, step: source.randrange(-3 * 1000**step, 3 * 1000**step) if step else source.randrange(3),
    "strings": lambda source, step: source.choice([None, "old", f"new {step}"] if step else ["old", "", "é"]),
}


def check_answers(table, model, universe):
    answers = [model.get(key) for key in universe]
    is_member = [key in model for key in universe]
    assert len(table) == len(model)
    assert [key in table for key in universe] == table.contains_many(universe).tolist() == is_member
    if isinstance(table, keyless.Map):
        assert [table.get(key) for key in universe] == table.get_many(universe, None).tolist() == answers
        assert table.get_many(list(model)).tolist() == list(model.values())
    joined = table.join(pl.DataFrame({"k": universe}), "k").to_series(1).to_list()
    expected = answers if isinstance(table, keyless.Map) else is_member
    assert joined == pa.array(table.get_arrow(pa.array(universe))).to_pylist() == expected


@pytest.mark.parametrize("values", DRAWS)
@pytest.mark.parametrize(
    ("kind", "method"),
    [pytest.param(kind, each, id=f"{KINDS[kind]}-{each}") for kind in list(METHODS)[:2] for each in METHODS[kind]],
)
def test_updates_and_patches_follow_a_dict(kind, method, values):
    source, draw = random.Random(method), DRAWS[values]
    universe = list(range(-100, 200)) if values == "numbers" else [f"key {number}" for number in range(300)]
    model = {key: draw(source, 0) for key in universe[:150]}
    table = kind(model, method=method)
    for step in range(1, 5):
        touched = source.sample(universe, 60)
        added, removed = {key: draw(source, step) for key in touched[:35]}, touched[35:]
        before, updated = bytes(table), table.updated(added, remove=removed)
        assert bytes(table.patched(table.patch(added, remove=removed))) == bytes(updated)
        assert bytes(table) == before and type(updated) is kind
        model = {key: value for key, value in (model | added).items() if key not in removed}
        table = pickle.loads(pickle.dumps(updated))
        check_answers(table, model, universe)
    assert 0 < table.info["changes"] < table.info["change_bytes"] < table.info["bytes"]


@pytest.mark.parametrize("seed", range(len(VALUE_TYPES) + 12))
def test_every_column_type_is_updated_from_any_library(seed):
    source, key_types, value_types = random.Random(seed), list(KEY_TYPES), list(VALUE_TYPES)
    if seed < len(value_types):
        types = [key_types[seed % len(key_types)]], [value_types[seed]]
    else:
        types = source.choices(key_types, k=source.randint(1, 3)), source.choices(value_types, k=source.randint(2, 6))
    frame, keys = frames.draw_frame(source, *types, 40)
    on, third = frame.column_names[: len(types[0])], (len(keys) + 2) // 3
    table, changes = keyless.Map(frame[: 2 * third], key=on), frame[third:]
    changes = changes.select(changes.column_names[::-1])
    updated = table.updated(changes, remove=frame[:third])
    assert updated.join(frame.select(on))[third:].equals(keyless.Map(frame, key=on).join(frame.select(on))[third:])
    assert updated.contains_many(keys).tolist() == [i >= third for i in range(len(keys))]
    rows = [tuple(row.values()) for row in frame[third:].drop_columns(on).to_pylist()]
    pairs = [(key, row if len(row) > 1 else row[0]) for key, row in zip(keys[third:], rows, strict=True)]
    for records in [pairs, pl.DataFrame(changes), frames.to_pandas(changes), frames.in_other_layouts(source, changes)]:
        assert bytes(table.updated(records, remove=keys[:third])) == bytes(updated)
    members = keyless.Filter(frame[: 2 * third], key=on).updated(changes, remove=keys[:third])
    assert members.contains_many(frame).tolist() == updated.contains_many(keys).tolist()


def test_records_come_in_every_form_that_a_build_takes():
    table = keyless.Map({"k": ["a"], "j": [1], "x": [0.5], "y": ["p"]}, key=["k", "j"])
    columns = {"y": ["q"], "j": [2], "other": [0], "x": [1.5], "k": ["b"]}
    frame, row = pd.DataFrame(columns), collections.namedtuple("Row", "y x")("q", 1.5)
    results = [
        table.updated({("b", 2): (1.5, "q")}),
        table.updated(iter([(("b", 2), row)])),
        table.updated([("b", 2)], [(1.5, "q")]),
        table.updated(columns),
        table.updated(frame.set_index(["j", "k"])),
        table.updated(frame[["j", "k"]], frame[["y", "x"]]),
        table.updated(pa.table(columns).to_reader()),
        table.updated(frame.rename(columns=str.upper), key=["K", "J"], value=["X", "Y"]),
    ]
    assert len(set(map(bytes, results))) == 1 and results[0]["b", 2] == (1.5, "q")
    assert bytes(table.updated()) == bytes(table.updated(frame[:0], remove=frame[:0])) == bytes(table)
    with pytest.raises(ValueError, match="name yours with value="):
        table.updated(frame.drop(columns="x"))
    assert keyless.Map({(1, 2): 3}).updated(pl.DataFrame({"a": [4], "b": [5], "c": [6]}))[4, 5] == 6
    assert keyless.Map({"k": ["a"], "v": [1]}, key="k").updated({"k": 2, "v": 3})["k"] == 2
    assert keyless.Map([], key_type="int").updated({1: 2})[1] == 2


@pytest.mark.parametrize(
    ("dtype", "values", "widened"),
    [
        ("int8", [100], "int8"),
        ("int8", [300, None], "int64"),
        ("uint8", np.array([-1], "int16"), "int64"),
        ("uint8", [2**64 - 1], "uint64"),
        ("int16", np.array([7.0]), "int16"),
        ("float32", [2, 0.5], "float32"),
        ("float16", np.array([0.1], "float32"), "float64"),
    ],
)
def test_a_lone_column_of_numbers_widens_only_as_needed(dtype, values, widened):
    table = keyless.Map([9], np.array([3], dtype)).updated(range(len(values)), values)
    answers = table.get_many([9, *range(len(values))])
    assert (answers.dtype, answers.tolist()) == (widened, [3, *values])


@pytest.mark.parametrize(
    ("column", "fits", "misfits"),
    [
        (pa.array([1], pa.int8()), [-128, 2.0, True, Decimal(5)], [128, 2.5, float("nan"), "1"]),
        (pa.array([1], pa.uint64()), [2**64 - 1], [-1]),
        (pa.array([True]), [1, False], [2]),
        (pa.array([1], pa.float32()), [0.5, 2**24, float("inf")], [0.1, 2**24 + 1, 1e300]),
        (pa.array([1.0]), [2**53], [2**53 + 1, Decimal("0.1")]),
        (pa.array(["a"]), ["b"], [b"b", 1]),
        (pa.array([Decimal("1.50")], pa.decimal128(4, 2)), [Decimal("2.5"), 99], [Decimal("0.001"), 100, 0.5]),
        (
            pa.array([0], pa.timestamp("s")),
            [frames.EPOCH],
            [frames.EPOCH.replace(microsecond=1), frames.EPOCH.replace(tzinfo=datetime.UTC), 5],
        ),
    ],
)
def test_a_value_is_converted_exactly_or_refused(column, fits, misfits):
    table = keyless.Map(pa.table({"k": [0], "x": column, "y": [0]}), key="k")
    for form in [lambda item: [item], lambda item: np.array([item]) if item == 2**64 - 1 else pa.array([item])]:
        for value in fits:
            assert table.updated({"k": [1], "x": form(value), "y": [0]})[1].x == value
        for value in misfits:
            with pytest.raises((TypeError, ValueError, OverflowError), match="value column 'x'"):
                table.updated({"k": [1], "x": form(value), "y": [0]})


def test_hex_keys_kmers_and_sequences_are_updated():
    digests = keyless.Filter(["ab" * 20], key_type="hex").updated(["CD" * 20], remove=["AB" * 20])
    assert digests.contains_many(["ab" * 20, "cd" * 20]).tolist() == [False, True]
    with pytest.raises(ValueError, match="40 hex digits"):
        digests.updated(["cd"])
    old, new, gone = dna(100, 1), dna(70_000, 2), dna(100, 3)
    for length in [21, 40]:
        table = keyless.Map([old, gone], ["old", "gone"], key_type=f"kmer:{length}", sequences=True)
        table = table.updated([new], ["new"], remove=gone, sequences=True)
        for sequence, answer in [(old, "old"), (new[-200:], "new"), (gone, None)]:
            assert set(table.get_kmers(sequence, None)) == {answer}
            assert set(table.contains_kmers(sequence)) == {bool(answer)}
        assert table.match_reads([old, new[:100], gone]).tolist() == [True, True, False]
    rows = keyless.Map({"ACG": (1, "a")}, key_type="kmer:3").updated({0b11_11_11: (2, "b")})
    assert rows.get_kmers("AAACG", None)[1].tolist() == ["b", None, "a"]


def test_keys_that_were_joined_by_tabs_take_tuples():
    table = keyless.Map({"a\tb": 1, "c\td": 2}).updated({("e", "f"): 3}, remove=pl.DataFrame({"x": ["a"], "y": ["b"]}))
    assert table.get_many(["a\tb", "c\td", "e\tf"], 0).tolist() == [0, 2, 3]
    released = keyless.open(GOLDEN / "empty-filter.kl")
    assert released.updated([("a", "b")]).contains_many(pl.DataFrame({"x": ["a"], "y": ["b"]})).all()


def test_a_map_with_no_check_gives_the_default_for_a_removed_key():
    table = keyless.Map({1: 5, 2: 6}, fp_rate=1).updated(remove=[1])
    assert table.get(1, 0) == 0 and table.get_many([1, 2], -1).tolist() == [-1, 6]
    with pytest.raises(KeyError):
        table.get_many([1])


def test_a_mutable_map_stays_mutable_and_apart_from_its_update():
    table = keyless.Map({"a": 1}, mutable=True)
    table["a"] = 2
    updated = table.updated({"b": 3})
    updated["a"] += 10
    updated["b"] += 10
    assert (table["a"], updated["a"], updated["b"]) == (2, 12, 13)


NUMBERS, PAIRS = keyless.Map({"a": 1}), keyless.Map({("a", "b"): (1, 2)})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: keyless.PerfectHash([1]).updated([2]), TypeError, "row_numbers"),
        (lambda: NUMBERS.updated({"b": 1}, remove=["b"]), keyless.DuplicateKeyError, '"b" is both added and removed'),
        (lambda: NUMBERS.updated([("b", 1), ("b", 2)]), keyless.DuplicateKeyError, '"b"'),
        (lambda: NUMBERS.updated({"b": 1}, on_duplicate="sum"), ValueError, "error, first or last"),
        (lambda: NUMBERS.updated({"b": 1}, fp_rate=0.5), TypeError, "'fp_rate' is not an option"),
        (lambda: NUMBERS.updated({"b": 1.5}), OverflowError, "cannot hold 1.5 exactly"),
        (lambda: NUMBERS.updated({1: 1}), TypeError, "expected str"),
        (lambda: NUMBERS.updated(remove="a"), TypeError, "put it in a list"),
        (lambda: NUMBERS.updated(remove=["a", None]), ValueError, "removed key at position 1 is null"),
        (lambda: PAIRS.updated({"a": (1, 2)}), TypeError, "key has 2 columns, not 1"),
        (lambda: PAIRS.updated({("a", "b"): 1}), TypeError, "2 value columns, not 1"),
        (lambda: keyless.Filter(["a"]).updated(["b"], ["a"]), TypeError, "remove="),
        (lambda: keyless.Filter([]).updated([b"a"]), TypeError, "expected str"),
        (lambda: NUMBERS.patched("changes.patch"), TypeError, "read_bytes"),
        (lambda: NUMBERS.patched(PAIRS.patch()), keyless.ConflictError, "patch"),
        (lambda: NUMBERS.updated({"b": 1}).patched(NUMBERS.patch({"b": 1})), keyless.ConflictError, "patch"),
        (lambda: NUMBERS.patched(NUMBERS.patch({"b": 1})[:-1]), keyless.FormatError, "patch"),
        (lambda: NUMBERS.patched(b""), keyless.FormatError, "patch"),
    ],
)
def test_a_bad_update_is_refused_with_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_on_duplicate_picks_among_an_updates_records():
    records = [("a", 2), ("a", 3)]
    assert [NUMBERS.updated(records, on_duplicate=rule)["a"] for rule in ["first", "last"]] == [2, 3]


def test_an_output_that_another_writer_has_changed_is_left_alone(folder):
    stale = keyless.Map({"a": 1}, output="t.kl")
    fresh = stale.updated({"b": 2}, output="t.kl").updated({"c": 3}, output="t.kl")
    with pytest.raises(keyless.ConflictError, match="open it again"):
        stale.updated({"d": 4}, output="t.kl")
    with pytest.raises(keyless.ConflictError, match="open it again"):
        stale.patched(fresh.patch({"d": 4}), output="t.kl")
    assert Path("t.kl").read_bytes() == bytes(fresh) and "b" not in stale
    assert bytes(stale.updated({"d": 4}, output="new.kl")) == Path("new.kl").read_bytes()


def test_writers_that_try_again_lose_no_change(folder):
    keyless.Map({"count": 0}, output="t.kl")

    def add_one(_):
        while True:
            table = keyless.open("t.kl")
            try:
                return table.updated({"count": table["count"] + 1}, output="t.kl")["count"]
            except keyless.ConflictError:
                continue

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(add_one, range(12))) == list(range(1, 13))


def test_an_update_waits_for_the_lock_through_a_signal(folder):
    table = keyless.Map({"a": 1}, output="t.kl")
    with open("t.kl", "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        previous = signal.signal(signal.SIGALRM, lambda *_: file.close())
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
            assert table.updated({"b": 2}, output="t.kl")["b"] == 2 and file.closed
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)


def test_the_command_line_writes_and_applies_the_same_patch(folder, command):
    table = keyless.Map({"a": 1, "b": 2}, output="t.kl")
    Path("added.tsv").write_text("c\t300\n")
    Path("removed.txt").write_text("a\n")
    command("update", "t.kl", "added.tsv", "--remove", "removed.txt", "--write-patch", "t.patch", "--quiet")
    Path("python.patch").write_bytes(table.patch({"c": 300}, remove=["a"]))
    command("update", "t.kl", "--apply", "python.patch", "--quiet")
    patched, shown = table.patched(Path("t.patch").read_bytes()), json.loads(command("info", "t.kl", "--json"))
    assert bytes(patched) == Path("t.kl").read_bytes()
    assert [patched.info[name] for name in ["changes", "change_bytes"]] == [2, shown["change_bytes"]]


PRICES = keyless.Map({"id": [1, 2], "price": [10, 20]}, key="id")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_a_value_column_is_not_taken_for_the_key_or_for_another_value(frame):
    prices = frame({"price": [1]})
    for call in [lambda: PRICES.updated(remove=prices), lambda: PRICES.get_many(prices)]:
        with pytest.raises(ValueError, match="names a value"):
            call()
    assert 1 not in PRICES.updated(remove=prices["price"])
    with pytest.raises(ValueError, match="name yours with value="):
        PRICES.updated(frame({"id": [1], "stock": [7]}))
    if frame is not dict:
        with pytest.raises(ValueError, match="give them its names"):
            PRICES.updated([1], frame({"stock": [7]}))
        assert PRICES.updated([1], frame({"price": [7]}))[1] == 7


@pytest.mark.parametrize("frame", [pd.DataFrame, lambda columns: pa.table(columns).to_reader(), dict])
def test_key_names_the_column_of_each_frame(frame):
    gone, new = {"ticket": [1], "item": [2]}, {"item": [3], "price": [30]}
    for records, remove in [(frame(new), frame(gone)), ({3: 30}, frame(gone)), (frame(new), iter([2]))]:
        assert PRICES.updated(records, remove=remove, key="item").get_many([1, 2, 3], 0).tolist() == [10, 0, 30]
    for table in [PRICES, keyless.Filter([1, 2])]:
        assert table.updated(remove=frame(gone), key="item").contains_many([1, 2]).tolist() == [True, False]
    with pytest.raises(TypeError, match="drop it"):
        PRICES.updated(remove=[1], key="item")


def test_a_list_that_moves_the_tables_names_is_refused():
    frame = pl.DataFrame({"a": [1], "b": [2], "price": [3], "stock": [4]})
    table, members = keyless.Map(frame, key=["a", "b"]), keyless.Filter(frame, key=["a", "b"])
    for call in [
        lambda: table.updated(frame, value=["stock", "price"]),
        lambda: table.updated(frame, key=["b", "a"]),
        lambda: table.updated(frame, [(5, 6)], key=["b", "a"]),
        lambda: table.updated(remove=frame, key=["b", "a"]),
        lambda: members.updated(frame, key=["b", "a"]),
        lambda: table.join(frame, on=["b", "a"]),
    ]:
        with pytest.raises(ValueError, match="in the table's order"):
            call()
    assert table.updated(frame, key=["a", "b"], value=["price", "stock"])[1, 2] == (3, 4)


@pytest.mark.parametrize("form", [list, iter, pa.array])
@pytest.mark.parametrize("lines", [["ada\n"], ["ada\r\n", "cy\r\n"], ["ada\n", "cy"]])
def test_the_lines_of_a_file_are_refused_unless_their_ends_are_meant(form, lines):
    table = keyless.Filter(["ada"])
    for call in [
        lambda: table.updated(form(lines)),
        lambda: table.patch(["x"], remove=form(lines)),
        lambda: NUMBERS.updated(form(lines), [1] * len(lines)),
    ]:
        with pytest.raises(ValueError, match="end in a line break"):
            call()
    assert lines[0] in table.updated(form(lines), key_type="text")
    assert "ada" not in table.updated(remove=[line.rstrip("\r\n") for line in lines])


def test_a_table_with_changes_is_not_taken_for_empty(folder):
    table = keyless.Map({"a": 1, "b": 2}, fp_rate=1).updated(remove=["x", "y"], output="t.kl")
    assert table and table["a"] == 1 and not keyless.Map({})
    with pytest.raises(TypeError):
        table.get_many([1])
    with pytest.raises(ValueError, match="keeps its"):
        keyless.Map({}, output="t.kl")


def test_a_value_that_only_an_update_can_hold_is_sent_to_updated():
    table = keyless.Map({"c": 1}, mutable=True, value_type="uint", value_bits=8).updated({"d": -1})
    with pytest.raises(OverflowError, match="store it with an update"):
        table["c"] = -1
    assert table.updated({"c": -1})["c"] == -1
