"""What `get`, `info` and `verify` promise."""

import json
import select

import pytest

PATIENCE = 60  # seconds; it turns a hang into a failure


@pytest.fixture
def ages(keyless):
    keyless.build("map", "ada\t36\nalan\t41\n")
    return keyless


def test_an_absent_argument_prints_an_empty_line_and_exits_with_1(ages):
    assert ages.get("alan", "bob", "ada", status=1) == ["41", "", "36"]
    assert ages.get("--", "--json", status=1) == [""]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ([], ["36", "", "", "41"]),
        (["--missing", "NA"], ["36", "NA", "NA", "41"]),
        (["--missing", "41"], ["36", "41", "41", '"41"']),
        (["--json"], ["36", "null", "null", "41"]),
        (["--with-key"], ["ada\t36", "\t", "bob\t", "alan\t41"]),
        (["--with-key", "--json"], ["ada\t36", "\tnull", "bob\tnull", "alan\t41"]),
        (["--format", "tsv"], ["36", "", "", "41"]),
        (["--header"], ["", "", "41"]),
        (["--comment", "b"], ["36", "", "41"]),
    ],
)
def test_one_line_for_each_record(ages, arguments, lines):
    assert ages.get(*arguments, pipe="\ufeffada\r\n\r\nbob\r\nalan") == lines


@pytest.mark.parametrize("key_type", ["text", "int"])
def test_a_blank_line_gets_no_number_from_a_table_with_no_check(keyless, key_type):
    keyless.build("mphf", "0\n", "--key-type", key_type)
    assert keyless.get(pipe="0\n\n1\n") == ["0", "", "0"]


def test_an_empty_table_calls_every_key_absent(keyless):
    keyless.build("mphf", "")
    assert keyless.get("a", status=1) == [""]
    assert keyless.info()["bits_per_key"] is None


def test_values_that_could_mislead_are_json_strings(keyless):
    values = ["", '"quoted"', "a\rb", "NA", "null", 'é\\\x01"']
    keyless.build("map", "".join(f"{key}\t{value}\n" for key, value in enumerate(values)))
    keys = range(len(values))
    assert keyless.get(*keys) == ['""', r'"\"quoted\""', r'"a\rb"', *values[3:]]
    assert keyless.get(0, 3, "--missing", "NA") == ["", '"NA"']
    assert [json.loads(line) for line in keyless.get(*keys, "--json")] == values


def test_bytes_values_survive_plain_and_json_output(keyless):
    value = b"\xff\x00\xc3\xa9\xe2\x82"
    keyless.build("map", b"a\t" + value, "--value-type", "bytes")
    assert keyless.run("get", "t.kl", "a").stdout == value + b"\n"
    assert json.loads(keyless.get("a", "--json")[0]).encode(errors="surrogateescape") == value


@pytest.mark.parametrize("threads", [1, 3, 100])
def test_answers_keep_their_order_on_any_number_of_threads(keyless, many_keys, threads):
    values = [str(number) + "v" * 200 for number in range(len(many_keys))]
    keyless.build("map", "".join(f"{key}\t{value}\n" for key, value in zip(many_keys, values, strict=True)))
    queries = keyless.write("queries", "\n".join(many_keys))
    assert keyless.get("--input", queries, "--input", queries, "--threads", threads) == values * 2


def test_output_stops_exactly_at_a_bad_record(keyless):
    keyless.build("map", "7\t1\n", "--key-type", "int")
    queries = keyless.write("queries", "7\n" * 200_000 + "x\n" + "7\n" * 200_000)
    result = keyless.run("get", "t.kl", "--input", queries, "--threads", 8, status=2)
    assert result.stdout == b"1\n" * 200_000
    assert 'queries:200001: key "x" is not a decimal integer' in result.stderr


def test_an_interactive_pipe_is_answered_line_by_line_and_a_fault_ends_it(ages):
    with ages.start("get", "t.kl", "--threads", 4) as process:
        for written, answer in (b"a\n", b"\n"), (b"ada\nal", b"36\n"), (b"an\n", b"41\n"), (b"\n", b"\n"):
            process.stdin.write(written)
            assert select.select([process.stdout], [], [], PATIENCE)[0]
            assert process.stdout.readline() == answer
        process.stdin.write(b"\xff\n")
        assert process.wait(PATIENCE) == 2
        assert b"standard input:5: " in process.stderr.read()


def test_a_table_may_come_through_a_pipe(ages):
    assert ages.run("get", "/dev/stdin", "ada", pipe=ages.read("t.kl")).stdout == b"36\n"


@pytest.mark.parametrize("command", ["get t.kl ada", "get t.kl", "info t.kl", "verify t.kl", "--version", "get -h"])
def test_a_write_error_is_reported(ages, command):
    with open("/dev/full", "wb") as full:
        assert "cannot write to standard output" in ages.refusal(*command.split(), pipe="ada\n", stdout=full)


def test_info_describes_the_table(ages):
    size = len(ages.read("t.kl"))
    expected = {
        "kind": "map",
        "method": "slots",
        "keys": 2,
        "key_type": "text",
        "value_type": "uint",
        "value_dtype": "int64",
        "fp_rate": 2**-32,
        "exclusions": False,
        "mutable": False,
        "bytes": size,
        "bits_per_key": size * 4,
        "format_version": 2,
    }
    assert expected.items() <= ages.info().items()
    listed = dict(line.split() for line in ages.run("info", "t.kl").stdout.decode().splitlines())
    assert listed.keys() == ages.info().keys() - {"key_columns", "value_columns", "metadata"}
    assert listed["fp_rate"] == "2^-32"


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:9], lambda data: b"", bytes.swapcase])
def test_a_damaged_table_is_a_fault_for_verify_and_an_error_for_the_others(ages, damage):
    ages.write("t.kl", damage(ages.read("t.kl")))
    assert "t.kl" in ages.run("verify", "t.kl", status=1).stderr
    assert "t.kl" in ages.refusal("get", "t.kl", "ada")
    assert "t.kl" in ages.refusal("info", "t.kl")


def test_no_verify_skips_the_checksum(keyless):
    value = b"some text that is stored as it is"
    keyless.write("t.kl", keyless.build("map", b"a\t" + value).replace(value, value.upper()))
    keyless.refusal("get", "t.kl", "a")
    assert keyless.get("a", "--no-verify") == [value.upper().decode()]


def test_verify_lists_the_wrong_answers(ages):
    assert b"2 records checked" in ages.run("verify", "t.kl", "in.txt").stdout
    message = ages.run("verify", "t.kl", "-", pipe="ada\t36\nalan\t42\nbob\t1\n", status=1).stderr
    assert 'standard input:2: key "alan" gives 41, not 42' in message
    assert 'standard input:3: key "bob" is absent' in message
    assert "2 of 3 records" in message


def test_verify_compares_text_values(keyless):
    keyless.build("map", "a\tx\na\ty\n", "--on-duplicate", "last")
    keyless.run("verify", "t.kl", "in.txt", "--on-duplicate", "last")
    for arguments in [], ["--on-duplicate", "first"]:
        assert 'gives "y", not "x"' in keyless.run("verify", "t.kl", "in.txt", *arguments, status=1).stderr


def test_verify_finds_two_records_with_one_number(keyless):
    keyless.build("mphf", "a\nb\n")
    assert keyless.run("verify", "t.kl", "in.txt", "--quiet").stdout == b""
    assert "standard input:3: " in keyless.run("verify", "t.kl", "-", pipe="a\nb\nc\n", status=1).stderr
    keyless.run("verify", "t.kl", "-", "--on-duplicate", "first", pipe="a\nb\na\n")
