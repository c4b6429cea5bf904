"""A build's `output`: the table is streamed to a file, and comes back mapped."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from keyless import _core
from keyless._errors import FormatError


def read_output(keywords: Mapping[str, Any]) -> str | None:
    output = keywords.get("output")
    if output is not None and not os.fspath(output):
        raise ValueError("output must name a file")
    return None if output is None else os.fsdecode(output)


def refuse_emptying(output: str | None, is_input_empty: Callable[[], bool]) -> None:
    """An input with no records is more often a step that failed than a wish to empty a table in use."""
    if output is None or not os.path.isfile(output):
        return
    try:
        table = _core.open_table((_core.Table,) * len(_core.KINDS), output, False, False)
    except FormatError, OSError:
        return
    if table and is_input_empty():
        keys = f"{len(table):,} key{'s' * (len(table) != 1)}" if len(table) else "keys"
        raise ValueError(
            f"the input has no records, so {output} keeps its {keys}; to empty it, build without output and call save()"
        )
