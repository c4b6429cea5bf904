"""Count limits, the histogram, and the assignment of k-mers and reads to files."""

import gzip
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from conftest import lines
from test_sequences import CHUNK, GENOME, canonical, dna, fasta, fastq, kmers, reverse_complement, windows

EXAMPLES = Path("/usr/share/doc/bowtie2/examples")
KINDS = {"map": ["--value", "count"], "filter": [], "mphf": []}


def histogram(counts):
    return lines(f"{count}\t{keys}" for count, keys in sorted(Counter(counts.values()).items()))


@pytest.fixture(scope="module")
def reads():
    rng = random.Random(2)
    genome = dna(rng, 20_000)
    pieces = [genome[at : at + 100] for at in rng.choices(range(len(genome)), k=600)]
    return [(f"r{i}", reverse_complement(piece) if i % 2 else piece) for i, piece in enumerate(pieces)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("k", "least", "most"), [(21, 2, None), (33, None, 1), (31, 2, 3), (21, 1000, None)])
def test_limits_keep_the_kmers_that_occur_that_often(keyless, reads, kind, k, least, most):
    counts = Counter(canonical(kmer) for _, _, kmer in kmers(reads, k))
    kept = {kmer for kmer, count in counts.items() if (least or 1) <= count <= (most or count)}
    options = [*KINDS[kind], *(["--min-count", least] if least else []), *(["--max-count", most] if most else [])]
    keyless.build(kind, fastq(reads), *options, "--key-type", f"kmer:{k}", "--fp-rate", "2^-40", "--histogram", "h")
    assert keyless.read("h") == histogram(counts)
    answers = dict(zip(counts, keyless.get("--missing", "-", pipe=lines(counts)), strict=True))
    assert {kmer for kmer, answer in answers.items() if answer != "-"} == kept
    assert kind != "map" or all(answers[kmer] == str(counts[kmer]) for kmer in kept)
    keyless.run("verify", "t.kl", "in.txt", *options)
    assert "is absent" in keyless.run("verify", "t.kl", "in.txt", *KINDS[kind], status=1).stderr


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("key_type", ["text", "int", "hex"])
def test_limits_suit_any_key_type(keyless, kind, key_type):
    counts = {key: key % 4 + 1 for key in range(1000, 2000)}
    rows = lines(f"{key}\tv{key}" if kind == "map" else key for key in Counter(counts).elements())
    options = ["--key-type", key_type, "--min-count", 3, "--histogram", "h.gz"]
    keyless.build(kind, rows, *options, "--fp-rate", "2^-1")
    assert gzip.decompress(keyless.read("h.gz")) == histogram(counts)
    assert keyless.info()["keys"] == 500
    keyless.run("verify", "t.kl", "in.txt", *options)
    assert "has 500 keys, but these options keep 250" in (
        keyless.run("verify", "t.kl", "in.txt", "--min-count", 4, status=1).stderr
    )


def test_a_histogram_lets_an_mphf_have_repeats(keyless):
    keyless.build("mphf", "a\nb\na\n", "--histogram", "h")
    assert keyless.read("h") == b"1\t1\n2\t1\n"
    keyless.run("verify", "t.kl", "in.txt", "--histogram", "h")


