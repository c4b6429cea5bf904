"""K-mers from FASTA and FASTQ, checked against a plain Python reading of the same records."""

import gzip
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from conftest import lines

LENGTHS = [1, 21, 31, 32, 33, 64]
GENOME = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
COMPLEMENT = str.maketrans("ACGT", "TGCA")
CHUNK = 128 << 10  # the chunks of every command end here


def reverse_complement(bases):
    return bases.upper().translate(COMPLEMENT)[::-1]


def canonical(kmer):
    return min(kmer.upper(), reverse_complement(kmer))


def windows(sequence, k):
    for run in re.finditer("[ACGTacgt]+", sequence):
        yield from ((at, sequence[at : at + k]) for at in range(run.start(), run.end() - k + 1))


def kmers(records, k):
    return [(name, at, kmer) for name, sequence in records for at, kmer in windows(sequence, k)]


def dna(rng, size):
    return "".join(rng.choices("ACGTacgtN-", [100] * 8 + [2, 1], k=size))


def wrap(text, width):
    return "".join(text[at : at + width] + "\n" for at in range(0, max(len(text), 1), width))


def fasta(records, width=60):
    return "".join(f">{name} about >it\n{wrap(sequence, width)}" for name, sequence in records)


def fastq(records, width=10**9):
    return "".join(
        f"@{name}\tACGT\n{wrap(sequence, width)}+{name}\n{wrap(('@>+A' * len(sequence))[1:][: len(sequence)], width)}"
        if number % 2
        else f"@{name}\n{wrap(sequence, width)}+\n{wrap('@' * len(sequence), width)}"
        for number, (name, sequence) in enumerate(records)
    )


FORMS = {
    "wrapped": fasta,
    "unwrapped": lambda records: fasta(records, 10**9),
    "crlf": lambda records: fasta(records, 7).replace("\n", "\r\n"),
    "spaced": lambda records: "\ufeff\n" + fasta(records).replace("\n", " \n\n"),
    "unended": lambda records: fasta(records)[:-1],
    "fastq": fastq,
    "wrapped fastq": lambda records: fastq(records, 50).replace("\n", "\r\n")[:-2],
}


@pytest.fixture(scope="module")
def records():
    rng = random.Random(1)
    chromosome = dna(rng, CHUNK + CHUNK // 8)
    reads = [(f"read{number}", dna(rng, rng.randrange(130))) for number in range(400)]
    return [("empty", ""), ("chr1", chromosome), *reads, ("mirror", reverse_complement(chromosome[500:900]))]


@pytest.mark.parametrize("k", LENGTHS)
def test_counts_are_exact_and_get_lists_each_kmer(keyless, records, k):
    found = kmers(records, k)
    counts = Counter(canonical(kmer) for _, _, kmer in found)
    table = keyless.build("map", fasta(records), "--key-type", f"kmer:{k}", "--value", "count", "--threads", 3)
    assert (keyless.info()["key_type"], keyless.info()["keys"]) == (f"kmer:{k}", len(counts))
    wanted = [f"{name}\t{at}\t{kmer}\t{counts[canonical(kmer)]}" for name, at, kmer in found]
    assert keyless.get("--with-key", "--threads", 3, pipe=fastq(records)) == wanted
    assert f"{len(found)} k-mers checked".encode() in keyless.run("verify", "t.kl", "in.txt", "--value", "count").stdout
    listed = lines(f"{kmer}\t{count}" for kmer, count in counts.items())
    assert keyless.build("map", listed, "--key-type", f"kmer:{k}") == table


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ["mphf", "filter"])
def test_every_form_gives_the_table_of_the_distinct_kmers(keyless, records, kind, form):
    distinct = {canonical(kmer) for _, _, kmer in kmers(records, 33)}
    table = keyless.build(kind, lines(sorted(distinct)), "--key-type", "kmer:33")
    keyless.run("build", kind, "-", "--key-type", "kmer:33", "-o", "t.kl", pipe=FORMS[form](records))
    assert keyless.read("t.kl") == table
    assert keyless.build(kind, FORMS[form](records), "--key-type", "kmer:33") == table
    keyless.run("verify", "t.kl", "in.txt")


