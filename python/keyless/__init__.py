"""Read-only maps, filters and minimal perfect hashes that do not store their keys.

>>> ages = Map({"ada": 36, "alan": 41})
>>> ages["ada"], "bob" in ages
(36, False)
"""

from keyless._core import VERSION as __version__
from keyless._errors import ConflictError, DuplicateKeyError, Error, FormatError, LimitError
from keyless._tables import Filter, Map, PerfectHash, Table, import_bbhash, loads, open

__all__ = [
    "ConflictError",
    "DuplicateKeyError",
    "Error",
    "Filter",
    "FormatError",
    "LimitError",
    "Map",
    "PerfectHash",
    "Table",
    "__version__",
    "import_bbhash",
    "loads",
    "open",
]
