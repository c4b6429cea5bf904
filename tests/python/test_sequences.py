"""Packed k-mers, many reads in one call, and counting."""

import collections
import random

import keyless
import numpy as np
import pyarrow as pa
import pytest

from .support import KINDS, build, dna, every_kind

GENOME = dna(3000)
KMERS = {"key_type": "kmer:21", "sequences": True}
FORMS = {
    "list": list,
    "iterator": iter,
    "bytes": lambda reads: [read.encode() for read in reads],
    "U": np.array,
    "S": lambda reads: np.array(reads, "S"),
    "arrow": pa.array,
    "chunks": lambda reads: pa.chunked_array([reads[:3], reads[3:]]),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def pack(kmer):
    return int(kmer.translate(str.maketrans("ACGT", "0123")), 4)


def reverse(sequence):
    return sequence.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def windows(sequence, k):
    return [sequence[start : start + k] for start in range(len(sequence) - k + 1)]


def sample_reads(count):
    """Each read has a piece of the genome, of any length, between other letters."""
    draw = random.Random(1)
    reads = ["", "ACG", GENOME[:30] + "\r\n" + GENOME[30:70] + "\n", GENOME[:1500].lower()]
    for seed in range(count):
        start = draw.randrange(len(GENOME))
        reads.append(dna(draw.randrange(40), seed + 1) + GENOME[start : start + draw.randrange(70)] + "N" * (seed % 3))
    return reads


@every_kind
@pytest.mark.parametrize("k", [3, 16, 31, 32])
def test_packed_kmers_of_either_strand_act_as_their_strings(kind, k):
    kmers = sorted({min(kmer, reverse(kmer)) for kmer in windows(GENOME[:200], k)})
    table = build(kind, kmers, key_type=f"kmer:{k}")
    numbers = np.array([pack(reverse(kmer) if n % 2 else kmer) for n, kmer in enumerate(kmers)], "uint64")
    for keys in [numbers, numbers.view("int64"), numbers.astype(">u8"), numbers.tolist(), pa.array(numbers)]:
        assert bytes(build(kind, keys, key_type=f"kmer:{k}")) == bytes(table)
        assert table.contains_many(keys).all()
    assert all(number in table and int(number) in table for number in numbers)
    if kind is not keyless.Filter:
        many = table.get_many if kind is keyless.Map else table.index_many
        assert many(numbers).tolist() == [table[number] for number in numbers] == many(kmers).tolist()


def test_a_value_is_set_by_its_packed_kmer():
    table = keyless.Map({"ACG": 1}, key_type="kmer:3", mutable=True)
    table[pack("CGT")] += 1
    assert table["ACG"] == 2
    with pytest.raises(KeyError):
        table[pack("AAA")] = 1
    with pytest.raises(ValueError, match="6 bits"):
        table[64] = 1


@pytest.mark.parametrize("number", [64, 64 + pack("ACG"), -1])
def test_a_number_that_is_no_kmer_is_malformed(number):
    table = keyless.Map({"ACG": 1}, key_type="kmer:3")
    with pytest.raises(ValueError, match="packed 3-mer.*strict=False"):
        table.get(number)
    with pytest.raises(ValueError, match="packed 3-mer.*position 2"):
        table.contains_many(np.array([pack("ACG"), 0, number]))
    assert table.get(number, strict=False) is None
    assert table.get_many([pack("ACG"), number], 0, strict=False).tolist() == [1, 0]
    with pytest.raises(ValueError):
        keyless.Filter([number], key_type="kmer:3")


def test_only_integers_for_short_kmers_are_packed():
    for call in [
        lambda: keyless.Filter([1], key_type="kmer:33"),
        lambda: 1 in keyless.Filter(["A" * 33], key_type="kmer:33"),
        lambda: keyless.Filter(np.array([1]), **KMERS),
        lambda: keyless.Filter(np.array([True]), key_type="kmer:3"),
        lambda: keyless.Filter([GENOME], **KMERS).contains_kmers(np.array([1])),
    ]:
        with pytest.raises(TypeError):
            call()


@every_form
def test_many_reads_get_the_answers_of_each_alone(form):
    reads = sample_reads(300)
    numbers = keyless.Map([GENOME[:900], GENOME[900:]], np.array([1, 2], "int8"), **KMERS)
    names = keyless.Map([GENOME[:900], GENOME[900:]], ["one", "two"], **KMERS)
    index = keyless.PerfectHash(GENOME, fp_rate=2**-32, **KMERS)
    for call in [
        numbers.contains_kmers,
        lambda reads: numbers.get_kmers(reads, -1),
        lambda reads: names.get_kmers(reads, None),
        lambda reads: index.index_kmers(reads, -1),
    ]:
        answers, offsets = call(form(reads))
        assert [each.tolist() for each in np.split(answers, offsets[1:-1])] == [call(read).tolist() for read in reads]
        assert (offsets[0], offsets[-1], answers.dtype) == (0, len(answers), call("").dtype)
    with pytest.raises(KeyError, match=GENOME[880:900] + "N"):
        numbers.get_kmers(form([GENOME[:50]] * 4 + ["", GENOME[880:900] + "N"]))


@every_form
@pytest.mark.parametrize("min_match", [21, 45])
def test_a_read_matches_if_it_shares_a_stretch(form, min_match):
    reads, stretches = sample_reads(300), set(windows(GENOME, min_match))
    expected = [not stretches.isdisjoint(windows("".join(read.upper().split()), min_match)) for read in reads]
    assert keyless.Filter(GENOME, **KMERS).match_reads(form(reads), min_match).tolist() == expected


def test_the_default_match_makes_up_for_a_short_check():
    table = keyless.Filter(GENOME, fp_rate=2**-3, **KMERS)
    assert table.match_reads([GENOME[:30], GENOME[:31], reverse(GENOME[:31])]).tolist() == [False, True, True]


def test_threads_share_the_reads_without_changing_the_answers():
    table, reads = keyless.Filter(GENOME, **KMERS), sample_reads(300)
    assert (table.match_reads(reads * 100, threads=3) == np.tile(table.match_reads(reads), 100)).all()
    assert (table.contains_kmers(reads * 100, threads=3)[0] == np.tile(table.contains_kmers(reads)[0], 100)).all()


def test_no_reads_give_no_answers():
    table = keyless.Filter(GENOME, **KMERS)
    assert [each.tolist() for each in table.contains_kmers([])] == [[], [0]]
    assert table.match_reads(()).tolist() == []


def test_mistaken_reads_are_refused():
    table = keyless.Filter(GENOME, **KMERS)
    for call in [table.match_reads, table.contains_kmers]:
        with pytest.raises(ValueError, match='">".*position 4'):
            call(FORMS["chunks"](["ACGT"] * 4 + [">one"]))
        with pytest.raises(ValueError, match="position 1 is null"):
            call(["ACGT", None])
    assert table.match_reads([">one", ">" + GENOME], strict=False).tolist() == [False, True]
    for min_match in [-1, 0, 20, 1001, 2**32 + 30]:
        with pytest.raises(ValueError, match="min_match"):
            table.match_reads([], min_match)
    with pytest.raises(TypeError, match="put it in a list"):
        table.match_reads(GENOME)
    with pytest.raises(TypeError, match="no check"):
        keyless.PerfectHash(GENOME, **KMERS).match_reads([GENOME])


@pytest.mark.parametrize("form", [list, iter, np.array])
def test_counts_limits_and_the_histogram_agree_with_a_counter(form):
    keys = random.Random(0).choices(range(10_000), k=30_000)
    counts = collections.Counter(keys)
    kept = {key: count for key, count in counts.items() if 2 <= count <= 5}
    limits = {"min_count": 2, "max_count": 5, "histogram": True}
    table = keyless.Map(form(keys), counts=True, **limits)
    assert table.get_many(range(10_000), 0).tolist() == [kept.get(key, 0) for key in range(10_000)]
    assert list(table.histogram.items()) == sorted(collections.Counter(counts.values()).items())
    for kind in [keyless.Filter, keyless.PerfectHash]:
        other = kind(form(keys), fp_rate=2**-32, **limits)
        assert (len(other), other.histogram) == (len(kept), table.histogram)
        assert other.contains_many(list(kept)).all()
    assert not hasattr(keyless.loads(bytes(table)), "histogram")


def test_counts_take_no_values():
    for arguments, options in [([[1], [2]], {}), ([{1: 2}], {}), ([[1]], {"row_numbers": True})]:
        with pytest.raises(TypeError, match="keys alone"):
            keyless.Map(*arguments, counts=True, **options)
    with pytest.raises(TypeError, match="histogram takes"):
        keyless.Map([1], counts=True, histogram="h.tsv")


def test_drop_leaves_out_a_key_with_two_values():
    table = keyless.Map([1, 2, 3, 1, 2], [7, 8, 9, 7, 0], on_duplicate="drop")
    assert table.get_many([1, 2, 3], -1).tolist() == [7, -1, 9]


@every_kind
def test_counting_gives_the_bytes_of_the_command_line(command, folder, kind):
    reads = [GENOME, GENOME[:900], GENOME[:100]]
    (folder / "in.fa").write_text("".join(f">read\n{read}\n" for read in reads))
    flags, options = (["--value", "count"], {"counts": True}) if kind is keyless.Map else ([], {})
    command("build", KINDS[kind], "in.fa", "--key-type", "kmer:21", "--min-count", 2, *flags, "-o", "t.kl")
    assert bytes(kind(reads, min_count=2, **KMERS, **options)) == (folder / "t.kl").read_bytes()
