"""Compound keys, several values, names and metadata."""

import csv
import io
import json
import random
from datetime import date, timedelta

import pytest

PRICES = 'shop,day,price,stock,note\nnorth,2027-01-04,12.5,3,"a, b"\nsouth,2027-01-04,,,""\nnorth,2027-01-05,7,-1,\n'
CHOICE = ["--key", "shop,day", "--value", "price,stock,note"]
TYPES = ["--key-type", "text,date", "--value-type", "decimal(6, 2),int16,text"]
ORDERS = "day,n,shop\n2027-01-04,1,north\n2027-01-05,2,south\n2027-01-04,3,south\n,4,north\n2027-01-05,5,north\n"


@pytest.fixture
def prices(keyless):
    keyless.build("map", PRICES, *CHOICE, *TYPES, "--meta", "as_of=1=2", "--meta", "by=", name="in.csv")
    keyless.write("orders.csv", ORDERS)
    return keyless


def test_join_finds_the_key_by_its_names_and_adds_every_column(prices):
    assert prices.run("join", "t.kl", "orders.csv").stdout.decode().splitlines() == [
        "day,n,shop,price,stock,note",
        '2027-01-04,1,north,12.50,3,"a, b"',
        "2027-01-05,2,south,,,",
        '2027-01-04,3,south,,,""',
        ",4,north,,,",
        "2027-01-05,5,north,7.00,-1,",
    ]
    renamed = prices.run("join", "t.kl", "--as", "a,b,c", "--missing", "NA", "--key", "3,1", "--header", pipe=ORDERS)
    lines = renamed.stdout.decode().splitlines()
    assert (lines[0], lines[2], lines[3]) == (
        "day,n,shop,a,b,c",
        "2027-01-05,2,south,NA,NA,NA",
        '2027-01-04,3,south,,,""',
    )
    assert prices.run("select", "t.kl", "-v", pipe=ORDERS).stdout == b"day,n,shop\n2027-01-05,2,south\n,4,north\n"


def test_get_takes_and_prints_columns_with_tabs_between_them(prices):
    keys = ["north\t2027-01-04", "north\t2027-01-05", "east\t2027-01-05"]
    assert prices.get(*keys, status=1) == prices.get(pipe="\n".join(keys)) == ["12.50\t3\ta, b", "7.00\t-1\t", ""]
    assert prices.get(keys[2], "--missing", "NA", "--with-key", status=1) == ["east\t2027-01-05\tNA\tNA\tNA"]
    answers = [json.loads(line) for line in prices.get(*keys[1:], "--json", status=1)]
    assert answers == [{"price": 7, "stock": -1, "note": None}, None]


def test_info_shows_columns_and_metadata(prices):
    info = prices.info()
    assert (info["key_type"], info["value_type"]) == ("text,date", "decimal(6,2),int16,text")
    assert info["key_columns"] == [{"name": "shop", "type": "text"}, {"name": "day", "type": "date"}]
    assert [(each["name"], each["has_nulls"]) for each in info["value_columns"]] == [
        (name, True) for name in ["price", "stock", "note"]
    ]
    assert info["metadata"] == {"as_of": "1=2", "by": ""}
    text = prices.run("info", "t.kl").stdout.decode()
    assert 'key_column      "day" date\n' in text
    assert 'metadata        "as_of": "1=2"\n' in text


def test_verify_compares_every_column(prices):
    prices.run("verify", "t.kl", "in.csv")
    prices.run("verify", "t.kl", "in.csv", *CHOICE, *TYPES, "--on-duplicate", "last")
    faults = prices.run("verify", "t.kl", "-", pipe=PRICES.replace("-1", "").replace(",,,", ",0,,"), status=1).stderr
    assert 'input:3: key "south\\x092027-01-04" gives null in column "price", not 0.00' in faults
    assert 'gives -1 in column "stock", not null' in faults


@pytest.mark.parametrize("command", ["get", "select", "join"])
def test_a_query_that_cannot_be_a_key_names_its_column_and_line(prices, command):
    queries = "shop,day\nnorth,2027-01-04\nnorth,2027-02-30\n"
    result = prices.run(command, "t.kl", pipe=queries, status=2)
    assert 'input:3: key "2027-02-30" in column "day" does not fit type date' in result.stderr
    assert "2 records read, 1 matched, 1 skipped" in prices.run(command, "t.kl", "--skip-invalid", pipe=queries).stderr
    assert "2 columns (text,date)" in prices.refusal(command, "t.kl", pipe="north\n")


def test_a_space_around_a_field_of_a_key_is_pointed_out(prices):
    note = prices.run("get", "t.kl", pipe="day,shop\n2027-01-04, north\n").stderr
    assert 'input:2: note: " north" is absent, but "north" is present' in note


