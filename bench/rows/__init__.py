"""The benchmarks. Modules here import PyPI packages lazily, so that rows can be listed before those are installed."""

import importlib
import pkgutil

from driver.row import ROWS, Row


def load() -> dict[str, Row]:
    """The rows that the modules of this folder declare."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return ROWS
