"""Whichever call to the system goes wrong, a command gives the right result or a clear error, and leaks nothing."""

import gzip
import itertools
import os
import random
import struct
import subprocess

import pytest

from .conftest import NO_NAMELESS_FILES, NO_PROC, rows

KEYS = struct.pack("<100Q", *range(100))
BASES = "".join(random.Random(1).choices("ACGT", k=400))
INPUTS = {
    "in.tsv.gz": gzip.compress(rows(200)),
    "in.csv": b'name,number\n"a, b",7\n' + rows(200, separator=","),
    "in.fa": f">one\n{BASES}\n>two\n{BASES[100:]}\n".encode(),
    "twice.tsv": rows(200) + b"key7\t1\n",
    "keys.u64le": KEYS,
    "more.tsv": b"key1\t7\nfresh\t8\n",
    "gone.txt": b"key2\n",
    "long.tsv.gz": gzip.compress(rows(200) * 200, compresslevel=0),  # several chunks, so that threads start
}


def slow(command):
    return pytest.param(command, marks=pytest.mark.big)


COMMANDS = [
    slow("build mphf in.tsv --key 1 -o fresh.kl"),
    "build map in.tsv.gz -o t.kl",
    slow("build filter in.tsv.zst --key 1 -o t.kl"),
    slow("build map in.csv --key name --value number --value-type text -o t.kl"),
    slow("build map in.fa --key-type kmer:21 --value count -o t.kl"),
    slow("build map twice.tsv -o t.kl"),
    slow("build map long.tsv.gz -o t.kl"),
    slow("get t.kl --input long.tsv.gz --key 1"),
    slow("import-bbhash saved keys.u64le -o t.kl"),
    slow("get t.kl key1 key2"),
    "get t.kl --input in.tsv --key 1",
    slow("select t.kl in.tsv --key 1"),
    "join t.kl in.csv --key name -o out.csv.gz",
    slow("join t.kl long.tsv.gz --key 1 -o new.tsv"),
    slow("select t.kl in.tsv --key 1 -o out.tsv.zst"),
    slow("set t.kl key1 5"),
    "set t.kl --input new.tsv",
    "update t.kl more.tsv --remove gone.txt",
    slow("update t.kl more.tsv --remove gone.txt --write-patch out.patch"),
    slow("update t.kl --apply in.patch"),
    slow("verify t.kl in.tsv"),
]
FAULTS = [
    *((kind, False) for kind in ["no-memory", "no-thread", "io-error"]),
    *(pytest.param(kind, True, marks=pytest.mark.big) for kind in ["no-memory", "no-thread", "io-error"]),
    pytest.param("query-error", False, marks=pytest.mark.big),
    *(pytest.param(kind, False, marks=pytest.mark.big) for kind in ["interrupted", "shortened"]),
    *((kind, True) for kind in ["interrupted", "shortened"]),
]
# What an error must say. The other faults must not cause one.
REASONS = {
    "no-memory": "memory",
    "no-thread": "thread",
    "io-error": "Input/output error",
    "query-error": "Input/output error",
}


def prepare(keyless, command):
    """Writes the inputs that the command names, and returns its arguments."""
    arguments = command.split()
    for name in INPUTS.keys() & arguments:
        keyless.write(name, INPUTS[name])
    if "in.tsv.zst" in arguments:
        subprocess.run(["zstd", "-q", "in.tsv"], cwd=keyless.folder, check=True)
    if "in.patch" in arguments:
        keyless.run("update", "t.kl", "new.tsv", "--write-patch", "in.patch")
    if "saved" in arguments:
        subprocess.run([os.environ["SAVE_BBHASH"], "keys.u64le", "saved", "numbers"], cwd=keyless.folder, check=True)
    return arguments + (["--threads", 2] if "key1" not in arguments else [])


def check_error(result, right, kind):
    assert result.returncode == 2
    assert result.stderr.startswith("keyless: ")
    assert result.stderr.count("\n") == 1
    assert right.stdout.startswith(result.stdout)
    if right.returncode == 0:
        assert kind in REASONS
        assert REASONS[kind] in result.stderr


@pytest.mark.parametrize(("kind", "persists"), FAULTS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_gives_an_error_or_the_right_result(keyless, command, kind, persists):
    arguments = prepare(keyless, command)
    old = keyless.files()
    right = keyless.run_with(arguments)
    new = keyless.files()
    assert right.returncode == (2 if "twice" in command else 0), right.stderr
    for nth in itertools.count(1):
        if keyless.files() != old:
            keyless.restore(old)
        result = keyless.run_with(arguments, kind, nth, persists)
        if result.returncode:
            check_error(result, right, kind)
        else:
            assert (right.returncode, right.stdout) == (0, result.stdout)
        assert keyless.files() == (new if not result.returncode or "is written, but" in result.stderr else old)
        # With no memory for itself, the program ends on the spot.
        assert result.calls[-1] == "holds 0 0 0 0" or "out of memory; free some" in result.stderr
        if "fault" not in result.calls or (persists and kind not in REASONS):
            break
    if (kind == "no-thread" and "long" in command) or kind == "io-error":
        assert nth > 1


@pytest.mark.parametrize("lacks", [NO_NAMELESS_FILES, NO_PROC])
def test_an_output_file_is_whole_or_missing_where_it_needs_a_hidden_name(keyless, lacks):
    arguments = ["select", "t.kl", "in.tsv", "--key", 1, "-o", "out.tsv"]
    old = keyless.files()
    for nth in itertools.count(1):
        result = keyless.run_with(arguments, "io-error", nth, lacks=lacks)
        assert keyless.files() == (old if result.returncode else {**old, "out.tsv": old["in.tsv"]})
        if "fault" not in result.calls:
            break
        keyless.restore(old)
    assert result.returncode == 0
