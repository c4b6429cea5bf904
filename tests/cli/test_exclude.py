"""Filters with --exclude. Those that need scratch files are in test_memory.py."""

import pytest
from conftest import lines

BUILD = ["build", "filter", "in.txt", "-o", "t.kl"]


@pytest.mark.parametrize("rate", ["1", "0.5", "2^-8", "2^-64"])
@pytest.mark.parametrize(
    ("members", "others"), [(1000, 1), (1, 1000), (1, 1), (1, 0), (0, 1), (0, 0), (30_000, 30_000), (600, 59_400)]
)
def test_both_lists_are_exact_at_any_ratio(keyless, many_keys, members, others, rate):
    keys = many_keys[: members + others]
    exclude = ["--exclude", keyless.write("out.txt", lines(keys[members:]))]
    keyless.build("filter", lines(keys[:members]), *exclude, "--fp-rate", rate)
    assert keyless.get(pipe=lines(keys)) == ["1"] * members + ["0"] * others
    assert keyless.run("select", "t.kl", pipe=lines(keys)).stdout == lines(keys[:members])
    assert {"keys": members, "exclusions": True, "method": "entropy"}.items() <= keyless.info().items()
    assert f" {len(keys)} record".encode() in keyless.run("verify", "t.kl", "in.txt", *exclude).stdout


def test_other_keys_meet_the_rate(keyless, many_keys):
    keyless.build("filter", lines(many_keys[:30_000]), "--exclude", "-", pipe=lines(many_keys[30_000:]))
    expected = len(many_keys) / 256
    assert keyless.get(pipe=lines(key + "!" for key in many_keys)).count("1") < expected + 5 * expected**0.5


def test_files_pipes_repeats_and_threads_give_the_same_bytes(keyless, many_keys):
    members, others = lines(many_keys[:500]), many_keys[500:]
    expected = keyless.build("filter", members, "--exclude", keyless.write("out.txt", lines(others)), "--threads", 1)
    keyless.write("some.txt", lines(others[:40_000]))
    for arguments, pipe in [
        (["in.txt", "--exclude", "-"], lines(others)),
        (["--exclude", "out.txt", "-"], members),
        (["--exclude", "some.txt", "in.txt", "--exclude", "-", "--exclude", "some.txt"], lines(others[30_000:])),
    ]:
        keyless.run("build", "filter", *arguments, "-o", "other.kl", "--threads", 5, pipe=pipe)
        assert keyless.read("other.kl") == expected


def test_excluded_files_are_read_with_the_options_of_the_input(keyless):
    options = ["--key", "id", "--key-type", "int", "--comment", "#", "--exclude", "out.txt", "--fp-rate", 1]
    keyless.write("out.txt", "# cleared\r\nnote\tid\r\n" + "".join(f"x\t00{key}\r\n" for key in range(2, 100)))
    keyless.build("filter", "id\tnote\n1\tx\n", *options)
    assert keyless.get(*range(1, 100), status=1) == ["1"] + ["0"] * 98
    keyless.write("out.txt", "id\n2\nthree\n")
    assert "out.txt:3: " in keyless.refusal(*BUILD, *options)


def test_the_summary_counts_the_exclusions(keyless):
    keyless.write("in.txt", "a\nb\n")
    summary = keyless.run(*BUILD, "--exclude", "-", "--fp-rate", 1, pipe="c\nd\ne\n").stderr
    assert "filter of 2 text keys, 3 records excluded, " in summary
    assert "fp-rate 1 (exact only for the keys given)" in summary


@pytest.fixture
def overlap(keyless):
    keyless.write("in.txt", "1\n2\n2\n")
    keyless.write("out.txt", "3\n3\n4\n2\n")
    return keyless


def test_a_key_in_both_lists_is_named_with_both_places(overlap):
    message = overlap.refusal(*BUILD, "--exclude", "out.txt")
    assert 'out.txt:4: key "2" is both included and excluded (included at in.txt:2)' in message
    assert "--on-duplicate first" in message


@pytest.mark.parametrize(("key_type", "subject"), [("int", "key 2"), ("text", "a key")])
def test_a_conflict_in_a_pipe_says_how_to_find_it(overlap, key_type, subject):
    message = overlap.refusal(*BUILD, "--exclude", "-", "--key-type", key_type, pipe="2\n")
    assert f"{subject} is both included and excluded" in message
    assert "not a pipe" in message


@pytest.mark.parametrize(("rule", "answer", "other_rule"), [("first", "1", "last"), ("last", "0", "first")])
def test_a_rule_settles_a_key_in_both_lists(overlap, rule, answer, other_rule):
    lists = ["--exclude", "out.txt", "in.txt"]
    overlap.run("build", "filter", *lists, "-o", "t.kl", "--on-duplicate", rule)
    assert overlap.get(1, 2, 3, 4, status=1) == ["1", answer, "0", "0"]
    overlap.run("verify", "t.kl", *lists, "--on-duplicate", rule)
    for wrong in [], ["--on-duplicate", other_rule]:
        assert 'key "2" is ' in overlap.run("verify", "t.kl", *lists, *wrong, status=1).stderr
    assert "not a pipe" in overlap.refusal("verify", "t.kl", "in.txt", "--exclude", "-", "--on-duplicate", rule)


def test_verify_finds_an_excluded_key_that_is_present(keyless):
    keyless.build("filter", "a\n", "--exclude", "-", pipe="b\n")
    message = keyless.run("verify", "t.kl", "--exclude", "-", pipe="b\na\n", status=1).stderr
    assert 'standard input:2: key "a" is excluded, but present' in message
    assert "1 of 2 records" in message


def test_the_output_may_not_be_an_excluded_file(overlap):
    (overlap.folder / "link").symlink_to("out.txt")
    for output in ["out.txt", "link"]:
        message = overlap.refusal("build", "filter", "in.txt", "--exclude", "out.txt", "-o", output, "--force")
        assert "both an input and the output" in message
