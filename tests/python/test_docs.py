"""The examples in the docs run, and the package documents itself."""

import inspect
import re
from pathlib import Path

import keyless
import pytest

from .support import run_script

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(folder, page):
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    assert blocks
    run_script("\n".join(blocks))


def test_every_public_name_has_a_docstring():
    assert (Path(keyless.__file__).parent / "py.typed").exists()
    for name in set(keyless.__all__) - {"__version__"}:
        item = getattr(keyless, name)
        assert item.__doc__, name
        if inspect.isclass(item) and issubclass(item, keyless.Table):
            assert [member for member in dir(item) if member[0] != "_" and not getattr(item, member).__doc__] == []
