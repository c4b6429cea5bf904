"""The golden files that have been updated keep their bytes and answers, in the program and in the reader."""

import shutil
from dataclasses import replace

import pytest

from .cases import each
from .changes import read_patch
from .program import get, run
from .reader import Table
from .updates import PATCHED, PLAIN_UPDATES, UPDATES, stored


@each(UPDATES)
def test_the_reader_and_the_program_give_every_key_its_latest_answer(case, tmp_path):
    table = Table(case.path.read_bytes())
    assert {key: (table.get_row if case.has_columns else table.get)(key) for key in case.answers} == case.answers
    kept = {key: answer for key, answer in case.answers.items() if answer is not None}
    run("verify", case.path, case.write_records(tmp_path / "kept", kept), "--quiet")
    if case.has_columns:
        assert run("select", case.path, case.write_keys(tmp_path / "gone", case.removed)).stdout.count(b"\n") == 1


@each(PLAIN_UPDATES)
def test_they_agree_on_strangers_which_keep_the_bases_answers(case):
    table, base = (Table(each.path.read_bytes()) for each in (case, case.base))
    keys = [*case.answers, *case.base.strangers]
    assert get(replace(case.base, value_type=table.value_type), case.path, keys) == [*map(table.get, keys)]
    assert [*map(table.get, case.base.strangers)] == [*map(base.get, case.base.strangers)]


@pytest.mark.parametrize("cpu", ["", "portable"])
@each(UPDATES)
def test_an_update_gives_the_golden_bytes(case, cpu, tmp_path):
    assert case.run(tmp_path, KEYLESS_CPU=cpu) == case.path.read_bytes()


def test_the_golden_patch_is_written_read_and_applied(tmp_path):
    PATCHED.run(tmp_path, "--write-patch", tmp_path / "patch")
    assert (tmp_path / "patch").read_bytes() == PATCHED.patch_path.read_bytes()

    base = Table(PATCHED.base.path.read_bytes())
    changes = PATCHED.added | dict.fromkeys(PATCHED.removed, "removed")
    signed = {(base.sign(key).high, base.sign(key).low): change for key, change in changes.items()}
    assert list(read_patch(base, PATCHED.patch_path.read_bytes()).items()) == sorted(signed.items())

    copy = shutil.copyfile(PATCHED.base.path, tmp_path / "copy.kl")
    run("update", copy, "--apply", PATCHED.patch_path)
    assert copy.read_bytes() == PATCHED.path.read_bytes()


def test_the_golden_files_reach_every_structure():
    tables = {case.name: Table(case.path.read_bytes()) for case in UPDATES}
    old = tables["updated-format-1"]
    assert (old.fields(8, "I"), old.changes.base_version, old.value_type, old.dtype) == ((2,), 1, "int", "int64")
    assert Table(stored("ribbon-13", 1).path.read_bytes()).value_type == "uint"
    assert tables["updated-strings"].changes.dictionary[0] > 0
    assert all(map(tables["updated-rows"].changes.has_nulls, range(len(tables["updated-rows"].value_columns))))
    assert tables["updated-lone-null"].changes.has_nulls(0)
