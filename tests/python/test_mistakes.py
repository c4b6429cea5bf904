"""Input and queries that are easy to misread are read as they were meant, or refused with advice that works."""

import collections
import fileinput
import gzip
import hashlib
import io
import textwrap
from pathlib import Path

import keyless
import numpy as np
import pyarrow as pa
import pytest

from .support import build, dna, every_kind

SHA = hashlib.sha1(b"hunter2").hexdigest()
KMERS = {"key_type": "kmer:21", "sequences": True}


@every_kind
@pytest.mark.parametrize(
    ("key_type", "member", "absent", "malformed"),
    [
        ("hex", SHA, "0" * 40, [SHA + "\n", SHA + "  -", SHA[:32], "hunter2", "", "g" * 40]),
        ("hex:4", "00ff", "00fe", ["00", "00ff00"]),
        ("hex:any", SHA, SHA[:32], [SHA[:31], "zz"]),
        ("kmer:5", "ACGTA", "ACNTA", ["ACGT", "ACGTAC", "AC-TA", "hello"]),
    ],
)
def test_a_query_that_cannot_be_a_key_is_an_error_unless_it_is_not_strict(kind, key_type, member, absent, malformed):
    table = build(kind, [member], key_type=key_type)
    assert member in table and absent not in table
    for key in malformed:
        for form in [list, iter, np.array, pa.array]:
            keys = [member] * 20_000 + [absent, key] if key is malformed[0] else [member, absent, key]
            with pytest.raises(ValueError, match=f"position {len(keys) - 1}.*strict=False"):
                table.contains_many(form(keys))
            assert table.contains_many(form(keys), strict=False)[-3:].tolist() == [True, False, False]
        calls = [table.__contains__]
        if kind is not keyless.Filter:
            many = table.get_many if kind is keyless.Map else table.index_many
            calls += [table.__getitem__, table.get, lambda key, many=many: many([key], -1)]
            assert [table.get(key, -1, strict=False), *many([key], -1, strict=False)] == [-1, -1]
        for call in calls:
            with pytest.raises(ValueError, match="strict=False"):
                call(key)


def test_a_malformed_key_is_an_error_with_no_check_and_in_a_set():
    index, counts = keyless.PerfectHash([SHA], key_type="hex"), keyless.Map({SHA: 1}, key_type="hex", mutable=True)
    for call in [index.get, lambda key: index.index_many([key]), lambda key: counts.__setitem__(key, 2)]:
        with pytest.raises(ValueError, match="40 hex digits"):
            call(SHA[:32])


def test_a_stray_hex_key_gets_a_warning_that_its_advice_ends(recwarn):
    keys = [SHA, "abcd", "0" * 40]
    with pytest.warns(UserWarning, match="40 hex digits, but not 1 of them, the first at position 1") as caught:
        assert keyless.Filter(keys, key_type="hex").info["key_type"] == "hex"
    assert caught[0].filename == __file__
    assert "abcd" in keyless.Filter(keys, key_type="hex:any")
    assert keyless.Filter(keys[::2], key_type="hex").info["key_type"] == "hex:40"
    assert not recwarn
    with pytest.raises(ValueError, match="abcd"):
        keyless.Filter(keys, key_type="hex:40")


@pytest.mark.parametrize(("kind", "many"), [(keyless.Map, "get_many"), (keyless.PerfectHash, "index_many")])
def test_a_default_that_can_never_apply_is_refused(kind, many):
    table = build(kind, ["a"], fp_rate=1)
    for call in [
        lambda: table.get("z", -1),
        lambda: table.get("z", default=0),
        lambda: getattr(table, many)(["z"], None),
    ]:
        with pytest.raises(TypeError, match="default.*fp_rate"):
            call()
    assert table.get("a") == 0
    assert build(kind, ["ACG"], fp_rate=1, key_type="kmer:3").get("ANG", -1) == -1
    assert build(kind, ["00"], fp_rate=1, key_type="hex").get("zz", -1, strict=False) == -1


@pytest.mark.parametrize(
    "opener",
    [
        open,
        lambda path: open(path, "rb"),  # noqa: SIM115
        lambda path: gzip.open(io.BytesIO(gzip.compress(Path(path).read_bytes())), "rt"),  # noqa: SIM115
        fileinput.FileInput,
    ],
)
def test_an_open_file_is_refused(folder, opener):
    Path("names.txt").write_text("ann\nbob\n")
    for call in [keyless.Filter, keyless.Filter(["ann"]).contains_many, lambda file: keyless.Map([1, 2], file)]:
        with opener("names.txt") as file, pytest.raises(TypeError, match="open file.*rstrip"):
            call(file)


@pytest.mark.parametrize("lines", [["ann\n", "bob\n"], ["ann\r\n", "bob\r\n", "cy"]])
def test_keys_that_end_as_lines_do_are_refused_unless_their_type_is_given(lines):
    for form in [list, iter]:
        with pytest.raises(ValueError, match="line break.*key_type"):
            keyless.Filter(form(lines))
    assert lines[0] in keyless.Filter(lines, key_type="text")
    assert "bob" in keyless.Filter(line.rstrip("\r\n") for line in lines)


