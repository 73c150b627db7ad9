import shutil

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest

import ktuned
from ktuned._kernels.opencl_launcher import target_of
from ktuned._kernels.types import Type
from ktuned.opencl import Kernel

N = 101


@pytest.fixture
def arrays(queue):
    host = {"x": np.arange(N), "y": np.zeros(N), "total": np.full(1, 999)}
    return {name: cl_array.to_device(queue, each.astype(np.uint32)) for name, each in host.items()}


def check(kernel, arrays, factor=2, added=1):
    kernel(**arrays)
    want = factor * np.arange(N) + added
    assert list(arrays["y"].get()) == list(want)
    assert arrays["total"].get() == want.sum()


def test_calls_that_share_scratch_keep_their_order_on_an_out_of_order_queue(
    daemon, queue, scale_spec, arrays
):
    def fresh():
        return {name: array.copy().data for name, array in arrays.items()}

    kernel, other = Kernel(queue, scale_spec, n=N), Kernel(queue, scale_spec, n=N)
    first, second, third = fresh(), fresh(), fresh()
    queue.finish()
    gate = cl.UserEvent(queue.context)
    try:
        kernel(wait_for=[gate], **first)
        held = kernel(**second)
        # Another Kernel has scratch of its own, so it runs ahead, as `held` would if it were free.
        for _ in range(3):
            other(**third).wait()
        assert held.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    held.wait()
    total = np.zeros(1, np.uint32)
    cl.enqueue_copy(queue, total, second["total"])
    assert total[0] == N * N


@pytest.mark.parametrize("name", ["axpy", "spmv_csr", "spmv_ccsr"])
def test_beta_scales_y_and_at_0_ignores_it(daemon, queue, name):
    """Each kernel is given a way to add 2 * x."""
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, N)).astype("f4")
    problem, given = {
        "axpy": ({"n": N}, {}),
        "spmv_csr": (
            {"rows": N, "nnz": N},
            {"row_offsets": range(N + 1), "columns": range(N), "values": [2] * N},
        ),
        "spmv_ccsr": (
            {"rows": N, "patterns": 1, "entries": 1},
            {"row_patterns": [0] * N, "pattern_offsets": [0, 1], "distances": [0], "values": [2]},
        ),
    }[name]
    host = {key: np.array(each, "f4" if key == "values" else "i4") for key, each in given.items()}
    fixed = {key: cl_array.to_device(queue, each) for key, each in (host | {"x": x}).items()}
    fixed |= {"alpha": 2} if name == "axpy" else {}
    kernel = Kernel(queue, name, **problem)
    for scalars, before, want in [
        ({}, y, 2 * x + y),
        ({"beta": -4}, y, 2 * x - 4 * y),
        ({"beta": 0}, np.full_like(y, np.nan), 2 * x),
    ]:
        result = cl_array.to_device(queue, before)
        kernel(y=result, **fixed, **scalars).wait()
        assert list(result.get()) == list(want)


def pin(daemon, tpb):
    daemon.call("pin", kernel="scale", problem={"n": N}, device=0, config={"tpb": tpb})


def test_it_runs_a_whole_plan_and_keeps_its_arguments(
    daemon, without_ktune, queue, scale_spec, arrays
):
    without_ktune()
    kernel = Kernel(queue, scale_spec, n=N)
    check(kernel, arrays)
    kernel(factor=np.int8(5), shift=[0, 0, 7], x=arrays["x"].data).wait()
    check(kernel, arrays, factor=5, added=7)
    kernel.refresh(n=3)
    kernel()
    assert (arrays["total"].get(), kernel.size_bytes("y")) == (7 + 12 + 17, 12)


def test_the_config_changes_only_on_refresh(daemon, queue, scale_spec, arrays):
    kernel = Kernel(queue, scale_spec, n=N)
    pin(daemon, 4)
    check(kernel, arrays)
    assert [kernel.refresh(), kernel.refresh()] == [True, False]
    assert (kernel.answer, kernel.answer.source) == ({"tpb": 4}, "pinned")
    check(kernel, arrays, added=2)


def test_a_config_that_does_not_build_gives_way_to_the_default(daemon, queue, scale_spec, arrays):
    kernel = Kernel(queue, scale_spec, n=N)
    pin(daemon, 32)
    assert not kernel.refresh()
    assert "the pinned Config cannot be used" in str(kernel.answer.error)
    check(kernel, arrays)


def test_with_no_daemon_it_runs_the_snapshots_config_unless_the_source_is_edited(
    daemon, queue, scale_spec, arrays, monkeypatch
):
    Kernel(queue, scale_spec, n=N)
    pin(daemon, 4)
    daemon.stop()
    check(Kernel(queue, scale_spec, n=N), arrays, added=2)
    monkeypatch.setenv("KTUNE_SNAPSHOT", shutil.copy(daemon.snapshot, "frozen"))
    assert Kernel(queue, scale_spec, n=N).answer.source == "pinned"
    (scale_spec.parent / "parts/scaled.h").write_text("#define SCALED(x) (3 * (x))\n")
    check(Kernel(queue, scale_spec, n=N), arrays, factor=3, added=0)
    assert not daemon.socket.exists()


def test_libktune_is_told_the_limits_that_the_worker_reads(daemon, queue):
    row = daemon.call("devices")["devices"][0]
    told = target_of(queue.device).described["device"]
    assert row.keys() - told.keys() <= {
        "index",
        "default",
        "make",
        "board",
        "padded_name",
        "pci_address",
    }
    # PoCL takes these from the memory that is free.
    del told["global_mem_size"], told["max_alloc_size"]
    assert told.items() <= row.items()