@pytest.mark.parametrize("form", [fasta, fastq])
def test_a_chunk_may_end_at_any_byte(keyless, form):
    records = [("é1", "ACGTTGCAAG"), ("b", "GGATC")]
    keyless.build("filter", fasta(records), "--key-type", "kmer:4")
    text = form(records, 6).replace("\n", "\r\n").encode()
    start = b"@x\n\n+\n\n"
    files = [keyless.write(f"{cut}.fa", start.ljust(CHUNK - cut, b"\n") + text) for cut in range(len(text) + 1)]
    answers = keyless.get(*(f"--input={name}" for name in files))
    assert answers == [f"{name}\t{at}\t1" for name, at, _ in kmers(records, 4)] * len(files)
    assert keyless.run("select", "t.kl", *files).stdout == text * len(files)


@pytest.mark.parametrize("rule", ["first", "last"])
@pytest.mark.parametrize("value", ["record", "name"])
def test_a_kmer_maps_to_its_record_through_all_inputs(keyless, records, value, rule):
    wanted = {}
    for number, (name, sequence) in list(enumerate(records))[:: 1 if rule == "last" else -1]:
        wanted.update({canonical(kmer): name if value == "name" else str(number) for _, kmer in windows(sequence, 21)})
    inputs = [keyless.write("a.fa", fasta(records[:100])), keyless.write("b.fq", fastq(records[100:]))]
    options = [*inputs, "--value", value, "--on-duplicate", rule]
    keyless.run("build", "map", *options, "--key-type", "kmer:21", "-o", "t.kl")
    assert keyless.get(pipe=lines(wanted)) == list(wanted.values())
    keyless.run("verify", "t.kl", *options)


def test_verify_names_a_wrong_kmer_and_its_record(keyless):
    keyless.build("map", ">a\nAAAC\n>b\nGGG\n", "--key-type", "kmer:3", "--row-numbers")
    keyless.write("other.fa", ">a\nAAAC\n>b\nTTT\n")
    message = keyless.run("verify", "t.kl", "other.fa", "--value", "record", status=1).stderr
    assert 'other.fa:3: key "TTT" gives 0, not 1' in message
    assert "1 of 3 k-mers" in message


def test_sequences_can_be_excluded(keyless):
    keyless.write("host.fa", ">h\nCCCC\nAC\n")
    options = ["--key-type", "kmer:3", "--exclude", "host.fa", "--fp-rate", 1, "-o", "t.kl"]
    assert "1 record excluded" in keyless.run("build", "filter", "-", *options, pipe=">a\nAAAT\n").stderr
    assert keyless.get(pipe="aaa\nATT\nGGG\nCCA\nCAC\n") == list("11000")
    keyless.run("verify", "t.kl", "--exclude", "host.fa")


@pytest.mark.parametrize("form", [fasta, fastq])
@pytest.mark.parametrize("least", [1, 30, CHUNK // 2])
def test_select_copies_the_records_with_enough_hits(keyless, records, form, least):
    members = {canonical(kmer) for _, _, kmer in kmers(records[1::2], 21)}
    keyless.build("filter", lines(members), "--key-type", "kmer:21", "--fp-rate", "2^-50")
    chosen = {True: "", False: ""}
    for record in records:
        chosen[sum(canonical(kmer) in members for _, kmer in windows(record[1], 21)) >= least] += form([record])
    keyless.write("in.txt", "".join(form([record]) for record in records))
    assert all(chosen.values())
    for options, wanted in ([], chosen[True]), (["--invert"], chosen[False]):
        assert keyless.run("select", "t.kl", "in.txt", "--min-hits", least, *options).stdout.decode() == wanted


@pytest.mark.big
def test_a_record_may_be_longer_than_the_memory_cap(keyless):
    chromosome = ">chr\n" + "N" * (40 << 20) + "ACGTA\n"
    keyless.build(
        "filter", chromosome.replace("N", "A"), "--key-type", "kmer:5", "--memory", "32M", "--fp-rate", "2^-32"
    )
    keyless.write("in.txt", chromosome)
    assert keyless.get("--input", "in.txt") == [f"chr\t{40 << 20}\t1"]
    other = ">other\n" + "N" * (5 << 20) + "\n"
    assert keyless.run("select", "t.kl", pipe=other + chromosome + other).stdout == chromosome.encode()
    assert "set TMPDIR" in keyless.refusal("select", "t.kl", "in.txt", env={"TMPDIR": "missing"})


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("@a\nACGT\n+\nIII", "", "in.fa:1: this FASTQ record has 4 letters, but not as many qualities"),
        ("@a\nAC\n+\nII\n@b\nACGT\n", "", "in.fa:5: this FASTQ record"),
        ("@a\nACGT\n+\nIII\n@b\nAC\n+\nII\n", "", "in.fa:1: this FASTQ record"),
        ("@a\nACGT\n@b\nACGT\n", "", 'in.fa:3: "@" cannot be part of a sequence'),
        (">a\nACGT>b\nACGT\n", "", 'in.fa:2: ">" cannot be part of a sequence'),
        ("\nACGT\n", "", "in.fa:2: expected a header"),
        (">" + "a" * 5000, "", "in.fa:1: the record's name is longer"),
        (">a\nACG\n>b\nCGT\n", "--value name", 'in.fa:3: key "ACG" has two values (first on line 1)'),
        (">a\n", "--value 2", "needs --value count, record, name or file"),
        (">a\n", "--on-duplicate first", "drop --on-duplicate"),
        (">a\n", "--value-type float", "not values of type float"),
        (">a\n", "--header", "format fasta has no columns"),
        (">a\n", "--key-type text", "--key-type kmer:31"),
        (">a\n", "--key-type kmer", "kmer:K"),
        (">a\n", "--key-type kmer:0", "kmer:K"),
        (">a\n", "--key-type kmer:65", "kmer:K"),
    ],
)
def test_faults_are_named(keyless, content, options, message):
    value = "" if "--value " in options else "--value count"
    command = f"build map in.fa --key-type kmer:3 {value} -o t.kl {options}"
    keyless.write("in.fa", content)
    assert message in keyless.refusal(*command.split())


