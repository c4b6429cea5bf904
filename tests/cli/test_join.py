"""What `join` promises."""

import csv
import io
import json
import random
import select

import pytest
from conftest import TIMEOUT

AWKWARD = ["plain", "", "NA", "a,b", "a;b", "a\tb", "a\nb", "a\r\nb", '"a"', 'a"b', "a b", "a:b", "é"]


def joined(keyless, content, *arguments, name="orders.csv"):
    return keyless.run("join", "t.kl", keyless.write(name, content), *arguments).stdout.decode()


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def ages(keyless):
    keyless.build("map", "ann\t36\nbob\t41\n")
    return keyless


@pytest.fixture
def awkward(keyless):
    rows = [["key", "text"], *([f"k{number}", value] for number, value in enumerate(AWKWARD))]
    keyless.build("map", as_csv(rows), "--key", "key", "--value", "text", name="in.csv")
    return keyless


def test_the_header_gets_the_name_and_each_record_its_answer(ages):
    output = joined(ages, 'id,name\n1,ann\n2,zed\n"3,a",bob\n', "--key", "name", "--as", "age", "--missing", "NA")
    assert output == 'id,name,age\n1,ann,36\n2,zed,NA\n"3,a",bob,41\n'


@pytest.mark.parametrize(
    ("content", "output"),
    [
        pytest.param("name,id\r\nann,1\r\nzed,2\r\n", "name,id,value\r\nann,1,36\r\nzed,2,\r\n", id="CRLF"),
        pytest.param("name,id\nann,1", "name,id,value\nann,1,36\n", id="no last line end"),
        pytest.param("\ufeffname;id\nann;1,5\n", "name;id;value\nann;1,5;36\n", id="semicolons"),
        pytest.param("sep=;\nname;id\nann;1\n", "name;id;value\nann;1;36\n", id="sep="),
        pytest.param("name,id\r\nann,1", "name,id,value\r\nann,1,36\r\n", id="CRLF, and no last line end"),
        pytest.param("name,id\r\nann,1\r", "name,id,value\r\nann,1,36\r\n", id="CRLF, and half a line end"),
        pytest.param('name,id\r\nann,"1\n2"', 'name,id,value\r\nann,"1\n2",36\r\n', id="CRLF, and a quoted LF"),
        pytest.param("name,id\n\nann,1\r\n\r\n", "name,id,value\n\nann,1,36\r\n\r\n", id="blank lines"),
        pytest.param("name,id\n,\n,2\n", "name,id,value\n,,\n,2,\n", id="empty cells"),
        pytest.param('name,id\nann,1,,""\n', "name,id,value\nann,1,36\n", id="padded rows"),
        pytest.param('name,a\n"ann","x,\n""y"\n', 'name,a,value\n"ann","x,\n""y",36\n', id="quotes"),
        pytest.param("name\nann\n", "name,value\nann,36\n", id="one column"),
        pytest.param("name,id\n", "name,id,value\n", id="no records"),
        pytest.param("", "", id="nothing"),
    ],
)
def test_the_answers_form_a_column_however_the_file_was_saved(ages, content, output):
    assert joined(ages, content, "--key", "name") == output


def test_short_rows_do_not_shift_the_answers(ages):
    output = joined(ages, 'name,a,b\nann\nbob,"1,2"\n', "--key", "name", "--format", "csv")
    assert output == 'name,a,b,value\nann,,,36\nbob,"1,2",,41\n'


def test_lines_get_a_tab_and_comments_are_left_out(ages):
    assert joined(ages, "\nann\n#\nzed\n", "--comment", "#", name="names.txt") == "\nann\t36\nzed\t\n"
    output = joined(ages, "ann\t1\n#\t\t\t\nbob\t2\n", "--key", 1, "--comment", "#", name="a.tsv")
    assert output == "ann\t1\t36\nbob\t2\t41\n"


def test_a_row_wider_than_the_first_is_an_error_after_the_rows_before_it(ages):
    result = ages.run("join", "t.kl", ages.write("a.tsv", "ann\t1\nbob\t2\t3\n"), "--key", 1, status=2)
    assert result.stdout == b"ann\t1\t36\n"
    assert "a.tsv:2: " in result.stderr


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_csv_reader_gets_every_value_back(awkward, delimiter):
    keys = [f"k{number}" for number in range(len(AWKWARD))]
    content = as_csv([["key", "n"], *([key, 1] for key in [*keys, "other"])], delimiter=delimiter)
    output = joined(awkward, content, "--key", "key", "--as", 'a,;\t"b', "--missing", "no,;\t")
    rows = list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter, strict=True))
    assert [row[2:] for row in rows] == [[value] for value in ['a,;\t"b', *AWKWARD, "no,;\t"]]


