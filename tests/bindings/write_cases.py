"""Writes the one list of cases that every package in bindings/ must pass:  python -m tests.bindings.write_cases FOLDER

The answers come from the reader in tests/format, which shares no code with the packages.

FOLDER/cases.tsv has a line for each fact. Its fields are separated by tabs, and the first says what it is:

    table PATH KIND METHOD KEYS CHECK_BITS FORMAT_VERSION   opens a table, which the next lines are about
    changes N                  only for an updated table
    key_column NAME DTYPE
    value_column NAME DTYPE
    metadata NAME TEXT
    ask ITEM... => ANSWER...   a key, with one item for each column; ask it alone, and in a batch of the table's asks
    refuse ITEM...             a key that must be an error, alone and in a batch
    damaged PATH               a file that must be an error, when it is opened and when its bytes are

An answer is `absent`, `present` from a filter, an integer item from an mphf, or an item for each of a map's columns:

    null
    bool:0   bool:1
    int:-5                    of any width, from -2^63 to 2^64 - 1
    float:3ff0000000000000    of any width, as the bits of a double
    vector:BITS,BITS,BITS     of floats
    text:4f736c6f   bytes:fe00   uuid:00112233445566778899aabbccddeeff   in hex
    date:DAYS
    local:SCALE:COUNT   instant:SCALE:COUNT   duration:SCALE:COUNT   in units of 10^-SCALE seconds
    decimal:SCALE:UNITS
"""

import struct
import sys
from pathlib import Path

from tests.format.cases import GOLDEN, STORED_CASES
from tests.format.columns import Column
from tests.format.frames import FRAMES
from tests.format.reader import Table
from tests.format.updates import UPDATES

# So many of a table's members are asked, and as many other keys.
SAMPLE = 150


def plain_column(dtype):
    return Column(dtype, 0, 0, False, 0, "", "")


def key_columns(table):
    return table.key_columns or [plain_column("int64" if table.key_type == "int" else table.key_type)]


def value_columns(table):
    if table.value_type == "row" or table.kind != "map":
        return table.value_columns
    # An update may have widened a lone column.
    return [(table.value_columns or [plain_column("")])[0]._replace(dtype=table.dtype)]


def spell_float(number):
    return struct.pack(">d", number).hex()


def spell(column, item):
    if item is None:
        return "null"
    match column.dtype:
        case "float16" | "float32" | "float64":
            return "vector:" + ",".join(map(spell_float, item)) if column.length else "float:" + spell_float(item)
        case "text" | "hex" | "kmer":
            return "text:" + item.hex()
        case "bytes" | "uuid":
            return f"{column.dtype}:{item.hex()}"
        case "bool" | "date":
            return f"{column.dtype}:{int(item)}"
        case "timestamp":
            return f"{'instant' if column.zone else 'local'}:{column.scale}:{item}"
        case "duration" | "decimal":
            return f"{column.dtype}:{column.scale}:{item}"
    return f"int:{item}"


def describe(path, table):
    version = table.fields(8, "I")[0]
    yield "table", path, table.kind, table.method, (table.changes or table).keys, table.check_bits, version
    if table.changes:
        yield "changes", table.changes.count
    yield from (("key_column", column.name, column.dtype) for column in key_columns(table))
    yield from (("value_column", column.name, column.dtype) for column in value_columns(table))
    yield from (("metadata", *pair) for pair in table.metadata)


def ask(table, key, row):
    if row is None or table.kind == "filter":
        answer = ["absent" if row is None else "present"]
    else:
        answer = map(spell, value_columns(table) or [plain_column("uint64")], row, strict=True)
    return "ask", *map(spell, key_columns(table), key, strict=True), "=>", *answer


def ask_plain(table, key):
    answer = table.get(key)
    return ask(table, [key], None if answer is None else [answer])


def wrong_keys(table, member):
    """Keys of a type that cannot match, with a column too many or too few, and malformed ones."""
    columns = key_columns(table)
    items = list(map(spell, columns, member, strict=True))
    # A k-mer may be an integer, as its packed bases.
    mismatch = {"text": "int:7", "bytes": "int:7", "hex": "int:7", "kmer": "date:7"}.get(columns[0].dtype, "text:37")
    yield "refuse", mismatch, *items[1:]
    if columns[0].dtype == "kmer":
        yield "refuse", "bool:1", *items[1:]
    yield "refuse", *items, "int:7"
    if len(items) > 1:
        yield "refuse", *items[:-1]
    elif columns[0].dtype in ("hex", "kmer"):
        yield "refuse", "text:" + (b"!" + member[0][1:]).hex()
        yield "refuse", "text:" + member[0][1:].hex()
    elif columns[0].dtype == "timestamp":
        yield "refuse", "int:7"


def plain_table(case):
    table = Table(case.path.read_bytes())
    yield from describe(case.path, table)
    for key in [*case.keys[:SAMPLE], *case.excluded[:SAMPLE], *case.strangers[:SAMPLE]]:
        yield ask_plain(table, key)
    yield from wrong_keys(table, case.strangers[:1])


def table_with_columns(frame):
    table = Table(frame.path.read_bytes())
    yield from describe(frame.path, table)
    keys = [*frame.rows, *frame.draw("others", frame.keys)]
    yield from (ask(table, key, table.get_row(key)) for key in keys)
    yield from wrong_keys(table, keys[0])


def updated_table(update):
    table = Table(update.path.read_bytes())
    yield from describe(update.path, table)
    for key in dict.fromkeys([*update.added, *update.removed, *list(update.before)[:SAMPLE]]):
        yield ask(table, key, table.get_row(key)) if update.has_columns else ask_plain(table, key)


def damaged_files(folder):
    for version in ["v1", "v2"]:
        whole = (GOLDEN / version / "slots-text.kl").read_bytes()
        contents = {"empty": b"", "text": b"id,name\n" * 50, "header-only": whole[:96], "cut-short": whole[:-1]}
        contents["too-long"] = whole + b"\0"
        for at in [8, 32, 300, len(whole) - 1]:
            contents[f"flipped-{at}"] = whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :]
        for name, content in contents.items():
            path = folder / f"{version}-{name}.kl"
            path.write_bytes(content)
            yield "damaged", path


def all_cases(folder):
    for case in STORED_CASES:
        yield from plain_table(case)
    for frame in FRAMES:
        yield from table_with_columns(frame)
    for update in UPDATES:
        yield from updated_table(update)
    yield from damaged_files(folder)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    lines = ("\t".join(map(str, fields)) + "\n" for fields in all_cases(folder))
    (folder / "cases.tsv").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
