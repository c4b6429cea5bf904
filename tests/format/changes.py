"""The section "Changes", and patches, for reader.py."""

import struct
from collections import namedtuple

import xxhash

from .columns import ITEMS

PATCH_MAGIC = b"\x89KLP\r\n\x1a\n"
PRESENT, IN_BASE, NULL = 1, 2, 4
Change = namedtuple("Change", "value flags")


def signature_layout(table):
    """For `struct`. A key that is signed as an int has no `low`."""
    return "Q" if table.key_type == "int" or 0 < table.kmer_length <= 32 else "QQ"


class Changes:
    def __init__(self, table):
        self.table = table
        at = table.sections["Changes"]
        self.count, self.keys, _, self.null_value, *self.dictionary = table.fields(at, "7Q")
        self.base_version, self.value_type, self.dtype = table.fields(at + 56, "3B")
        self.words = self.count // 4 + 1
        self.filter_at = at + 64
        self.starts_at = self.filter_at + 8 * self.words
        self.entries_at = self.starts_at + 4 * (self.words + 1)
        self.layout = signature_layout(table) + ("Q" if table.kind == "map" else "") + "B"
        self.entry_bytes = struct.calcsize("<" + self.layout)

    def has_nulls(self, column):
        return self.table.bits(self.entries_at + self.count * self.entry_bytes, column, 1) == 1

    def find(self, signature):
        """None for a key with no change."""
        table, high = self.table, signature.high
        w = (high >> 32) * self.words >> 32
        if not all(table.bits(self.filter_at + 8 * w, (high >> shift) % 64, 1) for shift in (12, 18, 24)):
            return None
        wanted = (high, signature.low)[: len(signature_layout(table))]
        for i in range(*table.fields(self.starts_at + 4 * w, "2I")):
            entry = table.fields(self.entries_at + i * self.entry_bytes, self.layout)
            if entry[: len(wanted)] == wanted:
                return Change(entry[-2] if table.kind == "map" else 0, entry[-1])
        return None

    def string(self, number):
        """The number counts from the first new string or row."""
        return self.table.string(number, *self.dictionary)


def decode_row(columns, row):
    at, found = (len(columns) + 7) // 8, []
    for i, column in enumerate(columns):
        layout = f"<{column.length or ''}{ITEMS[column.dtype]}" if ITEMS[column.dtype] else "<II"
        parts = struct.unpack_from(layout, row, at)
        at += struct.calcsize(layout)
        if row[i // 8] >> i % 8 & 1:
            found.append(None)
        elif not ITEMS[column.dtype]:
            found.append(row[parts[0] : sum(parts)])
        elif column.dtype == "decimal":
            found.append(int.from_bytes(parts[0], "little", signed=True))
        else:
            found.append(list(parts) if column.length else parts[0])
    return tuple(found)


def read_patch(table, patch):
    """Each signature's change: "removed", None for a null, the bytes of a string or a row, or a word."""
    magic, version, number_bytes, _, *target, count, base = struct.unpack_from("<8sI2B2x4Q", patch)
    if (magic, version) != (PATCH_MAGIC, 1) or patch[-8:] != xxhash.xxh3_64_digest(patch[:-8])[::-1]:
        raise ValueError("not a whole patch")
    if target != [len(table.content), table.word(len(table.content) - 8)]:
        raise ValueError("a patch for another table")
    at, layout, found = 48, "<" + signature_layout(table), {}
    has_strings = table.value_type in ("text", "bytes", "row")
    for _ in range(count):
        signature = struct.unpack_from(layout, patch, at)
        at += struct.calcsize(layout)
        tag, shift, byte = 0, 0, 128
        while byte >= 128:
            byte = patch[at]
            tag, shift, at = tag | byte % 128 << shift, shift + 7, at + 1
        if tag < 2:
            found[signature] = None if tag else "removed"
            continue
        value = patch[at : at + (tag - 2 if has_strings else number_bytes)]
        at += len(value)
        found[signature] = value if has_strings else (int.from_bytes(value, "little") + base) % 2**64
    return found
