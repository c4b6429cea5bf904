"""What `build` promises about its tables and its output file."""

import os
import resource
import struct
from pathlib import Path

import pytest

WORDS = Path("/usr/share/dict/american-english-insane")
AGES = "ada\t36\nalan\t41\n"


def pairs(keys, value):
    return "".join(f"{key}\t{value(number)}\n" for number, key in enumerate(keys))


@pytest.mark.parametrize("count", [0, 1, 2, 457, 60_000])
def test_mphf_numbers_its_keys_one_to_one(keyless, many_keys, count):
    keys = "\n".join(many_keys[:count])
    keyless.build("mphf", keys, "--threads", 32)
    assert sorted(map(int, keyless.get(pipe=keys))) == list(range(count))


@pytest.mark.skipif(not WORDS.exists(), reason="needs Debian's wamerican-insane")
@pytest.mark.big
def test_dictionary_words_get_their_numbers_and_near_misses_get_none(keyless):
    words = WORDS.read_text(encoding="utf-8").splitlines()
    keyless.run("build", "mphf", WORDS, "-o", "t.kl")
    assert sorted(map(int, keyless.get("--input", WORDS))) == list(range(len(words)))
    assert keyless.info()["bits_per_key"] < 2.2
    keyless.run("build", "map", WORDS, "--row-numbers", "--fp-rate", "2^-48", "-o", "t.kl")
    assert keyless.get("--input", WORDS) == [str(number) for number in range(len(words))]
    assert set(keyless.get(pipe="".join(f"{word}~\n" for word in words))) == {""}
    keyless.run("verify", "t.kl", WORDS, "--row-numbers")


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("mphf", ["--key", 1]),
        ("mphf", ["--key", 2, "--key-type", "int", "--on-duplicate", "first"]),
        ("map", []),
        ("map", ["--value-type", "text"]),
        ("map", ["--key", 2, "--row-numbers", "--on-duplicate", "last"]),
    ],
)
def test_same_bytes_for_any_threads_cpu_and_source(keyless, many_keys, kind, arguments):
    content = pairs(many_keys, lambda number: number * 7919 % 20_011)
    table = keyless.build(kind, content, *arguments, "--threads", 1)
    for threads in 2, 7:
        assert keyless.build(kind, content, *arguments, "--threads", threads) == table
    assert keyless.build(kind, content, *arguments, env={"KEYLESS_CPU": "portable"}) == table
    keyless.run("build", kind, "-", "-o", "piped.kl", *arguments, pipe=content)
    assert keyless.read("piped.kl") == table


def test_seed_changes_the_bytes_and_not_the_answers(keyless):
    assert keyless.build("map", AGES) != keyless.build("map", AGES, "--seed", 2**64 - 1, "--method", "slots")
    assert keyless.info()["seed"] == 2**64 - 1
    assert keyless.get("ada", "alan") == ["36", "41"]


@pytest.mark.parametrize(("rate", "bits"), [("1", 0), ("0.001", 10), ("1e-6", 20), ("2^-16", 16), ("2^-64", 64)])
def test_fp_rate_is_rounded_down_to_a_power_of_two(keyless, rate, bits):
    keyless.build("mphf", "a\nb\n", "--fp-rate", rate)
    assert keyless.info()["fp_rate"] == 2**-bits


def test_row_numbers_run_through_all_inputs_and_count_only_records(keyless, many_keys):
    first = keyless.write("a.txt", "# note\nname\n" + "\n\n# note\n".join(many_keys[:30_000]))
    arguments = ["--row-numbers", "--header", "--comment", "#", "--threads", 5, "-o", "t.kl"]
    keyless.run("build", "map", first, "-", *arguments, pipe="name\n" + "\n".join(many_keys[30_000:]))
    assert keyless.get(pipe="\n".join(many_keys)) == [str(number) for number in range(len(many_keys))]
    assert keyless.info()["keys"] == len(many_keys)


