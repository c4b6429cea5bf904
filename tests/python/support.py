"""The table of cases, and what several test modules share."""

import random
import subprocess
import sys
import textwrap

import keyless
import pytest

TIMEOUT = 120  # seconds; it turns a hang into a failure


METHODS = {
    keyless.Map: ["auto", "slots", "ribbon", "peel", "entropy", "cascade"],
    keyless.Filter: ["auto", "slots", "ribbon", "peel"],
    keyless.PerfectHash: ["auto", "sweep", "bbhash", "split"],
}
KINDS = {keyless.Map: "map", keyless.Filter: "filter", keyless.PerfectHash: "mphf"}

every_kind = pytest.mark.parametrize("kind", KINDS, ids=KINDS.values())
every_method = pytest.mark.parametrize(
    ("kind", "method"),
    [pytest.param(kind, method, id=f"{KINDS[kind]}-{method}") for kind in METHODS for method in METHODS[kind]],
)


def build(kind, keys, **options):
    """A table of any kind with a check that no test will see fail. A map's values are 0, 1, 2, 0, 1..."""
    options.setdefault("fp_rate", 2**-32)
    if kind is keyless.Map:
        return kind(keys, [place % 3 for place in range(len(keys))], **options)
    return kind(keys, **options)


def check(table, keys):
    """Checks the single and batch answers of a table that `build` made from these distinct keys."""
    assert len(table) == len(keys)
    assert all(key in table for key in keys)
    assert table.contains_many(keys).tolist() == [True] * len(keys)
    if isinstance(table, keyless.Map):
        assert [table[key] for key in keys] == table.get_many(keys).tolist() == [n % 3 for n in range(len(keys))]
    if isinstance(table, keyless.PerfectHash):
        numbers = [table[key] for key in keys]
        assert numbers == table.index_many(keys).tolist()
        assert sorted(numbers) == list(range(len(keys)))


def words(count):
    return [f"key-{number}" + "é" * (number % 11) for number in range(count)]


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def script(code):
    return [sys.executable, "-W", "error", "-c", textwrap.dedent(code)]


def run_script(code, **options):
    """What the code prints in a new interpreter, where it must succeed with nothing on standard error."""
    result = subprocess.run(script(code), capture_output=True, text=True, timeout=TIMEOUT, check=False, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


class Arrow:
    """Offers only the PyCapsule method of an Arrow object, so that there is no other way to read it."""

    def __init__(self, source):
        name = "__arrow_c_array__" if hasattr(source, "__arrow_c_array__") else "__arrow_c_stream__"
        setattr(self, name, getattr(source, name))
