"""Real builds with NVRTC, by `ktune plan --cubin`. The fake driver only describes the card."""

import base64
from pathlib import Path

import pytest
from launch_cases import copy_scale

EXAMPLE = Path(__file__).parents[2] / "clients/examples/convolution/convolution.toml"

SPEC = """
name = "k"
source = "k.cu"
{top}
[params]
{params}
[buffers]
y = {{ role = "out", type = "{type}", size = 64 }}
{buffers}
[[launch]]
kernel = "{kernel}"
args = [{args}]
groups = [1]
local = [64]
{launch}
"""


def write(source, **parts):
    usual = {"top": "", "params": "tile = [2]", "type": "float", "buffers": "", "launch": ""}
    Path("k.cu").write_text(source)
    Path("k.toml").write_text(SPEC.format(**{**usual, "kernel": "k", "args": '"y"', **parts}))
    return "k.toml"


def build(owner, *words):
    [program] = owner.json("plan", "--cubin", *words)["plan"]["programs"]
    assert base64.b64decode(program["cubin"]).startswith(b"\x7fELF")
    return program


def failure(owner, spec):
    return owner.json("plan", "--cubin", spec, status=1)["error"]["message"]


def test_a_template_takes_params_and_choices_whatever_its_parameters_are_called(owner):
    program = build(owner, copy_scale(), "dtype=double", "--set", "vpt=2")
    assert program["lowered"] == {
        "demo::scale<double, 2, 0>": "_ZN4demo5scaleIdLi2ELi0EEEvPT_PKS1_S1_i",
        "&demo::weights": "_ZN4demo7weightsE",
    }
    assert program["defines"] == {}


def test_the_example_builds(owner):
    assert build(owner, EXAMPLE)["lowered"] == {"convolve": "convolve", "&weights": "weights"}


def test_a_program_with_its_host_code_and_the_c_library_builds(owner):
    source = """
        #include <stdio.h>
        #include <stdint.h>
        #include <cmath>
        #include <float.h>
        #include <iostream>
        #include <vector>
        #include "cuda_runtime.h"
        using namespace std;
        #define CHECK(call) check(call, __LINE__)
        #define KERNEL extern "C" __global__
        void check(cudaError_t code, int line) { if (code) std::cerr << line << std::endl; }
        void fill(std::vector<float>& values);
        float unmarked(float x) { return std::sqrt(x) * M_PI; }
        constexpr float lowest = -INFINITY;
        KERNEL void k(float* y) {
            const uint i = threadIdx.x;
            for (std::uint32_t j = 0; j < 1'000; ++j) {
                y[i] = fmaxf(lowest, fminf(unmarked(j), FLT_MAX)) + int64_t(INT_MAX) * tile;
            }
            if (i > 64) y[0] = NAN + HUGE_VAL;
        }
        int main() {
            float* y;
            CHECK(cudaMalloc(&y, 256));
            k<<<1, 64>>>(y);
        }
    """
    assert build(owner, write(source, top='options = ["-O3", "-D SPARE=1"]'))["lowered"] == {
        "k": "k"
    }


def test_the_toolkits_headers_build_and_no_param_reaches_them(owner):
    source = """
        #include <cuda_fp16.h>
        #include <cuda_bf16.h>
        #include <mma.h>
        #include <cooperative_groups.h>
        #include <cub/block/block_reduce.cuh>
        #include <type_traits>
        #include <stdint.h>
        template <class Real> __global__ void k(Real* y, __half scale) {
            static_assert(std::is_same_v<Real, __nv_bfloat16> && a == 3 && sizeof(uint64_t) == 8);
            nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
            nvcuda::wmma::fill_fragment(sums, float(scale));
            __shared__ typename cub::BlockReduce<float, BLOCK_DIM_X>::TempStorage room;
            const int i = cooperative_groups::this_thread_block().thread_rank();
            y[i] = cub::BlockReduce<float, BLOCK_DIM_X>(room).Sum(sums.x[0]);
        }
    """
    params = "a = [3]\nBLOCK_DIM_X = [64]\n[problem]\ndtype = ['bfloat16']"
    spec = write(source, params=params, type="dtype", kernel="k<dtype>", args='"y", "half(2)"')
    assert list(build(owner, spec)["lowered"]) == ["k<__nv_bfloat16>"]


