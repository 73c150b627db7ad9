"""Launches a CUDA Spec's tuned Plan on CuPy arrays and PyTorch tensors.

blur = Kernel(None, "blur.toml")
blur(image=image, blurred=blurred)    # the sizes come from their shapes
"""

import functools
import json
import math
import sys
from typing import Any

import numpy as np

from ._bundle import BundledKernel
from ._daemon import KernelName
from ._errors import Error, InputError
from ._kernels.cuda_launcher import Context, CudaLauncher, Module, device_of
from ._kernels.kernel import MOST_PROGRAMS, Bound, TunedKernel
from ._kernels.planners import Target
from ._kernels.plans import Offer, built_programs
from ._kernels.recent import Recent
from ._values import Json, Problem, plain_values

__all__ = ["Kernel"]


class Kernel(TunedKernel[CudaLauncher]):
    """A registered CUDA Spec, a Spec file or a Bundle's, ready to launch on the current device.

    `stream` is CuPy's or PyTorch's, or a raw handle. With None, each launch goes to the current
    stream of the library whose arrays it is given. Making a Kernel looks the Config up, builds
    its programs, and allocates its scratch buffers. With no daemon it runs the snapshot's
    Config or else the default. One thread may use it at a time.

    Sizes that are not given are taken from the arrays, as by `ktuned.opencl.Kernel`.

    Attributes:
        answer: the Config in use, its `source`, and the `error` that kept a better one out.
    """

    def __init__(
        self,
        stream: Any,
        kernel: KernelName | BundledKernel,
        problem: Problem | None = None,
        /,
        **entries: object,
    ) -> None:
        self._given_stream = stream
        self._stream = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not isinstance(self._stream, int | None):
            raise InputError(f"the first argument is a stream or None, not {stream!r:.80}")
        self._context = Context(self._stream)
        self._modules: Recent[Module] = Recent(MOST_PROGRAMS)
        self._library = ""
        device = Target(self._context.identity(), {"cuda_device": self._context.device})
        super().__init__(kernel, device, plain_values(problem, entries))

    def __call__(self, /, **arguments: object) -> None:
        """Enqueues the Plan, and does not wait for it.

        Arguments go by their names in the Spec, and stay set. A buffer is a PyTorch tensor or has
        `__cuda_array_interface__`. One with a `symbol` is copied there by each call that passes it.
        Scalars are as for `ktuned.opencl.Kernel`.
        """
        self._take(arguments)
        stream = self._current_stream() if self._stream is None else self._stream
        with self._context:
            self._launcher.enqueue(stream)

    def _current_stream(self) -> int:
        if self._library == "torch":
            return int(sys.modules["torch"].cuda.current_stream(self._context.device).cuda_stream)
        if self._library == "cupy":
            return int(sys.modules["cupy"].cuda.get_current_stream(self._context.device).ptr)
        return 0

    def _prepare(self, offer: Offer, problem: Json) -> CudaLauncher:
        @functools.cache
        def built() -> dict[str, Json]:
            return {_key_of(program): program for program in built_programs(offer)}

        def load(program: Json) -> Module:
            key = _key_of(program)
            if (module := self._modules.get(key)) is None:
                if key not in built():
                    raise Error("`ktune` and the daemon make different Plans; run `ktune stop`")
                module = self._modules.put(key, Module(self._context, built()[key]))
            return module

        with self._context:
            return CudaLauncher(self._context, offer.plan, load)

    def _is_set_to(self, name: str, value: object) -> bool:
        """A tensor may have moved, and a symbol's buffer may have changed."""
        return name not in self._bindable and super()._is_set_to(name, value)

    def _inspect(self, name: str, value: Any) -> Bound:
        wanted = self._launcher.types[name]
        if hasattr(value, "data_ptr") and getattr(value, "is_cuda", False):
            self._library = "torch"
            held = str(value.dtype).removeprefix("torch.")
            is_bfloat = held == "bfloat16"
            fits = wanted.name.startswith(held) if is_bfloat else wanted.is_held_by(np.dtype(held))
            address, size_bytes, is_dense = value.data_ptr(), value.nbytes, value.is_contiguous()
            shape = value.shape
        elif (array := getattr(value, "__cuda_array_interface__", None)) is not None:
            self._library = self._library or type(value).__module__.partition(".")[0]
            dtype = np.dtype(getattr(value, "dtype", array["typestr"]))
            held, fits = str(dtype), wanted.is_held_by(dtype)
            address, shape = array["data"][0], array["shape"]
            size_bytes = math.prod(shape) * dtype.itemsize
            is_dense = _is_dense(shape, array.get("strides"), dtype.itemsize)
        else:
            raise InputError(
                f"{name} must be a CuPy array or a PyTorch tensor on the GPU, "
                f"not {type(value).__name__}"
            )
        if not fits:
            raise InputError(f"{name} holds {wanted.name}, but the array's dtype is {held}")
        if not is_dense:
            raise InputError(f"{name} must be in C order, with no gaps; copy it")
        is_new = name not in self._bound or address != self._bound[name].memory
        if address and is_new and (device := device_of(address)) != self._context.device:
            raise InputError(
                f"{name} is on device {device}, and the Kernel on {self._context.device}"
            )
        return Bound(address, (tuple(shape), size_bytes))


def _key_of(program: Json) -> str:
    return json.dumps([program["source"], program["options"], program["names"]])


def _is_dense(shape: tuple[int, ...], strides: tuple[int, ...] | None, item_bytes: int) -> bool:
    return all(
        shape[axis] <= 1 or stride == item_bytes * math.prod(shape[axis + 1 :])
        for axis, stride in enumerate(strides or ())
    )
