"""The golden files that have typed columns keep their bytes and answers, in the program and in the reader."""

import pytest

from .cases import each
from .frames import EVERY_TYPE, FRAMES, LARGE_FRAME
from .program import digest, run
from .reader import Table


def assert_both_answer(frame, path, folder, stride=1):
    """Members have their values, and the same other keys pass the check."""
    table = Table(path.read_bytes())
    for key, row in list(frame.rows.items())[::stride]:
        assert table.get_row(key) == row
    run("verify", path, frame.write_records(folder), "--quiet")

    others = frame.draw("others", frame.keys)[::stride]
    passed = run("select", path, frame.write(folder / "others.csv", others)).stdout
    expected = [key for key in others if table.get_row(key) is not None]
    assert passed.count(b"\n") == 1 + len(expected)
    assert not expected or passed == frame.write(folder / "expected.csv", expected).read_bytes()


@each(FRAMES)
def test_every_key_has_its_row(case, tmp_path):
    assert_both_answer(case, case.path, tmp_path)


@pytest.mark.parametrize("cpu", ["", "portable"])
@each(FRAMES)
def test_a_build_gives_the_golden_bytes(case, cpu, tmp_path):
    assert case.build(tmp_path / "table.kl", KEYLESS_CPU=cpu) == case.path.read_bytes()


def test_many_distinct_strings_have_the_golden_digest_and_lie_in_their_slots(tmp_path):
    content = LARGE_FRAME.build(tmp_path / "table.kl")
    assert digest(content) == LARGE_FRAME.digest_path.read_text()
    table = Table(content)
    assert (table.value_type, in_slots(table)) == ("text", [True])
    assert_both_answer(LARGE_FRAME, tmp_path / "table.kl", tmp_path, stride=50)


def in_slots(table):
    return [table.content[table.sections["Rows"] + 8 + 48 * i + 7] == 1 for i in range(len(table.value_columns))]


def test_the_golden_files_reach_every_type_and_structure():
    tables = {frame.name: Table(frame.path.read_bytes()) for frame in FRAMES}
    columns = tables["columns-every-type"].value_columns
    assert [(column.name, column.has_nulls) for column in columns] == [(name, True) for name in EVERY_TYPE]
    assert len({column.dtype for column in columns}) == 19
    assert {column.zone for column in columns} == {"", "Europe/Oslo"}
    assert in_slots(tables["columns-strings"]) == [False, True]
    assert tables["columns-vector"].metadata == [("by", "Zoë"), ("model", "v7"), ("none", "")]
    for name in ["columns-lone-null", "columns-lone-float-null"]:
        assert tables[name].value_columns[0].has_nulls and "Rows" not in tables[name].sections
