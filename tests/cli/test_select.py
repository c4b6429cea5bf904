"""What filters and `select` promise."""

import random
import select
import struct

import pytest
from conftest import TIMEOUT, lines

METHODS = ["auto", "slots", "ribbon", "peel"]
EXACT = ["--fp-rate", "2^-40"]


def selected(keyless, *arguments, **options):
    return keyless.run("select", "t.kl", *arguments, **options).stdout


@pytest.fixture
def names(keyless):
    keyless.build("filter", "ada\nalan\nada\n", *EXACT)
    return keyless


@pytest.mark.parametrize("method", METHODS)
def test_a_filter_has_all_its_keys_and_others_at_its_rate(keyless, many_keys, method):
    keyless.build("filter", lines(many_keys), "--method", method, "--fp-rate", "2^-8")
    info = keyless.info()
    assert (info["kind"], info["fp_rate"], info["value_type"]) == ("filter", 2**-8, None)
    assert method in ("auto", info["method"])
    assert keyless.get("--input", "in.txt") == ["1"] * len(many_keys)
    keyless.run("verify", "t.kl", "in.txt")
    strangers = [key + "!" for key in many_keys]
    answers = keyless.get(pipe=lines(strangers))
    expected = len(strangers) / 256
    assert abs(answers.count("1") - expected) < 5 * expected**0.5
    others = [key for key, answer in zip(strangers, answers, strict=True) if answer == "0"]
    assert selected(keyless, "--invert", pipe=lines(strangers)) == lines(others)


@pytest.mark.parametrize(
    ("arguments", "answers"),
    [
        ([], ["1", "", "0"]),
        (["--json"], ["1", "null", "0"]),
        (["--missing", "no"], ["1", "no", "no"]),
        (["--with-key"], ["ada\t1", "\t", "bob\t0"]),
    ],
)
def test_a_filter_answers_with_1_or_0(names, arguments, answers):
    assert names.get(*arguments, pipe="ada\n\nbob\n") == answers


def test_a_default_filter_loses_no_record_to_invert(keyless, many_keys):
    keyless.build("filter", "ada\nalan\n")
    assert keyless.info()["fp_rate"] == 2**-32
    assert selected(keyless, "--invert", pipe=lines(many_keys)) == lines(many_keys)


def test_the_summary_of_a_default_filter_says_what_a_higher_rate_saves(keyless, many_keys):
    summary = keyless.run("build", "filter", keyless.write("in.txt", lines(many_keys)), "-o", "t.kl").stderr
    assert "--fp-rate 2^-16 would save about 16 bits/key" in summary
    default = keyless.info()["bits_per_key"]
    assert "would save" not in keyless.run("build", "filter", "in.txt", "--fp-rate", "2^-16", "-o", "t.kl").stderr
    assert 15 < default - keyless.info()["bits_per_key"] < 21


def test_a_key_absent_from_a_filter_exits_with_1(names):
    assert names.get("ada", "bob", status=1) == ["1", "0"]
    assert ':2: key "bob" is absent' in names.run("verify", "t.kl", "-", pipe="ada\nbob\n", status=1).stderr


@pytest.mark.parametrize(
    ("kind", "method"),
    [("mphf", "sweep"), ("map", "entropy"), *[(k, m) for k in ["map", "filter"] for m in METHODS]],
)
def test_records_are_split_in_order_by_any_table(keyless, many_keys, kind, method):
    members = set(random.Random(1).sample(many_keys, 15_000) + many_keys[20_000:40_000])
    values = ["--row-numbers"] if kind == "map" else []
    keyless.build(kind, lines(sorted(members)), "--method", method, *EXACT, *values)
    keyless.write("all.txt", lines(many_keys))
    for threads in [1, 5]:
        assert selected(keyless, "all.txt", "--threads", threads) == lines(k for k in many_keys if k in members)
    assert selected(keyless, "-v", pipe=lines(many_keys)) == lines(k for k in many_keys if k not in members)


def test_records_are_copied_byte_for_byte(names):
    text = b"\xef\xbb\xbf\xff 1\tada\t\r\n#\tada\n2\talan\n\r\n\t\n3\tbob\r\n4\tada"
    arguments = ["--key", 2, "--comment", "#"]
    assert selected(names, *arguments, pipe=text) == b"\xff 1\tada\t\r\n2\talan\n4\tada\r\n"
    assert selected(names, *arguments, "--invert", pipe=text) == b"\r\n\t\n3\tbob\r\n"
    assert selected(names, "--comment", "#", pipe="ada\r\n#\nalan\n\nada \n") == b"ada\r\nalan\n"


def test_a_header_is_kept_unless_it_repeats(names):
    inputs = [
        names.write("empty.tsv", "\nid\tname\r\n"),
        names.write("same.tsv", "id\tname\n1\tada\n2\tbob\n"),
        "-",
        names.write("other.tsv", "name\tid\nalan\t4\n"),
    ]
    output = selected(names, *inputs, "--key", "name", pipe="id\tname\n3\talan")
    assert output == b"id\tname\r\n1\tada\n3\talan\nname\tid\nalan\t4\n"
    assert selected(names, "--header", pipe="name") == b"name\n"


def test_a_key_may_span_columns(keyless):
    keyless.build("filter", "a\tb\n", "--key", "1,2", *EXACT)
    assert selected(keyless, "--key", "3,1", "--delimiter", ",", pipe="a,1,b\nb,2,a\n") == b"b,2,a\n"


def test_integer_keys_are_selected_from_text_and_binary(keyless):
    keyless.build("filter", "0\n7\n", "--key-type", "int", *EXACT)
    assert selected(keyless, pipe="007\n\n8\n0\n") == b"007\n0\n"
    assert selected(keyless, "--format", "u64le", pipe=struct.pack("<4Q", 7, 0, 8, 7)) == struct.pack("<3Q", 7, 0, 7)
    result = keyless.run("select", "t.kl", pipe="7\nx\n0\n", status=2)
    assert result.stdout == b"7\n"
    assert "standard input:2:" in result.stderr


def test_an_empty_filter_selects_nothing(keyless):
    keyless.build("filter", "")
    assert selected(keyless, pipe="a\n") == b""
    assert selected(keyless, "--invert", pipe="a\n") == b"a\n"


@pytest.mark.parametrize("kind", ["mphf", "map"])
def test_a_table_with_no_check_is_refused(keyless, kind):
    keyless.build(kind, "a\t1\n", "--key", 1, "--fp-rate", 1)
    assert "--fp-rate" in keyless.refusal("select", "t.kl", "in.txt")


def test_an_output_that_is_an_input_or_is_full_is_an_error(names):
    with (names.folder / "in.txt").open("ab") as same, open("/dev/full", "wb") as full:
        assert "both an input and the output" in names.refusal("select", "t.kl", "in.txt", stdout=same)
        assert "standard output" in names.refusal("select", "t.kl", "in.txt", stdout=full)


def test_a_pipe_is_answered_as_it_arrives(names):
    with names.start("select", "t.kl") as process:
        process.stdin.write(b"bob\nada\n")
        assert select.select([process.stdout], [], [], TIMEOUT)[0]
        assert process.stdout.readline() == b"ada\n"


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_last_line_of_a_sequence_gets_the_line_end_of_the_others(keyless, end):
    keyless.build("filter", "ACG\n", "--key-type", "kmer:3")
    text = b">one" + end + b"ACGT"
    assert keyless.run("select", "t.kl", keyless.write("in.fa", text)).stdout == text + end