@pytest.mark.parametrize("length", [1500, 150_000])
@pytest.mark.parametrize(("width", "end"), [(60, "\n"), (7, "\r\n"), (1024, "\n" * 30)])
def test_a_wrapped_sequence_has_the_windows_of_a_plain_one(length, width, end):
    plain = dna(length)
    wrapped = end.join(plain[start : start + width] for start in range(0, length, width)) + end
    options = {**KMERS, "on_duplicate": "sum"}
    table = keyless.Map([plain[:50], wrapped, plain[:70]], [1, 2, 4], **options)
    assert bytes(table) == bytes(keyless.Map([plain[:50], plain, plain[:70]], [1, 2, 4], **options))
    assert table.get_kmers(wrapped).tolist() == table.get_kmers(plain).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "dna.fa",
        "/data/cat/tag.fna.gz",
        ">one",
        ">one\n" + dna(99),
        "MKVLAAGICTWESPQRHDFN" * 9,
        dna(99) + " é",
        dna(10**5) + "?",
    ],
    ids=lambda text: text[:20],
)
def test_a_path_a_header_or_a_protein_is_no_sequence(text):
    table = keyless.Filter([dna(99)], **KMERS)
    for call in [
        lambda: keyless.Filter(text, **KMERS),
        lambda: keyless.Filter([dna(99), text], **KMERS),
        lambda: keyless.Filter([dna(99)], exclude=[text], **KMERS),
        lambda: table.contains_kmers(text),
    ]:
        with pytest.raises(ValueError, match="not DNA"):
            call()
    assert table.contains_kmers(text, strict=False).any() == (dna(99) in text)


def test_uncertain_bases_and_gaps_only_break_windows_and_rna_is_dna():
    left, right = dna(50), dna(50, 1)
    expected = bytes(keyless.Filter([left, right], **KMERS))
    for between in "NnRYx-.*":
        assert bytes(keyless.Filter(left + between + right.replace("T", "U"), **KMERS)) == expected
    with pytest.raises(ValueError, match="smaller k"):
        keyless.Filter(textwrap.wrap(left, 10), **KMERS)


def test_an_iterator_may_refill_its_item():
    class Counter:
        def __index__(self):
            return self.number

    def counts(counter):
        for counter.number in range(20_000):  # noqa: B020
            yield counter

    def cells(array):
        for number in range(20_000):
            array.view("int64")[0] = number
            yield array[0]

    numbers = np.arange(20_000, dtype="int32")
    expected = bytes(keyless.Map(range(20_000), range(20_000)))
    assert bytes(keyless.Map(np.nditer(numbers, ["buffered"], op_dtypes=["int64"]), counts(Counter()))) == expected
    assert bytes(keyless.Map((each, each) for each in counts(Counter()))) == expected
    assert len(keyless.Filter(cells(np.zeros(1, [("number", "int64")])))) == 20_000


@pytest.mark.parametrize(
    ("form", "change"),
    [
        (list, lambda keys: keys.__delitem__(slice(1000))),
        (list, lambda keys: keys.append(-1)),
        (list, lambda keys: keys.append(keys.pop(0))),
        (list, list.reverse),
        (collections.UserList, lambda keys: keys.__delitem__(slice(1000))),
    ],
)
def test_a_collection_that_changes_while_it_is_read_is_refused(form, change):
    class Meddler:
        def __index__(self):
            change(keys)
            return 20_000

    for call in [keyless.Filter, keyless.Filter([1]).contains_many]:
        keys = form([*range(20_000), Meddler(), *range(20_001, 50_000)])
        with pytest.raises((RuntimeError, ValueError), match="changed.*copy"):
            call(keys)


def test_one_iterator_is_not_both_keys_and_values():
    items = iter(range(100_000))
    with pytest.raises(ValueError, match="zip"):
        keyless.Map(items, items)
    assert keyless.Map(zip(items, items, strict=True))[2] == 3


def test_a_query_runs_once():
    class Relation:
        def __len__(self):
            runs.append("count")
            return 2

        def __arrow_c_stream__(self, schema=None):
            runs.append("select")
            return self.rows.__arrow_c_stream__()

    for call, columns in [(keyless.Filter, 1), (keyless.Map, 2), (keyless.Filter([1]).contains_many, 1)]:
        runs, Relation.rows = [], pa.table([[1, 2]] * columns, ["key", "value"][:columns])
        assert len(call(Relation())) == 2
        assert runs == ["select"]


def test_a_duckdb_query_with_other_rows_on_each_run_is_read_whole():
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as database:
        database.execute("create sequence numbers")
        table = keyless.Map(database.sql("select nextval('numbers'), i::int from range(5000) t(i)"))
    assert (table.get_many(range(1, 5001)).tolist(), table.info["value_dtype"]) == (list(range(5000)), "int32")