def test_the_summary_does_not_call_a_key_that_was_left_out_a_repeat(keyless):
    summary = keyless.run("build", "filter", "-", "--min-count", 2, "-o", "t.kl", pipe="a\nb\nc\na\n").stderr
    assert "filter of 1 text key" in summary
    assert "3 repeats" not in summary


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("filter a.fa --histogram ./a.fa", "is an input or a table"),
        ("filter a.fa --histogram ./t.kl", "is an input or a table"),
        ("filter a.fa --histogram old.kl", "is an input or a table"),
        ("filter a.fa --histogram missing/h", "missing/h: cannot write"),
        ("filter a.fa cut.fq --histogram h", "cut.fq:1"),
        ("filter a.fa --exclude a.fq --min-count 2", "--exclude"),
        ("filter a.fa --min-count 3 --max-count 2", "swap them"),
        ("filter a.fa --min-count two", "--min-count"),
        ("filter a.fa --on-duplicate drop", "--max-count 1"),
        ("mphf a.fa --on-duplicate error --min-count 1", "drop --on-duplicate error"),
        ("map a.fa a.fq --value file", 'a.fa and a.fq would both have the value "a"'),
        ("map - --value file", "has no name"),
        ("map a.fa --value file --mutable", "only numbers"),
    ],
)
def test_a_refused_build_leaves_no_file(keyless, words, message):
    keyless.write("a.fa", ">a\nAAAC\n")
    keyless.write("a.fq", "@a\nGGGA\n+\nFFFF\n")
    keyless.write("cut.fq", "@a\nGGGA\n+\nF")
    keyless.run("build", "filter", "-", "-o", "old.kl", pipe="a\n")
    assert message in keyless.refusal("build", *words.split(), "--key-type", "kmer:3", "-o", "t.kl", pipe=">a\nAAA\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_histogram_that_cannot_be_written_is_an_error(keyless):
    result = keyless.run("build", "filter", "-", "--histogram", "/dev/full", "-o", "t.kl", pipe="a\n", status=2)
    assert "/dev/full: cannot write" in result.stderr


def test_drop_leaves_out_only_the_keys_whose_values_differ(keyless):
    keyless.build("map", "a\t1\nb\t2\na\t1\nb\t3\nb\t2\nc\t4\n", "--on-duplicate", "drop")
    assert keyless.get(pipe="a\nb\nc\n") == ["1", "", "4"]
    keyless.run("verify", "t.kl", "in.txt", "--on-duplicate", "drop")
    keyless.write("other.txt", "a\t1\nc\t5\n")
    assert "gives 4, not 5" in keyless.run("verify", "t.kl", "other.txt", "--on-duplicate", "drop", status=1).stderr


@pytest.mark.parametrize("form", [fasta, fastq])
def test_each_read_gets_the_file_that_most_of_its_kmers_belong_to(keyless, form):
    rng = random.Random(3)
    shared = dna(rng, 2000)
    genomes = {name: dna(rng, 40_000) + shared for name in ("zeta", "e.coli", "b.txt")}
    (keyless.folder / "sub").mkdir()
    paths = dict(zip(["sub/zeta.FA", "e.coli.fna.gz", "b.txt"], genomes.values(), strict=True))
    for path, genome in paths.items():
        text = fasta([("chr", genome)]).encode()
        keyless.write(path, gzip.compress(text) if path.endswith(".gz") else text)
    options = [*paths, "--value", "file", "--on-duplicate", "drop"]
    keyless.run("build", "map", *options, "--key-type", "kmer:21", "-o", "t.kl")
    keyless.run("verify", "t.kl", *options)

    owners = defaultdict(set)
    for name, _, kmer in kmers(genomes.items(), 21):
        owners[canonical(kmer)].add(name)
    joined = "".join(genomes.values())
    pieces = [joined[at : at + rng.randrange(200)] for at in range(0, len(joined), 150)]
    queries = [(f"r{i}", piece) for i, piece in enumerate([joined[: 3 * CHUNK], *pieces, "", joined[CHUNK:]])]
    wanted = []
    for name, sequence in queries:
        found = [owners[canonical(kmer)] for _, kmer in windows(sequence, 21)]
        hits = Counter(min(names) for names in found if len(names) == 1)
        best = min(hits, key=lambda owner: (-hits[owner], owner), default="none")
        wanted.append(f"{name}\t{best}\t{hits[best]}\t{hits.total()}\t{len(found)}")
    assert keyless.get("--per-read", "--missing", "none", "--threads", 3, pipe=form(queries)) == wanted


@pytest.mark.parametrize(
    ("value_type", "least", "other"),
    [("uint", 9, 10), ("int", -1, 1), ("float", -2.5, -1.5), ("text", "ab", "b"), ("text", "a", "ab")],
)
def test_a_tie_goes_to_the_least_value(keyless, value_type, least, other):
    keyless.build("map", f"AAA\t{other}\nCCC\t{least}\n", "--key-type", "kmer:3", "--value-type", value_type)
    answers = keyless.get("--per-read", pipe=">x\nAAACCC\n>y\nCCCAAA\n>z\nACGT\n")
    assert answers == [f"x\t{least}\t1\t2\t4", f"y\t{least}\t1\t2\t4", "z\t\t0\t0\t2"]


def test_per_read_needs_reads_and_a_table_that_knows_its_kmers(keyless):
    keyless.build("filter", "AAA\n", "--key-type", "kmer:3")
    assert keyless.get("--per-read", pipe=">x\nAAAAC\n>y\nCCC\n") == ["x\t1\t2\t2\t3", "y\t0\t0\t0\t1"]
    assert "has no reads" in keyless.refusal("get", "t.kl", "--per-read", pipe="AAA\n")
    assert "takes no keys" in keyless.refusal("get", "t.kl", "--per-read", "AAA")
    assert "drop --with-key" in keyless.refusal("get", "t.kl", "--per-read", "--with-key")
    keyless.build("mphf", "AAA\n", "--key-type", "kmer:3")
    assert "every k-mer would be a hit" in keyless.refusal("get", "t.kl", "--per-read")
    keyless.build("filter", "AAA\n")
    assert "has no k-mers" in keyless.refusal("get", "t.kl", "--per-read")


@pytest.mark.skipif(not shutil.which("jellyfish"), reason="needs Jellyfish")
@pytest.mark.parametrize(
    ("paths", "k", "least"),
    [
        ([EXAMPLES / "reads/reads_1.fq.gz", EXAMPLES / "reads/reads_2.fq.gz"], 31, 1),
        ([EXAMPLES / "reads/longreads.fq.gz"], 45, 2),
        pytest.param([GENOME], 21, 2, marks=pytest.mark.big),
    ],
)
def test_real_counts_and_their_histogram_equal_those_of_jellyfish(keyless, paths, k, least):
    if not all(path.exists() for path in paths):
        pytest.skip("needs Debian's bowtie-examples and bowtie2-examples")

    def jellyfish(*words):
        command = ["jellyfish", *map(str, words)]
        return subprocess.run(command, cwd=keyless.folder, stdout=subprocess.PIPE, check=True).stdout

    keyless.write("plain", b"".join(gzip.decompress(path.read_bytes()) for path in paths))
    jellyfish("count", "-C", "-m", k, "-s", "8M", "-o", "counts.jf", "plain")
    options = ["--key-type", f"kmer:{k}", "--value", "count", "--min-count", least, "--memory", "32M"]
    keyless.run("build", "map", *paths, *options, "--histogram", "h.tsv", "-o", "t.kl")
    assert keyless.read("h.tsv") == jellyfish("histo", "counts.jf").replace(b" ", b"\t")
    listed = jellyfish("dump", "-c", "-t", "-L", least, "counts.jf")
    assert keyless.info()["keys"] == listed.count(b"\n") > 10_000
    assert keyless.run("get", "t.kl", "--key", 1, "--with-key", pipe=listed).stdout == listed