def test_single_kmers_are_keys_in_every_command(keyless):
    keyless.build("map", "AAC\t1\nggg\t2\n", "--key-type", "kmer:3", "--mutable")
    keyless.run("set", "t.kl", "GTT", 7)
    assert keyless.get("aac", "CCC", "ANC", status=1) == ["7", "2", ""]
    assert "type kmer:3" in keyless.refusal("get", "t.kl", "--key-type", "kmer:4")
    assert "drop --min-hits" in keyless.refusal("select", "t.kl", "--min-hits", 2, pipe="AAC\n")
    assert "not sequences" in keyless.refusal("set", "t.kl", "--input", "-", pipe=">a\nAAC\n")
    keyless.write("bad.txt", "AAC\nANC\n")
    message = keyless.refusal("build", "mphf", "bad.txt", "--key-type", "kmer:3", "-o", "t.kl")
    assert 'bad.txt:2: key "ANC" is not 3 of the letters' in message


@pytest.mark.skipif(not GENOME.exists(), reason="needs Debian's bowtie-examples")
@pytest.mark.big
def test_the_counts_of_a_real_genome(keyless):
    _, *rows = gzip.decompress(GENOME.read_bytes()).decode().splitlines()
    genome = "".join(rows)
    keyless.run("build", "map", GENOME, "--key-type", "kmer:31", "--value", "count", "-o", "t.kl")
    both_strands = genome + "N" + reverse_complement(genome)
    sample = [genome[at : at + 31] for at in [*range(0, len(genome), 200_000), 230_000, len(genome) - 31]]
    assert keyless.get(*sample) == [str(both_strands.count(kmer)) for kmer in sample]


def test_rna_and_comments_give_the_table_of_the_plain_dna(keyless, records):
    options, text = ["--key-type", "kmer:21"], fasta(records, 7)
    table = keyless.build("filter", text, *options)
    assert keyless.build("filter", text.replace("T", "U").replace("t", "u"), *options) == table
    commented = "; a note\n" + text.replace("\nA", "\n;ACGT >x\nA")
    assert keyless.build("filter", commented, *options) == table
    assert keyless.get(pipe=commented) == keyless.get(pipe=text)


def test_the_summary_counts_the_windows_and_sequences_that_give_no_kmer(keyless):
    command = ["build", "filter", "-", "--key-type", "kmer:3", "-o", "t.kl"]
    summary = keyless.run(*command, pipe=">a\nACGTNACGT\n>b\nAC\n").stderr
    assert "3 windows skipped, 1 short sequence skipped" in summary
    assert "not protein" in keyless.refusal(*command, pipe=">p\n" + "MKVLWESPQRHDF" * 9)


def test_an_explicit_rule_for_repeats_holds_for_kmers(keyless):
    command = ["build", "mphf", keyless.write("in.fa", ">a\nAAC\n>b\nGTT\n"), "--key-type", "kmer:3", "-o", "t.kl"]
    assert "is repeated" in keyless.refusal(*command, "--on-duplicate", "error")
    keyless.run(*command)
