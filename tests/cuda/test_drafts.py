"""`ktune init` on CUDA sources."""

import shutil
from pathlib import Path

import tomllib
from launch_cases import HERE

BLUR = """
#include <cuda_fp16.h>
#include <stdio.h>
typedef unsigned long long Count;
extern "C" __global__ void blur(half* out, const float4* in, Count* seen, int width, int height) {
    extern __shared__ float part[];
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int k = 0; k < STEPS; ++k) sum += in[static_cast<size_t>(y) * width + x].x;
    out[y * width + x] = sum;
    seen[x] = 1;
}
int main() { blur<<<1, 1>>>(0, 0, 0, 0, 0); }
"""


def draft(owner, *words):
    return tomllib.loads(Path(owner.json("init", *words)["file"]).read_text())


def test_a_template_in_a_namespace_gives_a_spec_that_runs(owner):
    shutil.copy(HERE / "scale.cu", ".")
    spec = draft(owner, "scale.cu", "--kernel", "demo::scale", "--define", "fault=0")
    [launch] = spec["launch"]
    assert launch["kernel"] == "demo::scale<T, vpt, fault>"
    assert launch["args"] == ["y", "x", "alpha", "int(n)"]
    assert "vpt" in spec["params"]
    assert [spec["buffers"][name]["role"] for name in ("y", "x")] == ["out", "in"]
    assert spec["buffers"]["x"]["type"] == spec["scalars"]["alpha"]["type"] == "T"
    weights = {"role": "in", "type": "float", "size": 8, "symbol": "demo::weights"}
    assert spec["buffers"]["weights"] == weights
    owner.run("run", "scale.toml", "n=1000", "--set", "vpt=1")


def test_a_struct_is_learnt_from_the_compiler(owner):
    shutil.copy(HERE / "scale.cu", ".")
    spec = draft(owner, "scale.cu", "--kernel", "lengths")
    assert spec["structs"] == {"Span": ["char tag", "double from", "int length"]}


def test_the_grid_the_sizes_and_an_open_macro_come_from_the_code(owner):
    Path("blur.cu").write_text(BLUR)
    spec = draft(owner, "blur.cu")
    [launch] = spec["launch"]
    assert {name: buffer["type"] for name, buffer in spec["buffers"].items()} == {
        "out": "half",
        "in": "float4",
        "seen": "ulong",
    }
    assert spec["buffers"]["out"]["size"] == "height * width"
    assert launch["groups"] == ["ceil_div(width, tpb_x)", "ceil_div(height, tpb_y)"]
    assert "shared" in launch and "STEPS" in spec["params"]
    assert owner.json("plan", "blur.toml", "--cubin")["plan"]["programs"][0]["cubin"]
