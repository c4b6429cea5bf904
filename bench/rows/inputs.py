"""Seeded input files for the command line, made a column at a time because a line at a time is too slow."""

import os
import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

# In a template, each of these marks stands for a random byte of its alphabet.
ALPHABETS = {
    "?": b"abcdefghijklmnopqrstuvwxyz234567",
    "!": b"123456789",
    "#": b"0123456789",
    "%": b"0123456789ABCDEF",
    "&": b"ACGT",
    "~": b"FFFFFF:,",
}
TRANSLATIONS = {mark: (letters * 256)[:256] for mark, letters in ALPHABETS.items()}
BLOCK_BYTES = 1 << 20  # stays in the cache while its columns are filled

K = 31
KMERS_PER_READ = 100
FASTA_WIDTH = 60

# 60 random bits each, which keeps repeats unlikely up to 10^8 keys.
KEYS = [
    f"{start}{'?' * 12}{end}"
    for start, end in product(["", "u", "id-", "user.", "customer/"], ["", "x", ".jpg", "@mail.net", "@example.org"])
]
random.Random(0).shuffle(KEYS)
NUMBERS = ["!" + "#" * (i % 4) for i in range(len(KEYS))]


def _fill(template: str, times: int, source: random.Random) -> bytearray:
    block = bytearray(template.encode() * times)
    for column, mark in enumerate(template):
        if mark in TRANSLATIONS:
            block[column :: len(template)] = source.randbytes(times).translate(TRANSLATIONS[mark])
    return block


def _rows(templates: Sequence[str], count: int) -> Iterator[bytearray]:
    """`count` rows, from the templates in turn."""
    source, cycle = random.Random(1), "".join(templates)
    cycles, rest = divmod(count, len(templates))
    step = BLOCK_BYTES // len(cycle)
    for done in range(0, cycles, step):
        yield _fill(cycle, min(step, cycles - done), source)
    yield _fill("".join(templates[:rest]), 1, source)


Blocks = Iterator[bytes | bytearray]


def _lines(count: int) -> Blocks:
    return _rows([f"{key}\n" for key in KEYS], count)


def _tsv(count: int) -> Blocks:
    return _rows([f"{key}\t{number}\n" for key, number in zip(KEYS, NUMBERS, strict=True)], count)


def _csv(count: int) -> Blocks:
    keys = [key if i % 5 else f'"{key}, Inc."' for i, key in enumerate(KEYS)]
    return _rows([f"{key},{number}\r\n" for key, number in zip(keys, NUMBERS, strict=True)], count)


def _hex(count: int) -> Blocks:
    return _rows(["%" * 40 + "\n"], count)


def _u64le(count: int) -> Blocks:
    source = random.Random(1)
    for done in range(0, 8 * count, BLOCK_BYTES):
        yield source.randbytes(min(BLOCK_BYTES, 8 * count - done))


def _fasta(count: int) -> Blocks:
    lines, rest = divmod(count + K - 1, FASTA_WIDTH)
    yield b">chromosome\n"
    yield from _rows(["&" * FASTA_WIDTH + "\n"], lines)
    yield _fill("&" * rest + "\n", 1, random.Random(2))


def _read(kmers: int) -> str:
    return f"@read-########\n{'&' * (kmers + K - 1)}\n+\n{'~' * (kmers + K - 1)}\n"


def _fastq(count: int) -> Blocks:
    reads, rest = divmod(count, KMERS_PER_READ)
    yield from _rows([_read(KMERS_PER_READ)], reads)
    if rest:
        yield _fill(_read(rest), 1, random.Random(2))


@dataclass(frozen=True)
class Format:
    extension: str
    blocks: Callable[[int], Blocks]
    build: tuple[str, ...] = ("mphf",)  # the kind and its options
    baseline: tuple[str, ...] = ("wc", "-l")
    compressor: str | None = None

    def write(self, folder: Path, count: int) -> Path:
        """Returns the file, which has `count` distinct keys."""
        path = folder / f"input.{self.extension}"
        plain = path.with_suffix("") if self.compressor else path
        with plain.open("wb") as out:
            out.writelines(self.blocks(count))
        if self.compressor:
            subprocess.run([self.compressor, "-1", "-q", plain], check=True)
        os.sync()  # or a build, which flushes its table, would wait for the input to be written
        return path


def write_compressed(source: Path, compressor: list[str]) -> Path:
    path = source.with_name(f"{source.name}.gz")
    with path.open("wb") as out:
        subprocess.run([*compressor, "-c", source], stdout=out, check=True)
    os.sync()
    return path


def write_parts(lines: Path, compressor: str, extension: str) -> list[Path]:
    """Cuts a file of lines into four compressed files."""
    compress = f'{compressor} -1 -q > "$FILE.txt.{extension}"'
    subprocess.run(["split", "-n", "l/4", "--filter", compress, lines, lines.with_name("part-")], check=True)
    os.sync()
    return sorted(lines.parent.glob(f"part-*.{extension}"))


KMERS = ("mphf", "--key-type", f"kmer:{K}")
FORMATS = {
    "lines": Format("txt", _lines),
    "tsv": Format("tsv", _tsv, ("map",)),
    "csv": Format("csv", _csv, ("map",)),
    "u64le": Format("u64le", _u64le),
    "hex": Format("txt", _hex, ("mphf", "--key-type", "hex")),
    "fasta": Format("fa", _fasta, KMERS),
    "fastq": Format("fq", _fastq, KMERS),
    "gzip": Format("txt.gz", _lines, baseline=("zcat",), compressor="gzip"),
    "zstd": Format("txt.zst", _lines, baseline=("zstdcat",), compressor="zstd"),
}
