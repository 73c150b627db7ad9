"""A Kernel's sizes, on Specs that share one program, which tells the sizes that it was run with."""

import gc
import warnings
import weakref
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest

import ktuned
from ktuned._kernels import kernel as kernel_module
from ktuned.opencl import Kernel

SOURCE = """
kernel void tell(global int* told, int4 sizes, int mark) { vstore4(sizes + mark, 0, told); }
"""
SPEC = """
name = "tell"
source = "tell.cl"
[problem]
{problem}
mode = ["plain", "other"]
[params]
bias = [0, 1000]
[scalars]
mark = {{ type = "int", value = 0 }}
[buffers]
told = {{ role = "out", type = "int", size = 4 }}
{buffers}
[[launch]]
kernel = "tell"
args = ["told", "int4({told})", "mark"]
global = [1]
"""
N = {"n": 8}
PICTURE = {"width": 6, "height": 4}
MATRICES = {"m": 8, "n": 8, "k": 8}
GEMM = {"a": "m * k", "b": "k * n", "c": "m * n"}
PIXELS = {"x": "width * height"}


class Teller:
    """A Kernel whose Spec has these sizes with their defaults, and buffers with these lengths."""

    def __init__(self, queue, defaults, lengths, **given):
        def entry(name, length):
            role = "scratch" if name == "spare" else "in"
            extent = f'size = "{length}"'
            if isinstance(length, list):
                extent = f'image = {length}, channels = "r"'
            return f'{name} = {{ role = "{role}", type = "float", {extent} }}'

        Path("tell.cl").write_text(SOURCE)
        text = SPEC.format(
            problem="\n".join(f"{name} = {value!r}" for name, value in defaults.items()),
            buffers="\n".join(entry(*each) for each in lengths.items()),
            told=", ".join(f"bias + {name}" for name in [*defaults, 0, 0, 0][:4]),
        )
        Path("tell.toml").write_text(text)
        self.queue, self.count = queue, len(defaults)
        self.told = cl_array.zeros(queue, 4, np.int32)
        self.kernel = Kernel(queue, "tell.toml", **given)

    def __call__(self, **arguments):
        """The sizes that the device saw. A tuple stands for an array of that shape."""
        for name, value in arguments.items():
            if isinstance(value, tuple):
                arguments[name] = cl_array.empty(self.queue, value, np.float32)
        self.kernel(told=self.told, **arguments)
        return self.told.get().tolist()[: self.count]


def test_lengths_and_shapes_settle_the_sizes(daemon, queue):
    halo = {"x": "(width + 2) * (height + 2)", "y": "height * width"}
    for defaults, lengths, given, shapes, want in [
        (N, {"x": "n", "y": "2 * n + 1"}, {}, {"x": (3, 5), "y": (31,)}, [15]),
        (N, {"x": "n * n"}, {}, {"x": (49,)}, [7]),
        (N, {"x": "n", "y": "ceil_div(n, 4)"}, {}, {"x": (13,), "y": (4,)}, [13]),
        (N, {"x": "n if mode == 'plain' else 3 * n"}, {"mode": "other"}, {"x": (12,)}, [4]),
        (PICTURE, PIXELS, {}, {"x": (6, 4)}, [4, 6]),
        (PICTURE, PIXELS, {"width": 5}, {"x": (35,)}, [5, 7]),
        (PICTURE, {"x": "3 * width * height"}, {}, {"x": (5, 7, 3)}, [7, 5]),
        (PICTURE, halo, {}, {"x": (5, 9), "y": (21,)}, [7, 3]),
        (MATRICES, GEMM, {}, {"a": (2, 3), "b": (3, 5), "c": (2, 5)}, [2, 5, 3]),
        (MATRICES, GEMM, {}, {"a": (3, 2), "b": (2, 3), "c": (3, 3)}, [3, 3, 2]),
    ]:
        teller = Teller(queue, defaults, lengths, **given)
        assert teller(**shapes) == want == [teller.kernel.sizes[name] for name in defaults]


