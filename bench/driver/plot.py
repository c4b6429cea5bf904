"""Draws the plots of docs/benchmarks.md from the JSON of one or more runs."""

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import pyplot, ticker

from .options import BUILD_FOLDER, REPOSITORY

# Each table's title, kind and bits per cell.
TABLES = (("Minimal perfect hash", "mphf", 0), ("8-bit filter", "filter", 8), ("32-bit map", "map", 32))
# A library's variants share a name, and each figure is that of the best.
LIBRARIES = {
    "keyless": ["keyless"],
    "keyless peel": ["keyless-peel"],
    "keyless split": ["keyless-split"],
    "keyless bbhash": ["keyless-bbhash"],
    "PHastR": ["phastr", "phastr-xxh3", "phastr-array"],
    "PHast+": ["phast+"],
    "PtrHash": ["ptrhash", "ptrhash-parts"],
    "FMPH": ["fmph"],
    "BBHash": ["bbhash"],
    "binary fuse": ["fuse"],
    "VFilter": ["vfilter", "vfilter-shards", "vfilter-aug"],
    "VFunc": ["vfunc", "vfunc-shards", "vfunc-aug"],
    "RocksDB Ribbon": ["rocksdb-ribbon"],
}
LEAST_KEYS = 10**6
OURS = "#c2410c"
PEERS = ("#1d4ed8", "#0f766e", "#7e22ce", "#4d7c0f", "#57534e")
FIGURES = {
    "build": "Build",
    "loop_members": "Look-ups one at a time",
    "batch_members": "In batches, or else one at a time",
}

Runs = list[dict[str, Any]]


@dataclass(frozen=True)
class Series:
    name: str
    color: str
    by_size: dict[int, dict[str, float]]


def _series(runs: Runs, kind: str, width: int) -> Iterator[Series]:
    """For integer keys on one thread. A library with no batch call has its loop stand in."""
    runs = [run for run in runs if (run["kind"], run["width"], run["sort"], run["threads"]) == (kind, width, "int", 1)]
    medians = {(run["n"], run["contender"]): run["medians"] for run in runs}  # a later file takes precedence
    colors = iter(PEERS)
    for name, variants in LIBRARIES.items():
        by_size: dict[int, dict[str, float]] = {}
        for (n, contender), figures in sorted(medians.items()):
            if contender in variants and n >= LEAST_KEYS:
                best = by_size.setdefault(n, {})
                for figure, value in {"batch_members": figures.get("loop_members"), **figures}.items():
                    if value:
                        best[figure] = min(value, best.get(figure, value))
        if max(by_size, default=0) == max(n for n, _ in medians):
            yield Series(name, OURS if name.startswith("keyless") else next(colors), by_size)


def _style(series: Series) -> dict[str, Any]:
    style = {"color": series.color, "marker": "o" if series.color == OURS else "s", "label": series.name}
    style["marker"] = "D" if series.name == "keyless split" else style["marker"]
    is_other_method = series.name.startswith("keyless ")
    return {**style, "fillstyle": "none", "linestyle": ":"} if is_other_method else style


def _draw_against_bits(axes: Any, every: list[Series], figure: str) -> None:
    n = max(every[0].by_size)
    for series in every:
        figures = series.by_size[n]
        axes.plot(figures["bits"], figures.get(figure, math.nan), ms=8, **_style(series) | {"linestyle": ""})
    axes.margins(x=0.12)
    axes.set(xlabel=f"bits per key, for {n:,} keys", ylim=(0, 1.12 * axes.dataLim.ymax))


def _draw_against_keys(axes: Any, every: list[Series], figure: str) -> None:
    for series in every:
        times = [figures.get(figure, math.nan) for figures in series.by_size.values()]
        axes.plot([*series.by_size], times, **_style(series))
    axes.set(xscale="log", yscale="log", xlabel="keys")
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())


def _draw(runs: Runs, tables: Any, draw: Any, path: Path) -> None:
    page, grid = pyplot.subplots(
        len(tables), 3, figsize=(11, 2.9 * len(tables)), layout="constrained", squeeze=False, sharex="row"
    )
    for (title, kind, width), row in zip(tables, grid, strict=True):
        every = list(_series(runs, kind, width))
        for (figure, heading), axes in zip(FIGURES.items(), row, strict=True):
            draw(axes, every, figure)
            axes.set_title(heading, fontsize=11)
            axes.grid(alpha=0.3)
        row[0].set_ylabel(f"{title}\nns per key (lower is better)")
        row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    page.savefig(path, dpi=90)
    print(f"Wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run plot", description=__doc__)
    add = parser.add_argument
    add("json", nargs="*", type=Path, default=[BUILD_FOLDER / "results.json"], help="default: build-bench/results.json")
    add("--folder", type=Path, default=REPOSITORY / "docs/plots", help="default: docs/plots")
    options = parser.parse_args()
    runs = [run for path in options.json for run in json.loads(path.read_text())["runs"]]
    options.folder.mkdir(parents=True, exist_ok=True)
    _draw(runs, TABLES[:1], _draw_against_bits, options.folder / "mphf.png")
    _draw(runs, TABLES, _draw_against_bits, options.folder / "size.png")
    _draw(runs, TABLES, _draw_against_keys, options.folder / "scaling.png")


if __name__ == "__main__":
    main()
