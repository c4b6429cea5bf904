"""A build's `output`: the table is streamed to a file, and comes back mapped."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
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
        keys = len(_core.open_table((_core.Table,) * len(_core.KINDS), output, False, False))
    except (FormatError, OSError):
        return
    if keys and is_input_empty():
        raise ValueError(
            f"the input has no records, so {output} keeps its {keys:,} key{'s' * (keys != 1)}; "
            "to empty it, build without output and call save()"
        )


class Draft:
    """The name under which a build writes its table and maps it, before the file takes the output's place.

    Mapping the output itself could give the table of another writer, who has replaced it in the meantime.
    """

    def __init__(self, path: str) -> None:
        self.path = os.fsencode(path)
        self._has_model = False

    def imitate(self, old: os.stat_result) -> None:
        """The library gives a table the permissions of the file that it replaces, so an empty model stands in."""
        file = os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
        self._has_model = True
        try:
            for owner in (-1, old.st_uid):  # a member may keep the group, and only root the owner
                with suppress(OSError):
                    os.fchown(file, owner, old.st_gid)
            mode = old.st_mode & 0o777
            if os.fstat(file).st_gid != old.st_gid:  # another group gets no more than anyone does
                mode = mode & 0o707 | (mode & 0o007) << 3
            with suppress(OSError):
                os.fchmod(file, mode)
        finally:
            os.close(file)

    def drop_model(self) -> None:
        """Call this once the library reads records. It has seen the empty file, which a kill must not leave behind."""
        if self._has_model:
            self._has_model = False
            os.unlink(self.path)


def _sync_folder(path: str) -> None:
    with suppress(PermissionError):  # a folder may be writable but not readable
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some file systems cannot
                raise
        finally:
            os.close(folder)


@contextmanager
def _replacing(output: str) -> Iterator[Draft]:
    target = os.path.realpath(output)
    folder = os.path.dirname(target)
    name = os.path.join(folder, f".keyless-{os.urandom(8).hex()}")
    draft = Draft(name)
    try:
        with suppress(FileNotFoundError):
            old = os.stat(output)
            if not stat.S_ISREG(old.st_mode):
                raise OSError(f"cannot write {output}: it is not a regular file")
            draft.imitate(old)
        yield draft
        os.replace(name, target)
        _sync_folder(folder)
    except OSError as error:
        if name not in str(error):
            raise
        raise OSError(error.errno, f"cannot write {output}: {os.strerror(error.errno or errno.EIO)}") from None
    finally:
        with suppress(OSError):
            os.unlink(name)


_IN_MEMORY = nullcontext(Draft(""))


def replacing(output: str | None) -> AbstractContextManager[Draft]:
    """Moves the draft to `output` if the block succeeds. With no output, the draft's path is empty."""
    return _IN_MEMORY if output is None else _replacing(output)
