"""Screening reads and pairs, checked against a plain test of every window."""

import gzip
import os
import random
import resource
import signal
import threading
from pathlib import Path

import pytest
from test_sequences import CHUNK, canonical, reverse_complement, wrap

EXAMPLES = Path("/usr/share/doc/bowtie2/examples")
K = 21


def bases(rng, size):
    return "".join(rng.choices("ACGT", k=size))


def record(name, sequence, form="fastq"):
    if form == "fasta":
        return f">{name} a read\n{wrap(sequence, 60)}"
    qualities = ("@+I>" * len(sequence))[: len(sequence)]
    if form == "wrapped":
        return f"@{name}\n{wrap(sequence, 50)}+{name}\n{wrap(qualities, 50)}"
    text = f"@{name} 1:N\tx\n{sequence}\n+\n{qualities}\n"
    return text.replace("\n", "\r\n") if form == "crlf" else text


def build(keyless, genome, fp_rate="2^-40", k=K):
    keyless.build("filter", record("host", genome, "fasta"), "--key-type", f"kmer:{k}", "--fp-rate", fp_rate)


def plain_matches(keyless, reads, min_match, k=K):
    """Asks the table about every window, so its false positives count as they do for select."""
    kmers = {read[at : at + k] for read in reads for at in range(len(read) - k + 1)}
    kmers = [kmer for kmer in kmers if "N" not in kmer]
    present = set(keyless.run("select", "t.kl", pipe="\n".join(kmers)).stdout.decode().split())

    def matches(read):
        run = set()
        for at in range(len(read) - k + 1):
            if read[at : at + k] not in present:
                run.clear()
                continue
            run.add(canonical(read[at : at + k]))
            if len(run) > min_match - k:
                return True
        return False

    return [matches(read) for read in reads]


def make_read(rng, genome):
    pieces = []
    for _ in range(rng.randrange(5)):
        size, at = rng.randrange(60), rng.randrange(len(genome))
        host = genome[at : at + size]
        choices = [host, host.lower(), reverse_complement(host), bases(rng, size), "G" * size, "AC" * size, "N"]
        pieces.append(rng.choice(choices))
    return "".join(pieces)


def chosen(records, matches, wanted=True):
    return "".join(text for text, match in zip(records, matches, strict=True) if match == wanted).encode()


@pytest.mark.parametrize(
    ("form", "fp_rate", "option", "min_match"),
    [
        ("fastq", "2^-3", [], K + 10),
        ("fasta", "2^-1", ["--min-match", 27], 27),
        ("crlf", "2^-40", [], K),
        ("wrapped", "2^-2", ["--min-match", 55], 55),
    ],
)
def test_select_picks_the_reads_that_a_test_of_every_window_does(keyless, form, fp_rate, option, min_match):
    rng = random.Random(min_match)
    genome = bases(rng, 3000) + "G" * 50 + "AC" * 30
    build(keyless, genome, fp_rate)
    reads = [make_read(rng, genome) for _ in range(3000)]
    matches = plain_matches(keyless, reads, min_match)
    assert 0 < sum(matches) < len(reads)
    records = [record(number, read, form) for number, read in enumerate(reads)]
    keyless.write("reads", "".join(records))
    result = keyless.run("select", "t.kl", "reads", *option)
    assert result.stdout == chosen(records, matches)
    short = sum(len(read) < min_match for read in reads)
    assert result.stderr == f"3000 records read, {sum(matches)} matched, 0 skipped, {short} reads too short to match\n"
    assert keyless.run("select", "t.kl", "reads", "--invert", *option).stdout == chosen(records, matches, False)


def test_a_stretch_is_found_wherever_a_chunk_ends(keyless):
    genome = bases(random.Random(1), 100)
    build(keyless, genome)
    texts = {
        f"{before}-{size}.fa": ">r\n" + "N" * (CHUNK - 3 - before) + genome[:size] + "N\n"
        for before in range(45)
        for size in (39, 40)
    }
    files = [keyless.write(name, text) for name, text in texts.items()]
    wanted = chosen(texts.values(), [name.endswith("-40.fa") for name in texts])
    assert keyless.run("select", "t.kl", *files, "--min-match", 40).stdout == wanted


