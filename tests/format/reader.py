"""A reader of table files that follows docs/format.md, section by section, and shares nothing with the library.

    Table(Path("ages.kl").read_bytes()).get(b"ada")

It checks the frame and trusts the sections, so it is not for files that someone may have forged.
"""

import struct
from functools import cache
from itertools import accumulate, batched

import xxhash

from . import changes, columns

MAGIC = b"\x89KLS\r\n\x1a\n"
VERSIONS = (1, 2)
HEADER_BYTES = 96
CHUNK_BYTES = 1 << 20
KINDS = dict(enumerate(["map", "filter", "mphf"], 1))
METHODS = dict(enumerate(["sweep", "slots", "ribbon", "peel", "bbhash", "entropy", "cascade", "split"], 1))
KEY_TYPES = dict(enumerate(["text", "bytes", "int", "hex", "kmer"], 1))
VALUE_TYPES = dict(enumerate([None, "uint", "int", "float", "text", "bytes", "row"]))
M1, M2, G = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15
WORD = (1 << 64) - 1


class FormatError(Exception):
    pass


def low_bits(number, count):
    return number & ((1 << count) - 1)


def mulhi(a, b):
    return (a & WORD) * b >> 64


def fold(a, b):
    return mulhi(a, b) ^ (a * b & WORD)


def mix(x):
    x &= WORD
    y = (x ^ x >> 32) * M1 & WORD
    return (y ^ y >> 32) * M2 & WORD


def salt(i):
    return mix((i + 1) * G)


class Signature:
    def __init__(self, high, low, integer=None):
        self.high, self.low, self.integer = high, low, integer
        self.fingerprint = fold(high, M1) ^ low

    def remix(self, s):
        s &= WORD
        return mix(self.high ^ self.low * (s | 1) ^ s)


def canonical_kmer(bases):
    digits = bases.upper().translate(bytes.maketrans(b"ACGTU", b"01233"))
    complement = digits.translate(bytes.maketrans(b"0123", b"3210"))
    return min(int(digits, 4), int(complement[::-1], 4))


def checksum(content):
    starts = range(0, len(content), CHUNK_BYTES)
    return sum(xxhash.xxh3_64_intdigest(content[at : at + CHUNK_BYTES], i) for i, at in enumerate(starts)) & WORD


