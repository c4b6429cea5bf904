"""Times every kind and method through C, the command line and Python, and shows the widest gaps to C."""

import argparse
import filecmp
import os
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from driver.machine import describe_machine
from driver.options import BUILD_FOLDER, names_among, parse_counts
from driver.report import format_number, print_table, save_json
from pybench.checks import require

from .inputs import SORTS, make_records
from .interfaces import INTERFACES, Shape

TABLES = {
    **{f"mphf-{method}": Shape("mphf", method) for method in ("sweep", "bbhash")},
    **{f"filter-{method}": Shape("filter", method) for method in ("ribbon", "slots", "peel")},
    **{f"map-{method}": Shape("map", method) for method in ("slots", "ribbon", "peel", "entropy", "cascade")},
    **{f"mutable-{method}": Shape("map", method, mutable=True) for method in ("slots", "peel")},
}
FIGURES = ("build", "open", "hit", "miss", "single", "set")
SIZES = "10,1e3,1e5,3e6,7e7"
WORST = 8


def _measure(n: int, sort: str, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder, records = Path(name), make_records(SORTS[sort], n)
        interfaces = {name: INTERFACES[name](records, folder) for name in options.interfaces}
        os.sync()
        for table in options.tables:
            paths = [folder / f"{name}.kl" for name in interfaces]
            for (name, interface), path in zip(interfaces.items(), paths, strict=True):
                figures = interface.measure(TABLES[table], path)
                yield {"n": n, "sort": sort, "table": table, "interface": name, **figures}
                require(filecmp.cmp(path, paths[0], shallow=False), f"the interfaces give other bytes for {table}")


def _print_worst(runs: list[dict[str, Any]], n: int) -> None:
    in_c = {(run["sort"], run["table"]): run for run in runs if run["n"] == n and run["interface"] == "c"}
    gaps = [
        (run[figure] / base[figure], run["interface"], run["sort"], run["table"], figure)
        for run, figure in product(runs, FIGURES)
        if run["n"] == n and figure in run and (base := in_c.get((run["sort"], run["table"]))) and base is not run
    ]
    if gaps:
        print(f"The widest gaps to C, n = {n:,}")
        print_table([[format_number(ratio, "x"), *names] for ratio, *names in sorted(gaps, reverse=True)[:WORST]])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run grid", description=__doc__)
    for name, names in (("--tables", [*TABLES]), ("--sorts", [*SORTS]), ("--interfaces", [*INTERFACES])):
        parser.add_argument(name, type=names_among(names), default=names, help=", ".join(names))
    parser.add_argument("--sizes", type=parse_counts, default=SIZES, help="numbers of records (default: %(default)s)")
    parser.add_argument("--json", type=Path, default=BUILD_FOLDER / "grid.json", help="default: build-bench/grid.json")
    options = parser.parse_args()
    print("Nanoseconds: per record to build and to open, and per key asked for the rest.\n")
    runs: list[dict[str, Any]] = []
    for n, sort in product(options.sizes, options.sorts):
        if n <= SORTS[sort].largest:
            more = list(_measure(n, sort, options))
            lines = [[run["table"], run["interface"], *(format_number(run.get(f)) for f in FIGURES)] for run in more]
            print_table([[f"{sort}, n = {n:,}", "", *FIGURES], *lines])
            runs += more
    for n in options.sizes:
        _print_worst(runs, n)
    save_json(options.json, {"machine": describe_machine(), "runs": runs})


if __name__ == "__main__":
    main()
