"""Sources are tuned as they stand, and what was built can be built again by hand."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

SPEC = """
name = "k"
source = "k.cl"
%s
[problem]
n = 4
[buffers]
y = { role = "out", type = "int", size = "n" }
[[launch]]
kernel = "k"
args = ["y"]
global = [1]
"""


def write(code, tables="", keys=""):
    Path("k.cl").write_text(code)
    Path("k.toml").write_text(SPEC % keys + tables)


def output(user, *words):
    user.run("run", "k.toml", "--out", "out", *words)
    return np.load("out/y.npy").tolist()


def write_bare_defines():
    Path("sizes.h").write_text("#pragma once\n#define WIDE \\\n  7\n#define KEPT (3)\n")
    code = """#include "sizes.h"
#define TILE 16
#ifndef GUARDED
#define GUARDED 1
#endif
enum { first = TILE };
#undef TILE
#define TILE 32
kernel void k(global int* y) {
    y[0] = first + TILE; y[1] = WIDE; y[2] = KEPT + GUARDED; y[3] = __LINE__;
}
"""
    write(code, '[params]\nTILE = [2, 5]\nGUARDED = [20]\n[defines]\nWIDE = "100 * n"\n')


def test_a_bare_define_gives_way_and_plan_says_so(user):
    write_bare_defines()
    assert output(user, "--set", "TILE=5") == [10, 400, 23, 10]
    notes = user.json("plan", "k.toml")["notes"]
    assert [note.partition(": ")[0] for note in notes] == ["sizes.h:2", "k.cl:2", "k.cl:8"]
    assert (
        "note: k.cl:2: this #define gives way to the Spec's TILE; put it under #ifndef TILE for a "
        "build of your own to follow a -D\n"
    ) in user.text("plan", "k.toml")


def test_nothing_is_given_to_a_build_that_would_ignore_it(user):
    write_bare_defines()
    user.run("pin", "k.toml", "--set", "TILE=5")
    sentence = (
        "The source's own #define would win over a -D in your build; put sizes.h:2 under "
        "#ifndef WIDE, k.cl:2 under #ifndef TILE, k.cl:8 under #ifndef TILE."
    )
    assert user.json("get", "k")["warning"] == sentence
    assert "#ifndef WIDE" in user.run("get", "k", "--format", "env")[1]
    assert user.refusal("get", "k", "--format", "defines") == sentence
    for words in ([], ["k"], ["k.toml"]):
        assert user.refusal("export", *words, "--format", "header") == "k: " + sentence


def test_a_define_in_the_reference_alone_stands_in_no_builds_way(user):
    Path("plain.cl").write_text("#define V 1\nkernel void k(global int* y) { y[0] = V; }")
    reference = '[[reference]]\nsource = "plain.cl"\nkernel = "k"\nargs = ["y"]\nglobal = [1]\n'
    write("kernel void k(global int* y) { y[0] = V; }", reference + "[params]\nV = [3]")
    assert user.text("get", "k.toml", "--format", "defines") == "-D V=3\n"
    assert user.json("plan", "k.toml")["notes"][0].startswith("plain.cl:1: this #define gives way")


def test_raw_strings_are_unwrapped_and_lines_keep_their_numbers(user):
    Path("part.h").write_text('R"(#define PART 6)";')
    code = """// It isn't "code" out here.
R"cl(
#include "part.h"
constant char text[] = ")";
)cl" /* A literal may be only so long. */
R"(kernel void k(global int* y) { y[0] = PART; y[1] = __LINE__; y[2] = text[0]; }
)"
// The end.
"""
    write(code)
    assert output(user) == [6, 6, ord(")"), 0]


def test_an_unroll_of_0_is_dropped_and_no_param_meets_the_drivers_headers(user):
    code = """kernel void k(global int* y) {
    #pragma unroll factor
    for (int i = 0; i < 2; ++i) y[i] = p + coord;
    #pragma unroll(factor)
    for (int i = 2; i < 4; ++i) y[i] = x * step + __LINE__;
}
"""
    write(code, "[params]\nfactor = [0, 2]\np = [1]\ncoord = [2]\nx = [10]\nstep = [3]\n")
    assert output(user) == [3, 3, 35, 35]
    unrolled = user.json("plan", "k.toml", "--set", "factor=2")["plan"]["programs"][0]
    assert unrolled["source"].count("#pragma unroll") == 2


def test_a_build_log_has_the_users_line(user):
    write("#define A \\\n 1\nkernel void k(global int* y) {\n y[0] = A + B + nothing;\n}")
    with Path("k.toml").open("a") as spec:
        spec.write("[params]\nA = [2]\nB = [3]\n")
    assert re.search(r"k\.cl:4:\d+.*nothing", user.refusal("run", "k.toml", status=1))


def test_defines_are_all_that_was_built_with_and_a_shell_reads_them_as_words(user):
    code = "kernel void k(global int* y) { int own = STRIDE; y[0] = (word) own + sizeof(dtype); }"
    tables = """[params]
