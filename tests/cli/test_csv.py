"""CSV by RFC 4180, and tables as spreadsheets save them."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

OUI = Path("/usr/share/ieee-data/oui.csv")  # from Debian's ieee-data
CLEAN = 'name,age\nada,36\n"Turing, ""Alan""",41\n"two\nlines",7\n'
SEMICOLONS = 'name;age\nada;36\n"Turing, ""Alan""";41\n"two\nlines";7\n'
NAMED = ["--key", "name", "--value", "age"]


def parse(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))


def random_field(chance, delimiter):
    length = chance.choice([0, 1, 2, 5, 20, 70])
    text = "".join(chance.choices(["a", "é", " ", ",", ";", "\t", '"', '"', "\n", "\r\n", "#"], k=length))
    if chance.random() < 0.5:
        return '"' + text.replace('"', '""') + '"'
    return "".join(letter for letter in text if letter not in delimiter + "\r\n").lstrip('"')


def random_records(chance, delimiter, count):
    """Each has a number of its own, three fields with stray and proper quotes, and either line end."""
    return [
        delimiter.join([str(number), *(random_field(chance, delimiter) for _ in range(3))])
        + chance.choice(["\n", "\r\n"])
        for number in range(count)
    ]


@pytest.mark.parametrize(("delimiter", "threads"), [(",", 1), (";", 4), ("\t", 3), (" ", 2)])
def test_fields_agree_with_pythons_csv_module(keyless, delimiter, threads):
    text = "".join(random_records(random.Random(threads), delimiter, 10_000))
    rows = parse(text, delimiter)
    options = ["--format", "csv", "--delimiter", delimiter, "--threads", threads, "--key", 1]
    for column in 1, 2, 3:
        keyless.build("map", text, *options, "--value", column + 1, "--value-type", "text")
        answers = keyless.get("--json", *options, pipe=text)
        assert [json.loads(answer) for answer in answers] == [row[column] for row in rows]


def test_select_copies_records_byte_for_byte(keyless):
    records = random_records(random.Random(5), ";", 10_000)
    keyless.build("filter", "\n".join(map(str, range(0, 10_000, 3))), "--fp-rate", "2^-40")
    header = '"the\nid";"id";b;c\r\n'
    name = keyless.write("in.csv", header + "".join(records))
    copied = keyless.run("select", "t.kl", name, "--header", "--threads", 4).stdout
    assert copied.decode() == header + "".join(records[::3])


def test_lines_are_counted_through_quoted_line_breaks(keyless):
    text = "".join(random_records(random.Random(6), ",", 10_000))
    name = keyless.write("in.csv", text + "7,another,,\n")
    message = keyless.refusal("build", "map", name, "--value", 2, "--delimiter", ",", "-o", "t.kl")
    last_line = text.count("\n") + 1
    assert f'in.csv:{last_line}: key "7" has two values' in message


