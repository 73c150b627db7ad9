"""Does with ktuned.cupy what client.cpp does. Its first word names whose arrays it takes."""

import ctypes
import json
import sys

import numpy as np

from ktuned import Bundle, InputError
from ktuned.cupy import Kernel

N = 20_000


class FakeArray:
    """The fake driver's memory is the host's, so a NumPy array can lie in it."""

    def __init__(self, view):
        self.view = view
        self.__cuda_array_interface__ = view.__array_interface__

    def __getitem__(self, part):
        return FakeArray(self.view[part])

    def __setitem__(self, part, other):
        self.view[part] = other.view


def on_fake_card(array):
    driver, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxPushCurrent_v2(context)
    assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(array.nbytes)) == 0
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    view = np.frombuffer((ctypes.c_char * array.nbytes).from_address(address.value), array.dtype)
    view[:] = array
    return FakeArray(view)


def converters(library):
    """To the device and back. A stream of the library's own becomes its current one."""
    if library == "cupy":
        import cupy

        cupy.cuda.Stream(non_blocking=True).use()
        return cupy.asarray, cupy.asnumpy
    if library == "torch":
        import torch

        torch.cuda.set_stream(torch.cuda.Stream())
        return lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy()
    return on_fake_card, lambda array: array.view


to_device, to_host = converters(sys.argv[1])
x = to_device(np.fromfile("x.bin", np.float32))
y = to_device(np.zeros(N, np.float32))
w = to_device(np.float32([1, 2, 3, 4]))

spec = Bundle(sys.argv[2])["scale"] if sys.argv[2:] else "scale.toml"
scale = Kernel(None, spec, n=N)
print("source:", scale.answer.source)
print("config:", json.dumps(dict(scale.answer), sort_keys=True))
for name, arguments in {
    "unset": {"x": x, "w": w},
    "short": {"y": y[1:]},
    "dtype": {"y": to_device(np.zeros(N))},
    "gaps": {"y": y[::2]},
    "host": {"y": np.zeros(N, np.float32)},
}.items():
    try:
        scale(**arguments)
    except InputError as error:
        print(f"{name}: {error}")
scale(y=y, alpha=2)
to_host(y).tofile("first.bin")

w[:] = to_device(np.float32([4, 3, 2, 1]))
scale(w=w)
to_host(y).tofile("second.bin")

scale.refresh(n=N // 2)
if sys.argv[2:]:
    print("halved:", scale.answer.source)
scale(alpha=-1)
to_host(y).tofile("third.bin")

unsized, part = Kernel(None, spec), to_device(np.zeros(7, np.float32))
for alpha, length in enumerate((5, 7, 5), 1):
    unsized(x=x[:length], y=part[:length], w=w, alpha=alpha)
want = np.where(np.arange(7) < 5, 3, 2) * np.resize([4, 3, 2, 1], 7) * to_host(x)[:7]
np.testing.assert_allclose(to_host(part), want, rtol=1e-6)
try:
    unsized(y=part)
except InputError as error:
    print(f"disagree: {error}")
