#!/usr/bin/env python3
"""Prints how many lines of src/ have run in a build with KEYLESS_COVERAGE, and which have not.

usage: line_coverage.py FOLDER

Kernels and headers are compiled several times. A line has run if it did in any of its copies.
"""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def read_counts(folder: Path) -> dict[Path, dict[int, bool]]:
    """For each file, whether each of its lines of code has run."""
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    for notes in folder.glob("CMakeFiles/*/src/**/*.gcno"):
        report = subprocess.run(["gcov", "--json-format", "--stdout", notes], capture_output=True, check=True).stdout
        for source in json.loads(report)["files"]:
            path = (folder / source["file"]).resolve()
            if path.is_relative_to(ROOT / "src"):
                lines = files[path.relative_to(ROOT)]
                for line in source["lines"]:
                    lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0
    return files


def list_gaps(lines: dict[int, bool]) -> str:
    gaps = [list(numbers) for has_run, numbers in groupby(sorted(lines), lines.get) if not has_run]
    return " ".join(f"{gap[0]}-{gap[-1]}" if len(gap) > 1 else str(gap[0]) for gap in gaps)


def print_row(name: str, lines: list[bool], gaps: str = "") -> None:
    print(f"{name:40} {sum(lines):5} of {len(lines):5} {sum(lines) / len(lines):7.1%}  {gaps}".rstrip())


def main() -> None:
    files = read_counts(Path(sys.argv[1]).resolve())
    if not files:
        sys.exit(f"{sys.argv[1]} holds no build with KEYLESS_COVERAGE")
    for path, lines in sorted(files.items()):
        if lines:
            print_row(str(path), list(lines.values()), list_gaps(lines))
    print_row("total", [has_run for lines in files.values() for has_run in lines.values()])


if __name__ == "__main__":
    main()
