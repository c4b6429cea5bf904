"""The same bytes as `keyless build`, however the input falls to the ranks."""

import gzip
import json
import os
import random
import subprocess
from array import array

import pytest

COUNT = 100_000  # enough lines for each of five ranks to get several chunks


def rows(value, count=COUNT, start=0):
    return "".join(f"key-{number}-{'x' * (number % 7)}\t{value(number)}\n" for number in range(start, start + count))


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_a_binary_file_of_many_parts(cluster, ranks):
    cluster.write("in.u64le", random.Random(1).randbytes(8 * 2_000_001))
    _, steps = cluster.check_same_table(ranks, "mphf", "in.u64le", "--threads", 1 + ranks % 2)
    assert steps.startswith(f"{ranks} rank")


@pytest.mark.parametrize(
    ("ranks", "method", "value", "arguments"),
    [
        (2, "ribbon", str, ["filter", "--key", "1", "--fp-rate", "2^-8"]),
        (3, "slots", lambda number: number * 7919, ["map"]),
        (5, "entropy", lambda number: int(number % 100 == 0), ["map", "--fp-rate", "1"]),
        (3, "slots", lambda number: number / 4, ["map", "--mutable"]),
        (2, "slots", lambda number: f"{number:v>40}", ["map"]),  # surveys and a plan of several chunks
        (5, "ribbon", lambda number: "abcd"[number % 4], ["map", "--fp-rate", "1"]),
    ],
)
def test_each_method_that_auto_picks(cluster, ranks, method, value, arguments):
    cluster.check_same_table(ranks, *arguments, cluster.write("in.tsv", rows(value)))
    assert json.loads(cluster.run([os.environ["KEYLESS"], "info", "t.kl", "--json"])[0])["method"] == method


def test_values_longer_than_a_parcel_over_tcp(cluster):
    cluster.settings["btl"] = "self,tcp"
    cluster.write("in.tsv", rows(lambda number: "ab"[number % 2] * 700_000, count=20))
    cluster.check_same_table(3, "map", "in.tsv", "--threads", 3)


