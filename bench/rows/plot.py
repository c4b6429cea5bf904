"""Draws the plots of docs/benchmarks.md into build-bench/plots, from where --publish copies them."""

import math
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from driver.measurement import Measurement
from driver.needs import BUILD
from driver.row import Bench, Figures, require, row
lazy from matplotlib import pyplot, ticker

from . import contenders as c
from .contenders import Shape
from .harness import SIZES, TARGETS, Run, Target, heat_of, needs_of

TITLES = {Shape("mphf"): "Minimal perfect hash", Shape("filter", 8): "8-bit filter", Shape("map", 32): "32-bit map"}
PLOTTED = [
    (c.MPHF, (c.SPLIT, c.KEYLESS_BBHASH, c.PHASTR, c.PHAST_PLUS, c.PTRHASH_PARTS, c.FMPH, c.BBHASH)),
    (c.shapes("filter", 8), (c.PEEL, c.FUSE, c.ANY_VFILTER[1])),
    (c.shapes("map", 32), (c.PEEL, c.PHASTR_ARRAY, c.ANY_VFUNC[1])),
]
# Comparing look-ups has every figure of the contenders measured.
TARGETS["plots"] = tuple(Target("loop", None, peers, shapes=tables, types=("int",)) for tables, peers in PLOTTED)
NEEDS = replace(needs_of(TARGETS["plots"]), pypi=("matplotlib",))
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
OURS = "#c2410c"
PEERS = ("#1d4ed8", "#0f766e", "#7e22ce", "#4d7c0f", "#57534e")
HEADINGS = {
    "build": "Build",
    "loop_members": "Look-ups one at a time",
    "batch_members": "In batches, or else one at a time",
}

Runs = dict[Run, Figures]


@dataclass(frozen=True)
class Series:
    name: str
    color: str
    by_size: dict[int, dict[str, float]]


def _series(runs: Runs, shape: Shape) -> Iterator[Series]:
    """For integer keys on one thread. A library with no batch call has its loop stand in."""
    own = [run for run in runs if run.shape == shape and run.threads == 1 and runs[run]]
    medians = {(run.n, run.contender.name): runs[run] for run in own}
    colors = iter(PEERS)
    for name, variants in LIBRARIES.items():
        by_size: dict[int, dict[str, float]] = {}
        for (n, contender), figures in sorted(medians.items()):
            if contender in variants:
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


def _draw(runs: Runs, tables: list[Shape], draw: Any, path: Path) -> None:
    page, grid = pyplot.subplots(
        len(tables), 3, figsize=(11, 2.9 * len(tables)), layout="constrained", squeeze=False, sharex="row"
    )
    for shape, line in zip(tables, grid, strict=True):
        every = list(_series(runs, shape))
        for (figure, heading), axes in zip(HEADINGS.items(), line, strict=True):
            draw(axes, every, figure)
            axes.set_title(heading, fontsize=11)
            axes.grid(alpha=0.3)
        line[0].set_ylabel(f"{TITLES[shape]}\nns per key (lower is better)")
        line[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    page.savefig(path, dpi=90)


@row("plots", "The plots, for integers on one thread", NEEDS, SIZES)
def plots(bench: Bench) -> list[Measurement]:
    """Each size adds its runs to those of the sizes before it, and draws them all."""
    saved = bench.shared / "plotted.pickle"
    runs: Runs = pickle.loads(saved.read_bytes()) if saved.exists() else {}
    for shape in TITLES:
        heat = heat_of(bench, "int", shape)
        require(not heat.failures, "; ".join(heat.failures.values()))
        runs |= {run: figures for run, figures in heat.medians.items() if run.n == bench.n}
    saved.write_bytes(pickle.dumps(runs))
    folder = BUILD / "plots"
    folder.mkdir(exist_ok=True)
    _draw(runs, [Shape("mphf")], _draw_against_bits, folder / "mphf.png")
    _draw(runs, list(TITLES), _draw_against_bits, folder / "size.png")
    _draw(runs, list(TITLES), _draw_against_keys, folder / "scaling.png")
    return []
