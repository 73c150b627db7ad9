"""Every key that docs/spec.md documents, through `ktune tune`."""

import re
import sys
from pathlib import Path

import numpy as np
from command_line import write_twice

MANUAL = Path(__file__).parents[3] / "docs/spec.md"
TESTED = set()


def covers(**keys_by_table):
    TESTED.update((table, key) for table, keys in keys_by_table.items() for key in keys.split())
    return lambda test: test


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def statuses(user, param):
    """Tunes k.toml, and gives the status of each value of `param`."""
    user.run("tune", "k.toml", "--strategy", "exhaustive", "--budget", 99)
    return {t["config"][param]: t["status"] for t in user.json("show", "k.toml")["trials"]}


BUILT = """
name = "built"
description = "Writes what reaches it"
source = ["first.cl", "second.cl"]
include = ["empty", "headers"]
options = "-D FROM_OPTIONS={size + 1}"
constraints = ["tpb != 4"]
usual = [{ size = "2^5" }]
[problem]
size = 6
flavour = ["sweet", "sour"]
[params]
tpb = { values = [1, 2, 4], default = 2 }
hidden = { values = [5], define = false }
pasted = { values = [11], define = true }
[let]
twice = "2 * size"
[defines]
TWICE = "twice"
[scalars]
alpha = { type = "int", value = 13 }
[buffers]
y = { role = "out", type = "int", size = 8, expect = "y.npy" }
[[launch]]
kernel = "report"
args = ["y", "alpha"]
defines = { OWN = 17 }
global = [4]
local = ["tpb"]
[metrics]
bytes = "100 * size"
"""
SECOND = """
#include "seed.h"
kernel void report(global int* y, int alpha) {
    const int hidden = 3;
    if (get_global_id(0) != 0) return;
    y[0] = SEED; y[1] = FROM_OPTIONS; y[2] = TWICE; y[3] = alpha;
    y[4] = hidden; y[5] = JOIN(pas, ted); y[6] = OWN; y[7] = flavour_sweet;
}
"""


@covers(
    top="name description source include options constraints usual",
    tables="problem params let defines scalars buffers launch metrics",
    params="values default define",
    buffers="expect",
    launch="kernel args defines",
)
def test_the_keys_that_say_what_is_built(user):
    write("k.toml", BUILT)
    write("first.cl", "#define JOIN(a, b) a##b\n")
    write("second.cl", SECOND)
    write("empty/other.h", "")
    write("headers/seed.h", "#define SEED 42\n")
    np.save("y.npy", np.int32([42, 7, 12, 13, 3, 11, 17, 1]))
    assert statuses(user, "tpb") == {1: "ok", 2: "ok"}
    shown = user.json("show", "built")
    assert (shown["default_config"]["tpb"], shown["metrics"]) == (2, {"bytes": 600})
    (kernel,) = (k for k in user.json("kernels")["kernels"] if k["name"] == "built")
    assert kernel["description"] == "Writes what reaches it"
    assert user.json("get", "built", f"size={kernel['usual'][0]['size']}")["problem"]["size"] == 32

    write("headers/seed.h", "#define SEED 41\n")
    assert "y[0]" in user.run("tune", "k.toml", status=1)[1]


PIPELINE = """
name = "pipeline"
source = "k.cl"
[params]
p = [0, 1]
[buffers]
ramp = { role = "in", type = "int", size = 4, fill = "i * 10" }
zeros = { role = "in", type = "int", size = 4, fill = "zeros" }
small = { role = "in", type = "int", size = 4, fill = "integers" }
ranged = { role = "in", type = "int", size = 4, fill = "random", range = [70, 71] }
filed = { role = "in", type = "int", size = 4, file = "filed.npy" }
made = { role = "in", type = "int", size = 4, fill = "zeros" }
seen = { role = "out", type = "int", size = 8, expect = "seen.npy" }
log = { role = "out", type = "long", size = 1, clear = true, expect = "log.npy" }
[[setup]]
kernel = "make"
args = ["made"]
global = [4]
[[launch]]
kernel = "look"
args = ["seen", "ramp", "zeros", "small", "ranged", "filed", "made"]
groups = [3]
local = [2]
[[launch]]
repeat = 2
[[launch.step]]
source = "note.cl"
kernel = "note"
args = ["log", "int(1 + pass)"]
global = [1]
[[launch.step]]
source = "note.cl"
kernel = "note"
args = ["log", "int(7)"]
global = [1]
[[launch]]
when = "p == 1"
source = "note.cl"
kernel = "note"
args = ["log", "int(9)"]
global = [1]
"""
LOOK = """
kernel void make(global int* made) { made[get_global_id(0)] = get_global_size(0); }
kernel void look(global int* y, global const int* ramp, global const int* zeros,
                 global const int* small, global const int* ranged, global const int* filed,
                 global const int* made) {
    if (get_global_id(0) != 0) return;
    y[0] = ramp[3]; y[1] = zeros[3]; y[2] = small[3] != 0 && abs(small[3]) <= 4; y[3] = ranged[3];
    y[4] = filed[3]; y[5] = made[3]; y[6] = get_num_groups(0); y[7] = get_local_size(0);
}
"""


