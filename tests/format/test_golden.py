"""What every later version must do with the golden files, and what this one writes."""

import shutil
from array import array

import pytest

from .cases import CASES, GOLDEN, LARGE_CASES, STORED_CASES, each
from .frames import FRAMES
from .program import build, digest, get, lines, run
from .updates import UPDATES


def test_no_golden_file_is_left_out():
    assert set(GOLDEN.glob("*/*.kl")) == {case.path for case in [*STORED_CASES, *FRAMES, *UPDATES]}


@each(STORED_CASES)
def test_it_verifies(case):
    assert run("verify", case.path, "--quiet").stdout == b""


@each(STORED_CASES)
def test_every_key_has_its_answer(case):
    """With the portable look-ups; test_reader.py runs those that the CPU picks."""
    answers = get(case, case.path, [*case.keys, *case.excluded], KEYLESS_CPU="portable")
    assert answers[case.count :] == [None] * case.excluded_count
    answers = answers[: case.count]
    if case.is_imported:
        assert answers == list(array("Q", case.bbhash_path.with_suffix(".numbers").read_bytes()))
    elif case.kind == "mphf":
        assert sorted(answers) == list(range(case.count))
    elif case.kind == "filter":
        assert answers == [True] * case.count
    else:
        assert lines(answers) == lines(case.values)


@each([case for case in STORED_CASES if "--mutable" in case.command])
def test_values_can_be_set(case, tmp_path):
    copy = shutil.copyfile(case.path, tmp_path / "copy.kl")
    half = case.count // 2
    run("set", copy, "--input", "-", pipe=lines(case.keys[:half], case.values[-half:]))
    assert lines(get(case, copy, case.keys)) == lines(case.values[-half:] + case.values[half:])


@pytest.mark.parametrize("cpu", ["", "avx2", "portable"])
@each(CASES)
def test_a_build_gives_the_golden_bytes(case, cpu, tmp_path):
    assert build(case, tmp_path / "table.kl", KEYLESS_CPU=cpu) == case.path.read_bytes()


@pytest.mark.big
@each(LARGE_CASES)
def test_a_large_portable_build_has_the_golden_digest(case, tmp_path):
    assert digest(build(case, tmp_path / "table.kl", KEYLESS_CPU="portable")) == case.digest_path.read_text()
