"""Runs one row at one size. It has a process of its own, so its crash or its memory cannot affect another row."""

import pickle
import sys
from dataclasses import replace

import rows

from .measurement import save
from .row import Failure


def main() -> None:
    name, bench, path = pickle.load(sys.stdin.buffer)
    row, results = rows.load()[name], []
    try:
        for each in row.measure(bench):
            bound = each.bound if bench.n >= min(row.sizes) else None
            results.append(replace(each, row=name, n=bench.n, bound=bound))
            save(path, results)
    except Failure as failure:
        sys.exit(f"bench/run: {name}: {failure}")


if __name__ == "__main__":
    main()
