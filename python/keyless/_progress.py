"""A line of progress on standard error, for long builds on a terminal or in a notebook."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

_PATIENCE = 1.0  # seconds before anything is drawn
_BAR = 24


class Progress:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._drawn = 0

    def __call__(self, phase: str, done: int, total: int) -> None:
        seconds = time.monotonic() - self._start
        if seconds < _PATIENCE:
            return
        amount = f"[{'#' * (_BAR * done // total):-<{_BAR}}] {100 * done // total}%" if total else f"{done:,} records"
        self._draw(f"keyless: {phase} {amount} {seconds:.0f} s")

    def erase(self) -> None:
        if self._drawn:
            self._draw("", "\r")

    def _draw(self, line: str, end: str = "") -> None:
        with suppress(AttributeError, OSError, ValueError):  # a stream that is replaced or closed must not cost a build
            if sys.stderr.isatty() or "ipykernel" in sys.modules:
                print(f"\r{line:<{self._drawn}}", end=end, file=sys.stderr, flush=True)
                self._drawn = len(line)


@contextmanager
def show_progress(keywords: Mapping[str, Any]) -> Iterator[Progress | None]:
    progress = Progress()
    try:
        yield None if keywords.get("quiet") else progress
    finally:
        progress.erase()
