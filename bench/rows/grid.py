"""Every kind and method through C, the command line and Python, on inputs that nothing was tuned to."""

import filecmp
import os
from collections.abc import Iterator
from functools import partial

from driver.measurement import Measurement
from driver.needs import Needs
from driver.row import NS, Bench, require, row
lazy from grid.inputs import SORTS, make_records
lazy from grid.interfaces import INTERFACES, Shape

NEEDS = Needs(cmake=("bench-grid", "keyless_cli"), debian=("wamerican-insane",), pypi=("keyless", "pyarrow"))
SIZES = (10, 10**3, 10**5, 3 * 10**6, 7 * 10**7)
KEYS = {
    "sequence": "the integers from 0",
    "kmers": "the 31-mers of one sequence, as text",
    "words": "English words, and then pairs of them",
    "urls": "URLs of about 55 bytes",
    "long": "keys of 1,000 bytes that differ only at their ends",
    "repeats": "integers, of which half come twice",
}
METHODS = {
    "mphf": ("sweep", "bbhash"),
    "filter": ("ribbon", "slots", "peel"),
    "map": ("slots", "ribbon", "peel", "entropy", "cascade"),
    "mutable": ("slots", "peel"),
}


def _measure(keys: str, bench: Bench) -> Iterator[Measurement]:
    records = make_records(SORTS[keys], bench.n)
    interfaces = {name: interface(records, bench.work) for name, interface in INTERFACES.items()}
    paths = {name: bench.work / f"{name}.kl" for name in interfaces}
    os.sync()
    for kind, method in ((kind, method) for kind, methods in METHODS.items() for method in methods):
        shape = Shape("map", method, mutable=True) if kind == "mutable" else Shape(kind, method)
        results = bench.race({name: partial(each.measure, shape, paths[name]) for name, each in interfaces.items()})
        is_same = all(filecmp.cmp(path, paths["C"], shallow=False) for path in paths.values())
        require(is_same, f"the interfaces give other bytes for {shape}")
        in_c = results.pop("C")
        for name, figures in results.items():
            for figure, value in figures.items():
                yield Measurement(f"{figure}, {kind} by {method}, {name}", NS, value, "C", in_c[figure])


for _keys, _about in KEYS.items():
    _sizes = SIZES[:-1] if _keys == "long" else SIZES
    row(f"grid-{_keys}", f"Every method and interface, on {_about}", NEEDS, _sizes)(partial(_measure, _keys))
