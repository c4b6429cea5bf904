"""No command takes one column for another, where a table records their names."""

import pytest

UPDATE = ["update", "t.kl"]


@pytest.fixture
def prices(keyless):
    keyless.build("map", "id,price\n1,10\n2,20\n", "--header", "--mutable", name="in.csv")
    return keyless


@pytest.mark.parametrize(
    ("content", "name", "options", "advised"),
    [
        ("ticket,product_id\n1,2\n", "r.csv", [], "product_id"),
        ("ticket,product_id\n1,2\n", "r.csv", ["--header"], "product_id"),
        ("price,product_id\n1,2\n", "r.csv", [], "product_id"),
        ("price\n2\n", "r.csv", [], "price"),
        ("Price\n2\n", "r.txt", [], "price"),
        ("price\n2\n", "r.txt", ["--header"], "price"),
        ("1,2\n", "r.csv", [], "2"),
        ("1\t2\n", "r.tsv", [], "2"),
    ],
)
def test_the_column_of_keys_to_remove_is_never_guessed(prices, content, name, options, advised):
    command = [*UPDATE, prices.write("new.csv", "id,price\n3,30\n"), "--remove", prices.write(name, content), *options]
    assert "--remove-key" in prices.refusal(*command)
    prices.run(*command, "--remove-key", advised)
    assert prices.get(1, 2, 3, status=1) == ["10", "", "30"]


def test_a_key_that_is_a_values_name_can_be_removed(prices):
    prices.run(*UPDATE, "-", "--no-header", pipe="price,5\n")
    prices.run(*UPDATE, "--remove", "-", pipe="price\n")
    prices.run(*UPDATE, "--remove", "-", "--no-header", pipe="price\n1\n")
    assert prices.get("price", 1, 2, status=1) == ["", "", "20"]


def test_password_counts_are_removed_by_their_first_column(keyless):
    old, gone = (f"{digit * 40}:7\n" for digit in "ab")
    keyless.build("map", old + gone, "--delimiter", ":", "--key-type", "hex")
    keyless.run(*UPDATE, "--remove", "-", "--delimiter", ":", "--key", 1, pipe=gone)
    assert keyless.get("a" * 40, "b" * 40, status=1) == ["7", ""]


@pytest.mark.parametrize("command", ["update t.kl", "set t.kl --input", "verify t.kl"])
@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        ("id,stock\n1,10\n", "", "--value stock"),
        ("price,item\n10,1\n", "", "--key item"),
        ("price,item\n10,1\n", "--key 2", "--header"),
    ],
)
def test_a_renamed_column_must_be_chosen(prices, command, content, options, advice):
    words = [*command.split(), prices.write("u.csv", content), *options.split()]
    assert advice.split()[0] in prices.refusal(*words)
    prices.run(*words, *advice.split())
    assert prices.get(1, 10, "price", status=1) == ["10", "", ""]


@pytest.mark.parametrize("command", ["get t.kl --input", "select t.kl", "join t.kl"])
@pytest.mark.parametrize(("content", "key"), [("price,item\n7,1\n", "item"), ("price\n1\n", "price")])
def test_queries_do_not_take_a_value_for_the_key(prices, command, content, key):
    words = [*command.split(), prices.write("q.csv", content), *["--as", "found"] * command.startswith("join")]
    assert "--key" in prices.refusal(*words)
    assert prices.run(*words, "--key", key).stdout.endswith((b"10\n", b"1\n"))


def test_a_list_that_moves_the_tables_names_is_refused(keyless):
    keyless.build("map", "a,b,price,stock\nx,y,1,2\n", "--key", "a,b", "--value", "price,stock", name="in.csv")
    for command in ["update", "verify"]:
        assert "table's order" in keyless.refusal(command, "t.kl", "in.csv", "--value", "stock,price")
    for command in ["update t.kl", "update t.kl --remove", "select t.kl", "get t.kl --input"]:
        assert "table's order" in keyless.refusal(*command.split(), "in.csv", "--key", "b,a")
    keyless.run(*UPDATE, "in.csv", "--key", "2,1", "--value", "4,3", "--header")
    assert keyless.get("x\ty", "y\tx") == ["1\t2", "2\t1"]


def test_a_table_with_changes_is_not_taken_for_empty(keyless):
    keyless.build("map", "a\t1\nb\t2\n", "--fp-rate", 1)
    keyless.run(*UPDATE, "--remove", "-", pipe="x\ny\n")
    assert "--force" in keyless.refusal("build", "map", "/dev/null", "-o", "t.kl")


@pytest.mark.parametrize("narrow", ["float16", "float32"])
def test_verify_takes_the_records_from_before_a_float_widened(keyless, narrow):
    keyless.build("map", "a\t0.1\nb\t-0.3\n", "--value-type", narrow, name="in.tsv")
    keyless.run(*UPDATE, "-", pipe="c\t0.123456789012\n")
    keyless.run("verify", "t.kl", "in.tsv")
    assert "3 of 3" in keyless.run("verify", "t.kl", "-", pipe="a\t0.1000001\nb\t0.3\nc\t0.12345679\n", status=1).stderr


def test_update_offers_only_what_it_takes(keyless):
    text = keyless.run("update", "--help").stdout.decode()
    assert "error|first|last\n" in text and "count" not in text
    keyless.build("map", "ACG\t1\n", "--key-type", "kmer:3")
    assert "needs --value record, name or file" in keyless.refusal(*UPDATE, keyless.write("new.fa", ">a\nAAAC\n"))


def test_set_sends_a_value_that_only_an_update_can_hold_to_update(keyless):
    keyless.build("map", "c\t1\n", "--mutable", "--value-bits", 8)
    keyless.run(*UPDATE, "-", pipe="d\t-1\n")
    assert "store it with an update" in keyless.refusal("set", "t.kl", "c", -1)
    keyless.run(*UPDATE, "-", pipe="c\t-1\n")
    assert keyless.get("c") == ["-1"]
