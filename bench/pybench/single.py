"""One look-up at a time, in a loop as a user would write it."""

import statistics
import timeit
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
from driver.row import require

from .checks import check_members
from .contenders import FILTER_RATE
from .records import Records, random_column, to_list

PROBES = 10**5
PASSES = 3
OTHERS_SEED = 10**6  # above the seed of any build


def _look_up(expression: str, table: Any, probes: list[Any]) -> tuple[float, Any]:
    """Returns nanoseconds per key, and the answers from a second pass."""
    names = {"given": (table, probes)}
    seconds = timeit.timeit(f"for key in probes: {expression}", "table, probes = given", number=1, globals=names)
    answers = eval(f"[{expression} for key in probes]", {"table": table, "probes": probes})
    return seconds * 1e9 / len(probes), answers


def _other_keys(columns: Records, sort: str, number: int) -> Any:
    if columns.excluded is None:
        return to_list(random_column(sort, PROBES, OTHERS_SEED + number))
    return to_list(columns.excluded.take(np.random.default_rng(number).integers(len(columns.excluded), size=PROBES)))


def time_single(
    table: Any, method: str | None, job: str, sort: str, keys: list[Any], columns: Records
) -> dict[str, float]:
    is_filter = job in ("filter", "exclude")
    expression = "table(key)" if method else "key in table" if is_filter else "table[key]"
    table = getattr(table, method) if method else table
    generator = np.random.default_rng(0)
    passes: dict[str, list[float]] = {}
    for number in range(PASSES):
        for name in ("equal", "same"):
            rows = generator.integers(len(keys), size=PROBES)
            probes = to_list(columns.keys.take(rows)) if name == "equal" else [keys[row] for row in rows.tolist()]
            time, answers = _look_up(expression, table, probes)
            check_members(job, columns, rows, answers)
            passes.setdefault(name, []).append(time)
        if is_filter:
            time, answers = _look_up(expression, table, _other_keys(columns, sort, number))
            rate = sum(answers) / PROBES
            require(rate <= (2 * FILTER_RATE if job == "filter" else 0), f"{rate:.2%} of other keys are present")
            passes.setdefault("others", []).append(time)
            passes.setdefault("fp_percent", []).append(100 * rate)
    return {name: statistics.median(figures) for name, figures in passes.items()}
