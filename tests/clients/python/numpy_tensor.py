"""As much of a PyTorch tensor as Triton's interpreter and `ktuned.triton` use, over NumPy.

PyTorch's wheel needs gigabytes of CUDA libraries. tests/gpu runs the same cases on the real one.
"""

import numpy as np


class Storage:
    def __init__(self, data):
        self.data = data

    def data_ptr(self):
        return self.data.ctypes.data

    def cpu(self):
        return self

    def copy_(self, other):
        self.data[...] = other.data


class Tensor:
    def __init__(self, array, storage=None):
        self._array = np.asarray(array)
        self._storage = storage or Storage(self._array.reshape(-1).view(np.uint8))

    @property
    def dtype(self):
        return self._array.dtype

    @property
    def shape(self):
        return self._array.shape

    def size(self):
        return self._array.shape

    def stride(self):
        return tuple(step // self.element_size() for step in self._array.strides)

    def element_size(self):
        return self._array.itemsize

    def data_ptr(self):
        return self._array.ctypes.data

    def untyped_storage(self):
        return self._storage

    def storage_offset(self):
        return (self.data_ptr() - self._storage.data_ptr()) // self.element_size()

    def is_pinned(self):
        return False

    def new_empty(self, size, device=None):
        return Tensor(np.empty(size, self.dtype))

    def set_(self, storage, offset=0, size=None, stride=(1,)):
        step = self.element_size()
        size = (len(storage.data) // step,) if size is None else size
        strides = [each * step for each in stride]
        self._array = np.ndarray(size, self.dtype, storage.data, offset * step, strides)
        self._storage = storage
        return self

    def view(self, dtype):
        return Tensor(self._array.view(dtype), self._storage)

    def copy_(self, other):
        self._array[...] = other._array

    def zero_(self):
        self._array[...] = 0

    def cpu(self):
        return self

    def numpy(self):
        return self._array

    def item(self):
        return self._array.item()

    def __len__(self):
        return len(self._array)

    def __getitem__(self, index):
        if isinstance(index, Tensor | int):
            return Tensor(self._array[getattr(index, "_array", index)].copy())
        return Tensor(self._array[index], self._storage)


def _method(function):
    def call(*operands):
        result = function(*(getattr(each, "_array", each) for each in operands))
        return Tensor(result) if isinstance(result, np.ndarray) else result

    return call


for _name, _function in {
    "clone": np.copy,
    "byte": lambda array: array.astype(np.uint8),
    "double": lambda array: array.astype(np.float64),
    "equal": np.array_equal,
    "isclose": np.isclose,
    "isfinite": np.isfinite,
    "abs": np.abs,
    "median": np.median,
    "argmin": np.argmin,
    "all": np.all,
    "any": np.any,
    "__eq__": np.equal,
    "__ne__": np.not_equal,
    "__and__": np.logical_and,
}.items():
    setattr(Tensor, _name, _method(_function))
