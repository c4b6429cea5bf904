"""Builds tables from Spark DataFrames, and looks up their rows in tables. It needs the extra keyless[spark]."""

from keyless.spark._driver import build_filter, build_map, build_perfect_hash
from keyless.spark._lookups import prune, with_lookup

__all__ = ["build_filter", "build_map", "build_perfect_hash", "prune", "with_lookup"]