@pytest.mark.parametrize("unit", ["G", "ACGGT"])
def test_a_stretch_goes_on_through_a_repeat_of_many_chunks(keyless, unit):
    left, right = "ACTTCATCA", "TCATTACAT"
    short = left + unit * 50 + right
    build(keyless, short)
    distinct = len({canonical(short[at : at + K]) for at in range(len(short) - K + 1)})
    text = record("r", left + unit * (4 * CHUNK // len(unit)) + right, "fasta")
    keyless.write("r.fa", text)
    assert keyless.run("select", "t.kl", "r.fa", "--min-match", K + distinct - 1).stdout.decode() == text
    assert keyless.run("select", "t.kl", "r.fa", "--min-match", K + distinct).stdout == b""


@pytest.mark.skipif(not EXAMPLES.exists(), reason="needs Debian's bowtie2-examples")
def test_real_pairs_are_picked_as_by_a_test_of_every_window(keyless):
    genome = gzip.decompress((EXAMPLES / "reference/lambda_virus.fa.gz").read_bytes()).decode()
    build(keyless, "".join(genome.splitlines()[1:])[:24000], "2^-3", 31)
    paths = [EXAMPLES / f"reads/reads_{mate}.fq.gz" for mate in (1, 2)]
    files = [gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True) for path in paths]
    records = [["".join(rows[at : at + 4]) for at in range(0, len(rows), 4)] for rows in files]
    matches = [plain_matches(keyless, [row.strip() for row in rows[1::4]], 41, 31) for rows in files]
    assert 1000 < sum(matches[0]) < 9000
    assert keyless.run("select", "t.kl", paths[0]).stdout == chosen(records[0], matches[0])
    keyless.run("select", "t.kl", "--invert", "--paired", *paths, "-o", "0.fq", "-o", "1.fq")
    either = [first or second for first, second in zip(*matches, strict=True)]
    for mate in 0, 1:
        assert keyless.read(f"{mate}.fq") == chosen(records[mate], either, False)


def make_pairs(keyless, form="fastq", count=4000):
    """Writes 1.fq, 2.fq and both.fq. The mates differ in length, so the blocks of the two files do not line up."""
    rng = random.Random(count)
    genome = bases(rng, 1000)
    build(keyless, genome)
    is_host = [(rng.random() < 0.2, rng.random() < 0.2) for _ in range(count)]
    mates = [
        [
            record(f"r{number}/{mate + 1}", genome[:size] if hosts[mate] else bases(rng, size), form)
            for number, hosts in enumerate(is_host)
        ]
        for mate, size in enumerate([150, 70])
    ]
    both = [first + second for first, second in zip(*mates, strict=True)]
    for name, records in ("1.fq", mates[0]), ("2.fq", mates[1]), ("both.fq", both):
        keyless.write(name, "".join(records))
    return mates, both, [any(hosts) for hosts in is_host]


@pytest.mark.parametrize(("form", "threads"), [("fastq", 1), ("fastq", 5), ("fasta", 2), ("crlf", 2), ("wrapped", 3)])
@pytest.mark.parametrize("inputs", [["1.fq", "2.fq"], ["both.fq"]])
def test_pairs_stay_in_step_and_in_order(keyless, form, threads, inputs):
    mates, both, matches = make_pairs(keyless, form)
    select = ["select", "t.kl", "--paired", "--threads", threads]
    assert keyless.run(*select, *inputs).stdout == chosen(both, matches)
    assert keyless.run(*select, *inputs, "--min-hits", 50).stdout == chosen(both, matches)
    unended = keyless.read(inputs[0]).rstrip(b"\r\n")
    assert keyless.run(*select, "-", *inputs[1:], "--invert", pipe=unended).stdout == chosen(both, matches, False)
    packed = [keyless.write(f"{name}.gz", gzip.compress(keyless.read(name), 1)) for name in inputs]
    keyless.run(*select, *packed, "-o", "a.fq.gz", "-o", "b.fq")
    assert gzip.decompress(keyless.read("a.fq.gz")) == chosen(mates[0], matches)
    assert keyless.read("b.fq") == chosen(mates[1], matches)


@pytest.mark.parametrize("extension", ["gz", "zst"])
def test_its_own_compressed_pairs_are_read_back_on_many_threads(keyless, extension):
    _, both, matches = make_pairs(keyless, count=20_000)
    select = ["select", "t.kl", "--paired", "--invert", "--threads", 6]
    keyless.run(*select, "both.fq", "-o", f"a.fq.{extension}", "-o", f"b.fq.{extension}")
    assert keyless.run(*select, f"a.fq.{extension}", f"b.fq.{extension}").stdout == chosen(both, matches, False)


def test_no_pairs_give_two_empty_files(keyless):
    build(keyless, "ACGT" * 10)
    keyless.run("select", "t.kl", "--paired", "-o", "a.fq.gz", "-o", "b.fq.gz", pipe="")
    assert keyless.read("a.fq.gz") == keyless.read("b.fq.gz") != b""
    assert gzip.decompress(keyless.read("a.fq.gz")) == b""


def test_a_mate_may_be_longer_than_a_block_up_to_a_limit(keyless):
    build(keyless, "ACGT" * 10)
    pair = record("r", "N" * (1 << 20) + "ACGT" * 10) + record("r", "A")
    result = keyless.run("select", "t.kl", "--paired", pipe=pair * 2)
    assert result.stdout.decode() == pair * 2
    assert result.stderr == "2 pairs read, 2 matched, 0 skipped, 2 reads too short to match\n"
    keyless.write("long.fa", ">r\n" + "N" * (40 << 20))
    assert "long.fa:1: this record is longer than" in keyless.refusal("select", "t.kl", "--paired", "long.fa")


def test_another_program_can_read_two_pipes_of_mates_in_step(keyless):
    _, both, matches = make_pairs(keyless)
    for name in "ab":
        os.mkfifo(keyless.folder / name)
    got = []

    def read_in_step():
        with (keyless.folder / "a").open("rb") as first, (keyless.folder / "b").open("rb") as second:
            while pair := b"".join(pipe.readline() for pipe in (first, second) for _ in range(4)):
                got.append(pair)

    reader = threading.Thread(target=read_in_step, daemon=True)
    reader.start()
    keyless.run("select", "t.kl", "--paired", "--invert", "1.fq", "2.fq", "-o", "a", "-o", "b")
    reader.join()
    assert b"".join(got) == chosen(both, matches, False)


@pytest.mark.parametrize("threads", [1, 4])
def test_bad_pairs_name_the_place_and_leave_neither_file(keyless, threads):
    (_, second), both, _ = make_pairs(keyless)
    keyless.write("a.fq", "an older result")

    def refusal(text, *inputs):
        keyless.write("bad", text)
        return keyless.refusal("select", "t.kl", "--paired", *inputs, "-o", "a.fq", "-o", "b.fq", "--threads", threads)

    fewer = "".join(second[:3000])
    for inputs in ["1.fq", "bad"], ["bad", "1.fq"]:
        assert '1.fq:12001: read "r3000/1" has no mate, since bad ends first' in refusal(fewer, *inputs)
    assert '1.fq:1: read "r0/1" has no mate' in refusal("", "1.fq", "bad")
    gap = fewer + "".join(second[3001:])
    assert '1.fq:12001: read "r3000/1" is not the mate of "r3001/2" at bad:12001' in refusal(gap, "1.fq", "bad")
    assert '1.fq:1: read "r0/1" is not the mate of "r1/1" on line 5' in refusal("", "1.fq")
    assert 'bad:32001: read "r0/2" has no mate' in refusal("".join(both) + second[0], "bad")
    assert "bad:11997: this FASTQ record has 70 letters" in refusal(fewer[:-9], "1.fq", "bad")
    assert "bad:12002: " in refusal(fewer + "@r3000\nAC?T\n+\nIIII\n", "1.fq", "bad")
    packed = gzip.compress("".join(second).encode(), 1)
    for size in len(packed) // 2, len(packed) - 4:
        message = refusal(packed[:size], "1.fq", "bad")
        assert message.startswith("keyless: bad:")
        assert "cut short" in message


def test_a_full_disk_leaves_neither_file(keyless):
    make_pairs(keyless)
    select = ["select", "t.kl", "--paired", "2.fq", "1.fq", "-o", "a.fq", "-o"]

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    assert "b.fq: cannot write" in keyless.refusal(*select, "b.fq", preexec_fn=limit_files)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1.fq", "--min-match", K - 1], f"from {K} bases"),
        (["1.fq", "--min-match", 40, "--min-hits", 2], "not both"),
        (["--paired", "1.fq", "2.fq", "both.fq"], "not 3"),
        (["--paired", "1.fq", "./1.fq"], "both files of mates"),
        (["--paired", "1.fq", "2.fq", "-o", "a.fq", "-o", "./a.fq"], "named for both mates"),
        (["--paired", "1.fq", "2.fq", "-o", "a.fq", "-o", "2.fq"], "both an input and the output"),
        (["--paired", "1.fq", "--format", "lines"], "drop --paired"),
    ],
)
def test_options_that_cannot_work_are_refused(keyless, arguments, message):
    make_pairs(keyless, count=3)
    assert message in keyless.refusal("select", "t.kl", *arguments)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("options", [[], ["--paired"]])
