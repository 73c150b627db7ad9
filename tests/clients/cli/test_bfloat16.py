"""bfloat16, which an OpenCL kernel holds in a ushort. tests/gpu has it in CUDA."""

import sys
from pathlib import Path

import numpy as np

# One more in the exponent doubles a number. With `slip`, the last one is doubled twice.
SOURCE = """
kernel void twice(global ushort* y, global const ushort* x) {
    const size_t i = get_global_id(0);
    y[i] = x[i] + (slip && i + 1 == get_global_size(0) ? 256 : 128);
}
"""
SPEC = """
name = "twice"
source = "twice.cl"
host = "twice.py"
[problem]
n = 4
[params]
slip = [0, 1]
[buffers]
y = { role = "out", type = "bfloat16", size = "n" }
x = { role = "in", type = "bfloat16", size = "n", range = [1e10, 2e10] }
[[launch]]
kernel = "twice"
args = ["y", "x"]
global = ["n"]
"""


def test_files_and_scripts_hold_floats_and_the_device_compares_them(user):
    Path("twice.cl").write_text(SOURCE)
    Path("twice.toml").write_text(SPEC)
    Path("twice.py").write_text("def reference(problem, x):\n    return {'y': 2 * x}\n")
    with (user.home / "ktuned.toml").open("a") as settings:
        settings.write(f'python = "{sys.executable}"\n')

    # There are 7 bits after the point, and a tie goes to the even one.
    np.save("x.npy", np.float32([1 + 2**-8, 1 + 3 * 2**-8, -3, 2**100]))
    user.run("run", "twice.toml", "--in", "x=x.npy", "--out", ".")
    assert np.load("y.npy").tolist() == [2, 2 + 2**-5, -6, 2**101]

    # Over 8 MiB, a CPU compares with a kernel.
    size = "n=4200000"
    assert user.json("tune", "twice.toml", size)["config"] == {"slip": 0}
    [wrong] = [it for it in user.json("show", "twice", size)["trials"] if it["status"] == "wrong"]
    assert wrong["evidence"].startswith("y[4199999] is ")
