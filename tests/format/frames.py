"""The golden files that have typed columns. Once released, a case and its file never change."""

import csv
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from hashlib import shake_128
from uuid import UUID

from .cases import VERSION, GoldenFile, below, words
from .program import run


@dataclass
class Column:
    type: str
    item: Callable  # makes an item, in the reader's form, from a random word
    spell: Callable = str  # makes its cell
    has_nulls: bool = False

    def draw(self, label, count):
        return [None if self.has_nulls and word % 7 == 0 else self.item(word >> 3) for word in words(label, count)]

    def or_null(self):
        return Column(self.type, self.item, self.spell, True)


def wide(word, size):
    return shake_128(b"%d" % word).digest(size)


def integers(name, layout):
    return Column(name, lambda word: struct.unpack_from("<" + layout, wide(word, 8))[0])


def strings(item, name="text"):
    return Column(name, item, lambda string: string.decode(errors="surrogateescape"))


def decimals(digits, scale):
    def item(word):
        return int.from_bytes(wide(word, 17)) % (2 * 10**digits - 1) - (10**digits - 1)

    return Column(f"decimal({digits},{scale})", item, lambda units: f"{Decimal(f'{units}e-{scale}'):f}")


def times(name, unit, zone=""):
    def spell(count):
        return (datetime(1970, 1, 1) + timedelta(**{unit: count})).isoformat() + zone

    return Column(name, below(10**11, -(10**10)), spell)


def eighths(word):
    return (word % 201 - 100) / 8


BOOL = Column("bool", lambda word: word % 2 == 1)
INT64 = integers("int64", "q")
DATE = Column("date", below(40_000, -9000), lambda days: str(date(1970, 1, 1) + timedelta(days)))
UUIDS = Column("uuid", lambda word: wide(word, 16), lambda item: str(UUID(bytes=item)))
CITY = strings(lambda word: ["Oslo", "Zürich", "a, b", "東京"][word % 4].encode())
URL = strings(lambda word: b"https://example.org/%x" % word + b"/x" * (word % 5))
VECTOR = Column("float32[3]", lambda word: [eighths(word >> 8 * i) for i in range(3)])
EVERY_TYPE = {
    "bool": BOOL,
    **{f"int{8 << i}": integers(f"int{8 << i}", layout) for i, layout in enumerate("bhiq")},
    **{f"uint{8 << i}": integers(f"uint{8 << i}", layout) for i, layout in enumerate("BHIQ")},
    **{name: Column(name, eighths) for name in ["float16", "float32", "float64"]},
    "text": CITY,
    "bytes": strings(lambda word: b"\xfe%d" % (word % 9), "bytes"),
    "date": DATE,
    "local": times("timestamp[ms]", "milliseconds"),
    "zoned": times("timestamp[us, Europe/Oslo]", "microseconds", "Z"),
    "duration": Column("duration[ns]", below(2000, -1000)),
    "price": decimals(9, 2),
    "wide": decimals(38, 10),
    "uuid": UUIDS,
    "vector": VECTOR,
}
TUPLE = {
    "name": strings(lambda word: [b"a\tb", b"\xff", b"\xfft", b"a"][word % 4], "bytes"),
    "number": integers("int16", "h"),
    "flag": BOOL,
    "day": DATE,
    "time": times("timestamp[s]", "seconds"),
    "price": decimals(20, 2),
    "uuid": UUIDS,
    "digest": strings(lambda word: b"%016XAb" % word, "hex"),
}


@dataclass
class Frame(GoldenFile):
    name: str
    keys: dict[str, Column]
    values: dict[str, Column]
    count: int = 100
    options: str = ""
    version = VERSION

    def draw(self, label, columns):
        return list(zip(*(each.draw(label + name, self.count) for name, each in columns.items()), strict=True))

    @cached_property
    def rows(self):
        """Each key's values. Both are tuples."""
        return dict(zip(self.draw("members", self.keys), self.draw("values", self.values), strict=True))

    def write(self, path, rows):
        """Rows that hold only keys get only the keys' names."""
        columns = dict([*self.keys.items(), *self.values.items()][: len(rows[0])])
        with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            for row in rows:
                pairs = zip(columns.values(), row, strict=True)
                writer.writerow(None if item is None else column.spell(item) for column, item in pairs)
        return path

    def write_records(self, folder):
        return self.write(folder / "records.csv", [key + row for key, row in self.rows.items()])

    def build(self, output, **environment):
        """Writes the table, with its input beside it, and returns its bytes."""
        arguments = [self.write_records(output.parent), *self.options.split(), "-o", output, "--quiet"]
        for role, columns in {"key": self.keys, "value": self.values}.items():
            types = ",".join(column.type for column in columns.values())
            arguments += [f"--{role}={','.join(columns)}", f"--{role}-type={types}"]
        run("build", "map", *arguments, **environment)
        return output.read_bytes()


ID = {"id": INT64}
FRAMES = [
    Frame("columns-tuple-key", TUPLE, {"n": integers("uint8", "B")}, options="--fp-rate 2^-2"),
    Frame("columns-every-type", ID, {name: each.or_null() for name, each in EVERY_TYPE.items()}, 60, "--fp-rate 2^-2"),
    Frame("columns-strings", {"url": URL}, {"city": CITY, "link": URL}),
    Frame(
        "columns-vector", {"uuid": UUIDS}, {"embedding": VECTOR}, options="--meta model=v7 --meta by=Zoë --meta none="
    ),
    Frame("columns-lone-null", {"day": times("timestamp[us]", "microseconds")}, {"since": DATE.or_null()}),
    Frame("columns-lone-float-null", ID, {"weight": Column("float32", eighths).or_null()}),
]

# Only its SHA-256 is kept.
LARGE_FRAME = Frame("large-strings", ID, {"link": URL}, 70_000, "--fp-rate 2^-2")
