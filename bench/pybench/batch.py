"""keyless's batch look-ups, beside the same call in C."""

import ctypes
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
from driver.row import require

from .checks import check_members
from .records import Records, string_buffers

MOST_KEYS = 10**6
PASSES = 7
KEYS_PER_PASS = 10**5  # a smaller batch is repeated


def _operation(job: str) -> tuple[str, Any]:
    """The name of the call, in Python and in C, and the type of its answers."""
    if job == "mphf":
        return "index_many", np.int64
    return ("get_many", np.uint64) if job.startswith("map") else ("contains_many", np.bool_)


def check_batch(table: Any, job: str, given: Records, columns: Records) -> None:
    """Checks every key of the build."""
    name, _ = _operation(job)
    check_members(job, columns, np.arange(len(columns.keys)), getattr(table, name)(given.keys))
    if job == "exclude":
        require(not table.contains_many(given.excluded).any(), "an excluded key is present")


def c_keys(column: Any, sort: str) -> Any:
    """An array of uint64_t, or of keyless_bytes that point into the column."""
    if sort == "int":
        return column.to_numpy()
    offsets, data = string_buffers(column)
    return np.column_stack([offsets[:-1] + data.address, np.diff(offsets)])


def _c_call(path: str, table: Any, job: str, sort: str, keys: Any) -> Callable[[int], Any]:
    """Returns a function that answers for the first n keys in a new array, from a copy of the table."""
    library, content, handle = ctypes.CDLL(path), bytes(table), ctypes.c_void_p()
    status = library.keyless_copy(content, ctypes.c_size_t(len(content)), 0, ctypes.byref(handle), None)
    require(status == 0, f"{path} cannot read the package's table; build both from the same sources")
    name, dtype = _operation(job)
    function = getattr(library, f"keyless_{name}_{'u64' if sort == 'int' else 'bytes'}")
    found = [None] if name == "get_many" else []
    function.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t] + [ctypes.c_void_p] * (1 + len(found))
    function.restype = None
    pointer = keys.ctypes.data_as(ctypes.c_void_p)  # keeps the array alive

    def call(n: int) -> Any:
        answers = np.empty(n, dtype)
        function(handle, pointer, n, answers.ctypes.data, *found)
        return answers

    return call


def time_batch(table: Any, job: str, sort: str, keys: Any, column: Any, library: str) -> dict[str, float]:
    n = min(len(column), MOST_KEYS)
    in_python = partial(getattr(table, _operation(job)[0]), keys[:n], threads=1)
    in_c = _c_call(library, table, job, sort, c_keys(column[:n], sort))
    require(np.array_equal(in_python(), in_c(n)), "Python and C disagree")
    repeats = max(1, KEYS_PER_PASS // n)
    calls = (in_python, partial(in_c, n), partial(in_c, 0))
    passes = [[timeit.timeit(call, number=repeats) * 1e9 / (repeats * n) for call in calls] for _ in range(PASSES)]
    python, c, overhead = map(statistics.median, zip(*passes, strict=True))
    return {"batch": python, "batch_c": c - overhead}
