"""What `ktune init` makes of kernels in the shapes that real projects have."""

import re
from pathlib import Path

import pytest
import tomllib
from command_line import write_twice


@pytest.fixture(scope="module")
def user(new_module_user):
    return new_module_user()


def draft(user, source, *words):
    """The Spec's keys, and its questions as one text."""
    Path("k.cl").write_text(source)
    questions = user.json("init", "k.cl", "--force", *words)["check"]
    text = Path("k.toml").read_text()
    assert re.findall("^# CHECK: (.*)", text, re.MULTILINE) == questions
    return tomllib.loads(text), "\n".join(questions)


def sizes(spec):
    return {name: buffer["size"] for name, buffer in spec["buffers"].items()}


def test_a_kernel_that_tells_everything_leaves_no_question(user):
    spec, asked = draft(
        user,
        """
__kernel void scale(__global T *out, __global T* in, global float* both,
                    const unsigned int count, float pass) {
    const size_t first = get_global_id(0) * VPT, last = first + VPT;
    for (size_t i = first; i < last && i < count; i++) {
        out[i] = pass * in[i] * M_PI_F;
        both[i] += in[i];
    }
}""",
    )
    assert asked == ""
    assert spec["problem"] == {"T": ["float", "double"], "count": 2**20}
    assert spec["buffers"] == {
        "out": {"role": "out", "type": "T", "size": "count"},
        "in": {"role": "in", "type": "T", "size": "count"},
        "both": {"role": "inout", "type": "float", "size": "count"},
    }
    assert spec["launch"][0]["args"] == ["out", "in", "both", "uint(count)", "pass_"]
    assert spec["launch"][0]["groups"] == ["ceil_div(count, VPT * tpb)"]


def test_sizes_follow_from_the_indices_and_the_rest_is_asked(user):
    spec, asked = draft(
        user,
        """
#define AT(r, c, side) ((r) * (side) + (c))
kernel void product(global float* c, global const float* a, global const float* b,
                    global const int* order, constant float* bias, int a_offset,
                    int tall, int wide, int inner, int mode) {
    const int col = get_global_id(0), row = get_global_id(1);
    if (row >= tall || col >= wide) return;
    float sum = mode ? bias[order[row]] : 0;
    for (int k = 0; k < inner; ++k) sum += a[a_offset + AT(row, k, inner)] * b[AT(k, col, wide)];
    c[AT(row, col, wide)] = sum;
}""",
    )
    assert sizes(spec) == {
        "c": "tall * wide",
        "a": "inner * tall + a_offset",
        "b": "inner * wide",
        "order": "tall",
        "bias": "256",
    }
    assert spec["problem"] == {"a_offset": 0, "tall": 512, "wide": 512, "inner": 16}
    assert spec["launch"][0]["groups"] == ["ceil_div(wide, tpb_x)", "ceil_div(tall, tpb_y)"]
    subjects = ["a_offset, inner", "pass as mode?", "numbers in order", "bound bias[order[row]]"]
    assert [s in q for s, q in zip(subjects, asked.split("\n"), strict=True)] == [True] * 4


TILES = """R"(
#ifndef BITS
#define BITS 32
#endif
#ifndef SIDE_X
#define SIDE_X 4
#endif
#ifndef SIDE_Y
#define SIDE_Y 2
#endif
#ifndef SPACE
#define SPACE __local
#endif
#if BITS == 32
typedef float real;
#elif BITS == 64
typedef double real;
#endif
#if LANES == 1
typedef real vector;
#elif LANES == 4
typedef float4 vector;
#endif
#define SPAN 8
#define CHANNELS 3
#define UNUSED 64
int down(void) { return get_group_id(1) * SIDE_Y + get_local_id(1); }
)"
"""


