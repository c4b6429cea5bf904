"""Files as people save them give the right table, or an error that says where and what to do."""

import bz2
import lzma
import random

import pytest

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "crlf converted twice": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text[:-1],
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "all at once": lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n\r\n").rstrip(),
}
LONGEST_LINE = 16 << 20


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("kind", "line", "arguments"),
    [
        ("mphf", "{key}\n", []),
        ("mphf", "{number}\n", ["--key-type", "int"]),
        ("filter", "{key}\n", []),
        ("map", "{key}\t{number}\n", []),
        ("map", "{number}\t{key}\n", ["--key", "key-0"]),
        ("map", "{key}\n", ["--row-numbers"]),
    ],
)
def test_saved_forms_give_the_clean_table(keyless, many_keys, form, kind, line, arguments):
    clean = "".join(line.format(key=key, number=number) for number, key in enumerate(many_keys[:20_000]))
    assert keyless.build(kind, FORMS[form](clean), *arguments) == keyless.build(kind, clean, *arguments)


def test_a_spreadsheets_empty_rows_and_columns_are_ignored(keyless):
    padded = "\t\t\nname\tage\t\nada\t36\t\n\t\t\nalan\t41\t\n"
    assert keyless.build("map", padded, "--header") == keyless.build("map", "name\tage\n" + ROWS, "--header")


def test_text_is_never_trimmed_or_folded(keyless):
    keys = ["a", " a", "a ", "A", " ", "a\tb", '"a"', "\u00e9", "e\u0301", "#a"]
    keyless.build("map", "\n".join(keys), "--row-numbers", "--format", "lines")
    assert keyless.get(*keys) == [str(number) for number in range(len(keys))]


def test_each_input_has_its_own_header(keyless):
    first = keyless.write("a.tsv", "# export\nid\tname\tage\n1\tada\t36\n")
    second = keyless.write("b.tsv", "\ufeffage\tid\tname\r\n41\t2\talan\r\n")
    keyless.run("build", "map", first, second, "--key", "name", "--value", "age", "--comment", "#", "-o", "t.kl")
    assert keyless.get("ada", "alan", "name", status=1) == ["36", "41", ""]


def test_key_columns_are_joined_with_a_tab(keyless):
    keyless.build("map", "a;bc;1\nab;c;2\n", "--delimiter", ";", "--key", "2,1")
    assert keyless.get("bc\ta", "c\tab") == ["1", "2"]
    assert keyless.get("--delimiter", ",", "--key", "1,3", pipe="c,x,ab,y\n") == ["2"]


def test_bytes_keys_and_unused_columns_need_not_be_utf8(keyless):
    content = b"\xff\xfe\t1\tone\ncaf\xe9\x00\t2\ttwo\n"
    keyless.build("map", content, "--key-type", "bytes", "--value", 2)
    assert keyless.get("--key", 1, pipe=content) == ["1", "2"]
    keyless.build("map", b"caf\xe9\t2\ttwo\n", "--key", 3, "--value", 2)
    assert keyless.get("two") == ["2"]


def test_utf8_check_agrees_with_python_at_any_offset(keyless):
    keyless.build("mphf", "a")
    chance = random.Random(1)
    leads = b"\x7f\x80\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
    for lead in leads:
        for second in b"a\x80\x8f\x90\x9f\xa0\xbf":
            for rest in b"", b"\x80", b"\xbf\xbf":
                key = b"a" * chance.choice([0, *range(60, 66), *range(124, 130)]) + bytes([lead, second]) + rest
                is_valid = key.decode(errors="ignore").encode() == key
                keyless.run("get", "t.kl", pipe=key, status=0 if is_valid else 2)


def test_int_keys_are_taken_modulo_2_to_the_64(keyless):
    keyless.build("map", f"-1\t1\n{-(2**63)}\t2\n007\t3\n0\t4\n", "--key-type", "int")
    assert keyless.get(2**64 - 1, -1, 2**63, -(2**63), "+7", "-0") == ["1", "1", "2", "2", "3", "4"]


@pytest.mark.parametrize(
    ("values", "value_type"),
    [
        ([0, 2**64 - 1], "uint"),
        ([10**digits + step for digits in range(20) for step in (-1, 0, 1)], "uint"),
        ([-(2**63), 2**63 - 1, 0, -1], "int"),
        *[([1, odd], "text") for odd in ["007", "+1", "-0", "1.5", "1e3", " 1", "-", "1234567x9", "NA"]],
    ],
)
def test_inferred_values_come_back_as_written(keyless, values, value_type):
    keyless.build("map", "".join(f"{key}\t{value}\n" for key, value in enumerate(values)))
    assert keyless.info()["value_type"] == value_type
    assert keyless.get(*range(len(values))) == [str(value) for value in values]