def test_a_symbol_may_be_left_out_by_a_param_but_not_hide_in_a_namespace(owner):
    buffers = 'w = { role = "in", type = "float", size = 4, symbol = "table" }'
    source = "#if tile > 2\n__constant__ float table[4];\n#endif\n__global__ void k(float* y) {}"
    spec = write(source, params="tile = [2, 4]", buffers=buffers)
    assert build(owner, spec)["lowered"]["&table"] == ""
    assert build(owner, spec, "--set", "tile=4")["lowered"]["&table"] == "table"
    source = "namespace n { __constant__ float table[4]; }\n"
    source += "__global__ void k(float* y) { *y = *n::table; }"
    assert "in another namespace" in failure(owner, write(source, buffers=buffers))


@pytest.mark.parametrize(
    ("parameters", "args", "complaint"),
    [
        ("float* y, int n", '"y"', "the kernel is k(float*, int), so `args` needs 2, not 1"),
        ("const double* y", '"y"', "takes double const*, but `args` gives it y, a buffer of float"),
        ("float y", '"y"', "takes float (4 bytes), but `args` gives it y, a buffer of float"),
        (
            "float* y, size_t n",
            '"y", "int(1)"',
            "takes unsigned long (8 bytes), but `args` gives it a value of type int (4 bytes)",
        ),
        ("float* y, float a", '"y", "int(1)"', "argument 2 takes float (4 bytes)"),
        ("float* y, int* p", '"y", "long(0)"', "argument 2 takes int*"),
    ],
)
def test_arguments_are_held_to_the_real_signature(owner, parameters, args, complaint):
    assert complaint in failure(owner, write(f"__global__ void k({parameters}) {{}}", args=args))


def test_vectors_null_and_rows_suit_their_parameters(owner):
    source = "__global__ void k(float4* a, float (*b)[8], void* c, float3 d, bool e, int2 f) {}"
    build(owner, write(source, args='"y", "y", "null", "float3(1, 2, 3)", "uchar(1)", "int2(1)"'))


@pytest.mark.parametrize(
    ("source", "parts", "start"),
    [
        (
            "#include <stdio.h>\n\n__global__ void k(float* y) { oops; }",
            {},
            'k.cu(3): error: identifier "oops" is undefined',
        ),
        (
            "__global__ void k(float* y) { __shared__ float s[20000];"
            " s[threadIdx.x] = *y; __syncthreads(); *y = s[int(y[1])]; }",
            {},
            "ptxas error",
        ),
        (
            "__global__ void k(float* y) {}",
            {"top": 'options = ["-arch=compute_90"]'},
            "the options `-arch=compute_90` give no machine code",
        ),
    ],
)
def test_a_failed_build_gives_the_log_from_its_first_error(owner, source, parts, start):
    assert failure(owner, write(source, **parts)).startswith(start)


def test_a_name_that_the_compiler_refuses_gets_advice(owner):
    complaint = failure(owner, write("namespace n { __global__ void k(float* y) {} }"))
    assert 'identifier "k" is undefined\nThe Spec names k. A name needs its namespace' in complaint


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"kernel": "kk"}, 'the source has no kernel "kk"; did you mean "k"?'),
        ({"kernel": "k; int"}, "kernel takes a C++ name"),
        ({"args": '"y", "local(4)"'}, "in CUDA, shared memory is no argument"),
        ({"launch": "offset = [1]"}, "offset is for OpenCL Specs, and this one is in CUDA"),
        ({"top": 'language = "opencl"', "launch": "shared = 4"}, "shared is for CUDA Specs"),
        ({"top": 'options = ["--pre-include=/etc/hostname"]'}, "options cannot name files"),
        (
            {"buffers": 'w = { role = "in", type = "int", size = 1, symbol = "v" }'},
            "the source has no variable v",
        ),
        (
            {"buffers": 'w = { role = "out", type = "int", size = 1, symbol = "k" }'},
            "needs the role in",
        ),
        ({"launch": "shared = 200_000"}, "the device's limit on local memory"),
    ],
)
def test_a_bad_spec_is_refused_before_any_build(owner, parts, complaint):
    assert complaint in owner.refusal("plan", write("__global__ void k(float* y) {}", **parts))


def test_the_compiler_opens_no_file_but_the_toolkits(owner):
    spec = write("#include <cuda/../../../../etc/hostname>\n__global__ void k(float* y) {}")
    assert "cannot find" in owner.refusal("plan", spec)
