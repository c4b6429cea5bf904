"""Lays out measurements as tables, for the terminal and for docs/benchmarks.md."""

import math
import re
from fnmatch import fnmatchcase

from .measurement import Measurement, Rule, Setup

# A generated part of the page. Its marker says "setups", or "rows PATTERNS" and perhaps "except REGEX".
GENERATED = re.compile(r"^(<!-- (?:setups|rows (\S+)(?: except (.+))?) -->\n)(?s:.*?)^<!-- end -->", re.MULTILINE)


def format_size(n: int) -> str:
    exponent = len(str(n)) - 1
    first, rest = divmod(n, 10**exponent)
    if rest or exponent < 3:
        return f"{n:,}"
    return f"10^{exponent}" if first == 1 else f"{first} · 10^{exponent}"


def _number(value: float | None, digits: int = 3) -> str:
    if not value:
        return "" if value is None else "0"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def _target(each: Measurement) -> str:
    if each.bound is None:
        return ""
    if each.rule is Rule.LIMIT:
        return f"keyless ≤ {_number(each.bound, 4)}"
    if each.rule is Rule.PLUS:
        return f"keyless ≤ peer + {each.bound:g}"
    return f"ratio ≥ {_number(each.bound if each.rule is Rule.SPEEDUP else 1 / each.bound)}"


def _result(each: Measurement) -> str:
    words = []
    if each.theirs is not None:
        words.append("level" if each.ours == each.theirs else "win" if each.ours < each.theirs else "**loss**")
    if each.met is not None:
        words.append("met" if each.met else "**missed**")
    return ", ".join(words)


def _cells(each: Measurement) -> dict[str, str]:
    digits = 4 if each.unit == "bits per key" else 3
    return {
        "Row": each.row,
        "Case": each.case,
        "Size": format_size(each.n) if each.n > 1 else "",
        "Unit": each.unit,
        "keyless": _number(each.ours, digits),
        "Best peer": each.peer,
        "Its figure": _number(each.theirs, digits),
        "Ratio": "" if each.ratio is None else f"{each.ratio:.2f}",
        "Target": _target(each),
        "Result": _result(each),
    }


def table(lines: list[dict[str, str]], aligned: bool = False) -> str:
    """A table in Markdown, without its empty columns."""
    widths = {name: max(len(line[name]) for line in lines) for name in lines[0]}
    widths = {name: max(width, len(name)) * aligned for name, width in widths.items() if width}
    heading = {name: name for name in widths}
    rule = {name: "-" * max(width, 3) for name, width in widths.items()}
    padded = ([line[name].ljust(width) for name, width in widths.items()] for line in [heading, rule, *lines])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in padded)


def print_results(measurements: list[Measurement]) -> None:
    if measurements:
        print(table([_cells(each) for each in measurements], aligned=True))
    outcomes = [each.met for each in measurements]
    print(f"{outcomes.count(True)} targets met, {outcomes.count(False)} missed. A ratio above 1 favours keyless.")


def _rows_table(measurements: list[Measurement], patterns: str, hidden: str | None, letters: dict[Setup, str]) -> str:
    chosen = [each for pattern in patterns.split(",") for each in measurements if fnmatchcase(each.row, pattern)]
    rows = list(dict.fromkeys(each.row for each in chosen))
    cases = list(dict.fromkeys((each.row, each.case) for each in chosen))
    chosen.sort(key=lambda each: (rows.index(each.row), cases.index((each.row, each.case)), each.n))
    left_out = [each for each in chosen if hidden and re.search(hidden, f"{each.case}, {format_size(each.n)}")]
    lines = [_cells(each) | {"Setup": letters[each.setup]} for each in chosen if each not in left_out]
    if not lines:
        return f"There are no figures yet for `{patterns}`.\n"
    if not left_out:
        return table(lines)
    missed = sum(each.met is False for each in left_out)
    return f"{table(lines)}\nCases not shown: {len(left_out)}. Missed targets among them: {missed}.\n"


def fill_page(page: str, measurements: list[Measurement]) -> str:
    """Rewrites the tables between the page's markers."""
    setups = dict.fromkeys(each.setup for each in measurements)
    letters = {setup: chr(ord("A") + number) for number, setup in enumerate(setups)}
    legend = [
        {"Setup": letter, "Machine": setup.machine, "Compiler": setup.compiler, "Other versions": setup.versions}
        for setup, letter in letters.items()
    ]

    def fill(match: re.Match[str]) -> str:
        marker, patterns, hidden = match.groups()
        body = _rows_table(measurements, patterns, hidden, letters) if patterns else table(legend)
        return f"{marker}\n{body}\n<!-- end -->"

    return GENERATED.sub(fill, page)