def test_several_files_and_their_macros_are_read_as_the_compiler_reads_them(user):
    Path("headers").mkdir()
    Path("headers/gain.h").write_text(
        "#ifdef LOUD\n#define GAIN 9.f\n#else\n#define GAIN 2.f\n#endif"
    )
    Path("common.cl").write_text(TILES)
    Path("k.cl").write_text("""#include "gain.h"
kernel __attribute__((reqd_work_group_size(SIDE_X, SIDE_Y, 1)))
void paint(global real* y, global const vector* x, ulong x_offset, int rows, int cols) {
    x = &x[x_offset];
    for (int c = get_local_id(0); c < SPAN; c += SIDE_X)
        y[down() * cols + get_group_id(0) * SPAN + c] = GAIN * CHANNELS * ((global real*)x)[c];
}""")
    assert user.refusal("init", "common.cl", "k.cl") == (
        'k.cl:1: cannot find "gain.h"; give its folder with --include DIR'
    )
    made = user.json("init", "common.cl", "k.cl", "--include", "headers/")
    spec = tomllib.loads(Path("k.toml").read_text())
    assert (spec["source"], spec["include"]) == (["common.cl", "k.cl"], ["headers"])
    assert list(spec["params"]) == ["SIDE_X", "SIDE_Y", "LANES", "SPAN"]
    assert (spec["params"]["LANES"], spec["params"]["SPAN"]) == ([1, 4], [8, 4, 16])
    assert spec["defines"] == {"BITS": 32}
    assert sizes(spec)["x"] == "cols * rows"
    assert spec["scalars"]["x_offset"] == {"type": "ulong", "value": 0}
    launch = spec["launch"][0]
    assert launch["local"] == ["SIDE_X", "SIDE_Y"]
    assert launch["global"] == ["ceil_div(cols, SPAN) * SIDE_X", "rows"]
    for subject in ("suit LANES?", "may SPAN vary?", "is BITS right?", "define LOUD?", "how many"):
        assert subject in "\n".join(made["check"])


def test_a_define_decides_the_types(user):
    source = "#if BITS == 64\n#define real double\n#else\n#define real int\n#endif\n"
    source += "kernel void k(global real* y) { y[get_global_id(0)] = HALF; }"
    spec, asked = draft(user, source, "-D", "BITS=64", "--define", "HALF=0.5f")
    assert spec["buffers"]["y"]["type"] == "double"
    assert spec["defines"] == {"BITS": 64, "HALF": "'0.5f'"}
    assert asked.startswith("how many work-items")
    assert "\n" not in asked
    # With no test of the index, only the driver's own groups fit every size.
    assert user.json("tune", "k.toml", "n=1001", "--budget", "1")["config"] == {"tpb": 0}


def test_structs_are_learnt_and_a_wrong_field_is_caught(user):
    spec, asked = draft(
        user,
        """
#define TAGS 3
typedef unsigned short tag;
#if 0
typedef struct { double other; } Found;
#endif
struct __attribute__((packed)) pair { char kind; float weight; };
typedef struct { float2 at; int which; tag tags[2][TAGS]; struct pair pair; } Found;
typedef struct { float gain; uint total; } Options;
typedef union { int whole; float part; } Either;
kernel void find(global Found* found, global const Either* x, Options options) {
    const uint i = get_global_id(0);
    if (i >= options.total) return;
    found[i].at = options.gain;
    found[i].which = variant == 1 ? 0 : i + (x[i].whole & 1);
    for (int t = 0; t < 2 * TAGS; ++t) found[i].tags[t / TAGS][t % TAGS] = t;
    found[i].pair.kind = 1;
    found[i].pair.weight = i;
}""",
    )
    assert spec["structs"] == {
        "pair": {"fields": ["char kind", "float weight"], "packed": True},
        "Found": ["float2 at", "int which", "ushort tags[2][3]", "pair pair"],
        "Options": ["float gain", "uint total"],
    }
    assert spec["scalars"]["options"]["value"] == {"gain": 0.5, "total": "total"}
    assert sizes(spec) == {"found": "total", "x": "4 * total"}
    assert "x is taken as plain bytes" in asked
    text = re.sub("(?m)^tpb = .*", "tpb = [8]", Path("k.toml").read_text())
    Path("k.toml").write_text(text)
    counts = user.json("tune", "k.toml", "total=100")["counts"]
    assert (counts["ok"], counts["wrong"]) == (1, 1)


