"""The package's own exceptions, which the extension raises."""


class Error(Exception):
    """The base of keyless's own exceptions. Most failures raise a standard one instead."""

    __module__ = "keyless"


class FormatError(Error, ValueError):
    """The data is not a table or a patch, is damaged, or is of a later version."""

    __module__ = "keyless"


class DuplicateKeyError(Error, ValueError):
    """A key is repeated in a way that `on_duplicate` does not allow.

    `positions` holds those of the two records, from 0. It is empty if the input could not be read again.
    """

    __module__ = "keyless"
    positions: tuple[int, ...] = ()


class ConflictError(Error, ValueError):
    """A patch is for another table or another state of this one, or an update's `output` does not hold its table."""

    __module__ = "keyless"


class LimitError(Error, ValueError):
    """There are too many keys, or they were chosen to collide."""

    __module__ = "keyless"