def test_more_inputs_than_descriptors(keyless):
    names = [keyless.write(f"{number}.tsv", f"k{number}\t{number}") for number in range(200)]
    keyless.run(
        "build", "map", *names, "-o", "t.kl", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    assert keyless.get("k0", "k199") == ["0", "199"]


@pytest.mark.parametrize(("rule", "value"), [("first", "1"), ("last", "2"), ("sum", "3")])
def test_on_duplicate_settles_a_conflict_far_apart(keyless, many_keys, rule, value):
    keyless.build("map", f"ada\t1\n{pairs(many_keys, str)}ada\t2\n", "--on-duplicate", rule)
    assert keyless.get("ada") == [value]
    keyless.run("verify", "t.kl", "in.txt", "--on-duplicate", rule)
    keyless.run("verify", "t.kl", "in.txt", status=1)


def test_conflict_names_the_key_and_both_lines(keyless, many_keys):
    name = keyless.write("users.tsv", f"\nada\t1\n{pairs(many_keys, str)}\nada\t2\n")
    assert keyless.refusal("build", "map", name, "-o", "t.kl") == (
        'keyless: users.tsv:60004: key "ada" has two values (first on line 2); '
        "choose one with --on-duplicate first|last\n"
    )


def test_sum_that_overflows_is_located(keyless):
    names = keyless.write("a", f"ada\t{2**64 - 1}\n"), keyless.write("b", "ada\t1\n")
    message = keyless.refusal("build", "map", *names, "--on-duplicate", "sum", "-o", "t.kl")
    assert 'b:1: the sum for key "ada" does not fit type uint' in message


def test_repeat_across_files_names_both(keyless):
    names = keyless.write("a", "9\n7\n"), keyless.write("b", "7\n")
    assert "b:1: key 7 is repeated (first at a:2)" in keyless.refusal(
        "build", "mphf", *names, "--key-type", "int", "-o", "t.kl"
    )


def test_repeat_in_redirected_standard_input_is_located(keyless):
    with (keyless.folder / keyless.write("in", "a\nb\na\n")).open() as file:
        message = keyless.refusal("build", "mphf", "-", "-o", "t.kl", stdin=file)
    assert 'standard input:3: key "a" is repeated (first on line 1)' in message


def test_repeat_in_a_pipe_says_what_it_can(keyless):
    message = keyless.refusal("build", "mphf", "-", "-o", "t.kl", pipe="a\nb\na\n")
    assert "standard input" in message
    assert "--on-duplicate first" in message
    assert "read from a file, not a pipe, to learn where" in message


def test_summary_counts_keys_and_merged_repeats_unless_quiet(keyless):
    arguments = "build", "map", keyless.write("in", AGES + AGES), "-o", "t.kl"
    result = keyless.run(*arguments)
    assert result.stdout == b""
    assert f"map of 2 text keys to uint values (2 repeats merged), {len(keyless.read('t.kl'))} bytes" in result.stderr
    assert keyless.run(*arguments, "--quiet").stderr == ""


def test_swapped_input_and_output_is_refused(keyless):
    keyless.write("ages.tsv", AGES)
    assert "swapped" in keyless.refusal("build", "map", "t.kl", "-o", "ages.tsv")
    keyless.run("build", "map", "ages.tsv", "-o", "t.kl")
    for extra in [], ["--force"], ["--force", "--format", "u64le"]:
        assert "swapped" in keyless.refusal("build", "map", "t.kl", "-o", "ages.tsv", *extra)


def test_an_input_is_never_the_output(keyless):
    (keyless.folder / "link").symlink_to(keyless.write("in", AGES))
    assert "both an input and the output" in keyless.refusal("build", "map", "in", "-o", "link", "--force")


def test_force_replaces_another_file_but_not_a_special_one(keyless):
    keyless.write("t.kl", "notes")
    keyless.build("map", AGES, "--force")
    assert keyless.get("ada") == ["36"]
    os.mkfifo(keyless.folder / "fifo")
    assert "not a regular file" in keyless.refusal("build", "map", "in.txt", "-o", "fifo", "--force")


def test_failed_write_leaves_the_old_table(keyless, many_keys):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    keyless.build("map", AGES)
    name = keyless.write("large.tsv", pairs(many_keys, str))
    assert "t.kl" in keyless.refusal("build", "map", name, "-o", "t.kl", preexec_fn=limit_file_size)


def test_killed_build_leaves_the_old_table(keyless, many_keys):
    keyless.build("map", AGES)
    before = keyless.files()
    with keyless.start("build", "map", "-", "-o", "t.kl") as process:
        process.stdin.write(pairs(many_keys, str).encode())
        process.kill()
    assert keyless.files() == before


def test_u64le_gives_the_table_of_the_same_numbers_in_text(keyless):
    numbers = [0, 2**64 - 1, *(number << 40 for number in range(1, 39_999))]
    binary = struct.pack(f"<{len(numbers)}Q", *numbers)
    keys = "\n".join(map(str, numbers))
    assert keyless.build("mphf", binary, name="in.u64le") == keyless.build("mphf", keys, "--key-type", "int")
    assert keyless.get("--format", "u64le", "--with-key", pipe=binary) == keyless.get("--with-key", pipe=keys)
    rows = pairs(numbers[::2], lambda number: numbers[2 * number + 1])
    assert keyless.build("map", binary, "--format", "u64le") == keyless.build("map", rows, "--key-type", "int")