def test_with_no_daemon_and_no_ktune_the_error_says_both(queue, without_ktune):
    without_ktune()
    with pytest.raises(ktuned.Error, match="no daemon answers at .* no `ktune` on PATH"):
        Kernel(queue, "axpy")


def test_bad_arguments_are_named_before_anything_runs(daemon, queue, scale_spec, arrays):
    kernel = Kernel(queue, scale_spec, n=N)
    for arguments, reason in [
        ({"x": arrays["x"]}, "pass the buffers y, total"),
        ({"x": arrays["total"]}, "x has 4 bytes, and the Problem needs 404"),
        ({"x": arrays["x"][1:]}, "no offset"),
        ({"x": arrays["x"].view(np.float32)}, "x holds uint, but the array's dtype is float32"),
        ({"x": np.zeros(N, np.uint32)}, "not ndarray"),
        ({"copy": arrays["x"]}, 'no argument "copy"; there are x, y, total, factor, shift'),
        ({"factor": -1}, "factor is a uint, and cannot hold -1"),
        ({"factor": 1.5}, "cannot hold 1.5"),
        ({"shift": [1, 2]}, "cannot take 2 values"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            kernel(**arguments)
    assert arrays["total"].get() == 999
    with pytest.raises(ktuned.InputError, match="dtpye"):
        Kernel(queue, "axpy", dtpye="float")


@pytest.mark.parametrize(
    ("name", "value", "want", "too_large"),
    [
        ("char", -128, np.int8(-128), 128),
        ("long", 2.0**40, np.int64(2**40), 2**63),
        ("ulong", 2**64 - 1, np.uint64(2**64 - 1), 2**64),
        ("half2", 1.5, np.float16([1.5, 1.5]), 1e5),
        ("float3", np.arange(1, 4), np.float32([1, 2, 3, 0]), 1e39),
        ("float4", cl.cltypes.make_float4(1, 2, 3, 4), np.float32([1, 2, 3, 4]), 1e39),
        ("double", -np.inf, np.float64(-np.inf), 10**400),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scalars_are_laid_out_as_in_opencl(name, value, want, too_large):
    assert Type(name).to_bytes("alpha", value) == want.tobytes()
    for bad in (too_large, "1", None):
        with pytest.raises(ktuned.InputError, match=f"alpha is a {name}, and cannot hold"):
            Type(name).to_bytes("alpha", bad)


def test_the_example_tunes_and_checks_its_result(run_example):
    assert run_example("muldiv.py", "1001").startswith("<Answer tuned ")


KINDS = """
typedef struct { float3 at; char code[2]; } Mark;
typedef struct { int step; Mark mark; } Note;
kernel void keep(write_only image2d_t kept, read_only image2d_t src, sampler_t edge) {
    write_imagef(kept, (int2)(0, 0), read_imagef(src, edge, (int2)(9, 0)));
}
kernel void note(global Note* notes, read_only image2d_t kept, sampler_t edge, Note given,
                 int raw, global int* none) {
    const int i = get_global_id(0);
    notes[i] = given;
    notes[i].step += raw + (none == 0) + 1000 * read_imagef(kept, edge, (int2)(i - 1, 0)).x;
}
"""
KINDS_SPEC = """
name = "kinds"
source = "kinds.cl"
[structs]
mark = ["float3 at", "char code[2]"]
note = ["int step", "mark mark"]
[samplers]
edge = {}
[scalars]
given = { type = "note", value = { step = 20, mark = { at = [1, 2, 3], code = 4 } } }
raw = { bytes = "64000000" }
[buffers]
src = { role = "in", image = [2, 1], channels = "r", type = "float" }
kept = { role = "scratch", image = [2, 1], channels = "r", type = "float", clear = true }
notes = { role = "out", type = "note", size = 3, clear = true }
[[launch]]
kernel = "keep"
args = ["kept", "src", "edge"]
global = [1]
[[launch]]
kernel = "note"
args = ["notes", "kept", "edge", "given", "raw", "null"]
global = [2]
offset = [1]
"""


def test_images_samplers_structs_bytes_null_and_an_offset_reach_the_kernel(home, queue, tmp_path):
    def image(pixels):
        return cl.image_from_array(queue.context, np.float32(pixels), 1)

    (tmp_path / "kinds.cl").write_text(KINDS)
    (tmp_path / "kinds.toml").write_text(KINDS_SPEC)
    kernel = Kernel(queue, tmp_path / "kinds.toml")
    notes = cl_array.to_device(queue, np.ones(3, kernel.dtype("notes")))
    kernel(src=image([[5, 7]]), notes=notes)
    assert list(notes.get()["step"]) == [0, 7121, 121]
    kernel(given={"mark": {"code": [8, 9]}}, raw=bytes(4))
    last = notes.get()[2]
    assert (last["step"], *last["mark"]["at"][:3], *last["mark"]["code"]) == (21, 1, 2, 3, 8, 9)
    kernel(given=last, raw=np.int32(300))
    assert notes.get()["step"][2] == 322

    for arguments, message in [
        ({"src": notes}, "src must be a pyopencl.Image"),
        ({"src": image([[5]])}, "the Problem needs 2 x 1 r float"),
        ({"notes": image([[5]])}, "notes must be a pyopencl.Buffer"),
        ({"notes": cl_array.zeros(queue, 99, np.float32)}, "notes holds note, but"),
        ({"given": {"stp": 1}}, 'given has no field "stp"'),
        ({"given": {"mark": {"code": 300}}}, r"given.mark.code\[0\] is a char, and cannot hold"),
        ({"raw": b"1"}, "raw takes 4 bytes"),
    ]:
        with pytest.raises(ktuned.InputError, match=message):
            kernel(**arguments)