@pytest.mark.parametrize(("odd", "value_type"), [("x", "text"), ("007", "text"), ("-1", "int")])
def test_exactly_the_first_10000_records_decide_the_value_type(keyless, odd, value_type):
    first = keyless.write("a.tsv", "".join(f"{number}\t{number}\n\n" for number in range(9_999)))
    keyless.run("build", "map", first, "-", "-o", "t.kl", pipe=f"odd\t{odd}\n")
    assert (keyless.info()["value_type"], keyless.get("odd")) == (value_type, [odd])
    message = keyless.refusal("build", "map", first, "-", "-o", "t.kl", pipe=f"even\t0\nodd\t{odd}\n")
    assert f'standard input:2: value "{odd}"' in message
    assert "--value-type" in message


def test_floats_come_back_exactly(keyless):
    chance = random.Random(2)
    values = [0.0, -0.0, 0.1, 1e-4, 1e15, 5e-324, 1.7976931348623157e308, float("inf"), float("nan")]
    values += [round(chance.uniform(-1, 1) * 10 ** chance.randrange(17), chance.randrange(18)) for _ in range(5000)]
    content = "".join(f"{key}\t{value!r}\n" for key, value in enumerate(values))
    keyless.build("map", content, "--value-type", "float")
    assert [float(line).hex() for line in keyless.get("--key", 1, pipe=content)] == [value.hex() for value in values]
    assert keyless.get(2, 7, "--json") == ["0.1", '"inf"']


def test_longest_line_is_accepted_and_a_longer_one_refused(keyless):
    key = "k" * (LONGEST_LINE - 1)
    keyless.build("map", f"a\n{key}\nb\n", "--row-numbers")
    assert keyless.get("--input", "in.txt") == ["0", "1", "2"]
    message = keyless.refusal("build", "mphf", "-", "-o", "t.kl", pipe=f"a\n{key}k\nb\n")
    assert "standard input:2: the line is longer than the limit of 16 MiB" in message


ROWS = "ada\t36\nalan\t41\n"
FAULTS = {
    "short line": (ROWS + "\nbob\n", [], 'in:4: "bob" has 1 column where 2 are needed', "--delimiter"),
    "spare column": ("ada\t1\t\nbob\t1\t2\n", [], "in:2: ", "--key and --value"),
    "unknown column": (ROWS, ["--key", "name"], 'in:1: no column is named "name"', "check the name"),
    "ambiguous column": ("a\ta\n", ["--key", "a"], "in:1: 2 columns are named", "by its number"),
    "unannounced header": ("name\tage\n" + ROWS, [], 'in:1: value "age"', "--header"),
    "latin-1 key": (b"a\t1\ncaf\xe9\t2\n", [], r'in:2: key "caf\xe9" is not UTF-8', "--key-type bytes"),
    "latin-1 value": (b"a\tcaf\xe9\n", [], "in:1: value", "--value-type bytes"),
    "zero byte": (ROWS + "b\0b\t1\n", [], r'in:3: key "b\x00b"', "--key-type bytes"),
    "utf-16 without a mark": (ROWS.encode("utf-16-be"), [], "in: looks like UTF-16BE", "--encoding UTF-16BE"),
    "xz": (lzma.compress(ROWS.encode()), [], "in: is compressed", "xz -dc"),
    "bzip2": (bz2.compress(ROWS.encode()), [], "in: is compressed", "bzip2 -dc"),
    "key not an integer": ("1\t1\n1.23E+15\t2\n", ["--key-type", "int"], "in:2: key", "--key-type text"),
    "key too large": (f"{2**64}\t1\n", ["--key-type", "int"], "in:1: key", "outside the range"),
    "key too small": (f"{-(2**63) - 1}\t1\n", ["--key-type", "int"], "in:1: key", "outside the range"),
    "uint too large": (f"a\t{2**64}\n", [], "in:1: value", "--value-type"),
    "uint negative": ("a\t-1\n", ["--value-type", "uint"], "in:1: value", "out of range"),
    "int too large": (f"a\t-1\nb\t{2**63}\n", [], "in:2: value", "out of range"),
    "float too large": ("a\t1e999\n", ["--value-type", "float"], "in:1: value", "out of range"),
    "decimal comma": ("a\t1,5\n", ["--value-type", "float"], "in:1: value", "decimal point"),
    "missing number": ("a\tNA\n", ["--value-type", "int"], 'in:1: value "NA"', "leave the cell empty"),
    "empty term": ("a\t\n", ["--value-type", "int", "--on-duplicate", "sum"], 'in:1: value ""', "fill it in"),
    "cut binary": (bytes(35), ["--format", "u64le"], "in, record 3: the input ends 3 bytes", "cut short"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_is_located_and_leaves_the_output_untouched(keyless, fault):
    content, arguments, where, advice = FAULTS[fault]
    keyless.build("map", ROWS)
    message = keyless.refusal("build", "map", keyless.write("in", content), "-o", "t.kl", *arguments)
    assert where in message
    assert advice in message


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_the_first_fault_is_reported_on_any_number_of_threads(keyless, many_keys, threads):
    lines = [f"{key}\t1" for key in many_keys[:30_000]] + many_keys[30_000:]
    name = keyless.write("in", "\n".join(lines))
    assert "in:30001: " in keyless.refusal("build", "map", name, "-o", "t.kl", "--threads", threads)