def test_a_header_under_a_title_gets_advice_that_picks_the_right_columns(prices):
    name = prices.write("titled.csv", "Orders,,\n" + ORDERS)
    assert '--key "shop,day"' in prices.refusal("join", "t.kl", name)
    assert (
        prices.run("join", "t.kl", name, "--key", "shop,day").stdout == prices.run("join", "t.kl", pipe=ORDERS).stdout
    )


def test_a_tab_in_a_field_makes_another_key(keyless):
    keyless.build("map", '"a\tb",c,1\na,"b\tc",2\n', "--key", "1,2", name="in.csv")
    assert keyless.get("--input", "in.csv", "--key", "1,2") == ["1", "2"]


def test_fields_of_any_length_make_the_same_key_wherever_they_stand(keyless):
    chance = random.Random(2)
    sizes = [1 + number // 150 if number % 700 else 50_000 for number in range(1, 3000)]
    keys = list(dict.fromkeys(tuple("".join(chance.choices("ab\t", k=size)) for _ in range(2)) for size in sizes))
    rows = [f"{first},{second}\n" for first, second in keys]
    options = ["--key", "1,2", "--delimiter", ","]
    keyless.build("map", "".join(rows), *options, "--row-numbers")
    assert keyless.get(*options, pipe="".join(rows[::-1])) == [str(number) for number in range(len(rows))][::-1]


def test_keys_that_were_joined_before_the_build_answer_to_their_columns(keyless):
    keyless.build("map", "north\ttea\nsouth\ttea\n", "--format", "lines", "--row-numbers")
    assert keyless.get("--key", "2,1", pipe="tea,south\ntea,east\n") == ["1", ""]


def test_a_hex_column_of_a_key_is_checked(keyless):
    keyless.build("filter", "00ff,1\n", "--key", "1,2", "--key-type", "hex,uint8", name="in.csv")
    queries = "00FF\t1\nxy\t1\n00ff\t257\n0\t1\n"
    assert "input:2: " in keyless.run("get", "t.kl", pipe=queries, status=2).stderr
    result = keyless.run("get", "t.kl", "--skip-invalid", pipe=queries)
    assert (result.stdout, result.stderr) == (b"1\n0\n0\n0\n", "4 records read, 1 matched, 2 skipped\n")
    options = ["--key", "1,2", "--key-type", "hex,uint8", "-o", "t.kl"]
    assert "input:2: " in keyless.refusal("build", "filter", "-", *options, pipe="00,1\nxy,1\n")


def test_a_column_may_have_commas_in_its_name(keyless):
    content = 'k,a,b,"a,b","x,"\nann,1,2,3,4\n'
    for value, answer in [("a,b", "3"), ("b,a", "2\t1"), ("x,", "4")]:
        keyless.build("map", content, "--key", "k", "--value", value, "--value-type", "int", name="in.csv")
        assert keyless.get("ann") == [answer]
        keyless.run("verify", "t.kl", "in.csv", "--key", "k", "--value", value)


def test_each_column_gets_a_type_that_prints_it_back(keyless):
    rows = [["1", "-1", str(2**63), "007", "2.50", ""], ["", "5", "1", "1", "1", ""]]
    content = "".join("\t".join([f"k{number}", *row]) + "\n" for number, row in enumerate(rows))
    keyless.build("map", content, "--value", "2,3,4,5,6,7")
    assert keyless.info()["value_type"] == "int64,int64,uint64,text,text,text"
    assert keyless.get("k0", "k1") == ["\t".join(row) for row in rows]
    assert json.loads(keyless.get("k1", "--json")[0]) == [None, 5, 1, "1", "1", None]


@pytest.mark.parametrize("value_type", ["uint", "int", "float", "int8", "decimal(1)"])
def test_an_empty_cell_of_a_stated_type_is_a_null(keyless, value_type):
    keyless.build("map", "a\t\nb\t0\n", "--value-type", value_type)
    assert keyless.get("a", "b", "c", "--missing", "NA", status=1) == ["", "0", "NA"]
    keyless.run("verify", "t.kl", "in.txt")


def test_a_member_that_is_also_the_name_of_the_key_is_no_header(keyless):
    keyless.build("map", "word\tn\nword\t1\nother\t2\n", "--header")
    assert keyless.get(pipe="word\nother\n") == ["1", "2"]
    assert keyless.get("--input", keyless.write("q.csv", "word,x\nother,y\n")) == ["1", "2"]
    assert keyless.get("--input", keyless.write("q.csv", "x,Word\ny,other\n")) == ["2"]


def test_a_tables_text_cannot_act_on_a_terminal_or_a_spreadsheet(keyless):
    names = ["\x1b[2J\n\x9b", "=1+1", 'a,"b']
    text = io.StringIO()
    csv.writer(text).writerows([["k", *names], ["ann", 1, 2, 3]])
    options = ["--header", "--value", "2,3,4", "--value-type", "int,int,timestamp[s, Z\x1b]", "--meta", "\r=\x1b"]
    keyless.write("Z\x1b", "TZif")
    keyless.build("map", text.getvalue().replace(",3", ","), *options, name="in.csv", env={"TZDIR": "."})
    assert [each["name"] for each in keyless.info()["value_columns"]] == names
    assert keyless.run("info", "t.kl").stdout.decode().replace("\n", "").isprintable()
    header = keyless.run("join", "t.kl", "--format", "csv", pipe="k\n").stdout.decode()
    assert list(csv.reader([header])) == [["k", json.dumps(names[0]), '"=1+1"', names[2]]]


def test_set_takes_compound_keys_of_text_and_refuses_the_rest(keyless):
    keyless.build("map", 'a,b,n\nx,1,5\n"x\ty",1,6\n', "--key", "a,b", "--mutable", name="in.csv")
    keyless.run("set", "t.kl", "--input", "-", pipe="n,b,a\n7,1,x\n")
    assert keyless.get("x\t1") == ["7"]
    assert "holds a tab" in keyless.refusal("set", "t.kl", "--input", "in.csv")
    assert "missing number" in keyless.refusal("set", "t.kl", "--input", "-", pipe="a,b,n\nx,1,\n")
    keyless.build("map", "2027-01-04\t5\n", "--key-type", "date", "--mutable")
    assert "keys of type date" in keyless.refusal("set", "t.kl", "2027-01-04", 6)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("build map in.csv -o u.kl --key shop,day --value price,stock --value-type int,int,int", "3 types for 2"),
        ("build map in.csv -o u.kl --key shop,day --value price,stock --mutable", "one column"),
        ("build map in.csv -o u.kl --key shop,day --value price,stock --on-duplicate sum", "one column"),
        ("build map in.csv -o u.kl --key shop --value day --key-type float32", "--key-type takes"),
        ("build map in.csv -o u.kl --key shop --value day --value-type decimal(2,3)", "--value-type takes"),
        ("build map in.csv -o u.kl --key shop,day --row-numbers --value-type date", "--row-numbers gives"),
        ("build map in.csv -o u.kl --meta as_of", "--meta takes"),
        ("build filter in.csv -o u.kl --key shop --meta a=1 --meta a=2", "given twice"),
        ("join t.kl orders.csv --as a,b", "3 value columns"),
        ("join t.kl orders.csv --as a,b,a", "--as"),
        ("join t.kl in.csv", 'column named "price"'),
        ("join t.kl orders.csv --key 1,2,3", "the table's key has 2"),
        ("get t.kl --key-type text", "keys of type text,date"),
        ("get t.kl north", "with tabs between them"),
        ("verify t.kl in.csv --value price", "the table has 3"),
    ],
)
def test_a_mistake_is_named(prices, command, message):
    assert message in prices.refusal(*command.split())


