"""Each build option does what it says, and gives the bytes that the command line gives."""

import json
import os
import random
import subprocess

import keyless
import numpy as np
import pytest

from .support import KINDS, TIMEOUT, build, check, dna, every_kind, every_method, words

pytestmark = pytest.mark.usefixtures("folder")
KEYS = words(5000)


def write_rows(path, *columns):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)), encoding="utf-8")
    return path.name


def assert_as_command(command, folder, kind, columns, **options):
    table = kind(*columns, **options)
    flags = []
    for name, value in options.items():
        flags += ["--" + name.replace("_", "-")] + [value] * (value is not True)
    command("build", KINDS[kind], write_rows(folder / "in.tsv", *columns), "-o", "t.kl", "--quiet", *flags)
    assert bytes(table) == (folder / "t.kl").read_bytes()
    assert table.info == json.loads(command("info", "t.kl", "--json"))


@every_method
def test_every_method_gives_the_bytes_of_the_command_line(command, folder, kind, method):
    columns = [KEYS, [len(key) % 5 for key in KEYS]] if kind is keyless.Map else [KEYS]
    assert_as_command(command, folder, kind, columns, method=method)


@pytest.mark.parametrize(
    ("kind", "columns", "options"),
    [
        (keyless.Filter, [KEYS], {"fp_rate": 0.001, "seed": 2**64 - 1}),
        (keyless.Filter, [KEYS], {"fp_rate": "2^-16", "memory": ".5G", "threads": 0}),
        (keyless.Filter, [["ab" * 20, "cd" * 20]], {"key_type": "hex"}),
        (keyless.Filter, [["ab" * 20, "cd" * 20]], {"key_type": "hex:any"}),
        (keyless.Filter, [["abcd"]], {"key_type": "hex:4"}),
        (keyless.Filter, [range(-50, 50)], {"key_type": "int"}),
        (keyless.Filter, [[b"ab".hex(), "00FF"]], {"key_type": "hex"}),
        (keyless.Filter, [[dna(64, seed) for seed in range(50)]], {"key_type": "kmer:64"}),
        (keyless.PerfectHash, [KEYS], {"method": "bbhash", "gamma": 1.5, "rank_interval": 1024, "levels": 3}),
        (keyless.PerfectHash, [KEYS * 2], {"on_duplicate": "first", "fp_rate": 0.01}),
        (keyless.Map, [KEYS, range(-1, 4999)], {}),
        (keyless.Map, [KEYS, [key[-2:] + "!" for key in KEYS]], {}),
        (keyless.Map, [KEYS, np.arange(5000) / 7], {"value_type": "float"}),
        (keyless.Map, [KEYS, range(5000)], {"mutable": True, "value_bits": 13}),
        (keyless.Map, [KEYS * 2, range(10_000)], {"on_duplicate": "sum", "fp_rate": 1}),
        (keyless.Map, [KEYS], {"row_numbers": True}),
        (keyless.Map, [[], []], {}),
    ],
)
def test_every_option_gives_the_bytes_of_the_command_line(command, folder, kind, columns, options):
    assert_as_command(command, folder, kind, columns, **options)


def test_exclusions_and_sequences_give_the_bytes_of_the_command_line(command, folder):
    members, others = write_rows(folder / "in.txt", KEYS[:100]), write_rows(folder / "out.txt", KEYS[100:])
    command("build", "filter", members, "--exclude", others, "-o", "t.kl", "--quiet")
    assert bytes(keyless.Filter(KEYS[:100], exclude=KEYS[100:])) == (folder / "t.kl").read_bytes()

    genome = dna(500) * 2
    command("build", "mphf", write_rows(folder / "in.fa", [">one", genome]), "--key-type", "kmer:31", "-o", "t.kl")
    assert bytes(keyless.PerfectHash([genome], key_type="kmer:31", sequences=True)) == (folder / "t.kl").read_bytes()


@pytest.mark.parametrize(("members", "others"), [(1000, 1), (1, 1000), (1, 1), (1, 0), (0, 1)])
@pytest.mark.parametrize("form", [list, iter, np.array])
def test_exclusions_are_exact(members, others, form):
    keys = list(range(members + others))
    table = keyless.Filter(form(keys[:members]), exclude=form(keys[members:]), fp_rate=1)
    assert [key in table for key in keys] == [True] * members + [False] * others


def test_a_key_both_included_and_excluded_is_named():
    with pytest.raises(keyless.DuplicateKeyError, match="ada"):
        keyless.Filter(["bob", "ada"], exclude=["ada"])
    assert "ada" in keyless.Filter(["bob", "ada"], exclude=["ada"], on_duplicate="first")
    assert "ada" not in keyless.Filter(["bob", "ada"], exclude=["ada"], on_duplicate="last")


