"""The caller's arrays. Only these functions need NumPy, and only when they are given an array."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._errors import InputError
from .._values import NUMPY_NAMES

Array = Any


def host_array(name: str, value: Any) -> Array:
    """A NumPy array with the values of one of NumPy, PyTorch, CuPy or PyOpenCL."""
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if str(value.dtype) == "torch.bfloat16" else value
    elif hasattr(value, "dtype") and hasattr(value, "get"):
        value = value.get()
    if np.ma.is_masked(value):
        raise InputError(f"{name} is masked, and only a host script's reference may be")
    array = np.asarray(value)
    if array.dtype.kind not in "biufcV":
        raise InputError(f"{name} must be an array of numbers or structs, not {value!r:.80}")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def data_of(option: str, given: Mapping[str, object] | None) -> dict[str, Path | Array]:
    """Each buffer's `.npy` file or array."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{option} must be a dict with an array or a .npy file for each buffer")
    return {
        name: Path(value)
        if isinstance(value, str | os.PathLike)
        else _as_pairs(host_array(f"{option}[{name!r}]", value))
        for name, value in (given or {}).items()
    }


def _as_pairs(array: Array) -> Array:
    """A kernel has complex numbers as vectors of two."""
    if array.dtype.kind != "c":
        return array
    return array.ravel().view(array.real.dtype).reshape(*array.shape, 2)


def rounded_to(type_name: object, data: Path | Array) -> Path | Array:
    """Expected values in the buffer's own type, since a reference often has a wider one.

    Integers that would change stay as they are, for the daemon to refuse.
    """
    lane = NUMPY_NAMES.get(str(type_name).rstrip("123468"))
    if isinstance(data, Path) or lane is None:
        return data
    if data.dtype.kind == "f" and lane.startswith("float"):
        return data.astype(lane, copy=False)
    if data.dtype.kind in "biu" and (data.astype(lane) == data).all():
        return data.astype(lane)
    return data


def label_of(hashes: Mapping[str, Mapping[str, str]]) -> str:
    """A `data` label that is the same for the same uploads."""
    entries = sorted((key, *entry) for key, each in hashes.items() for entry in each.items())
    return hashlib.sha256(repr(entries).encode()).hexdigest()[:8]
