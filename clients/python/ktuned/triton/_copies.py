"""Copies of a launch's tensors, made through their own methods so that torch is not imported."""

import copy
from typing import Any, NamedTuple


class View(NamedTuple):
    """A tensor among the arguments."""

    name: str
    start_bytes: int
    dtype: Any
    element_bytes: int


class Buffer:
    """One storage, whole, as bytes: a kernel may go past the view that it was given.

    Attributes:
        given: the caller's, which is never written.
        cleared: whether a run starts from zeros in place of those.
    """

    def __init__(self, tensor: Any) -> None:
        self.given = tensor.new_empty(0).byte().set_(tensor.untyped_storage())
        self.used = self.given.clone()
        if self.given.is_pinned():
            self.used = self.used.pin_memory()
        self.views: list[View] = []
        self.cleared = False

    def restore(self) -> None:
        if self.cleared:
            self.used.zero_()
        else:
            self.used.copy_(self.given)


class Copies:
    """Tensors that share memory share it in the copies too, and keep their strides and alignment.

    Attributes:
        descriptors: whether a tensor stands behind a descriptor or another wrapper.
    """

    def __init__(self) -> None:
        self._buffers: dict[int, Buffer] = {}
        self.descriptors = False

    @property
    def buffers(self) -> list[Buffer]:
        return list(self._buffers.values())

    def add(self, name: str, argument: Any) -> Any:
        """What to pass in its place. Raises TypeError for a pointer that cannot be followed."""
        if hasattr(argument, "untyped_storage"):
            return self._add_tensor(name, argument)
        if isinstance(argument, tuple):
            items = [self.add(f"{name}[{at}]", item) for at, item in enumerate(argument)]
            return getattr(argument, "_make", tuple)(items)
        if hasattr(getattr(argument, "base", None), "untyped_storage"):
            self.descriptors = True
            wrapper = copy.copy(argument)
            wrapper.base = self._add_tensor(name, argument.base)
            return wrapper
        if hasattr(argument, "data_ptr"):
            raise TypeError(f"{name} is a {type(argument).__name__}, which cannot be copied")
        return argument

    def _add_tensor(self, name: str, tensor: Any) -> Any:
        address = tensor.untyped_storage().data_ptr()
        if address not in self._buffers:
            self._buffers[address] = Buffer(tensor)
        buffer = self._buffers[address]
        offset, size = tensor.storage_offset(), tensor.element_size()
        buffer.views.append(View(name, offset * size, tensor.dtype, size))
        storage = buffer.used.untyped_storage()
        return tensor.new_empty(0).set_(storage, offset, tensor.size(), tensor.stride())