def test_many_rows_with_nulls_and_invalid_keys_join_back(keyless):
    chance = random.Random(1)
    rows = []
    for number in range(20_000):
        day = date(2000, 1, 1) + timedelta(number) if chance.random() < 0.9 else chance.choice(["", "x"])
        cells = [chance.randrange(-99, 99), f"[{number},1.5]", "é" * chance.randrange(20)]
        rows.append([str(day), str(number % 7), *(str(cell) if chance.random() < 0.8 else "" for cell in cells)])
    content = "".join("\t".join(row) + "\n" for row in rows)
    options = ["--key", "1,2", "--skip-invalid", "--threads", 3]
    types = ["--key-type", "date,int", "--value", "3,4,5", "--value-type", "int8,float32[2],text"]
    keyless.build("map", content, *options, *types)
    keyless.run("verify", "t.kl", "in.txt", *options)
    joined = keyless.run("join", "t.kl", "in.txt", *options).stdout.decode().splitlines()
    assert joined == ["\t".join(row + (row[2:] if len(row[0]) > 1 else [""] * 3)) for row in rows]


def test_a_quoted_empty_cell_in_a_key_is_the_empty_string(keyless):
    records = 'k,j,v\na,"",1\n"",b,2\n"","",3\n'
    for rate in ["2^-32", "1"]:
        keyless.build("map", records, "--key", "k,j", "--value", "v", "--fp-rate", rate, name="in.csv")
        assert keyless.get("a\t", "\tb", "\t") == ["1", "2", "3"]
        joined = keyless.run("join", "t.kl", pipe='k,j\na,""\na,\n"",b\n"",""\n,\n').stdout
        assert joined == b'k,j,v\na,"",1\na,,\n"",b,2\n"","",3\n,,\n'
        assert b"3 records checked" in keyless.run("verify", "t.kl", "in.csv").stdout


