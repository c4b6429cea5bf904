"""The options of method bbhash, and the import of files that BooPHF.h saved."""

import os
import random
import subprocess
from array import array

import pytest
from conftest import TIMEOUT

IMPORT = ["import-bbhash", "saved.bbhash"]


def save(keyless, count, gamma=2):
    """Has BooPHF.h write saved.bbhash for the keys in keys.u64le, and returns the keys and their numbers."""
    program = os.environ.get("SAVE_BBHASH")
    if not program:
        pytest.skip("set SAVE_BBHASH to the path of the save_bbhash program")
    keys = array("Q", random.Random(count).randbytes(8 * count))
    command = [program, keyless.write("keys.u64le", keys.tobytes()), "saved.bbhash", "numbers.u64le", str(gamma)]
    subprocess.run(command, cwd=keyless.folder, timeout=TIMEOUT, check=True)
    return keys, array("Q", keyless.read("numbers.u64le"))


def lines(numbers):
    return "".join(f"{number}\n" for number in numbers)


@pytest.mark.parametrize(
    ("options", "least", "most"),
    [
        ("", 3.65, 3.85),
        ("--gamma 1", 3.0, 3.2),
        ("--gamma 1.5", 3.25, 3.45),
        ("--gamma 5", 6.8, 7.0),
        ("--gamma 1 --rank-interval 1024", 2.85, 3.0),
        ("--levels 1", 20, 80),
    ],
)
def test_options_set_the_size_and_keep_the_bijection(keyless, options, least, most):
    keyless.build("mphf", lines(range(200_000)), "--method", "bbhash", *options.split())
    assert least < keyless.info()["bits_per_key"] < most
    keyless.run("verify", "t.kl", "in.txt")


@pytest.mark.parametrize(("count", "gamma"), [(1, 2), (1000, 5), (100_000, 2), (300_000, 1)])
def test_import_keeps_every_number(keyless, count, gamma):
    _, numbers = save(keyless, count, gamma)
    assert f"mphf of {count} int key" in keyless.run(*IMPORT, "keys.u64le", "-o", "t.kl").stderr
    assert keyless.info()["method"] == "bbhash"
    assert list(map(int, keyless.get("--input", "keys.u64le"))) == list(numbers)


def test_import_takes_keys_as_text_in_any_order_and_either_input_from_a_pipe(keyless):
    keys, _ = save(keyless, 1000)
    keyless.run(*IMPORT, "keys.u64le", "-o", "t.kl")
    keyless.run(*IMPORT, keyless.write("rest.txt", lines(keys[500:])), "-", "-o", "a.kl", pipe=lines(keys[:500]))
    keyless.run("import-bbhash", "-", "keys.u64le", "-o", "b.kl", pipe=keyless.read("saved.bbhash"))
    assert keyless.read("a.kl") == keyless.read("b.kl") == keyless.read("t.kl")


def test_import_refuses_other_keys(keyless):
    keys, _ = save(keyless, 1000)
    for given, message in [
        (keys[1:], "saved.bbhash: the BBHash file was built from 1000 keys, and 999 were given"),
        ([keys[1], *keys[1:]], f"key {keys[1]} has no number of its own"),
        (range(1000), "no number of its own"),
        ([keys[0], "word"], 'standard input:2: key "word"'),
    ]:
        assert message in keyless.refusal(*IMPORT, "-", "-o", "t.kl", pipe=lines(given))


def test_import_refuses_a_damaged_file_and_never_replaces_an_input(keyless):
    save(keyless, 1000)
    for name in ["saved.bbhash", "keys.u64le"]:
        assert "both an input and the output" in keyless.refusal(*IMPORT, "keys.u64le", "-o", name, "--force")
    assert "keys.u64le: " in keyless.refusal("import-bbhash", "keys.u64le", "saved.bbhash", "-o", "t.kl")
    whole = keyless.read("saved.bbhash")
    for content in [b"", whole[:100], whole[:-1]]:
        keyless.write("saved.bbhash", content)
        assert "saved.bbhash: " in keyless.refusal(*IMPORT, "keys.u64le", "-o", "t.kl")