@covers(
    tables="setup",
    buffers="role type size clear fill file",
    launch="groups global local when repeat source launch.step",
)
def test_the_keys_that_say_what_is_filled_and_launched(user):
    write("k.toml", PIPELINE)
    write("k.cl", LOOK)
    write("note.cl", "kernel void note(global long* y, int digit) { y[0] = 10 * y[0] + digit; }")
    np.save("filed.npy", np.int32([0, 0, 0, 55]))
    np.save("seen.npy", np.int32([30, 0, 1, 70, 55, 4, 3, 2]))
    np.save("log.npy", np.int64([1727]))
    assert statuses(user, "p") == {0: "ok", 1: "wrong"}


COMPARED = """
name = "compared"
source = "k.cl"
%s
[params]
fault = "range(7)"
[buffers]
%s
[[launch]]
kernel = "deviate"
args = ["a", "b", "c", "d", "e", "f", "int(fault)"]
global = [1]
"""
# Fault 1 is in the first buffer, and so on. Each buffer's leniency forgives its own fault.
LENIENCY = "rtol = 0.2|atol = 2|mismatches = 1|compare = 'sum'|compare = 'sorted'|count = 1"
DEVIATE = """
kernel void deviate(global float* a, global float* b, global float* c, global float* d,
                    global float* e, global float* f, int which) {
    a[0] = b[0] = c[0] = d[0] = e[0] = f[0] = 10;
    a[1] = b[1] = c[1] = d[1] = e[1] = f[1] = 20;
    if (which == 1) a[1] = 23;
    if (which == 2) b[1] = 21;
    if (which == 3) c[1] = 99;
    if (which == 4) { d[0] = 5; d[1] = 25; }
    if (which == 5) { e[0] = 20; e[1] = 10; }
    if (which == 6) f[1] = 99;
}
"""
REFERENCE = """
[[reference]]
kernel = "deviate"
args = ["a", "b", "c", "d", "e", "f", "int(3)"]
global = [1]
"""


@covers(top="check cache", tables="reference", buffers="rtol atol mismatches compare count")
def test_the_keys_that_say_what_is_right(user):
    def passing(top="", keys=("compare = 'each'",) * 6, end=""):
        line = "%s = { role = 'out', type = 'float', size = 2, %s }"
        buffers = "\n".join(line % each for each in zip("abcdef", keys, strict=True))
        write("k.toml", COMPARED % (top, buffers) + end)
        return {fault for fault, status in statuses(user, "fault").items() if status == "ok"}

    write("k.cl", DEVIATE)
    assert passing() == {0}
    # Times with cold caches are not mixed with those that are stored.
    write("k.toml", "cache = 'cold'\n" + Path("k.toml").read_text())
    assert user.json("tune", "k.toml", "--budget", 1)["counts"]["wrong"] == 0
    assert passing(keys=LENIENCY.split("|")) == set(range(7))
    assert passing(top="check = false") == set(range(7))
    assert passing(end=REFERENCE) == {3}


def test_comparing_bytes_tells_the_two_zeros_apart(user):
    write("k.cl", "kernel void k(global float* y, float by) { y[0] = by * 0; }")
    spec = """
name = "k"
source = "k.cl"
params = { sign = [1, -1] }
buffers = { y = { type = "float", size = 1, %s } }
launch = [{ kernel = "k", args = ["y", "float(sign)"], global = [1] }]
"""
    write("k.toml", spec % "role = 'inout', atol = 0, rtol = 0")
    assert statuses(user, "sign") == {1: "ok", -1: "ok"}
    write("k.toml", spec % "role = 'inout', compare = 'bytes'")
    assert statuses(user, "sign") == {1: "ok", -1: "wrong"}
    write("k.toml", spec % "role = 'inout', compare = 'bytes', rtol = 0.1")
    assert "allows no difference" in user.refusal("plan", "k.toml")
    write("k.toml", spec % "role = 'out', compare = 'bytes'")
    assert "needs expect" in user.refusal("plan", "k.toml")


@covers(top="host")
def test_a_host_script_gives_the_expected_values(user):
    (user.home / "ktuned.toml").write_text(f'python = "{sys.executable}"')
    write("k.cl", "kernel void k(global int* y, int given) { y[0] = given; }")
    write("k.py", "def reference(problem):\n    return {'y': 6 * 7}")
    spec = """
name = "k"
source = "k.cl"
host = "k.py"
params = { value = [41, 42] }
buffers = { y = { role = "out", type = "int", size = 1 } }
launch = [{ kernel = "k", args = ["y", "int(value)"], global = [1] }]
"""
    write("k.toml", spec)
    assert statuses(user, "value") == {41: "wrong", 42: "ok"}