def test_an_image_kernel_tunes_from_its_draft(user):
    spec, asked = draft(
        user,
        """
kernel void count(read_only image2d_t from, write_only image2d_t to, sampler_t how, int w, int h) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < w && at.y < h) write_imageui(to, at, convert_uint4(99 * read_imagef(from, how, at)));
}""",
    )
    assert [(b["role"], b["image"], b["type"]) for b in spec["buffers"].values()] == [
        ("in", ["w", "h"], "float"),
        ("out", ["w", "h"], "uint"),
    ]
    assert "the sampler how" in asked
    assert "your program give from, to?" in asked
    assert user.json("tune", "k.toml", "w=33", "h=9", "--budget", "1")["counts"]["ok"] == 1


def test_a_reduction_is_asked_about(user):
    spec, asked = draft(
        user,
        """
kernel void sums(global float* parts, global const float* x, local float* shared, int n) {
    shared[get_local_id(0)] = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) shared[get_local_id(0)] += x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (int i = 1; i < get_local_size(0); ++i) shared[0] += shared[i];
    parts[get_group_id(0)] = shared[0];
}
kernel void a_last_step(global float* parts) {}""",
    )
    assert spec["buffers"]["parts"]["compare"] == "sum"
    assert spec["launch"][0]["args"][2] == "local(tpb * sizeof(float))"
    for subject in ("partial sum", "local memory", "how many groups", "first of 2 kernels"):
        assert subject in asked


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__global__ void k(float* y) {}", "k.cl has no OpenCL kernel"),
        ("#if 1\n#endif\nkernel void k(global T* y) { y[0] = ; }", r"(?s)guess T=float.*k\.cl:3:"),
        ("#ifdef ON\nkernel void k() {}\n#endif", "give that macro with --define"),
        ("kernel void k(read_only image2d_array_t a) {}", r"argument a .*image2d_array_t.*Study"),
    ],
)
def test_what_cannot_be_drafted_is_refused(user, source, message):
    Path("k.cl").write_text(source)
    assert re.search(message, user.refusal("init", "k.cl"))
    assert not Path("k.toml").exists()


def test_bad_options_are_refused(user):
    Path("k.cl").write_text("kernel void k() {}")
    assert "no folder nowhere" in user.refusal("init", "k.cl", "--include", "nowhere")
    assert "no folder nowhere" in user.refusal("init", "k.cl", "-o", "nowhere/k.toml")
    assert "NAME=VALUE" in user.refusal("init", "k.cl", "-D", "1x=2")
    assert "absent.cl" in user.refusal("init", "k.cl", "absent.cl")


def test_kernels_of_one_name_get_specs_of_two(user):
    for path in ("first.cl", "second.cl", "far/third.cl"):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text("kernel void reduce(global int* y) { y[get_global_id(0)] = 1; }")
    assert user.json("init", "first.cl")["name"] == "my_reduce"
    assert user.json("init", "second.cl")["name"] == "second_reduce"
    user.run("tune", "first.toml", "n=5", "--budget", "1")
    assert user.json("init", "far/third.cl")["name"] == "third_reduce"
    assert user.json("init", "first.cl", "--force")["name"] == "my_reduce"


def test_tune_warns_first_and_last_while_a_question_remains(new_user):
    user = new_user()
    spec = write_twice(dummies=1)
    answered = spec.read_text()
    spec.write_text("# CHECK: is it so?" + answered)
    warning = "warning: the Spec has 1 CHECK line left"
    out, err = user.run("tune", spec, "n=8")
    assert err.startswith(warning)
    assert "twice.toml:1: is it so?" in err
    first = err[: err.index("Tuning")]
    assert out.endswith(first)
    assert user.text("retune", "twice", "n=8").endswith(first)
    assert user.json("watch", 2)["check"] == ["twice.toml:1: is it so?"]
    assert user.text("watch", 2).endswith(first)
    assert user.refusal("tune", spec, "n=1").count(warning) == 2

    spec.write_text(answered)
    out, err = user.run("tune", spec, "n=8", "--json")
    assert "CHECK" not in out + err