SAVED = {
    "blank rows": "\n,,,\n" + CLEAN.replace("36\n", '36\n\n,,,\n"",""\n'),
    "lines of spaces": "  \n" + SEMICOLONS.replace("36\n", "36\n   \n"),
    "padded rows": CLEAN.replace("age\n", "age,,\n").replace("36\n", "36,,\n"),
    "title rows": '"Staff" list; 2024\n"made\nby hand",\n\nname of the firm,\n' + CLEAN,
    "spaces": CLEAN.replace("name,age", "name, age "),
    "quoted header after a mark": "\ufeff" + CLEAN.replace("name,age", '"name","age"'),
    "no final newline": CLEAN.replace(",7\n", ',"7"'),
    "comments": '# a,"b\n' + CLEAN.replace("36\n", '36\n#,"\n'),
    "semicolons": SEMICOLONS,
    "semicolons under a title": "Staff, 2024\n;;\n" + SEMICOLONS,
    "a title that opens a quote only for commas": 'sep=;\nStaff,"all\n' + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=:\r\n" + SEMICOLONS.replace(";", ":"),
    "quoted sep line": '\ufeff"sep=;"\n' + SEMICOLONS,
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_table(keyless, form):
    table = keyless.build("map", SAVED[form], *NAMED, "--comment", "#", name="in.csv")
    assert table == keyless.build("map", CLEAN, *NAMED, name="in.csv")
    assert keyless.get("ada", 'Turing, "Alan"', "two\nlines") == ["36", "41", "7"]


def test_a_name_matches_in_any_letter_case_and_is_recorded_as_the_header_has_it(keyless):
    keyless.build("map", CLEAN.replace("name,age", "NAME, Age "), *NAMED, name="in.csv")
    assert (keyless.get("ada"), keyless.info()["value_columns"][0]["name"]) == (["36"], "Age")


BROKEN_FIELDS = {
    "a line feed": ["name,age", "ada,36", '"two\nlines",7', '5" disk,8'],
    "more line feeds than records": ['"a\n\n\n\n\ntitle"', "name,age", '"""two""\nlines",7'],
    "a CRLF": ["name,age", '"two\r\nlines",7'],
    "a comment": ["name,age", '#,"', '"two\nlines",7'],
    "a mark and a sep line": ["\ufeffsep=:", "age:name", '7:"two\nlines"'],
    "many chunks": ["name,age", *(f'"{number}' + "\r\n" * 20 + f'",{number}' for number in range(20_000))],
}


@pytest.mark.parametrize("form", BROKEN_FIELDS)
def test_quoted_line_feeds_stay_where_lines_end_with_a_carriage_return(keyless, form):
    def build(line_end):
        text = "".join(record + line_end for record in BROKEN_FIELDS[form])
        return keyless.build("map", text, *NAMED, "--comment", "#", name="in.csv")

    assert build("\r") == build("\n")


def test_a_line_feed_outside_quotes_is_refused_among_carriage_returns(keyless):
    name = keyless.write("in.csv", 'a,1\r"b\nc",2\rd,3\re\nf,4\r')
    assert "in.csv:5: has a line feed" in keyless.refusal("build", "map", name, "-o", "t.kl")


def test_quoted_carriage_returns_do_not_count_as_line_ends(keyless):
    keyless.build("map", '"a\rb\rc\rd",1\n', name="in.csv")
    assert keyless.get("a\rb\rc\rd") == ["1"]


@pytest.mark.parametrize("text", ["a;1\nb,c;2\n", '\n"a";1\nb,c;2\n', "sep=;\na;1\nb,c;2", ";;\na;1\nb,c;2\n"])
def test_the_first_row_shows_the_delimiter(keyless, text):
    keyless.build("map", text, name="in.csv")
    assert keyless.get("a", "b,c") == ["1", "2"]


def test_a_quote_after_another_delimiter_opens_nothing(keyless):
    keyless.build("map", 'name,age\na;"b,1\nc,2\n', *NAMED, name="in.csv")
    assert keyless.get('a;"b', "c") == ["1", "2"]


def test_a_quote_after_a_byte_order_mark_opens_a_field(keyless):
    keyless.build("map", '\ufeff"a,",1\nb,2\n', name="in.csv")
    assert keyless.get("a,", "b") == ["1", "2"]


def test_get_answers_blank_rows_and_skips_a_sep_line(keyless):
    keyless.build("map", "a\t1\n")
    assert keyless.get("--format", "csv", pipe='sep=;\n\n;;\n"a";x\n') == ["", "", "1"]


def test_skipped_titles_are_reported_once(keyless):
    command = ["build", "map", keyless.write("in.tsv", "Staff\n\n2024\nName\tAge\nada\t36\n"), *NAMED, "-o", "t.kl"]
    assert keyless.run(*command).stderr.count("in.tsv:4: note: this is the header; skipped 2 rows above it") == 1
    assert keyless.run(*command, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("c \t3", '"c " starts or ends with a space'),
        ('"c, d"\t3', "keeps its quotes; if a spreadsheet added them, give --format csv"),
        ("c\t1,200", '"1,200" is not a plain integer, so all values are kept as text'),
    ],
)
def test_odd_fields_are_kept_with_a_note(keyless, row, note):
    command = ["build", "map", keyless.write("in.tsv", f"a\t1\nb\t2\n{row}\n"), "-o", "t.kl"]
    notes = [line for line in keyless.run(*command).stderr.splitlines() if "in.tsv:3: note: " in line]
    assert [note in line for line in notes] == [True]
    key, value = row.split("\t")
    assert keyless.get(key) == [value]
    assert keyless.run(*command, "--quiet").stderr == ""


