"""A Plan's images, as PyOpenCL knows them."""

import pyopencl as cl

from .._errors import InputError
from .._values import Json

_CHANNEL_TYPES = {
    "float": "FLOAT",
    "half": "HALF_FLOAT",
    "int": "SIGNED_INT32",
    "uint": "UNSIGNED_INT32",
    "short": "SIGNED_INT16",
    "ushort": "UNSIGNED_INT16",
    "char": "SIGNED_INT8",
    "uchar": "UNSIGNED_INT8",
    "unorm8": "UNORM_INT8",
    "unorm16": "UNORM_INT16",
    "snorm8": "SNORM_INT8",
    "snorm16": "SNORM_INT16",
}


def image_format(image: Json) -> cl.ImageFormat:
    return cl.ImageFormat(
        getattr(cl.channel_order, image["channels"].upper()),
        getattr(cl.channel_type, _CHANNEL_TYPES[image["type"]]),
    )


def image_sides(name: str, image: Json, value: object) -> tuple[int, ...]:
    """Width first. Raises InputError unless `value` is an image of that kind and format."""
    dimensions = len(image["extent"])
    wanted = f"{dimensions}-D {image['channels']} {image['type']}"
    if not isinstance(value, cl.Image):
        raise InputError(f"{name} must be a pyopencl.Image ({wanted}), not {type(value).__name__}")
    sides = (value.width, value.height, value.depth)
    kind = getattr(cl.mem_object_type, f"IMAGE{dimensions}D")
    if value.type != kind or value.format != image_format(image):
        given = " x ".join(str(side) for side in sides if side)
        raise InputError(f"{name} is {given} {value.format}, and the Problem needs {wanted}")
    return sides[:dimensions]