@pytest.mark.parametrize("form", [list, iter, np.array])
@pytest.mark.parametrize(("rule", "value"), [("first", 1), ("last", 2), ("sum", 3)])
def test_a_rule_settles_repeats_far_apart(form, rule, value):
    table = keyless.Map(form([7, *range(8, 100_008), 7]), form([1] * 100_001 + [2]), on_duplicate=rule)
    assert (len(table), table[7]) == (100_001, value)


@pytest.mark.parametrize("kind", [keyless.Map, keyless.PerfectHash])
@pytest.mark.parametrize("keys", [[9, 77, 77], np.array([9, 77, 77]), ["9", "77", "77"]])
def test_a_repeat_is_named_with_its_positions(kind, keys):
    with pytest.raises(keyless.DuplicateKeyError, match="77.*on_duplicate") as caught:
        build(kind, keys)
    assert caught.value.positions == (1, 2)


def test_a_repeat_in_a_generator_is_refused_too():
    with pytest.raises(keyless.DuplicateKeyError):
        keyless.PerfectHash(iter("aba"))


def test_harmless_repeats_count_once():
    assert bytes(keyless.Filter([7] * 10**6)) == bytes(keyless.Filter([7]))
    assert bytes(keyless.Map(["a", "a"], [1, 1])) == bytes(keyless.Map({"a": 1}))


def test_a_bad_option_is_named_by_its_keyword_with_what_it_takes():
    with pytest.raises(ValueError, match=r'^fp_rate takes a rate from 2\^-64 to 1.*not "2"$'):
        keyless.Filter([1], fp_rate=2)
    with pytest.raises(ValueError, match="^threads takes"):
        keyless.Filter([1]).contains_many([1], threads=-1)


def test_options_take_numpy_numbers():
    table = keyless.Filter([1], fp_rate=np.float32(0.25), seed=np.uint64(2**64 - 1), memory=1e9)
    assert (table.info["check_bits"], table.info["seed"]) == (2, 2**64 - 1)


def test_a_filter_has_32_check_bits_by_default():
    assert keyless.Filter([1]).info["check_bits"] == 32


def test_the_false_positive_rate_is_as_asked():
    hits = keyless.Filter(np.arange(10_000), fp_rate=2**-6).contains_many(np.arange(10_000, 650_000)).sum()
    assert 9500 < hits < 10_500


@every_kind
@pytest.mark.parametrize("count", [457, 200_000])
def test_threads_do_not_change_the_bytes(kind, count):
    assert len({bytes(build(kind, np.arange(count), threads=threads)) for threads in [1, 2, 32]}) == 1


def test_a_memory_budget_does_not_change_the_bytes(folder):
    keys = np.arange(4 * 10**6, dtype=np.uint32)
    expected = bytes(keyless.PerfectHash(keys))
    assert bytes(keyless.PerfectHash(keys, memory="32M", tmpdir=folder)) == expected
    assert bytes(keyless.PerfectHash(keys, memory=32 << 20, tmpdir="missing", no_spill=True)) == expected
    with pytest.raises(FileNotFoundError, match="missing"):
        keyless.PerfectHash(keys, memory="32M", tmpdir="missing")
    assert os.listdir() == []


@every_kind
def test_output_streams_the_table_to_a_file(kind, folder):
    table = build(kind, KEYS, output=folder / "t.kl")
    check(table, KEYS)
    assert (folder / "t.kl").read_bytes() == bytes(table) == bytes(build(kind, KEYS))


def test_import_keeps_the_numbers_of_bbhash(folder):
    program = os.environ.get("SAVE_BBHASH")
    if not program:
        pytest.skip("set SAVE_BBHASH to the path of the save_bbhash program")
    keys = np.frombuffer(random.Random(0).randbytes(8 * 5000), np.uint64)
    keys.tofile("keys.u64le")
    subprocess.run([program, "keys.u64le", "saved.bbhash", "numbers.u64le", "2"], timeout=TIMEOUT, check=True)
    for given in [keys, keys.tolist(), iter(keys.tolist())]:
        table = keyless.import_bbhash(folder / "saved.bbhash", given)
        assert table.index_many(keys).tolist() == np.fromfile("numbers.u64le", np.uint64).tolist()
    for given in [keys[1:], range(5000), KEYS]:
        with pytest.raises((TypeError, ValueError)):
            keyless.import_bbhash("saved.bbhash", given)
    with pytest.raises(keyless.FormatError):
        keyless.import_bbhash("keys.u64le", keys)
