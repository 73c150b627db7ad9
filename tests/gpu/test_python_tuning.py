"""`ktuned.tune` and `ktuned.kernel_tuner` with CUDA on a real card."""

import sys

import numpy as np
import pytest

import ktuned
from ktuned import kernel_tuner as ours

N = 256
A, B = np.random.default_rng(0).integers(-4, 5, (2, N, N)).astype(np.float32)

# With `rows=4` it leaves out the last of a thread's rows.
PRODUCT = """
#define N 256
extern "C" __global__ void product(float* c, const float* a, const float* b) {
    __shared__ float part[block_size_y * rows][block_size_x];
    const int x = blockIdx.x * block_size_x + threadIdx.x;
    const int top = threadIdx.y * rows, y = blockIdx.y * block_size_y * rows + top;
    float sums[rows] = {};
    for (int first = 0; first < N; first += block_size_x) {
        for (int r = 0; r < rows; ++r)
            part[top + r][threadIdx.x] = a[(y + r) * N + first + threadIdx.x];
        __syncthreads();
        #pragma unroll loop_unroll_factor_k
        for (int k = 0; k < block_size_x; ++k) {
            for (int r = 0; r < rows; ++r) sums[r] += part[top + r][k] * b[(first + k) * N + x];
        }
        __syncthreads();
    }
    for (int r = 0; r < min(rows, 3); ++r) c[(y + r) * N + x] = sums[r];
}
"""
KERNEL = ["product", PRODUCT, (N, N), [np.zeros_like(A), A, B]]
OPTIONS = {"grid_div_y": ["block_size_y", "rows"], "lang": "cupy"}
PARAMS = {
    "block_size_x": [16, 32],
    "block_size_y": [4, 128],
    "rows": [1, 2],
    "loop_unroll_factor_k": [0, 4],
}


@pytest.fixture(scope="module")
def owner(new_module_user):
    return new_module_user(VIRTUAL_ENV=sys.prefix)


@pytest.fixture(autouse=True)
def as_the_owner(owner, monkeypatch):
    for name, value in owner.environment.items():
        monkeypatch.setenv(name, str(value))


def correct_configs(package, params):
    results, _ = package.tune_kernel(*KERNEL, params, answer=[A @ B, None, None], **OPTIONS)
    return {tuple(each[name] for name in params) for each in results if "__error__" not in each}


def test_a_script_finds_the_wrong_configs_and_runs_a_right_one():
    with pytest.warns(UserWarning, match="4 of 12 Configs failed"):
        correct = correct_configs(ours, PARAMS | {"rows": [1, 2, 4]})
    assert {rows for _, _, rows, _ in correct} == {1, 2}
    config = dict(zip(PARAMS, max(correct), strict=True))
    np.testing.assert_array_equal(ours.run_kernel(*KERNEL, config, **OPTIONS)[0], A @ B)


def test_kernel_tuner_passes_the_same_configs():
    pytest.importorskip("cupy")
    assert correct_configs(ours, PARAMS) == correct_configs(
        pytest.importorskip("kernel_tuner"), PARAMS
    )


@pytest.mark.parametrize("library", ["numpy", "cupy", "torch"])
def test_a_dict_is_tuned_on_the_arrays_of_each_library(library):
    module = pytest.importorskip(library)
    a, b = (
        module.asarray(it, device="cuda") if library == "torch" else module.asarray(it)
        for it in (A, B)
    )
    launch = {
        "kernel": "product",
        "args": ["c", "a", "b"],
        "groups": ["n // block_size_x", "n // (block_size_y * rows)"],
        "local": ["block_size_x", "block_size_y"],
    }
    params = {name: values[:1] for name, values in PARAMS.items()} | {"rows": [4, 2]}
    spec = {"code": PRODUCT, "params": params, "launch": [launch]}
    best = ktuned.tune(spec, n=N, inputs={"a": a, "b": b}, expect={"c": a @ b})
    assert {row["rows"]: row["status"] for row in best.trials} == {4: "wrong", 2: "ok"}
    assert best.json["device"]["platform"] == "CUDA"