@pytest.mark.parametrize("delimiter", "\t :")
def test_a_value_never_breaks_a_row_that_has_no_quotes(awkward, delimiter):
    content = "".join(f"k{number}{delimiter}x\n" for number in range(len(AWKWARD)))
    output = joined(awkward, content, "--key", 1, "--delimiter", delimiter, name="a.tsv")
    values = [value for _, _, value in (line.split(delimiter) for line in output.split("\n")[:-1])]
    assert [json.loads(value) if value.startswith('"') else value for value in values] == AWKWARD


def test_text_that_looks_like_a_missing_answer_is_quoted(awkward):
    content = "key\nk1\nk2\nother\n"
    assert joined(awkward, content, "--key", "key") == 'key,text\nk1,""\nk2,NA\nother,\n'
    assert joined(awkward, content, "--key", "key", "--missing", "NA") == 'key,text\nk1,\nk2,"NA"\nother,NA\n'


def test_a_number_that_holds_the_delimiter_is_quoted(keyless):
    keyless.build("map", "ann\t-1\n")
    assert joined(keyless, "ann-x\n", "--key", 1, "--delimiter", "-") == 'ann-x-"-1"\n'


@pytest.mark.parametrize(
    ("kind", "output"), [("filter", "k,n,present\na,1,1\nb,2,0\n,3,0\n"), ("mphf", "k,n,index\na,1,0\nb,2,0\n,3,\n")]
)
def test_any_kind_of_table_serves(keyless, kind, output):
    keyless.build(kind, "a\n")
    assert joined(keyless, "k,n\na,1\nb,2\n,3\n", "--key", "k") == output


def test_several_inputs_give_one_header(ages):
    first = ages.write("first.csv", "name,id\r\nbob,1\r\n")
    output = ages.run("join", "t.kl", first, ages.write("next.csv", "name,id\nann,2\n"), "--key", "name").stdout
    assert output == b"name,id,value\r\nbob,1,41\r\nann,2,36\n"


@pytest.mark.parametrize(
    ("first", "second", "key"), [("name,id\nbob,1\n", "id,name\n2,ann\n", "name"), ("bob,1\n", "ann;2\n", 1)]
)
def test_inputs_that_do_not_make_one_table_are_refused(ages, first, second, key):
    inputs = ages.write("a.csv", first), ages.write("b.csv", second)
    assert "b.csv: " in ages.refusal("join", "t.kl", *inputs, "--key", key, "-o", "out.csv")


def test_a_name_that_is_taken_or_has_no_header_is_pointed_out(ages):
    assert "--as" in ages.refusal("join", "t.kl", ages.write("a.csv", 'name,"value"\nann,1\n'), "--key", "name")
    result = ages.run("join", "t.kl", "--as", "age", pipe="ann\n")
    assert result.stdout == b"ann\t36\n"
    assert "--header" in result.stderr


@pytest.mark.parametrize(("key_type", "name", "content"), [("kmer:3", "a.fa", ">a\nACGT\n"), ("int", "a.u64le", "")])
def test_an_input_with_no_columns_is_refused(keyless, key_type, name, content):
    keyless.build("filter", "", "--key-type", key_type)
    assert "keyless get" in keyless.refusal("join", "t.kl", keyless.write(name, content))


@pytest.mark.parametrize("threads", [1, 4])
def test_many_rows_keep_their_order_and_width(keyless, many_keys, threads):
    values = {key: f"{key},{number}" for number, key in enumerate(many_keys[::2])}
    keyless.build("map", "".join(f"{key}\t{value}\n" for key, value in values.items()), name="in.tsv")
    chance = random.Random(1)
    rows = [[key, *chance.choices(AWKWARD, k=chance.randrange(3))] for key in many_keys]
    output = joined(
        keyless, as_csv([["key", "a", "b"], *rows]), "--key", "key", "--format", "csv", "--threads", threads
    )
    expected = [[*row, *[""] * (3 - len(row)), values.get(row[0], "")] for row in rows]
    assert list(csv.reader(io.StringIO(output, newline=""))) == [["key", "a", "b", "value"], *expected]


def test_a_pipe_is_answered_as_it_arrives(ages):
    with ages.start("join", "t.kl") as process:
        process.stdin.write(b"bob\n")
        assert select.select([process.stdout], [], [], TIMEOUT)[0]
        assert process.stdout.readline() == b"bob\t41\n"
