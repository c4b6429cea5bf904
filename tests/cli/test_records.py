"""No record is dropped, shifted or changed in silence."""

import signal

import pytest
from conftest import TIMEOUT, lines
from test_streams import write_and_await_reading

PEOPLE = "name,email\nann,a@example.org\nbob,\ncy,c@example.org\n"
NAMED = ["--key", "email", "--value", "name"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_joined_files_read_like_separate_ones(keyless, many_keys, encoding):
    rows = [f'"{key}",{number}\r\n' for number, key in enumerate(many_keys[:9000])]
    files = ["\ufeffname,age\r\n" + "".join(rows[start : start + 3]) for start in range(0, len(rows), 3)]
    table = keyless.build("map", "".join(files).encode(encoding), "--header")
    assert table == keyless.build("map", "name,age\n" + "".join(rows), "--header")


def test_a_mark_is_dropped_only_at_the_start_of_a_line_however_it_arrives(keyless):
    keyless.build("map", "a\nb\ufeffc\n\uff21\n", "--row-numbers")
    with keyless.start("get", "t.kl") as process:
        for byte in "\ufeffa\n\ufeff\ufeffb\ufeffc\nbc\n\uff21\n".encode():
            write_and_await_reading(process, bytes([byte]))
        assert process.communicate(b"", TIMEOUT) == (b"0\n1\n\n2\n", b"")


def test_an_empty_cell_is_a_missing_key(keyless):
    command = ["build", "map", keyless.write("in.csv", PEOPLE), *NAMED, "-o", "t.kl"]
    assert "in.csv:3: " in keyless.refusal(*command)
    assert "in.csv:3: " in keyless.refusal("build", "filter", "in.csv", "--key", "name,email", "-o", "t.kl")
    assert ", 1 record skipped" in keyless.run(*command, "--skip-invalid").stderr
    assert keyless.get("--key", "email", pipe=PEOPLE) == ["ann", "", "cy"]
    keyless.run("verify", "t.kl", "in.csv", *NAMED, "--skip-invalid")


@pytest.mark.parametrize(
    ("key_type", "keys"),
    [
        ("text", [b"a", b'""', b"b"]),
        ("text", [b"a", b"\xe9", b"b"]),
        ("int", [b"1", b"x", b"2"]),
        ("hex", [b"ab", b"x", b"cd"]),
        ("kmer:3", [b"AAC", b"ANC", b"GGG"]),
    ],
)
def test_a_skipped_record_is_counted_and_keeps_its_row_number(keyless, key_type, keys):
    options = [keyless.write("in.csv", b"\n".join(keys)), "--row-numbers", "--key-type", key_type]
    assert "in.csv:2: " in keyless.refusal("build", "map", *options, "-o", "t.kl")
    assert ", 1 record skipped" in keyless.run("build", "map", *options, "--skip-invalid", "-o", "t.kl").stderr
    assert keyless.get("--input", "in.csv", "--skip-invalid") == ["0", "", "2"]
    assert b"2 records checked" in keyless.run("verify", "t.kl", *options, "--skip-invalid").stdout


def test_a_query_that_is_no_integer_is_not_taken_for_zero(keyless):
    keyless.build("map", "0\t5\n", "--key-type", "int")
    assert keyless.get("--key", 2, pipe="a,\n") == [""]
    result = keyless.run("get", "t.kl", "--with-key", "--skip-invalid", pipe="x\n0\n")
    assert (result.stdout, result.stderr) == (b"x\t\n0\t5\n", "2 records read, 1 matched, 1 skipped\n")


def test_set_counts_what_it_skips(keyless):
    keyless.build("map", "ab\t1\n", "--key-type", "hex", "--mutable")
    result = keyless.run("set", "t.kl", "--input", "-", "--skip-invalid", pipe="ab,2\n,3\nxy,4\n")
    assert "skipped 2 records" in result.stderr
    assert keyless.get("ab") == ["2"]


def test_a_build_that_skips_nearly_everything_fails(keyless):
    command = ["build", "filter", "-", "--key-type", "int", "--skip-invalid", "-o", "t.kl"]
    assert "30 of 31 records" in keyless.refusal(*command, pipe=lines([1, *["x"] * 30]))


@pytest.mark.parametrize(("text", "options"), [("", []), ("id\n\n", ["--header"]), ("", ["--exclude", "in.txt"])])
def test_no_records_replace_a_table_with_keys_only_by_force(keyless, text, options):
    keyless.build("filter", "ann\n")
    command = ["build", "filter", "-", *options, "-o", "t.kl"]
    assert "--force" in keyless.refusal(*command, pipe=text)
    keyless.run(*command, "--force", pipe=text)
    keyless.run(*command, pipe=text)
    assert keyless.info()["keys"] == 0


def test_a_pipe_gets_the_notes_of_its_file(keyless):
    notes = keyless.run("build", "filter", "-", "-o", "t.kl", pipe='a\nb \n"c"\nd \n').stderr
    assert 'standard input:2: note: "b " starts or ends with a space' in notes
    assert "standard input:3: note: " in notes


def test_a_query_that_misses_by_a_space_gets_one_note(keyless):
    keyless.build("filter", "ann\n")
    result = keyless.run("select", "t.kl", "--key", 2, pipe="1, zed\n2, ann\n3, ann\n")
    assert (result.stdout, result.stderr.count("\n")) == (b"", 1)
    assert 'standard input:2: note: " ann" is absent, but "ann" is present' in result.stderr


@pytest.mark.parametrize("value", ["n/a", "1,5", "-", "1 200"])
def test_a_faulty_first_value_is_not_blamed_on_a_header(keyless, value):
    command = ["build", "map", "-", "--value-type", "float", "-o", "t.kl"]
    assert "--header" not in keyless.refusal(*command, pipe=f"a\t{value}\nb\t2\nc\t3\n")


@pytest.mark.parametrize("before", ["", "x,1\n"])
def test_a_long_quoted_field_comes_whole_from_a_pipe(keyless, before):
    field = 'a""\n' * 3_000_000
    keyless.run("build", "map", "-", "-o", "t.kl", pipe=f'{before}"{field}",7\nb,8\n')
    assert keyless.get("--key", 1, pipe=f'"{field}",0\nb,0\n') == ["7", "8"]


@pytest.mark.parametrize("text", [b"# a note\n" * 50_000, b"a\t1\n"], ids=["comments", "a short head"])
def test_a_build_that_waits_for_its_first_rows_can_be_cancelled(keyless, text):
    with keyless.start("build", "map", "-", "--comment", "#", "-o", "t.kl") as process:
        write_and_await_reading(process, text)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == -signal.SIGINT
    assert not keyless.files()
