"""Checks the package with nothing but its dependencies installed, so that it can run on any platform."""

import tempfile
from pathlib import Path

import keyless
import numpy as np

golden = sorted((Path(__file__).parents[1] / "format" / "golden").glob("v*/*.kl"))
assert golden
for path in golden:
    content = bytearray(path.read_bytes())
    assert len(keyless.open(path)) == len(keyless.loads(bytes(content)))
    content[len(content) // 2] ^= 1
    try:
        keyless.loads(bytes(content))
    except keyless.FormatError:
        continue
    raise AssertionError(f"a damaged copy of {path} was opened")

keys = np.arange(300_000, dtype=np.uint64) * 7
with tempfile.TemporaryDirectory() as folder:
    keyless.Map(keys, keys % 251, threads=2).save(Path(folder) / "table.kl")
    table = keyless.open(Path(folder) / "table.kl")
    assert np.array_equal(table.get_many(keys), keys % 251)
    assert 1 not in table

assert keyless.Map({"ada": "Lovelace", "émilie": "du Châtelet"})["émilie"] == "du Châtelet"
print(f"passed: {len(golden)} golden files open, their damaged copies do not, and new tables answer")
