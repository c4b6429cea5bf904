"""The dtype of answers that are mixed with a default."""

import math
import numbers
import struct
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

_WIDTHS = (8, 16, 32, 64)
_RANGES = (
    {"bool": range(2)}
    | {f"int{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in _WIDTHS}
    | {f"uint{bits}": range(2**bits) for bits in _WIDTHS}
)
_FLOAT_FORMATS = {"float16": "<e", "float32": "<f", "float64": "<d"}
_EXACT_IN_FLOAT64 = range(-(2**53), 2**53 + 1)


def _as_number(default: object) -> int | float | None:
    """The int or float that equals the default, if there is one."""
    if type(default) is int or type(default) is float:
        return default
    if isinstance(default, numbers.Integral | np.bool_):
        return int(default)
    if isinstance(default, numbers.Real) and (float(default) == default or math.isnan(default)):
        return float(default)
    return None


def _is_exact(number: float, dtype: str) -> bool:
    code = _FLOAT_FORMATS[dtype]
    try:
        return bool(struct.unpack(code, struct.pack(code, float(number)))[0] == number or math.isnan(number))
    except OverflowError:
        return False


def holds(dtype: str, number: float) -> bool:
    """Whether the dtype holds the number exactly. A float is no integer here, even if it is whole."""
    if dtype in _FLOAT_FORMATS:
        return _is_exact(number, dtype)
    return isinstance(number, int) and number in _RANGES[dtype]


def fit_default(dtype: str, default: object) -> tuple[str, int] | None:
    """A dtype that holds the default and any value of `dtype`, and the default as the library would pass a value."""
    number = _as_number(default)
    if number is None:
        return None
    if dtype in _FLOAT_FORMATS:
        wider = dtype if _is_exact(number, dtype) else "float64" if _is_exact(number, "float64") else None
        return (wider, int.from_bytes(struct.pack("<d", number), "little")) if wider else None
    if dtype not in _RANGES or not isinstance(number, int):
        return None
    if number in _RANGES[dtype]:
        return dtype, number % 2**64
    return ("int64", number % 2**64) if dtype != "uint64" and number in _RANGES["int64"] else None


def _widen_integers(values: NDArray[Any], number: float) -> NDArray[Any]:
    least, greatest = int(values.min(initial=0)), int(values.max(initial=0))
    if isinstance(number, float):
        is_exact = least in _EXACT_IN_FLOAT64 and greatest in _EXACT_IN_FLOAT64
        return values.astype("float64" if is_exact else object)
    for dtype in ("int64", "uint64"):
        if all(each in _RANGES[dtype] for each in (least, greatest, number)):
            return values.view(dtype) if values.itemsize == 8 else values.astype(dtype)
    return values.astype(object)


def merge_default(values: NDArray[Any], absent: NDArray[Any], default: object) -> NDArray[Any]:
    """Puts in a default that fit_default could not place. The dtype is one that holds it and these very values."""
    number = _as_number(default)
    if number is not None and values.dtype.kind in "biu":
        values = _widen_integers(values, number)
    else:
        values = values.astype(object, copy=False)
    filler = np.empty(1, values.dtype)  # a default that is a sequence must not be spread over the positions
    filler[0] = default if values.dtype == object else number
    values[absent] = filler
    return values
