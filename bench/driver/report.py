"""Prints the tables and writes the JSON."""

import json
from dataclasses import asdict

from .judge import Verdict
from .machine import describe_machine, describe_versions
from .model import Run
from .options import Options
from .runner import Results

RUN_HEADINGS = ["sort", "n", "threads"]
OUTCOMES = {True: "met", False: "MISSED", None: "not measured"}


def _print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
    print()


def _number(value: float | None, suffix: str = "") -> str:
    if value is None:
        return "-"
    decimals = 3 if value < 10 else 1
    return f"{value:.{decimals}f}{suffix}"


def _run_cells(run: Run) -> list[str]:
    return [run.sort, f"{run.n:,}", str(run.threads)]


def print_figures(results: Results) -> None:
    names = list(dict.fromkeys(name for result in results.values() for name in result.rounds[0]))
    lines = [["contender", *RUN_HEADINGS, "rounds", *names]]
    for run, result in results.items():
        medians = result.medians()
        figures = [_number(medians.get(name), "+" if result.timed_out else "") for name in names]
        lines.append([run.contender.name, *_run_cells(run), str(len(result.rounds)), *figures])
    print("Medians per key: bits, bytes of memory and nanoseconds. A + marks a build stopped at its time limit.\n")
    _print_table(lines)


def _verdict_cells(verdict: Verdict) -> list[str]:
    target = verdict.case.target
    rival = verdict.best_rival
    outcome = OUTCOMES[verdict.met]
    if rival and verdict.missing_rivals:
        outcome += f" (without {', '.join(verdict.missing_rivals)})"
    return [
        target.row,
        *_run_cells(verdict.case.run),
        target.figure,
        _number(verdict.figure),
        f"{_number(verdict.rival_figure)} {rival.contender.name}" if rival else "-",
        _number(verdict.value, "x") if rival else "-",
        f"{target.rule.value} {target.bound:g}{'x' if target.rival else ''}",
        outcome,
    ]


def print_verdicts(verdicts: list[Verdict]) -> None:
    headings = ["row", *RUN_HEADINGS, "figure", "keyless", "against", "ratio", "target", "outcome"]
    _print_table([headings, *map(_verdict_cells, verdicts)])
    outcomes = [verdict.met for verdict in verdicts]
    print(", ".join(f"{outcomes.count(met)} {word.lower()}" for met, word in OUTCOMES.items()))


def _run_json(run: Run) -> dict[str, object]:
    return {"contender": run.contender.name, "sort": run.sort, "n": run.n, "threads": run.threads}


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
        "bound": target.bound,
        "met": verdict.met,
    }


def write_json(options: Options, results: Results, verdicts: list[Verdict]) -> None:
    document = {
        "machine": describe_machine(),
        "versions": describe_versions(),
        "options": {name: value for name, value in asdict(options).items() if name != "json"},
        "runs": [{**_run_json(run), "medians": result.medians(), **asdict(result)} for run, result in results.items()],
        "targets": [_verdict_json(verdict) for verdict in verdicts],
    }
    options.json.write_text(json.dumps(document, indent=2) + "\n")
    print(f"Wrote {options.json}")