def test_an_empty_last_read_gets_its_empty_line_of_qualities(keyless, end, options):
    build(keyless, "ACGT" * 10)
    for name in "1.fq", "2.fq":
        keyless.write(name, f"@b{end}{end}+{end}")
    keyless.run("select", "t.kl", "--invert", *options, "1.fq", "2.fq", "-o", "out.fq")
    assert keyless.read("out.fq") == f"@b{end}{end}+{end}{end}".encode() * 2


@pytest.mark.parametrize(
    ("first", "second", "are_mates"),
    [
        ("SRR1.7.1", "SRR1.7.2", True),
        ("SRR1.1", "SRR1.1", True),
        ("a/2", "a/1", True),
        ("SRR1.1", "SRR1.2", False),
        ("run.7.1", "run.7.2", False),
        ("SRR1.7.1", "SRR1.7.1", False),
        ("a/1", "a/1", False),
    ],
)
def test_mates_differ_only_in_their_numbers(keyless, first, second, are_mates):
    build(keyless, "ACGT" * 10)
    text = f"@{first} \nACGT \n+\nIIII \n" + record(second, "ACGT")
    keyless.write("both.fq", text)
    arguments = ["select", "t.kl", "--invert", "--paired", "both.fq", "-o", "out.fq"]
    if are_mates:
        keyless.run(*arguments)
        assert keyless.read("out.fq") == text.encode()
    else:
        assert "is not the mate of" in keyless.refusal(*arguments)
