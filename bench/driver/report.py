"""Prints the tables and writes the JSON."""

import json
from dataclasses import asdict
from pathlib import Path

from .judge import Verdict
from .machine import describe_machine, describe_versions
from .model import Run, Target
from .options import Options
from .runner import Results
from .size import CodeSize
from .targets import CODE_ROW

RUN_HEADINGS = ["sort", "n", "threads"]
OUTCOMES = {True: "met", False: "MISSED", None: "not measured"}


def print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
    print()


def format_number(value: float | None, suffix: str = "") -> str:
    if value is None:
        return "-"
    decimals = 3 if value < 10 else 1
    return f"{value:.{decimals}f}{suffix}"


def print_totals(outcomes: list[bool | None]) -> None:
    print(", ".join(f"{outcomes.count(met)} {word.lower()}" for met, word in OUTCOMES.items()))


def save_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, indent=2) + "\n")
    print(f"Wrote {path}")


def _run_cells(run: Run) -> list[str]:
    return [run.sort, f"{run.n:,}", str(run.threads)]


def print_figures(results: Results) -> None:
    """One table for each kind of table and set of keys, with the contenders of a width together."""
    print("Medians per key: bits, bytes of memory and nanoseconds. A + marks a build stopped at its time limit.")
    print("Figures in seconds and MiB are for the whole run.\n")
    groups: dict[str, list[Run]] = {}
    for run in results:
        groups.setdefault(f"{run.shape.kind}, {run.sort}, n = {run.n:,}", []).append(run)
    for title, runs in groups.items():
        names = list(dict.fromkeys(name for run in runs for name in results[run].rounds[0]))
        lines = [["width", "contender", "threads", "rounds", *names]]
        for run in runs:
            result = results[run]
            figures = [format_number(result.medians().get(name), "+" if result.timed_out else "") for name in names]
            width = str(run.shape.width or "-")
            lines.append([width, run.contender.name, str(run.threads), str(len(result.rounds)), *figures])
        print(title)
        print_table(lines)


def _verdict_cells(verdict: Verdict) -> list[str]:
    target = verdict.case.target
    rival = verdict.best_rival
    outcome, bound = OUTCOMES[verdict.met], verdict.case.bound
    if rival and verdict.missing_rivals:
        outcome += f" (without {', '.join(verdict.missing_rivals)})"
    return [
        target.row,
        target.subject.name,
        *_run_cells(verdict.case.run),
        target.figure,
        format_number(verdict.figure),
        f"{format_number(verdict.rival_figure)} {rival.contender.name}" if rival else "-",
        format_number(verdict.value, "x") if rival else "-",
        "none" if bound is None else f"{target.rule.value} {bound:.5g}{'x' if target.rival else ''}",
        outcome,
    ]


def _width_cell(verdict: Verdict) -> str:
    if verdict.value is None:
        return "-"
    text = f"{verdict.value:.2f}x" if verdict.case.target.rival else f"{verdict.value:.3f}"
    return text + ("!" if verdict.met is False else "") + ("?" if verdict.missing_rivals else "")


def _goal(target: Target) -> str:
    if target.bound is None:
        return "none"
    return f"{target.rule.value} " + ("by width" if callable(target.bound) else f"{target.bound:g}x")


def _print_by_width(verdicts: list[Verdict]) -> None:
    widths = sorted({verdict.case.run.shape.width for verdict in verdicts})
    rows: dict[tuple[str, ...], dict[int, str]] = {}
    for verdict in verdicts:
        target, run = verdict.case.target, verdict.case.run
        label = (target.row, target.subject.name, run.shape.kind, *_run_cells(run), target.figure, _goal(target))
        rows.setdefault(label, {})[run.shape.width] = _width_cell(verdict)
    print("By cell width: bits per key, or the ratio to the best rival. ! is a missed target, ? lacks a rival.")
    headings = ["row", "contender", "table", *RUN_HEADINGS, "figure", "target", *map(str, widths)]
    print_table([headings, *([*label, *(cells.get(width, "") for width in widths)] for label, cells in rows.items())])


def _print_code(code: list[CodeSize]) -> None:
    lines = [
        [CODE_ROW, each.methods, each.calls, f"{each.bytes:,}", f"<= {each.bound:,}", OUTCOMES[each.met]]
        for each in code
    ]
    print_table([["row", "methods", "look-ups", "bytes of code", "target", "outcome"], *lines])


def print_verdicts(verdicts: list[Verdict], code: list[CodeSize]) -> None:
    if without_width := [verdict for verdict in verdicts if not verdict.case.run.shape.width]:
        headings = ["row", "contender", *RUN_HEADINGS, "figure", "keyless", "against", "ratio", "target", "outcome"]
        print_table([headings, *map(_verdict_cells, without_width)])
    if with_width := [verdict for verdict in verdicts if verdict.case.run.shape.width]:
        _print_by_width(with_width)
    if code:
        _print_code(code)
    outcomes = [verdict.met for verdict in verdicts if verdict.case.bound is not None]
    print_totals([*outcomes, *(each.met for each in code)])


def _run_json(run: Run) -> dict[str, object]:
    return {"contender": run.contender.name, "sort": run.sort, "n": run.n, "threads": run.threads, **asdict(run.shape)}


def _verdict_json(verdict: Verdict) -> dict[str, object]:
    target = verdict.case.target
    return {
        "row": target.row,
        "run": _run_json(verdict.case.run),
        "figure_name": target.figure,
        "figure": verdict.figure,
        "rival": _run_json(verdict.best_rival) if verdict.best_rival else None,
        "rival_figure": verdict.rival_figure,
        "missing_rivals": verdict.missing_rivals,
        "value": verdict.value,
        "rule": target.rule.value,
        "bound": verdict.case.bound,
        "met": verdict.met,
    }


def write_json(options: Options, results: Results, verdicts: list[Verdict], code: list[CodeSize]) -> None:
    document = {
        "machine": describe_machine(),
        "versions": describe_versions(),
        "options": {name: value for name, value in asdict(options).items() if name != "json"},
        "runs": [{**_run_json(run), "medians": result.medians(), **asdict(result)} for run, result in results.items()],
        "targets": [_verdict_json(verdict) for verdict in verdicts],
        "code": [asdict(each) for each in code],
    }
    save_json(options.json, document)
