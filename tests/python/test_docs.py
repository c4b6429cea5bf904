"""The package documents itself."""

import inspect
from pathlib import Path

import keyless


def test_every_public_name_has_a_docstring():
    assert (Path(keyless.__file__).parent / "py.typed").exists()
    for name in set(keyless.__all__) - {"__version__"}:
        item = getattr(keyless, name)
        assert item.__doc__, name
        if inspect.isclass(item) and issubclass(item, keyless.Table):
            assert [member for member in dir(item) if member[0] != "_" and not getattr(item, member).__doc__] == []
