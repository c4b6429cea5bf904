"""The golden files that have been updated, and a patch. Once released, a case and its file never change."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from .cases import STORED_CASES, VERSION, Case, GoldenFile, below, city, words
from .frames import FRAMES, Frame
from .program import lines, run

COUNT = 20  # of keys that an update adds, of those that it replaces, and of those that it removes


@dataclass
class Update(GoldenFile):
    name: str
    base: Case | Frame
    value: Callable | None = None  # for a Case that is a map
    version = VERSION

    @property
    def patch_path(self):
        return self.path.with_suffix(".patch")

    @property
    def has_columns(self):
        return isinstance(self.base, Frame)

    @cached_property
    def before(self):
        base = self.base
        if self.has_columns:
            return base.rows
        return dict(zip(base.keys, base.values if base.value else [True] * base.count, strict=True))

    @cached_property
    def added(self):
        base = self.base
        if self.has_columns:
            few = replace(base, count=2 * COUNT)
            keys, values = few.draw("added", base.keys)[:COUNT], few.draw("new values", base.values)
        else:
            keys = base.make_keys("added", COUNT)
            values = [self.value(word) if self.value else True for word in words("new values", 2 * COUNT)]
        return dict(zip([*keys, *list(self.before)[:COUNT]], values, strict=True))

    @cached_property
    def removed(self):
        return list(self.before)[-COUNT:]

    @cached_property
    def answers(self):
        """In the reader's form, for every key that the table has had."""
        return self.before | self.added | dict.fromkeys(self.removed)

    def write_records(self, path, records):
        if self.has_columns:
            return self.base.write(path.with_suffix(".csv"), [key + row for key, row in records.items()])
        path.write_bytes(lines(records, records.values()) if self.value else lines(records))
        return path

    def write_keys(self, path, keys):
        if self.has_columns:
            return self.base.write(path.with_suffix(".csv"), keys)
        path.write_bytes(lines(keys))
        return path

    def run(self, folder, *options, **environment):
        """Updates a copy of the base, and returns its bytes."""
        table = shutil.copyfile(self.base.path, folder / "updated.kl")
        added, removed = (
            self.write_records(folder / "added", self.added),
            self.write_keys(folder / "gone", self.removed),
        )
        run("update", table, added, "--remove", removed, "--quiet", *options, **environment)
        return table.read_bytes()


def stored(name, version=VERSION):
    return next(case for case in [*STORED_CASES, *FRAMES] if (case.name, case.version) == (name, version))


def town(word):
    return city(word) if word % 3 else b"Town %d" % (word % 7)


PATCHED = Update("updated-strings", stored("entropy-text"), town)
PLAIN_UPDATES = [
    Update("updated-filter", stored("digests")),
    PATCHED,
    Update("updated-format-1", stored("ribbon-13", 1), below(2**50, -(2**49))),
]
UPDATES = [
    *PLAIN_UPDATES,
    Update("updated-rows", stored("columns-every-type")),
    Update("updated-lone-null", stored("columns-lone-null")),
]