per_unit = [3]
word = ["unsigned int"]
own = { values = [1], define = false }
[defines]
STRIDE = "n * per_unit"
UNUSED = 1
"""
    options = """options = ['-cl-mad-enable', '-D T="long int"', '-DX=$(touch${n}hit);`id`']"""
    write(code, tables, options)
    spec = Path("k.toml").read_text()
    Path("k.toml").write_text(spec.replace("n = 4", 'n = 4\ndtype = ["float", "double"]'))
    line = user.text("get", "k.toml", "dtype=double", "--format", "defines")
    words = subprocess.check_output(["sh", "-c", "printf '%s\\n' " + line], text=True)
    assert [word for word in words.splitlines() if word != "-D"] == [
        "STRIDE=12",
        "dtype=double",
        "dtype_double=1",
        "per_unit=3",
        "word=unsigned int",
        "-cl-mad-enable",
        "T=long int",
        "-DX=$(touch$4hit);`id`",
    ]
    assert '-D T="long int"' in line


def test_a_macro_that_differs_between_launches_is_named_and_left_out(user):
    second = '[[launch]]\nkernel = "k"\nargs = ["y"]\nglobal = [1]\ndefines = { STAGE = 2 }\n'
    write(
        "kernel void k(global int* y) { y[0] = STAGE + N; }", second + "[defines]\nSTAGE=1\nN='n'"
    )
    out, err = user.run("get", "k.toml", "--format", "defines")
    assert shlex.split(out) == ["-D", "N=4"]
    assert "STAGE differs between launches" in err


@pytest.mark.parametrize(
    ("code", "is_noted"),
    [
        ("#ifndef span\n#define span 1\n#endif\nint a = span;", True),
        ("int a = 2 * span;", True),
        ("#define TWICE span + span\n", True),
        ("int f(int n) { return span == n; }", True),
        ("int f(int n) { const int span = 2 * n; return span; }", False),
        ("int f(int* span) { return span[0]; }", False),
        ("#define span (2 * vpt)\n", False),
        ("// span\n", False),
    ],
)
def test_plan_notes_a_let_that_the_source_names_in_vain(user, code, is_noted):
    write(
        code + "kernel void k(global int* y) {}", '[params]\nvpt = [1]\n[let]\nspan = "2 * vpt"\n'
    )
    note = (
        'k.toml:16: the source names span, but a [let] does not reach it; add span = "span" to '
        "[defines]"
    )
    assert user.json("plan", "k.toml")["notes"] == [note] * is_noted


def test_the_fix_for_a_let_works(user):
    tables = '[params]\nvpt = [4]\n[let]\nspan = "2 * vpt"\n[defines]\nspan = "span"\n'
    write("kernel void k(global int* y) { y[0] = span; }", tables)
    planned = user.json("plan", "k.toml")
    assert (planned["notes"], planned["plan"]["programs"][0]["defines"]) == ([], {"span": "8"})


def test_plan_notes_an_expression_among_the_values_of_a_param(user):
    params = """[params]
units = ["device.compute_units"]
part = [1, "n // 2"]
whole = [1, "n"]
power = [1, "2 ** 4"]
layout = ["m", "n"]
word = ["unsigned int", "a + b"]
tile = [8, "auto"]
"""
    write("kernel void k(global int* y) {}", params)
    notes = user.json("plan", "k.toml")["notes"]
    assert [re.search(r"values of (\w+)", note)[1] for note in notes] == [
        "units",
        "part",
        "whole",
        "power",
    ]
    assert notes[1] == (
        'k.toml:15: "n // 2" among the values of part is taken as text, and not worked out; list '
        "numbers, and compute from them in [let]"
    )
    user.run("pause")
    assert f"note: {notes[1]}\n" in user.run("tune", "k.toml", "--detach")[1]


def test_no_builtin_has_a_note(user):
    names = [kernel["name"] for kernel in user.json("kernels")["kernels"]]
    assert names
    assert [note for name in names for note in user.json("plan", name)["notes"]] == []


def test_kernels_lists_the_buffers_and_the_scalars(user):
    scalars = '[scalars]\nshift = { type = "int2", value = [1, "n - 1"] }\n'
    write("kernel void k(global int* y) {}", scalars)
    rows = [line.split(maxsplit=3) for line in user.text("kernels", "k.toml").splitlines()]
    assert rows[rows.index(["buffer", "role", "type", "size"]) + 1] == ["y", "out", "int", "n"]
    [kernel] = user.json("kernels", "k")["kernels"]
    assert kernel["scalars"] == [{"name": "shift", "type": "int2", "value": "[1, n - 1]"}]
    assert rows[-1] == ["shift", "int2", "[1,", "n - 1]"]