@covers(top="any_size")
def test_any_size_lifts_the_bound_on_nearest(user):
    spec = write_twice(dummies=1)
    spec.write_text("any_size = true" + spec.read_text())
    assert user.json("tune", spec)["source"] == "tuned"
    assert user.json("get", spec, "n=1e8")["source"] == "nearest"


KINDS = """
name = "kinds"
source = "k.cl"
[params]
tpb = [0, 1]
[structs]
pair = { fields = ["char small", "int large"], packed = true, align = 2 }
[samplers]
wrap = { address = "repeat", filter = "linear", normalized = true }
[scalars]
given = { type = "pair", value = { large = 40 } }
raw = { bytes = "02000000" }
[buffers]
ramp = { role = "in", image = [2], channels = "r", type = "float", fill = "10 * i" }
pairs = { role = "in", type = "pair", size = 1, fields = { large = { fill = 9 } } }
y = { role = "out", type = "int", size = 4, expect = "y.npy" }
[[launch]]
kernel = "gather"
args = ["y", "ramp", "wrap", "pairs", "given", "raw"]
global = [1]
offset = [6]
local = ["tpb"]
driver_local = true
"""
GATHER = """
typedef struct __attribute__((packed, aligned(2))) { char small; int large; } Pair;
kernel void gather(global int* y, read_only image1d_t ramp, sampler_t wrap,
                   global const Pair* pairs, Pair given, int raw) {
    y[0] = round(read_imagef(ramp, wrap, 1.0f).x);
    y[1] = pairs->large; y[2] = given.large + raw; y[3] = get_global_id(0);
}
"""


@covers(
    tables="structs samplers",
    scalars="type value bytes",
    structs="fields packed align",
    samplers="address filter normalized",
    buffers="image channels fields",
    launch="offset driver_local",
)
def test_the_keys_for_images_structs_and_the_drivers_groups(user):
    write("k.toml", KINDS)
    write("k.cl", GATHER)
    np.save("y.npy", np.int32([5, 9, 42, 6]))
    assert statuses(user, "tpb") == {0: "ok", 1: "ok"}


@covers(top="samples python")
def test_a_spec_may_set_its_samples_and_its_python(user):
    ran = Path("ran").absolute()
    write("k.py", f"import sys\ndef check(*_):\n    open('{ran}', 'w').write(sys.executable)")
    text = write_twice(dummies=1).read_text().replace('role = "out"', 'role = "inout"')
    write("k.toml", f'samples = 23\nhost = "k.py"\npython = "{sys.executable}"{text}')
    with (user.home / "ktuned.toml").open("a") as settings:
        settings.write('python = "absent"')
    user.run("tune", "k.toml")
    assert [trial["repeats"] for trial in user.json("show", "k.toml")["trials"]] == [23, 23]
    assert ran.read_text() == sys.executable
    write("k.toml", "samples = 0" + text)
    assert "k.toml:1: samples takes a whole number from 1" in user.refusal("tune", "k.toml")


@covers(top="language", buffers="symbol", launch="shared")
def test_the_keys_of_cuda_go_with_its_language(user):
    """tests/cuda tunes with them."""
    spec = write_twice(dummies=1)
    Path("twice.cl").rename("twice.cu")
    text = 'language = "opencl"' + spec.read_text().replace("twice.cl", "twice.cu")
    write("k.toml", text)
    assert statuses(user, "tpb") == {8: "ok", 4: "wrong"}
    write("k.toml", text + "shared = 64")
    assert "shared is for CUDA Specs, and this one is in OpenCL" in user.refusal("tune", "k.toml")
    write("k.toml", text.replace('role = "in"', 'role = "in", symbol = "x"'))
    assert "symbol is for CUDA Specs" in user.refusal("tune", "k.toml")


def test_the_tested_keys_are_the_documented_ones():
    text = MANUAL.read_text()
    documented = {("tables", name) for name in re.findall(r"`\[\[?([a-z]+)\]\]?`", text)}
    documented.remove(("tables", "table"))
    for section in text.split("\n## "):
        table = re.search("[A-Za-z]+", section)[0].lower()
        for rows in re.findall(r"^\| key \|.*\n((?:\|.*\n)+)", section, re.MULTILINE):
            for cell in re.findall(r"^\| (.*?) \|", rows, re.MULTILINE):
                documented.update((table, key) for key in re.findall(r"`\[*([a-z_.]+)", cell))
    assert documented == TESTED
