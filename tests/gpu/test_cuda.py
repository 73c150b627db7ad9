"""CUDA on a real card. No kernel here hangs or faults; tests/cuda injects those errors."""

import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import with_this_python
from launch_cases import *  # noqa: F403
from launch_cases import run_python_client

EXAMPLE = Path(__file__).parents[2] / "clients/examples/convolution/convolution.toml"

# Each block reverses its part through over 48 KiB of shared memory. With `slip`, it swaps a value.
REVERSE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
template <class T> __global__ void reverse(T* y, const T* x, int part) {
    extern __shared__ double room[];
    T* held = reinterpret_cast<T*>(room);
    const size_t start = size_t(blockIdx.x) * part;
    for (int i = threadIdx.x; i < part; i += blockDim.x) held[i] = x[start + i];
    __syncthreads();
    for (int i = threadIdx.x; i < part; i += blockDim.x) {
        y[start + i] = slip && start + i == 70000 ? T(100) : held[part - 1 - i];
    }
}
"""
REVERSE_SPEC = """
name = "reverse"
source = "reverse.cu"
host = "reverse.py"
[problem]
parts = 2
dtype = ["half", "bfloat16", "float", "double", "char", "ushort", "int", "long"]
[params]
slip = [0, 1]
[let]
part = "100_000 // sizeof(dtype)"
[buffers]
y = { role = "out", type = "dtype", size = "8 * parts * part" }
x = { role = "in", type = "dtype", size = "8 * parts * part", range = [0, 8] }
[[launch]]
kernel = "reverse<dtype>"
args = ["y", "x", "int(part)"]
groups = ["8 * parts"]
local = [256]
shared = 100_000
"""
REVERSE_SCRIPT = """
def reference(problem, x):
    return {"y": x.reshape(8 * problem["parts"], -1)[:, ::-1].ravel()}
"""

TILES = """
#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <mma.h>
using namespace nvcuda;
__global__ void trace(float* sum, const half* a, const half* b) {
    __shared__ float product[256];
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 0.0f);
    wmma::load_matrix_sync(left, a, 16);
    wmma::load_matrix_sync(right, b, 16);
    wmma::mma_sync(sums, left, right, sums);
    wmma::store_matrix_sync(product, sums, 16, wmma::mem_row_major);
    cooperative_groups::this_thread_block().sync();
    const float own = threadIdx.x < 16 ? product[17 * threadIdx.x] : 0;
    const float total = cub::BlockReduce<float, 32>().Sum(own);
    if (threadIdx.x == 0) *sum = total;
}
"""
TILES_SPEC = """
name = "trace"
source = "trace.cu"
[buffers]
sum = { role = "out", type = "float", size = 1 }
a = { role = "in", type = "half", size = 256, file = "a.npy" }
b = { role = "in", type = "half", size = 256, file = "b.npy" }
[[launch]]
kernel = "trace"
args = ["sum", "a", "b"]
groups = [1]
local = [32]
"""


@pytest.fixture(scope="module")
def owner(new_module_user):
    return with_this_python(new_module_user(VIRTUAL_ENV=sys.prefix))


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_the_python_client_agrees_with_numpy(owner, tuned, library):
    pytest.importorskip(library)
    run_python_client(owner, tuned, library)


def test_the_two_rows_of_a_card_have_one_address(owner, card):
    rows = [row for row in owner.json("devices")["devices"] if row["platform"] == "CUDA"]
    assert card["pci_address"] in [row["pci_address"] for row in rows]


@pytest.mark.parametrize(
    "dtype", ["half", "bfloat16", "float", "double", "char", "ushort", "int", "long"]
)
def test_the_card_finds_one_wrong_value_of_each_type(owner, dtype):
    for suffix, text in (("cu", REVERSE), ("toml", REVERSE_SPEC), ("py", REVERSE_SCRIPT)):
        Path(f"reverse.{suffix}").write_text(text)
    result = owner.json("tune", "reverse.toml", f"dtype={dtype}")
    assert (result["config"], result["checked_against"]) == ({"slip": 0}, "reference")
    trials = owner.json("show", "reverse", f"dtype={dtype}")["trials"]
    [wrong] = [trial for trial in trials if trial["status"] == "wrong"]
    assert wrong["evidence"].startswith("y[70000] is 100,")


def test_tensor_cores_groups_and_cub_agree_with_numpy(owner):
    a, b = np.random.default_rng(1).integers(-4, 5, (2, 16, 16)).astype(np.float16)
    np.save("a.npy", a)
    np.save("b.npy", b)
    Path("trace.cu").write_text(TILES)
    Path("trace.toml").write_text(TILES_SPEC)
    owner.run("run", "trace.toml", "--out", ".")
    assert np.load("sum.npy").tolist() == [np.trace(a.astype(float) @ b)]


def test_the_examples_winner_agrees_with_numpy(owner):
    width, height = 301, 203
    sizes = [f"width={width}", f"height={height}"]
    counts = owner.json("tune", EXAMPLE, *sizes, "--budget", "12")["counts"]
    assert counts["ok"] == 12
    rng = np.random.default_rng(2)
    image = rng.random((height + 14, width + 14), np.float32)
    weights = rng.random((15, 15), np.float32)
    np.save("image.npy", image)
    np.save("filter.npy", weights)
    owner.run(
        "run", EXAMPLE, *sizes, "--in", "image=image.npy", "--in", "filter=filter.npy", "--out", "."
    )
    windows = np.lib.stride_tricks.sliding_window_view(image.astype(float), (15, 15))
    want = np.einsum("yxij,ij->yx", windows, weights)
    np.testing.assert_allclose(np.load("filtered.npy").reshape(height, width), want, rtol=1e-5)
