"""A script's list of arguments, as a Spec's buffers and scalars."""

import keyword
import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .._errors import InputError
from .._tuning.arrays import Array, host_array
from .._tuning.signature import declarations, declared_type
from .._values import NUMPY_NAMES, plain

_RESERVED = {"i", "null", "true", "false", *NUMPY_NAMES}


class Argument:
    """A scalar, or an array. The device gets an array's bytes in the order that they have."""

    def __init__(self, place: str, name: str, given: Any, read_only: bool = False) -> None:
        if not hasattr(given, "dtype"):
            raise InputError(
                f"{place} must be a NumPy array, or a NumPy scalar such as np.int32(1), "
                f"not {given!r:.80}"
            )
        self.name = name
        self.given = given
        self.read_only = read_only
        self.is_scalar = isinstance(given, np.generic)
        self.array = host_array(place, given)
        self._order: Any = "F" if np.isfortran(self.array) else "C"
        dtype = self.array.dtype
        is_plain = dtype.name in NUMPY_NAMES.values()
        self._lane = dtype if is_plain else self.array.real.dtype if dtype.kind == "c" else "uint8"
        self.lanes = self._lanes(self.array)
        self.type = plain(place, self.lanes.dtype)

    def expected(self, place: str, answer: Any) -> Array:
        """The lanes that the buffer must hold."""
        array = host_array(place, answer)
        if array.size != self.array.size:
            raise InputError(f"{place} has {array.size} values, and its argument {self.array.size}")
        converted = array.astype(self.array.dtype, copy=False)
        if converted.dtype.kind in "biu" and not np.allclose(converted, array):
            raise InputError(f"{place} has values that its argument, of {converted.dtype}, cannot")
        return self._lanes(converted.reshape(self.array.shape))

    def restored(self, content: Any) -> Array:
        """A buffer's bytes in the argument's type and shape."""
        values = np.frombuffer(content, self.array.dtype).copy()
        return values.reshape(self.array.shape, order=self._order)

    def _lanes(self, array: Array) -> Array:
        return array.ravel(self._order).view(self._lane)


def read_arguments(
    kernel_name: str, code: str, given: Sequence[Any], taken: Collection[str]
) -> list[Argument]:
    """They have the source's names where those can be read, and are not `taken`."""
    if not isinstance(given, list | tuple):
        raise InputError(f"arguments must be a list, not {given!r:.80}")
    declared = declarations(kernel_name, code, len(given))
    arguments = []
    for index, (value, declaration) in enumerate(zip(given, declared, strict=True)):
        name = "".join(re.findall(r"[\s*]([A-Za-z]\w*)\s*$", declaration, re.ASCII))
        if not name or name in taken or name in _RESERVED or keyword.iskeyword(name):
            name = f"argument_{index}"
        read_only = re.match(r"[^*]*\b(const|constant|__constant)\b[^*]*\*", declaration)
        arguments.append(Argument(f"arguments[{index}]", name, value, bool(read_only)))
        if _is_other_type(declaration, arguments[-1].array.dtype):
            warnings.warn(
                f"arguments[{index}] is {arguments[-1].array.dtype}, "
                f"but the kernel takes {' '.join(declaration.split())}",
                stacklevel=4,
            )
    return arguments


def _is_other_type(declaration: str, dtype: np.dtype[Any]) -> bool:
    """Signs are not compared, and a pointer to `char` may stand for any bytes."""
    name = declared_type(declaration)
    if name is None or name.endswith("char") or dtype.kind not in "iuf":
        return False
    declared = np.dtype(NUMPY_NAMES[name])
    return (declared.itemsize, declared.kind == "f") != (dtype.itemsize, dtype.kind == "f")
