"""Checks the answers."""

from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
from driver.row import require

from .records import Records


def check_members(job: str, columns: Records, rows: Any, answers: Any) -> None:
    """`answers` are for the keys in those rows, which may repeat."""
    answers = np.asarray(answers, np.uint64)
    if job == "mphf":
        n = len(columns.keys)
        require(answers.max() < n, "a number is out of range")
        owners = np.empty(n, np.int64)
        owners[answers] = rows
        require(np.array_equal(owners[answers], rows), "two keys have the same number")
    elif columns.values is None:
        require(answers.all(), "a member is absent")
    else:
        require(np.array_equal(answers, columns.values.to_numpy()[rows]), "a value is wrong")
