"""What `tune` says when its checks cannot see, or see no more than rounding."""

from pathlib import Path

import numpy

SPEC = """
name = "shade"
source = "shade.cl"
problem.n = 300
params.way = {{ values = [0, 1, 2], define = false }}
buffers.x = {{ role = "in", type = "{type}", size = "n"{x} }}
buffers.y = {{ role = "out", type = "{type}", size = "n"{y} }}
launch = [{{ kernel = "shade", args = ["y", "x", "int(way)"], global = ["n"], local = [1] }}]
"""


def write(value, type="float", x="", y=""):
    Path("shade.toml").write_text(SPEC.format(type=type, x=x, y=y))
    Path("shade.cl").write_text(
        f"kernel void shade(global {type}* y, global const {type}* x, int way) {{\n"
        f"    const int i = get_global_id(0);\n    y[i] = {value};\n}}\n"
    )


def test_a_winner_whose_outputs_saturate_serves_its_own_size_alone(user):
    brighter = "add_sat(x[i], (uchar4)(200))"
    write(brighter, "uchar4", x=", range = [100, 200]")
    tuned = user.json("tune", "shade.toml")
    assert tuned["exact_only"]
    assert "the constant (255, 255, 255, 255) would pass as y" in tuned["notes"][0]
    assert user.json("get", "shade", "n=301")["source"] == "default"

    write(brighter, "uchar4", x=", range = [0, 50]")
    tuned = user.json("tune", "shade.toml")
    assert (tuned["exact_only"], tuned["notes"]) == (False, [])


def test_a_file_confirms_a_fill(user):
    numpy.save("y.npy", numpy.full(300, 4, numpy.float32))
    write("4", y=", expect = 'y.npy'")
    assert "would pass" not in str(user.json("tune", "shade.toml")["notes"])


def test_rounding_is_not_blamed_on_the_default(user):
    value = "way == 0 ? x[i] + 1 : nextafter(x[i] + 1, 9.0f)"
    write(value, y=", atol = 0, rtol = 0")
    (note,) = user.json("tune", "shade.toml")["notes"]
    assert note.startswith("2 Configs are `wrong` by no more than rounding, and would pass with `")

    write(value, y=", " + note.split("`")[3])
    assert user.json("tune", "shade.toml")["counts"]["ok"] == 3


def test_a_default_that_does_not_compile_is_said_not_to_build(user):
    write("missing")
    message = user.run("tune", "shade.toml", status=1)[1]
    assert 'the default Config (way=0) of kernel "shade" does not build: ' in message
