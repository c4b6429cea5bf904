"""The layout follows from the bytes, wherever they come from, and what is ambiguous is refused with its cure."""

import bz2
import gzip
import hashlib
import io
import lzma
import sqlite3
import zipfile
from pathlib import Path

import pytest
from conftest import lines

SHA = [hashlib.sha1(bytes([number]), usedforsecurity=False).hexdigest() for number in range(3)]
TABLES = {
    "commas": ("in.csv", 'ann,36\n"bob, jr",41\n'),
    "semicolons": ("in.csv", 'ann;36\n"bob, jr";41\n'),
    "bars": ("in.csv", '"ann"|36\nbob, jr|41\n'),
    "a sep line": ("in.csv", "sep=:\nann:36\nbob, jr:41\n"),
    "carriage returns": ("in.csv", 'ann,36\r"bob, jr",41\r'),
    "tabs": ("in.tsv", "ann\t36\nbob, jr\t41\n"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_pipe_or_any_name_reads_like_the_well_named_file(keyless, form):
    name, text = TABLES[form]
    table = keyless.build("map", text, name=name)
    assert keyless.get("ann", "bob, jr") == ["36", "41"]
    assert keyless.build("map", text, name="export.dat") == table
    keyless.run("build", "map", "-", "-o", "t.kl", pipe=text)
    assert keyless.read("t.kl") == table
    keyless.run("verify", "t.kl", "-", pipe=text)
    assert keyless.get("--key", 1, pipe=text) == ["36", "41"]
    for command in "select", "join":
        from_file = keyless.run(command, "t.kl", name, "--key", 1).stdout
        assert keyless.run(command, "t.kl", "--key", 1, pipe=text).stdout == from_file
    keyless.build("filter", "cy\n", "--key", 1, "--exclude", "-", "--fp-rate", 1, pipe=text)
    assert keyless.get("ann", "bob, jr", "cy", status=1) == ["0", "0", "1"]


COLUMNS = {
    "commas": ("ann,36\nbob,41\n", ",", "ann"),
    "typed by hand": ("ann, 36\nbob, 41\n", ",", "ann"),
    "names and cities": ("Ann Lee,New York\nBob Ray,Oslo\n", ",", "Ann Lee"),
    "tabs": ("ann\t36\nbob\t41\n", "tab", "ann"),
    "URLs and counts": ("https://a.org/x,5\nhttps://b.org/?q=1,7\n", ",", "https://a.org/x"),
    "paths and sizes": ("/a/b.txt;120\n/c;7\n", ";", "/a/b.txt"),
    "digests and counts": (f"{SHA[0]}:17\r\n{SHA[1]}:2\r\n", ":", SHA[0]),
    "digests and files": (f"{SHA[0]}  a.txt\n{SHA[1]}  b.txt\n", " ", SHA[0]),
}


@pytest.mark.parametrize("form", COLUMNS)
def test_lines_with_columns_are_refused_until_an_option_says_what_the_key_is(keyless, form):
    text, delimiter, key = COLUMNS[form]
    keyless.build("filter", "zed\n")
    name = keyless.write("in.txt", text)
    for command in [
        ["build", "filter", "-", "-o", "t.kl"],
        ["build", "map", name, "--row-numbers", "-o", "t.kl"],
        ["build", "filter", keyless.write("zed.txt", "zed\n"), "--exclude", name, "-o", "t.kl"],
        ["verify", "t.kl", name],
        ["get", "t.kl"],
        ["select", "t.kl", "-v"],
        ["join", "t.kl", name],
    ]:
        assert f"--key 1 --delimiter {delimiter}, or" in keyless.refusal(*command, pipe=text).replace("'", "")
    keyless.build("filter", text, "--key", 1, "--delimiter", delimiter)
    assert keyless.get(key) == ["1"]
    keyless.build("filter", text, "--format", "lines")
    assert keyless.get(pipe=text) == ["1", "1"]


LISTS = {
    "URLs": ["https://a.org:8080/x?ids=1,2", "https://b.org/@52.5,13.4,12z", "http://c.org/a,b/c;v=1"],
    "paths": ["/data/a,b/c.txt", "C:\\Users\\a,b.doc", "src/a;b/c"],
    "times": ["12:30:45", "2027-01-04T12:30:45Z"],
    "dates": ["Jan 4, 2027", "Mon, 04 Jan 2027 17:32:32 GMT", "2027-01-04 12:00:00,123"],
    "sentences": ["Hello, world", "We sold 1,000 units, then left; it rained."],
    "names": ["Lovelace, Ada", "Turing, Alan"],
    "prefixed ids": ["user:1", "fe80::1"],
    "words that start as formats do": ["PAR1", "CRAM", "BZh9"],
    "braces": ["{6B29FC40-CA47}", "[a]"],
    "handles": ["@ann", "@bob"],
}


@pytest.mark.parametrize("form", LISTS)
def test_ordinary_lists_need_no_option(keyless, form):
    keys = LISTS[form]
    keyless.build("map", lines(keys), "--row-numbers")
    assert keyless.get(*keys) == [str(number) for number in range(len(keys))]
    keyless.build("filter", "zed\n")
    for key in keys:
        assert keyless.get(pipe=key) == ["0"]


def test_a_table_of_compound_keys_takes_their_lines(keyless):
    keyless.build("map", "north,tea,1\nsouth,tea,2\n", "--key", "1,2", name="in.csv")
    queries = "west\ttea\nsouth\ttea\n"
    assert keyless.get(pipe=queries) == keyless.get("--input", keyless.write("q.tsv", queries)) == ["", "2"]
    assert "--key 1,2" in keyless.refusal("get", "t.kl", "--input", keyless.write("q.csv", "south,tea\n"))
    assert keyless.get("--input", "q.csv", "--key", "1,2") == ["2"]


def test_a_member_that_holds_a_delimiter_is_answered(keyless):
    keyless.build("filter", "a,b\nc\nd\ne\n")
    assert keyless.get(pipe="a,b\nc\n") == ["1", "1"]


def test_a_table_of_format_1_takes_lines_that_show_no_sign_of_columns(keyless):
    table = Path(__file__).parents[1] / "format/golden/v1/empty-filter.kl"
    assert keyless.run("get", table, pipe="a,1\nb,2\n").stdout == b"0\n0\n"


@pytest.mark.parametrize("options", [[], ["--key", 1]])
def test_a_title_does_not_hide_the_columns(keyless, options):
    text = "# blocklist\nann;2020\nbob;2021\n"
    assert "--comment" in keyless.refusal("build", "filter", "-", "-o", "t.kl", *options, pipe=text)
    keyless.build("filter", text, "--key", 1, "--comment", "#")
    assert keyless.get("ann") == ["1"]
    assert "--comment" in keyless.run("select", "t.kl", "-v", *options, pipe=text, status=2).stderr


KEYED = ["--key", 1, "--value", 2]
AMBIGUOUS = {
    "two delimiters": ("1|Oslo,NO\n2|Rome,IT\n", [], "--delimiter", ["--delimiter", "|"], "1", "Oslo,NO"),
    "a header over keys": ("id\n101\n102\n", ["--row-numbers"], "--header", ["--header"], "101", "0"),
    "a word among keys": ("all\n101\n102\n", ["--row-numbers"], "--no-header", ["--no-header"], "101", "1"),
    "a header elsewhere": ("n,age\na,1\nb,2\n", ["--key", 1, "--row-numbers"], "--header", ["--header"], "a", "0"),
    "a missing number": ("a\tn/a\nb\t2\nc\t3\n", [], "missing number", ["--value-type", "text"], "a", "n/a"),
    "quoted lines": ('"a"\n"b"\n', ["--row-numbers"], "--format csv", ["--format", "csv"], "b", "1"),
    "a longer row": ("a\t1\nb\t2\tx\n", KEYED, "--format tsv", ["--format", "tsv"], "b", "2"),
    "a shorter row": ("k,v,w\na,1\n", [*KEYED, "--header"], "--format csv", ["--format", "csv"], "a", "1"),
}


@pytest.mark.parametrize("form", AMBIGUOUS)
def test_what_is_ambiguous_is_refused_and_the_advice_gives_the_right_table(keyless, form):
    text, options, advice, cure, key, value = AMBIGUOUS[form]
    assert advice in keyless.refusal("build", "map", "-", "-o", "t.kl", *options, pipe=text)
    keyless.build("map", text, *options, *cure)
    assert keyless.get(key) == [value]


@pytest.mark.parametrize("text", ["ann,950\nbob,1,200\n", "bob,1,200\nann,950\n"])
@pytest.mark.parametrize("options", [[], ["--format", "csv"], ["--skip-invalid"]])
def test_a_comma_in_a_number_shifts_no_row(keyless, text, options):
    message = keyless.refusal("build", "map", "-", "-o", "t.kl", *KEYED, *options, pipe=text)
    assert "standard input:2: " in message
    assert "--format" not in message


def test_the_layout_does_not_depend_on_how_much_precedes_the_first_row(keyless):
    text = "# a note\n\n" * 30_000 + ";;\n" * 30_000 + "name;age\nann;36\nbob;x;y\n"
    name = keyless.write("in.txt", text)
    options = ["--key", "name", "--value", "age", "--comment", "#", "-o", "t.kl"]
    assert "in.txt:90003: " in keyless.refusal("build", "map", name, *options)


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("keys.txt", "ann\n")
    return archive.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t (k)")
    content = connection.serialize()
    connection.close()
    return content


FOREIGN = {
    "bzip2 -dc": bz2.compress(b"ann\n", 1),
    "xz -dc": lzma.compress(b"ann\n"),
    "lz4 -dc": b"\x04\x22\x4d\x18\x64\x40\xa7",
    "unzip -p": zipped(),
    "sqlite3 -csv": database(),
    "read_parquet": b"PAR1\x15\x04ann\nPAR1",
    "read_ipc": b"ARROW1\0\0\xff\xff\xff\xff",
    "samtools fastq": gzip.compress(b"BAM\1" + bytes(8)),
    "jq -r": b'{"user": "ann"}\n{"user": "bob"}\n',
    "kmer:": b">s\nACGTACGTACGTACGTACGT\n",
}


@pytest.mark.parametrize("advice", FOREIGN)
def test_a_format_that_is_not_read_is_named_with_its_converter(keyless, advice):
    keyless.build("filter", "ann\n", "--key-type", "bytes")
    command = ["build", "filter", "-", "--key-type", "bytes", "-o", "t.kl"]
    assert advice in keyless.refusal(*command, pipe=FOREIGN[advice])
    assert advice in keyless.refusal("select", "t.kl", "-v", keyless.write("in", FOREIGN[advice]))


@pytest.mark.parametrize(
    ("rows", "given", "cure"),
    [
        ("http://e.org/a,text/html\n", [], ["--key", "1", "--delimiter", ","]),
        ("Room 12,100\n", [], ["--key", "1", "--delimiter", ","]),
        ("bad@e.org 1\n", ["--key", "1"], ["--key", "1", "--delimiter", " "]),
        ("bad@e.org:secret\n", ["--key", "1"], ["--key", "1", "--delimiter", ":"]),
        ('Room 12\n"bad@e.org"\n', [], ["--format", "csv"]),
    ],
)
def test_a_member_among_a_lines_fields_does_not_slip_through(keyless, rows, given, cure):
    keyless.run("build", "filter", "-", "-o", "t.kl", pipe="http://e.org/a\nRoom 12\nbad@e.org\n")
    name = keyless.write("rows.txt", rows)
    assert cure[-2] in keyless.run("select", "t.kl", "-v", name, *given, status=2).stderr
    assert keyless.run("select", "t.kl", "-v", name, *cure).stdout == b""


def test_a_header_that_returns_in_another_order_is_refused(keyless):
    keyless.run("build", "filter", "-", "-o", "t.kl", pipe="bad@e.org\n")
    joined = "email,n\nok@e.org,1\nn,email\n2,bad@e.org\n"
    result = keyless.run("select", "t.kl", "-v", "--key", "email", pipe=joined, status=2)
    assert ":3: " in result.stderr
    assert b"bad" not in result.stdout


def test_uneven_tabs_with_quotes_lead_to_csv(keyless):
    name = keyless.write("notes.tsv", 'id\tnote\tn\nada\t"a\nb"\t1\nalan\tz\t2\n')
    command = ["build", "map", name, "--key", "id", "--value", "note", "-o", "t.kl"]
    assert "--format csv --delimiter tab" in keyless.run(*command, status=2).stderr
    keyless.run(*command, "--format", "csv", "--delimiter", "tab")
    assert keyless.run("get", "t.kl", "ada", "alan").stdout == b'"a\\nb"\nz\n'


@pytest.mark.parametrize("option", ["--comment", "--key", "--value"])
def test_a_second_column_or_comment_option_does_not_replace_the_first(keyless, option):
    result = keyless.run("build", "map", "-", option, "1", option, "2", "-o", "t.kl", pipe="a\t1\n", status=2)
    assert option in result.stderr
