"""Draws the plots of docs/benchmarks.md from the JSON of one or more runs."""

import argparse
import json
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
OURS = "#c2410c"
PEERS = ("#1d4ed8", "#0f766e", "#7e22ce", "#4d7c0f", "#57534e")
FIGURES = {"build": "Build", "loop_members": "Look-ups one at a time", "batch_members": "Look-ups in batches"}

Runs = list[dict[str, Any]]


@dataclass(frozen=True)
class Series:
    name: str
    color: str
    by_size: dict[int, dict[str, float]]


def _series(runs: Runs, kind: str, width: int) -> Iterator[Series]:
    """For integer keys on one thread. A library with no batch call has its loop stand in."""
    runs = [run for run in runs if (run["kind"], run["width"], run["sort"], run["threads"]) == (kind, width, "int", 1)]
    colors = iter(PEERS)
    for name, variants in LIBRARIES.items():
        by_size: dict[int, dict[str, float]] = {}
        for run in sorted(runs, key=lambda run: run["n"]):
            if run["contender"] in variants and "loop_members" in run["medians"]:
                best = by_size.setdefault(run["n"], {})
                for figure, value in {"batch_members": run["medians"]["loop_members"], **run["medians"]}.items():
                    best[figure] = min(value, best.get(figure, value))
        if by_size:
            yield Series(name, OURS if name.startswith("keyless") else next(colors), by_size)


def _style(series: Series) -> dict[str, Any]:
    marker = "o" if series.name == "keyless" else "D" if series.color == OURS else "s"
    return {"color": series.color, "marker": marker, "label": series.name}


def _draw_against_bits(axes: Any, every: list[Series], figure: str) -> None:
    n = max(every[0].by_size)
    for series in every:
        if n in series.by_size:
            axes.plot(series.by_size[n]["bits"], series.by_size[n][figure], linestyle="", ms=8, **_style(series))
    axes.margins(0.12)
    axes.set_xlabel(f"bits per key, for {n:,} keys")


def _draw_against_keys(axes: Any, every: list[Series], figure: str) -> None:
    for series in every:
        axes.plot([*series.by_size], [figures[figure] for figures in series.by_size.values()], **_style(series))
    axes.set(xscale="log", xlabel="keys")


def _draw(runs: Runs, tables: Any, draw: Any, path: Path) -> None:
    page, grid = pyplot.subplots(len(tables), 3, figsize=(11, 2.9 * len(tables)), layout="constrained", squeeze=False)
    for (title, kind, width), row in zip(tables, grid, strict=True):
        every = list(_series(runs, kind, width))
        for (figure, heading), axes in zip(FIGURES.items(), row, strict=True) if every else ():
            axes.set(yscale="log", title=heading)
            draw(axes, every, figure)
            axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(ticker.NullFormatter())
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
