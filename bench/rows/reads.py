"""Seeded genomes and reads for the sequence benchmarks."""

import subprocess
from pathlib import Path

lazy import numpy as np
lazy from numpy.typing import NDArray

from .inputs import ALPHABETS, K

# Bases are the codes 0 to 3 until they are written. A base's complement is 3 minus its code.
type Bytes = NDArray[np.uint8]

HOST_BASES = 200_000_000
COVERAGE = 20
READ_BASES = 150
FRAGMENT_BASES = 400
CHROMOSOMES = 20
LINE_BASES = 80
REPEAT_BASES = 1000
REPEATED_SHARE = 0.3

# A read's name starts with the five letters of its origin. The digit is the percentage of wrong bases.
HOST_ERRORS = {"host1": 0.01, "host3": 0.03, "host5": 0.05}
OTHER = "other"
PAIRS = {**dict.fromkeys(HOST_ERRORS, 50_000), OTHER: 650_000}


def pair_counts(host_bases: int) -> dict[str, int]:
    """The pairs from each origin, in proportion to the host's size."""
    return {origin: max(1, count * host_bases // HOST_BASES) for origin, count in PAIRS.items()}


def _bytes(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


def _letters(codes: Bytes, alphabet: bytes = b"ACGT") -> Bytes:
    return _bytes(codes.tobytes().translate(alphabet.ljust(256))).reshape(codes.shape)


def _column(text: str, rows: int) -> Bytes:
    return np.tile(_bytes(text.encode()), (rows, 1))


def _genome(random: np.random.Generator, bases: int) -> Bytes:
    """Random bases, rounded down to whole lines in every chromosome."""
    return random.integers(4, size=bases - bases % (CHROMOSOMES * LINE_BASES), dtype=np.uint8)


def _with_repeats(random: np.random.Generator, genome: Bytes) -> Bytes:
    """Overwrites stretches with copies of others, so that distinct k-mers are fewer by REPEATED_SHARE."""
    result = genome.copy()
    stretches = result[: len(result) - len(result) % REPEAT_BASES].reshape(-1, REPEAT_BASES)
    copies = round(REPEATED_SHARE * len(genome) / (REPEAT_BASES - K + 1))
    order = random.permutation(len(stretches))
    stretches[order[:copies]] = stretches[random.choice(order[copies:], copies)]
    return result


def _write_fasta(path: Path, genome: Bytes) -> None:
    with path.open("wb") as out:
        for number, lines in enumerate(genome.reshape(CHROMOSOMES, -1, LINE_BASES), 1):
            out.write(f">chr{number}\n".encode())
            out.write(np.hstack([_letters(lines), _column("\n", len(lines))]).tobytes())


def _sample(random: np.random.Generator, genome: Bytes, count: int, length: int, error_rate: float) -> Bytes:
    """Stretches from either strand, one to a row, with substitutions."""
    windows = np.lib.stride_tricks.sliding_window_view(genome, length)
    rows: Bytes = windows[random.integers(len(windows), size=count)]
    rows[::2] = 3 - rows[::2, ::-1]
    wrong = random.choice(rows.size, round(rows.size * error_rate), replace=False)
    rows.flat[wrong] ^= random.integers(1, 4, size=len(wrong), dtype=np.uint8)
    return rows


def _write_fastq(random: np.random.Generator, path: Path, origins: list[str], reads: Bytes, mate: int) -> None:
    count = len(reads)
    names = "".join(f"@{origin}:{number:09}/{mate}\n" for number, origin in enumerate(origins))
    qualities = _letters(random.integers(len(ALPHABETS["~"]), size=reads.shape, dtype=np.uint8), ALPHABETS["~"])
    heads = _bytes(names.encode()).reshape(count, -1)
    np.hstack([heads, _letters(reads), _column("\n+\n", count), qualities, _column("\n", count)]).tofile(path)


def _write_pairs(random: np.random.Generator, folder: Path, host: Bytes, counts: dict[str, int]) -> None:
    groups = [_sample(random, host, counts[origin], FRAGMENT_BASES, rate) for origin, rate in HOST_ERRORS.items()]
    groups.append(random.integers(4, size=(counts[OTHER], FRAGMENT_BASES), dtype=np.uint8))
    order = random.permutation(sum(counts.values()))
    fragments = np.vstack(groups)[order]
    origins = np.repeat(list(counts), list(counts.values()))[order].tolist()
    _write_fastq(random, folder / "R1.fq", origins, fragments[:, :READ_BASES], 1)
    _write_fastq(random, folder / "R2.fq", origins, 3 - fragments[:, ::-1][:, :READ_BASES], 2)


def write_host(folder: Path, bases: int) -> None:
    random = np.random.default_rng(1)
    host = _genome(random, bases)
    _write_fasta(folder / "host.fa", host)
    _write_fasta(folder / "repeats.fa", _with_repeats(random, host))
    _write_pairs(random, folder, host, pair_counts(bases))
    subprocess.run(["gzip", "-1", "--keep", "R1.fq", "R2.fq"], cwd=folder, check=True)


def write_reads(folder: Path, bases: int) -> None:
    random = np.random.default_rng(2)
    genome = _genome(random, bases)
    reads = _sample(random, genome, COVERAGE * len(genome) // READ_BASES, READ_BASES, 0.01)
    _write_fastq(random, folder / "reads.fq", ["read"] * len(reads), reads, 1)