def test_arrays_that_leave_the_sizes_in_doubt_are_refused(daemon, queue):
    for defaults, lengths, given, shapes, message in [
        (N, {"x": "n", "y": "n"}, {}, {"x": (9,), "y": (10,)}, "n: x has 9 values, y has 10 val"),
        (N, {"x": "2 * n"}, {}, {"x": (21,)}, "do not settle n: x has 21 values"),
        (N, {"x": "n * (n + 1) // 2"}, {}, {"x": (55,)}, "do not settle n"),
        (N, {"x": "n", "y": "n"}, {}, {"x": (3,)}, "pass the buffer y"),
        (PICTURE, PIXELS, {}, {"x": (96,)}, "do not settle height and width: x has 96 values"),
        (PICTURE, PIXELS, {"height": 4}, {"x": (8, 12)}, r"width: x has the shape \(8, 12\)"),
        (PICTURE, PIXELS, PICTURE, {"x": (8, 12)}, "contradicts height=4 width=6"),
        (MATRICES, {"x": "m * n"}, {}, {"x": (9, 10)}, "do not settle m and n"),
        (MATRICES, GEMM, {}, {"a": (2, 3), "b": (4, 5), "c": (2, 5)}, "settle k and m and n"),
    ]:
        teller = Teller(queue, defaults, lengths, **given)
        with pytest.raises(ktuned.InputError, match=message):
            teller(**shapes)
        assert not teller.told.get().any()


def test_larger_buffers_serve_sizes_that_the_caller_chose(daemon, queue):
    plain = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4000)
    for defaults, lengths, given, shapes, want in [
        (N, {"x": "n"}, {"n": 5}, {"x": (10, 10)}, [5]),
        (N, {"x": "n"}, {}, {"x": plain}, [8]),
        (N, {"x": "n", "y": "n"}, {}, {"x": (8,), "y": (99,)}, [8]),
        (N | {"rows": "n * n"}, {"x": "rows"}, {"n": 3}, {"x": (99,)}, [3, 9]),
        (PICTURE, PIXELS, {}, {"x": (24,)}, [6, 4]),
        (PICTURE, PIXELS, PICTURE, {"x": (6, 4)}, [6, 4]),
        (PICTURE, PIXELS, PICTURE, {"x": (9, 6)}, [6, 4]),
    ]:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert Teller(queue, defaults, lengths, **given)(**shapes) == want
    with pytest.warns(UserWarning, match="96 values, of which height=4 width=6 uses only") as told:
        assert Teller(queue, PICTURE, PIXELS, **PICTURE)(x=(96,)) == [6, 4]
    assert told[0].filename == __file__


def test_an_image_gives_its_sides(daemon, queue):
    image = cl.image_from_array(queue.context, np.zeros((5, 9), np.float32), 1)
    teller = Teller(queue, MATRICES, {"x": ["n", "m"]})
    assert teller(x=image) == [5, 9, 8]
    teller.kernel.refresh(m=2, n=3)
    with pytest.warns(UserWarning, match="x is 9 x 5, of which only 3 x 2 is used"):
        assert teller() == [2, 3, 8]


def test_a_size_seen_before_needs_no_plan_and_follows_its_answer(daemon, queue, without_ktune):
    without_ktune()
    teller = Teller(queue, N, {"x": "n"})
    assert [teller(x=(3,)), teller(x=(7,)), teller(x=(5,), mark=10)] == [[3], [7], [15]]
    daemon.call("pin", kernel="tell", problem={"n": 3}, device=0, config={"bias": 1000})
    Path("tell.toml").rename("away.toml")
    assert [teller(x=(7,)), teller(x=(8,)), teller(x=(5,))] == [[17], [18], [15]]
    Path("away.toml").rename("tell.toml")
    assert (teller(x=(3,)), teller.kernel.answer.source) == ([1013], "pinned")
    Path("tell.toml").unlink()
    assert [teller.kernel.refresh(n=5), teller.kernel.refresh(n=3)] == [True, True]
    with pytest.raises(ktuned.InputError, match="there is no file"):
        teller.kernel.refresh(n=4)
    assert teller() == [1013]


def test_a_refused_call_leaves_the_arguments_as_they_were_with_no_daemon_too(queue):
    teller = Teller(queue, N, {"x": "n", "y": "n"})
    assert teller(x=(3,), y=(3,)) == [3]
    with pytest.raises(ktuned.InputError, match="do not settle n"):
        teller(x=(5,))
    assert teller(mark=10) == [13]


def test_what_is_kept_is_bounded(daemon, queue, monkeypatch):
    monkeypatch.setattr(kernel_module, "_MOST_PLANS", 3)
    monkeypatch.setattr(kernel_module, "_MOST_IDLE_SCRATCH_BYTES", 30)
    teller = Teller(queue, N, {"x": "n", "spare": "n"})
    x = cl_array.empty(queue, 5, np.float32)
    teller(x=x)
    x, launcher = weakref.ref(x), weakref.ref(teller.kernel._launcher)
    teller(x=(6,))
    gc.collect()
    assert x() is None and launcher() is not None
    teller(x=(7,))
    assert launcher() is None
    Path("tell.toml").unlink()
    assert teller(x=(5,)) == [5]
    with pytest.raises(ktuned.InputError, match="cannot read tell.toml"):
        teller.kernel.refresh({})
