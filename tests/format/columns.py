"""The sections "Columns" and "Rows", for reader.py."""

import struct
from collections import namedtuple

# Each dtype, with the layout of its item for `struct`.
ITEMS = {
    **{"bool": "?", "int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"},
    **{"text": None, "bytes": None, "date": "i", "timestamp": "q", "duration": "q", "decimal": "16s", "uuid": "16s"},
    **{"hex": None, "kmer": None},
}
Column = namedtuple("Column", "dtype scale precision has_nulls length name zone")


def read_columns(table):
    """The key columns and the value columns that the table records."""
    if (at := table.sections.get("Columns")) is None:
        return [], []
    keys, values = table.fields(at, "2I")
    found = []
    for i in range(keys + values):
        dtype, *numbers, name_at, zone_at = table.fields(at + 16 + 16 * i, "4B3I")
        strings = (table.content[at + each :].partition(b"\0")[0].decode() for each in (name_at, zone_at))
        found.append(Column([*ITEMS][dtype - 1], *numbers, *strings))
    return found[:keys], found[keys:]


def encode_field(column, item):
    """A decimal is an int, in its units. K-mers are left out."""
    if column.dtype in ("text", "bytes"):
        return item.replace(b"\xff", b"\xff\xff").replace(b"\t", b"\xfft")
    if column.dtype in ("hex", "uuid"):
        return item.lower() if column.dtype == "hex" else item
    size = 16 if column.dtype == "decimal" else 8
    return (item % 256**size).to_bytes(size, "little")


def string_in_slot(table, slot, strings, at, string_bytes):
    n, m = max(string_bytes, strings) + 1, strings + 1
    width = (n // m).bit_length() - 1
    text_at = at + 8 * ((m + 63) // 64 + (m * width + 63) // 64 + (m + (n >> width)) // 64 + 1)
    start, end = (text_at + table.layout.free_slot(at, n, m, i) for i in (slot, slot + 1))
    return table.content[start:end]


def read_item(table, column, field_at, slot):
    position, lower_bits, upper_bits, has_null_bit, in_slots, *words = table.fields(field_at, "I4B5Q")
    lower_base, upper_base, strings, array_at, string_bytes = words
    cell = table.packed(table.layout.cells_at, slot, table.cell_bits) >> position
    if has_null_bit and cell & 1:
        return None
    cell >>= has_null_bit
    lower = (cell % 2**lower_bits + lower_base) % 2**64
    upper = ((cell >> lower_bits) % 2**upper_bits + upper_base - (lower >> 63)) % 2**64
    layout = ITEMS[column.dtype] if column else None
    if not layout:
        array = strings, array_at, string_bytes
        return string_in_slot(table, slot, *array) if in_slots else table.string(lower, *array)
    if column.length:
        return list(table.fields(array_at + slot * column.length * struct.calcsize(layout), f"{column.length}{layout}"))
    item = struct.unpack_from("<" + layout, struct.pack("<2Q", lower, upper))[0]
    return int.from_bytes(item, "little", signed=True) if column.dtype == "decimal" else item


def read_row(table, slot):
    at = table.sections["Rows"] + 8
    return tuple(read_item(table, each, at + 48 * i, slot) for i, each in enumerate(table.value_columns or [None]))
