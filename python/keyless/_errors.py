"""The exceptions, and which one each of the library's failures raises."""

from typing import NoReturn


class Error(Exception):
    """The base of keyless's own exceptions. Most failures raise a standard one instead."""

    __module__ = "keyless"


class FormatError(Error, ValueError):
    """The data is not a table, is damaged, or is of a later version."""

    __module__ = "keyless"


class DuplicateKeyError(Error, ValueError):
    """A key is repeated in a way that `on_duplicate` does not allow.

    `positions` holds those of the two records, from 0. It is empty if the input could not be read again.
    """

    __module__ = "keyless"
    positions: tuple[int, ...] = ()


class LimitError(Error, ValueError):
    """There are too many keys, or they were chosen to collide."""

    __module__ = "keyless"


_IO = 3
_BY_STATUS: dict[int, type[Exception]] = {
    2: MemoryError,
    4: FormatError,
    5: DuplicateKeyError,
    6: OverflowError,
    7: LimitError,
}
_UNKNOWN_PLACE = 2**64 - 1


def raise_status(status: int, errno: int, message: bytes, places: tuple[int, int]) -> NoReturn:
    """Raises for a keyless_error."""
    text = message.decode(errors="replace")
    if status == _IO:
        raise OSError(errno, text) if errno else OSError(text)
    error = _BY_STATUS.get(status, ValueError)(text)
    if isinstance(error, DuplicateKeyError):
        error.positions = tuple(place for place in places if place != _UNKNOWN_PLACE)
    raise error
