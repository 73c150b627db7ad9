"""Turns what callers have (NumPy numbers and dtypes, PyOpenCL devices) into the protocol's JSON."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

from ._errors import InputError

Json = dict[str, Any]
Value = bool | int | float | str
Problem = Mapping[str, object]

# OpenCL's scalar types, and NumPy's names for them.
NUMPY_NAMES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}
_OPENCL_NAMES = {numpy: opencl for opencl, numpy in NUMPY_NAMES.items()} | {"bfloat16": "bfloat16"}


class OpenCLDevice(Protocol):
    @property
    def max_compute_units(self) -> int: ...


Device = int | str | Mapping[str, object] | OpenCLDevice | None


def plain(name: str, value: Any) -> Value:
    """A NumPy dtype becomes the name of its OpenCL type."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, int | str) or isinstance(value, float) and math.isfinite(value):
        return value
    numpy_name = str(getattr(value, "__name__", value)).removeprefix("torch.")
    if numpy_name in _OPENCL_NAMES:
        return _OPENCL_NAMES[numpy_name]
    raise InputError(f"{name} must be a finite number, a boolean or a string, not {value!r:.80}")


def plain_values(*mappings: Problem | None) -> dict[str, Value]:
    return {name: plain(name, value) for each in mappings if each for name, value in each.items()}


def plain_device(device: Any) -> Value | Json | None:
    if device is None:
        return None
    if isinstance(device, Mapping):
        return dict(device)
    if hasattr(device, "max_compute_units"):
        return opencl_identity(device)
    return plain("device", device)


def opencl_identity(device: Any) -> Json:
    return {
        "platform": device.platform.name.strip(),
        "vendor": device.vendor.strip(),
        "name": device.name.strip(),
        "compute_units": device.max_compute_units,
        "driver": device.driver_version.strip(),
    }


def given(**params: object) -> Json:
    """The params of a request, less those that are None."""
    return {name: value for name, value in params.items() if value is not None}


def word(value: Value) -> str:
    """As the command line spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def assignments(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}={word(value)}" for name, value in values.items()]