@pytest.mark.parametrize("rule", ["first", "last", "sum"])
def test_repeats_across_cuts_and_files(cluster, rule):
    cluster.write("a.tsv", rows(str) + rows(lambda number: number + 1))
    cluster.write("b.tsv.gz", gzip.compress(rows(lambda number: 5, start=COUNT // 2).encode(), 1))
    cluster.check_same_table(3, "map", "a.tsv", "b.tsv.gz", "--on-duplicate", rule)


def test_row_numbers_skip_headers_comments_and_blank_lines(cluster):
    body = rows(lambda number: "x\r\n\n#" if number % 9 == 0 else "y")
    cluster.write("a.tsv", "\ufeff" + "# preamble\n" * 50_000 + "A title\nname\tother\n" + body)
    cluster.write("b.tsv", "other\tname\n" + rows(lambda number: f"b{number}").rstrip())
    cluster.check_same_table(5, "map", "a.tsv", "b.tsv", "--key", "name", "--row-numbers", "--comment", "#")


def test_files_that_cannot_be_cut(cluster):
    cluster.write("a.csv", "".join(f'"a\n{number}",{number}\n' for number in range(COUNT)))
    cluster.write("b.tsv", rows(str).encode("utf-16"))
    cluster.write("c.tsv", rows(str, start=COUNT).replace("\n", "\r"))
    cluster.write("d.tsv.zst", subprocess.check_output(["zstd"], input=rows(str, start=2 * COUNT).encode()))
    cluster.check_same_table(5, "map", "a.csv", "b.tsv", "c.tsv", "d.tsv.zst")


def test_the_value_type_comes_from_the_start_of_the_input(cluster):
    cluster.check_same_table(3, "map", cluster.write("in.tsv", rows(lambda number: number or -1)))


def test_exclusions(cluster):
    cluster.write("in.u64le", array("Q", range(COUNT)).tobytes())
    cluster.write("out.u64le", array("Q", range(COUNT, 4 * COUNT)).tobytes())
    cluster.check_same_table(3, "filter", "in.u64le", "--exclude", "out.u64le", "--fp-rate", 1)


@pytest.mark.parametrize("value", ["count", "record", "name"])
def test_sequences(cluster, value):
    source = random.Random(2)
    for name in "abc":
        sequences = ["".join(source.choices("ACGT", k=size)) for size in (50_000, 0, 5, 300)]
        cluster.write(f"{name}.fa", "".join(f">{name}{len(each)}\n{each}\n" for each in sequences))
    rule = [] if value == "count" else ["--on-duplicate", "last"]
    cluster.check_same_table(3, "map", "a.fa", "b.fa", "c.fa", "--key-type", "kmer:9", "--value", value, *rule)


@pytest.mark.parametrize(("kind", "contents"), [("map", [""]), ("mphf", ["", "a\nb\n", "", "c", ""])])
def test_more_ranks_than_keys(cluster, kind, contents):
    cluster.check_same_table(5, kind, *(cluster.write(f"{i}.txt", text) for i, text in enumerate(contents)))


def test_help_is_printed_once(cluster):
    assert cluster.run(cluster.command(2, "build", "--help"))[0].count("--memory SIZE") == 1


def test_skipped_records_and_a_stray_key_are_reported_as_on_one_machine(cluster):
    keys = [f"{number:040x}" if number % 1000 else "" for number in range(1, 30_000)]
    keys[25_001] = "abcd"
    name = cluster.write("in.txt", "".join(f"{key}\tx\n" for key in keys))
    cluster.check_same_table(3, "map", name, "--key", 1, "--key-type", "hex", "--row-numbers", "--skip-invalid")


def test_no_records_replace_a_table_with_keys_only_by_force(cluster):
    cluster.check_same_table(2, "filter", cluster.write("in.txt", "a\n"))
    command = cluster.command(2, "build", "filter", cluster.write("empty.txt", "\n"), "-o", "t.kl")
    assert "--force" in cluster.run(command, 2)[1]
    assert cluster.read("t.kl") == cluster.read("alone.kl")
    cluster.run([*command, "--force"])


def write_genomes(cluster):
    genome = "".join(random.Random(1).choices("ACGT", k=60_000))
    return [cluster.write(f"{at}.fa", f">chr\n{genome[at : at + 30_000]}\n") for at in range(0, 40_000, 10_000)]


@pytest.mark.parametrize("kind", [["map", "--value", "count"], ["mphf"]])
def test_count_limits_and_the_histogram(cluster, kind):
    arguments = [*kind, *write_genomes(cluster), "--key-type", "kmer:31", "--min-count", 2, "--max-count", 2]
    cluster.alone(*arguments, "--histogram", "alone.tsv")
    cluster.run(cluster.command(3, "build", *arguments, "--histogram", "h.tsv", "-o", "t.kl"))
    assert cluster.read("t.kl") == cluster.read("alone.kl")
    assert cluster.read("h.tsv") == cluster.read("alone.tsv") == b"1\t20000\n2\t20030\n3\t19940\n"


def test_file_names_as_values_without_the_shared_kmers(cluster):
    options = ["--key-type", "kmer:31", "--value", "file", "--on-duplicate", "drop"]
    cluster.check_same_table(3, "map", *write_genomes(cluster), *options)


def test_a_histogram_never_replaces_an_input(cluster):
    cluster.check_same_refusal(2, "filter", cluster.write("in.txt", "a\n"), "--histogram", "in.txt")


def test_typed_columns_with_their_names_and_metadata(cluster):
    body = rows(lambda number: f"2027-01-{number % 28 + 1:02}\t{number / 4}\t{number % 5 or ''}\t[{number},1]")
    name = cluster.write("in.tsv", "name\tday\tprice\tnote\tpoint\n" + body)
    key = ["--key", "name,day", "--key-type", "text,date"]
    values = ["--value", "price,note,point", "--value-type", "decimal(9,2),text,int32[2]"]
    cluster.check_same_table(3, "map", name, *key, *values, "--meta", "as_of=today")