class Table:
    def __init__(self, content):
        self.content = content
        self.check_frame()
        kind, method, key_type, value_type = self.fields(12, "4B")
        self.kind, self.method = KINDS[kind], METHODS[method]
        self.key_type, self.value_type = KEY_TYPES[key_type], VALUE_TYPES[value_type]
        self.check_bits, self.value_bits, self.mutable, self.exclusions, self.kmer_length = self.fields(16, "5B")
        self.keys, self.seed, self.value_base, _, self.root = self.fields(24, "5Q")
        self.strings, self.strings_at, self.string_bytes = self.fields(64, "3Q")
        self.cell_bits = self.check_bits + self.value_bits
        directory = list(self.read_directory())
        self.sections = {name: at for name, at, _ in directory}
        strings = b"".join(content[at : at + size] for name, at, size in directory if name == "meta").split(b"\0")
        self.metadata = list(batched((string.decode() for string in strings[:-1]), 2, strict=True))
        if "Rows" in self.sections:
            self.cell_bits = self.word(self.sections["Rows"])
        self.layout = LAYOUTS[self.method](self) if self.keys else None
        self.key_columns, self.value_columns = columns.read_columns(self)
        self.hex_digits = self.fields(self.sections["keys"], "I")[0] if "keys" in self.sections else 0
        self.changes = changes.Changes(self) if "Changes" in self.sections else None
        if self.changes:
            self.value_type = VALUE_TYPES[self.changes.value_type]

    def read_directory(self):
        for back in range(self.content[21], 0, -1):
            name, at, size = self.fields(len(self.content) - 8 - 24 * back, "8sQQ")
            if name[:1].isupper() and name.rstrip(b"\0") not in (b"Columns", b"Rows", b"Changes"):
                raise FormatError("unknown section")
            yield name.rstrip(b"\0").decode(), at, size

    @property
    def dtype(self):
        if self.changes and self.value_type not in (None, "row"):
            return [*columns.ITEMS][self.changes.dtype - 1]
        if self.value_columns:
            return self.value_columns[0].dtype
        if self.value_type == "uint" and self.value_base + (1 << self.value_bits) > 1 << 63:
            return "uint64"
        return {"uint": "int64", "int": "int64", "float": "float64"}.get(self.value_type, self.value_type)

    def check_frame(self):
        content = self.content
        if len(content) < HEADER_BYTES + 8 or not content.startswith(MAGIC):
            raise FormatError("not a table")
        if self.fields(8, "I")[0] not in VERSIONS:
            raise FormatError("another version")
        if self.word(88) != xxhash.xxh3_64_intdigest(content[:88]):
            raise FormatError("wrong header checksum")
        if self.word(48) != len(content):
            raise FormatError("wrong size")
        if self.word(len(content) - 8) != checksum(content[:-8]):
            raise FormatError("wrong checksum")

    def fields(self, at, layout):
        return struct.unpack_from("<" + layout, self.content, at)

    def word(self, at):
        return self.packed(at, 0, 64)

    def bits(self, at, first, count):
        start = at + first // 8
        return low_bits(int.from_bytes(self.content[start : start + count // 8 + 2], "little") >> first % 8, count)

    def packed(self, at, index, width):
        return self.bits(at, index * width, width)

    def find(self, signature):
        """The key's word or None, and its change or None."""
        if change := self.changes and self.changes.find(signature):
            return (change.value if change.flags & changes.PRESENT else None), change
        return (self.layout.find(signature) if self.layout else None), None

    def get(self, key):
        """None for an absent key; else a map's value, an mphf's number, or True from a filter.

        A key of type int is an int, and any other is bytes, well spelled. Text values come as bytes too.
        A table with rows or nulls needs get_row.
        """
        answer, _ = self.find(self.sign(key))
        if answer is None or self.kind == "mphf":
            return answer
        return True if self.kind == "filter" else self.decode(answer & WORD)

    def get_row(self, fields):
        """For a map that records its columns: a tuple of values for a tuple of fields, or None for an absent key."""
        is_plain = len(fields) == 1 and self.key_columns[0].dtype not in ("decimal", "uuid")
        answer, change = self.find(self.sign(fields[0] if is_plain else fields))
        if answer is None:
            return None
        if change and self.value_type == "row":
            return changes.decode_row(self.value_columns, self.changes.string(answer - self.keys))
        if change:
            return (None if change.flags & changes.NULL else self.decode(answer),)
        if "Rows" in self.sections:
            return columns.read_row(self, answer)
        is_null = self.value_columns[0].has_nulls and answer & WORD == self.word(self.sections["Columns"] + 8)
        return (None if is_null else self.decode(answer & WORD),)

    def sign(self, key):
        if isinstance(key, tuple):
            key = b"\t".join(columns.encode_field(*each) for each in zip(self.key_columns, key, strict=True))
        elif self.key_type == "hex":
            key = bytes.fromhex(key.decode())
        elif self.key_type == "kmer":
            key = canonical_kmer(key)
            if self.kmer_length > 32:
                key = key.to_bytes(16, "little")
        if isinstance(key, int):
            return Signature(mix(key ^ salt(self.seed)), 0, key & WORD)
        return Signature(*divmod(xxhash.xxh3_128_intdigest(key, mix(self.seed)), 1 << 64))

    def passes(self, signature, cell):
        return low_bits(cell ^ signature.fingerprint, self.check_bits) == 0

    def open_cell(self, signature, cell):
        return self.value_base + (cell >> self.check_bits) if self.passes(signature, cell) else None

    def answer_at(self, signature, cells_at, slot):
        value = self.open_cell(signature, self.packed(cells_at, slot, self.cell_bits))
        return slot if (self.kind == "mphf" or "Rows" in self.sections) and value is not None else value

    def decode(self, number):
        if self.value_type in ("text", "bytes"):
            first_new = self.keys if "Rows" in self.sections else self.strings
            if self.changes and number >= first_new:
                return self.changes.string(number - first_new)
            return self.string(number, self.strings, self.strings_at, self.string_bytes)
        layout = {"uint": "<Q", "int": "<q", "float": "<d"}[self.value_type]
        return struct.unpack(layout, number.to_bytes(8, "little"))[0]

    def string(self, number, strings, at, string_bytes):
        if number >= strings:
            return b""
        width = string_bytes.bit_length()
        text_at = at + ((strings + 1) * width + 7) // 8 + 16
        start, end = (text_at + self.packed(at, i, width) for i in (number, number + 1))
        return self.content[start:end]


def position(h, seed):
    return (h | 63) * ((G << 11 * (seed >> 6)) - ((seed & 63) << 58)) & WORD


class Sweep:
    BUMPED = 255

    def __init__(self, table):
        self.table = table
        count, self.cells_at, *self.tail = table.fields(table.root, "7Q")
        self.levels = [table.fields(table.root + 56 + 32 * d, "4Q") for d in range(count)]
        self.level_keys = [level[0] for level in self.levels] + [self.tail[0]]

    def find(self, signature):
        return self.table.answer_at(signature, self.cells_at, self.slot(signature, 0))

    def slot(self, signature, d):
        if d == len(self.levels):
            return self.tail_slot(signature)
        keys, buckets, seeds_at, free_slots_at = self.levels[d]
        h = signature.remix(salt(d)) if d else signature.high
        bucket = mulhi(h, buckets)
        seed = self.table.content[seeds_at + bucket]
        if seed == self.BUMPED:
            return self.free_slot(free_slots_at, keys, self.level_keys[d + 1], self.slot(signature, d + 1))
        slices = (keys - 2048) // 256 + 1
        return mulhi(bucket, (slices << 64) // buckets) * 256 + (position(h, seed) >> 53)

    def tail_slot(self, signature):
        table = self.table
        keys, buckets, rows, attempt, at = self.tail
        h = signature.remix(salt(16 + attempt))
        p = position(h, table.content[at + 10 * rows + mulhi(h, buckets)])
        row = mulhi(p << 6, rows)
        ones = table.bits(at + 8 * row, 0, p >> 58).bit_count()
        return min(table.packed(at + 8 * rows, row, 16) + ones, keys - 1)

    def free_slot(self, at, keys, entries, i):
        table = self.table
        width = (keys // entries).bit_length() - 1
        lows_at = at + 8 * ((entries + 63) // 64)
        unary_at = lows_at + 8 * ((entries * width + 63) // 64)
        bit = table.packed(at, i // 64, 64)
        for _ in range(i % 64):
            bit += 1
            while not table.bits(unary_at, bit, 1):
                bit += 1
        return (bit - i) << width | table.packed(lows_at, i, width)


class Parts:
    def __init__(self, table):
        self.table = table
        descriptor = table.fields(table.root, "5Q")
        self.part_bits, self.parameter, self.directory_at, self.bodies_at, self.body_bytes = descriptor

    def part(self, signature):
        return signature.high >> (64 - self.part_bits)

    def read_ribbon(self, signature, entries_at, entry_bytes, segments, groups_at, last_start, width):
        high = signature.high
        entry = self.table.packed(entries_at, mulhi(high, segments), 8 * entry_bytes)
        first, count = divmod(entry, 256)
        group = min(first + (((high * segments & WORD) >> 55) * count >> 9), last_start)
        coefficients = fold(high ^ signature.low, M2) | 1
        words = self.table.fields(groups_at + 2 * width * group, f"{4 * width}H")
        cell = 0
        for b in range(width):
            row = sum(word << 16 * i for i, word in enumerate(words[b::width]))
            cell |= ((row & coefficients).bit_count() & 1) << b
        return cell


class Ribbon(Parts):
    def find(self, signature):
        segments, width = self.parameter << self.part_bits, self.table.cell_bits
        last_start = self.body_bytes // (2 * width) - 4 if width else 0
        cell = self.read_ribbon(signature, self.directory_at, 6, segments, self.bodies_at, last_start, width)
        return self.table.open_cell(signature, cell)


class Peel(Parts):
    def find(self, signature):
        table = self.table
        body_at, starts, part_salt = table.fields(self.directory_at + 16 * self.part(signature), "QII")
        body_at += self.bodies_at
        length = 1 << self.parameter
        s = fold(signature.high ^ signature.low ^ part_salt, M2)
        p0 = mulhi(signature.high << self.part_bits, starts)
        places = [p0, (p0 + length) ^ (s % length), (p0 + 2 * length) ^ ((s >> 16) % length)]
        value_bits = 2 if table.mutable else table.value_bits
        width = table.check_bits + value_bits
        cell = 0
        for place in places:
            cell ^= table.packed(body_at, place, width)
        if not table.passes(signature, cell):
            return None
        mask = (signature.fingerprint << 64 | signature.fingerprint) >> table.check_bits
        stored = low_bits(cell >> table.check_bits ^ mask, value_bits)
        if not table.mutable:
            return table.value_base + stored
        if stored == 3:
            return None
        values_at = body_at + ((starts + 2 * length) * width + 7) // 8
        return table.value_base + table.packed(values_at, places[stored], table.value_bits)


class Entropy(Parts):
    def __init__(self, table):
        super().__init__(table)
        count, self.ribbons = table.fields(self.parameter, "II")
        self.nodes = [table.fields(self.parameter + 8 + 16 * i, "QHHBBB") for i in range(count)]

    def find(self, signature):
        node = 0
        while True:
            value, first_child, ribbon, filter_bits, width, absent = self.nodes[node]
            if filter_bits:
                if self.read(signature, ribbon, filter_bits) != 0:
                    node = first_child
                    continue
                ribbon += 1
            bits = (self.read(signature, ribbon, width) or 0) if width else 0
            if not first_child:
                return None if absent else value + bits
            node = first_child + (bits if width else 1)

    def read(self, signature, ribbon, width):
        """None from a ribbon with no segments."""
        entry_at = self.directory_at + self.part(signature) * (8 + 8 * self.ribbons)
        at, segments, last_start = self.table.fields(entry_at + 8 + 8 * ribbon, "IHH")
        if not segments:
            return None
        at += self.bodies_at + self.table.word(entry_at)
        signature = Signature(signature.remix((ribbon + 1) * G), signature.low)
        cell = self.read_ribbon(signature, at, 3, segments, at + 3 * segments, last_start, width)
        return low_bits(cell ^ signature.fingerprint, width)


class Split(Parts):
    @staticmethod
    def left(m):
        return (m + 11) // 12 * 6

    @staticmethod
    def own(m):
        if m <= 6:
            return [0, 0, 70, 145, 225, 307, 391][m]
        x = 256 * Split.left(m) * (m - Split.left(m)) // m
        w = x.bit_length() - 1
        return (64 * w + (x << 6 >> w) - 64) * 9 // 16 - 192

    @staticmethod
    @cache
    def subtree(m):
        return Split.own(m) + (Split.subtree(Split.left(m)) + Split.subtree(m - Split.left(m)) if m > 6 else 0)

    def find(self, signature):
        table, buckets = self.table, self.parameter
        entry = table.fields(self.directory_at + 32 * self.part(signature), "3Q2I")
        body_at, part_first, part_salt, part_keys, stride = entry
        drifts_at = self.bodies_at + body_at
        stream_at = drifts_at + (12 * (buckets + 1) + 7) // 8
        cells_at = stream_at + part_keys * 6085 // 64 // 512 + 4
        bucket = mulhi(signature.high << self.part_bits, buckets)
        first, end = ((b * stride >> 12) + table.packed(drifts_at, b, 12) - 2048 for b in (bucket, bucket + 1))
        m, at = end - first, end * 6085 // 64
        h = fold(signature.high ^ signature.low ^ part_salt, M2)
        while True:
            seed = table.bits(stream_at, at // 64, 25)
            toss = low_bits((h * (seed | 63) * 0x9E3779B9 >> 16) * (seed % 64 * 0x5BD2 ^ 0x9E37), 16)
            place, left = toss * m >> 16, self.left(m)
            if m <= 6:
                break
            if place < left:
                m, at = left, at - self.own(left)
            else:
                first, m, at = first + left, m - left, at - self.subtree(left) - self.own(m - left)
        if table.answer_at(signature, cells_at, first + place) is None:
            return None
        return min(part_first + first + place, table.keys - 1)


class Cascade:
    def __init__(self, table):
        self.table = table
        self.count, self.levels, self.first_hashes, *self.values = table.fields(table.root, "19Q")

    def find(self, signature):
        for d in range(self.levels):
            passed = [v for v in range(self.count) if self.passes(signature, d, v)]
            if len(passed) < 2:
                return self.values[passed[0]] if passed else None
        return None

    def passes(self, signature, d, v):
        at, bits = self.table.fields(self.table.root + 152 + 16 * (d * self.count + v), "2Q")
        hashes = (signature.remix(salt(16 * d + v) + i * G) for i in range(min(self.first_hashes << d, 72)))
        return bits > 0 and all(self.table.bits(at, mulhi(h, bits), 1) for h in hashes)


def wang(key, s):
    x = (s ^ s << 7 ^ key * (s >> 3) ^ ~((s << 11) + (key ^ s >> 5))) & WORD
    x = ((x << 21) - x - 1) & WORD
    x = (x ^ x >> 24) * 265 & WORD
    x = (x ^ x >> 14) * 21 & WORD
    return (x ^ x >> 28) * 0x80000001 & WORD


def imported_hashes(key):
    a, b = wang(key, 0xAAAAAAAA55555555), wang(key, 0x33333333CCCCCCCC)
    yield from (a, b)
    while True:
        t = (a ^ a << 23) & WORD
        a, b = b, t ^ t >> 17 ^ b ^ b >> 26
        yield a + b


class BBHash:
    def __init__(self, table):
        self.table = table
        levels, self.rank_bits, self.imported, self.bits_at, self.ranks_at = table.fields(table.root, "5Q")
        rest_at, rest_count, self.cells_at, *self.sizes = table.fields(table.root + 40, f"{3 + levels}Q")
        entries = (table.fields(rest_at + 24 * i, "3Q") for i in range(rest_count))
        self.rest = {(high, low): number for high, low, number in entries}

    def find(self, signature):
        return self.table.answer_at(signature, self.cells_at, self.number(signature))

    def number(self, signature):
        own_hashes = (signature.remix(salt(d)) for d in range(len(self.sizes)))
        hashes = imported_hashes(signature.integer) if self.imported else own_hashes
        for size, start, h in zip(self.sizes, accumulate([0, *self.sizes]), hashes, strict=False):
            bit = start + mulhi(h, size)
            if self.table.bits(self.bits_at, bit, 1):
                return self.rank(bit)
        return self.rest.get((signature.high, signature.low), mulhi(signature.high, self.table.keys))

    def rank(self, bit):
        sample, beyond = divmod(bit, 1 << self.rank_bits)
        ones = self.table.bits(self.bits_at, bit - beyond, beyond).bit_count()
        return self.table.packed(self.ranks_at, sample, 64) + ones


LAYOUTS = {
    "sweep": Sweep,
    "slots": Sweep,
    "ribbon": Ribbon,
    "peel": Peel,
    "entropy": Entropy,
    "cascade": Cascade,
    "bbhash": BBHash,
    "split": Split,
}