def test_an_exact_name_comes_before_another_letter_case(keyless):
    keyless.build("map", "ID,id\na,b\n", "--key", "id", "--value", "ID", name="in.csv")
    assert keyless.get("b") == ["a"]


FAULTS = {
    "unclosed quote": (CLEAN + '"bob,1\neve,2\n', NAMED, ":6: a quote in this record is never closed", "close it"),
    "text after a quote": (CLEAN + '"bob"by,1\n', NAMED, ":6: column 1 of", "double the quotes"),
    "unquoted comma": (CLEAN + "bob,1,000\n", NAMED, "has 3 columns, but the header has 2", "quote a field"),
    "two delimiters": ("ada;1,5\n", [], ':1: cannot tell whether "," or ";"', "--delimiter"),
    "missing name": ("Staff\nname,years\na,1\n", NAMED, ':2: no column is named "age"', "check the name"),
    "too many titles": ("x\n" * 100 + CLEAN, NAMED, "none of the first 100 rows", "check the name"),
    "only titles, one with a quote": ('sep=;\nStaff,"all\na;b\n', NAMED, "no column is named", "check the name"),
    "names alike": ("Name,NAME,age\n", NAMED, ":1: 2 columns are named", "by its number"),
    "header over integers": (CLEAN, [], ':1: value "age" looks like a header', "--header"),
    "header over decimals": ("name,height\na,1.6\nb,\nc,1.8\n", [], ':1: value "height" looks like', "--header"),
    "title taken for the header": ("Staff,\n" + CLEAN, ["--header"], ':2: value "age" looks like', "name a column"),
    "rounded key": ("1,1\n1.23E+15,2\n", ["--key-type", "int"], "a spreadsheet has rounded", "--key-type text"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_is_faulty_or_ambiguous_names_its_cause(keyless, fault):
    content, arguments, cause, advice = FAULTS[fault]
    message = keyless.refusal("build", "map", keyless.write("in.csv", content), "-o", "t.kl", *arguments)
    assert cause in message
    assert advice in message


def test_quoted_columns_between_tabs_need_a_format(keyless):
    command, text = ["build", "map", "-", "-o", "t.kl"], '"a"\t"2"\n'
    assert "--format csv, or keep the quotes with --format tsv" in keyless.refusal(*command, pipe=text)
    for name, key in ("csv", "a"), ("tsv", '"a"'):
        keyless.run(*command, "--format", name, pipe=text)
        assert keyless.get("--with-key", key)[0].count("2") == 1


def test_an_unclosed_quote_is_refused_without_reading_the_rest(keyless):
    with open(keyless.folder / "in.csv", "wb") as huge:
        huge.write(b'a,1\n"b,2\n' + b"c,3\n" * 1000)
        huge.truncate(10 << 30)  # a hole, which takes no space
    message = keyless.run("build", "map", "in.csv", "-o", "t.kl", status=2).stderr
    assert "in.csv:2: a quote in this record is not closed within 16384 KiB" in message


@pytest.mark.skipif(not OUI.exists(), reason="needs the package ieee-data")
def test_the_ieee_registry_agrees_with_python(keyless):
    names = {}
    for row in csv.DictReader(io.StringIO(OUI.read_bytes().decode(), newline="")):
        names.setdefault(row["Assignment"], row["Organization Name"])
    columns = ["--key", "Assignment", "--value", "Organization Name"]
    keyless.run("build", "map", OUI, *columns, "--on-duplicate", "first", "-o", "t.kl")
    assert keyless.info()["keys"] == len(names)
    assert [json.loads(line) for line in keyless.get("--json", pipe="\n".join(names))] == list(names.values())
