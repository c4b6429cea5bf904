"""A query that cannot be a key of the table is an error, and one with no key is absent."""

import hashlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import lines

GOLDEN = Path(__file__).parents[1] / "format" / "golden" / "v1"
SHA = hashlib.sha1(b"hunter2", usedforsecurity=False).hexdigest()
KMER = "GATTACAGGCTTAACCGGATC"
MEMBERS = {"hex": SHA, "kmer:21": KMER, "int": "7"}
# A key type, a query, and what the error says of it.
MALFORMED = [
    ("hex", "hunter2", "40 hex digits"),
    ("hex", SHA[:32], "40 hex digits"),
    ("hex", SHA + "00", "the same hash function"),
    ("hex", "0x" + SHA[2:], "40 hex digits"),
    ("kmer:21", KMER[1:], "21 of the letters"),
    ("kmer:21", KMER + "ACGT", "FASTA"),
    ("kmer:21", KMER[1:] + "!", "21 of the letters"),
    ("int", "seven", "not a decimal integer"),
]


def build(keyless, key_type, *options):
    keyless.build("map", f"{MEMBERS[key_type]}\t17\n", "--key-type", key_type, *options)
    return MEMBERS[key_type]


@pytest.mark.parametrize(("key_type", "query", "reason"), MALFORMED)
def test_a_malformed_query_is_an_error_after_the_answers_before_it(keyless, key_type, query, reason):
    member = build(keyless, key_type)
    for command, answer in ("get", "17"), ("select", member), ("join", f"{member}\t17"):
        result = keyless.run(command, "t.kl", pipe=lines([member, query, member]), status=2)
        assert result.stdout == lines([answer])
        assert f'standard input:2: key "{query}"' in result.stderr
        assert reason in result.stderr
    result = keyless.run("get", "t.kl", member, query, member, status=2)
    assert result.stdout == b"17\n"
    assert reason in result.stderr


@pytest.mark.parametrize(("key_type", "query", "reason"), MALFORMED)
def test_skip_invalid_makes_it_absent_and_counts_it(keyless, key_type, query, reason):
    member = build(keyless, key_type)
    for command, output in [
        (["get", "--missing", "NA"], ["17", "NA", "NA"]),
        (["select", "--invert"], [query, query]),
        (["join", "--missing", "NA"], [f"{member}\t17", f"{query}\tNA", f"{query}\tNA"]),
    ]:
        result = keyless.run(*command, "t.kl", "--skip-invalid", pipe=lines([member, query, query]))
        assert (result.stdout, result.stderr) == (lines(output), "3 records read, 1 matched, 2 skipped\n")
    result = keyless.run("get", "t.kl", "--skip-invalid", query, member, status=1)
    assert (result.stdout, result.stderr) == (b"\n17\n", "2 records read, 1 matched, 1 skipped\n")


def test_a_table_with_no_check_refuses_it_too(keyless):
    build(keyless, "hex", "--fp-rate", 1)
    assert "40 hex digits" in keyless.refusal("get", "t.kl", pipe=SHA[:32])
    assert keyless.get("--skip-invalid", pipe=SHA[:32]) == [""]


def test_the_first_of_many_is_named_on_any_number_of_threads(keyless):
    build(keyless, "hex")
    others = [f"{number:040x}" for number in range(20_000)]
    keyless.write("queries", lines([*others, "", SHA, "xy", *(other[1:] for other in others)]))
    result = keyless.run("get", "t.kl", "--input", "queries", "--threads", 4, status=2)
    assert result.stdout == b"\n" * 20_001 + b"17\n"
    assert "queries:20003: " in result.stderr
    assert "20001 skipped" in keyless.run("select", "t.kl", "queries", "--skip-invalid").stderr


@pytest.mark.parametrize("line", ["{}  -", "{} *my file", "SHA1(stdin)= {}", "{}:17", "ann,{}", "ann\t{}"])
def test_the_advice_for_a_digest_among_other_text_finds_it(keyless, line):
    build(keyless, "hex")
    message = keyless.refusal("get", "t.kl", pipe=lines([line.format(SHA)]))
    assert "--skip-invalid" not in message
    advice = shlex.split(re.search(r"--delimiter \S.?.?' --key \d", message)[0])
    assert keyless.get(*advice, pipe=lines([line.format(SHA)])) == ["17"]


def test_a_read_in_a_column_is_not_taken_for_an_absent_kmer(keyless):
    build(keyless, "kmer:21")
    reads = keyless.write("reads.tsv", f"r1\t{KMER * 7}\n")
    assert "21 of the letters" in keyless.refusal("select", "t.kl", "-v", reads, "--key", 2)


def test_a_kmer_with_an_n_is_absent(keyless):
    build(keyless, "kmer:21", "--fp-rate", 1)
    assert keyless.get(pipe=lines(["N" + KMER[1:], KMER])) == ["", "17"]
    assert keyless.get("n" + KMER[1:], status=1) == [""]


@pytest.mark.parametrize(("declared", "shown"), [("hex", "hex:40"), ("hex:40", "hex:40"), ("hex:any", "hex")])
def test_hex_any_takes_queries_of_any_length(keyless, declared, shown):
    keyless.build("filter", SHA, "--key-type", declared)
    assert keyless.info()["key_type"] == shown
    assert keyless.get(SHA, "--key-type", declared) == ["1"]
    keyless.run("get", "t.kl", SHA[:32], status=1 if declared == "hex:any" else 2)
    assert f"keys of type {shown};" in keyless.refusal("get", "t.kl", SHA, "--key-type", "hex:32")


@pytest.mark.parametrize("key_type", ["text", "bytes", *MEMBERS])
def test_an_empty_cell_is_absent_even_with_no_check(keyless, key_type):
    key = MEMBERS.get(key_type, "a")
    queries = ["--input", keyless.write("a.csv", f'n,key\n1,\n2,""\n3,{key}\n'), "--key", "key"]
    keyless.build("mphf", key, "--key-type", key_type)
    is_string = key_type in ("text", "bytes")  # so "" is a key
    assert keyless.get(*queries, "--missing", "NA") == ["NA", "0" if is_string else "NA", "0"]
    assert keyless.get("--format", "csv", "--missing", "NA", pipe='""\n') == ["NA"]
    keyless.build("filter", key, "--key-type", key_type)
    assert keyless.get(*queries, "--missing", "no") == ["no", "no", "1"]


def test_a_table_of_format_1_still_looks_up_an_empty_cell(keyless):
    shutil.copy(GOLDEN / "sweep-tail.kl", keyless.folder / "t.kl")
    answer = keyless.get("")
    assert answer != [""]
    assert keyless.get("--input", keyless.write("a.csv", "n,key\n1,\n"), "--key", "key") == answer


def test_an_empty_cell_is_not_0_in_a_table_of_format_1(keyless):
    shutil.copy(GOLDEN / "bbhash-imported.kl", keyless.folder / "t.kl")
    assert keyless.get(0) != [""]
    assert keyless.get("--input", keyless.write("a.csv", "n,key\n1,\n"), "--key", "key") == [""]