def test_a_lone_key_may_be_the_empty_string_if_it_is_text(keyless):
    keyless.build("map", '"",1\na,2\n"",""\n', name="in.csv")
    assert keyless.get("") == ["1"]
    assert keyless.run("select", "t.kl", keyless.write("q.csv", '"",x\n,y\n')).stdout == b'"",x\n'
    assert keyless.get("--format", "csv", pipe='""\n\na\n') == ["1", "", "2"]
    for key_type in ["int", "hex", "date"]:
        assert "empty cell" in keyless.refusal("build", "map", "in.csv", "--key-type", key_type, "-o", "t.kl")


@pytest.mark.parametrize("command", ["join", "select", "verify"])
@pytest.mark.parametrize("name", ["o.csv", "o.txt"])
def test_a_header_without_the_keys_name_chooses_no_column(keyless, command, name):
    keyless.build("map", "sku,price\na,7\n", "--header", name="in.csv")
    assert "--key" in keyless.refusal(command, "t.kl", keyless.write(name, "order,product\n7,a\n"), "--header")
    keyless.run(command, "t.kl", name, "--key", "product", *["--value", "order"] * (command == "verify"))


def test_a_header_of_one_column_may_have_any_name(keyless):
    keyless.build("map", "sku,price\na,7\n", "--header", name="in.csv")
    assert keyless.get("--input", keyless.write("o.csv", "product\na\n"), "--header") == ["7"]


@pytest.mark.parametrize("name", ["q.csv", "q.tsv", "-"])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_compound_key_is_not_guessed_from_a_header_with_other_names(keyless, name, delimiter):
    keyless.build("map", "src,dst,n\na,b,1\n", "--key", "src,dst", "--value", "n", name="in.csv")
    text = "dst,from\nb,a\n".replace(",", "\t" if name == "q.tsv" else delimiter)
    arguments = ["join", "t.kl", name if name == "-" else keyless.write(name, text)]
    message = keyless.refusal(*arguments, "--header", pipe=text)
    assert '"src,dst"' in message and "--key 1" not in message
    assert keyless.run(*arguments, "--key", "from,dst", pipe=text).stdout.endswith(b"1\n")


def test_the_advice_for_a_key_without_names_counts_all_its_columns(keyless):
    keyless.build("filter", "a,b,c\n", "--key", "1,2,3", name="in.csv")
    assert "--key 1,2,3" in keyless.refusal("select", "t.kl", pipe="a,b,c\n")


def test_several_values_are_not_guessed_from_a_header_with_other_names(keyless):
    keyless.build("map", "k,low,high\na,1,2\n", "--key", "k", "--value", "low,high", name="in.csv")
    assert "--value" in keyless.refusal("verify", "t.kl", keyless.write("v.csv", "k,high,least\na,2,1\n"))
    keyless.run("verify", "t.kl", keyless.write("v.csv", "Report\nhigh,k,least\n2,a,1\n"), "--value", "least,high")


@pytest.mark.parametrize("option", ["--key-type", "--value-type"])
def test_a_time_zone_must_exist(keyless, option):
    arguments = ["build", "map", keyless.write("in.tsv", "2027-01-04T10:00Z\t2027-01-04T10:00Z\n"), "-o", "t.kl"]
    for zone in ["Europe/Berln", "Europe", "zone.tab", "Europe/../UTC", "+25:00"]:
        assert f'no time zone "{zone}"' in keyless.refusal(*arguments, option, f"timestamp[us, {zone}]")
    for zone in ["Europe/Berlin", "UTC", "+05:30", "-23:00"]:
        keyless.run(*arguments, option, f"timestamp[us, {zone}]")


@pytest.mark.parametrize("key_type", ["int8", "uint16", "int32", "uint64"])
def test_verify_and_set_read_integer_keys_of_any_width(keyless, key_type):
    keyless.build("map", "1\t5\n2\t6\n3\t7\n", "--key-type", key_type, "--mutable")
    keyless.run("verify", "t.kl", "in.txt")
    keyless.run("set", "t.kl", "--input", "-", pipe="1\t8\n3\t9\n")
    keyless.run("set", "t.kl", 2, 4)
    assert keyless.get(1, 2, 3) == ["8", "4", "9"]
