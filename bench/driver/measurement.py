"""The one type of result that every row gives, and the files that hold it."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


class Rule(StrEnum):
    """How a target bounds keyless's figure. A lower figure is always the better one."""

    SPEEDUP = "speedup"  # the peer's figure is at least `bound` times ours
    TIMES = "times"  # ours is at most `bound` times the peer's
    PLUS = "plus"  # ours is at most the peer's plus `bound`
    LIMIT = "limit"  # ours is at most `bound`


class Setup(NamedTuple):
    machine: str = ""
    compiler: str = ""
    versions: str = ""


@dataclass(frozen=True)
class Measurement:
    case: str
    unit: str
    ours: float
    peer: str = ""  # the best of the peers
    theirs: float | None = None
    rule: Rule = Rule.SPEEDUP
    bound: float | None = None  # with None, the figures are shown and not judged
    # The driver fills in the rest.
    row: str = ""
    n: int = 0
    setup: Setup = Setup()

    @property
    def ratio(self) -> float | None:
        """Above 1 where keyless is better."""
        return None if self.theirs is None or self.ours <= 0 else self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        if self.bound is None:
            return None
        if self.rule is Rule.LIMIT:
            return self.ours <= self.bound
        if self.theirs is None:
            return None
        if self.rule is Rule.PLUS:
            return self.ours <= self.theirs + self.bound
        if self.rule is Rule.TIMES:
            return self.ours <= self.theirs * self.bound
        return self.ours * self.bound <= self.theirs


def merge(old: Iterable[Measurement], new: Iterable[Measurement]) -> list[Measurement]:
    """A new measurement takes the place of the old one with the same row, case and size."""
    return list({(each.row, each.case, each.n): each for each in (*old, *new)}.values())


def save(path: Path, measurements: list[Measurement]) -> None:
    """Writes each measurement on one line, with its setup as a number, so that the file and its diffs stay small."""
    setups = list(dict.fromkeys(each.setup for each in measurements))
    lines = []
    for each in measurements:
        *values, _ = astuple(each)
        rounded = [float(f"{value:.6g}") if isinstance(value, float) else value for value in values]
        lines.append([*rounded, setups.index(each.setup)])
    lists: dict[str, list[object]] = {"setups": [setup._asdict() for setup in setups], "measurements": [*lines]}
    parts = [f'"columns": {json.dumps([field.name for field in fields(Measurement)])}']
    parts += [f'"{name}": [\n' + ",\n".join(map(json.dumps, items)) + "\n]" for name, items in lists.items()]
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


def load(path: Path) -> list[Measurement]:
    document = json.loads(path.read_text())
    setups = [Setup(**each) for each in document["setups"]]
    records = [dict(zip(document["columns"], line, strict=True)) for line in document["measurements"]]
    for record in records:
        record.update(rule=Rule(record["rule"]), setup=setups[record["setup"]])
    return [Measurement(**record) for record in records]
