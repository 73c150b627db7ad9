"""Null, offsets, raw bytes, the driver's own groups, images and samplers, through the commands."""

import numpy as np
import pytest
from command_line import trials_by, write_spec

EDGES = """
kernel void edges(global int* y, global const int* a, global const int* b,
                  global const int* extra, int2 blob) {
    const size_t i = get_global_id(0);
    y[i] = a[i - 1] * blob.x + b[i + 1] * blob.y + (extra ? extra[i] : 0);
}
"""
EDGES_SPEC = """
[problem]
n = 18
[params]
tpb = [8, 0]
biased = [false, true]
[scalars]
blob = { bytes = "01000000 0a000000" }
[buffers]
x = { role = "in", type = "int", size = "n", fill = "i" }
y = { role = "out", type = "int", size = "n" }
[[launch]]
kernel = "edges"
args = ["y", "x", "x", "x if biased else null", "blob"]
global = ["n - 2"]
offset = [1]
local = ["tpb"]
driver_local = true
"""


def test_null_an_offset_raw_bytes_and_one_buffer_twice_reach_the_kernel(user):
    write_spec(EDGES, EDGES_SPEC)
    user.run("run", "k.toml", "--out", ".")
    assert list(np.load("y.npy")) == [0, *(i - 1 + 10 * (i + 1) for i in range(1, 17)), 0]
    assert "edges(y, x, x, null, blob), global 16, local 8, offset 1" in user.text("plan", "k.toml")
    trials = trials_by(user, "biased", "tpb")
    assert trials[False, 8] == trials[False, 0] == "ok"
    assert trials[True, 0] == "y[1] is 21, expected 20 (16 values differ)"


def test_the_drivers_group_serves_a_size_that_no_other_divides(user):
    write_spec(EDGES, EDGES_SPEC)
    planned = user.json("plan", "k.toml", "n=19")
    assert (planned["config"]["tpb"], planned["plan"]["launches"][0]["local"]) == (0, None)
    write_spec(EDGES, EDGES_SPEC.replace("driver_local = true", ""))
    assert "divides" in user.refusal("plan", "k.toml", "n=19")


def test_a_plan_has_version_1_unless_it_needs_more(user):
    plain = EDGES_SPEC.replace('bytes = "01000000 0a000000"', 'type = "int2", value = 1')
    write_spec(EDGES, plain.replace("[1]", '["n - 18"]'))

    def version(*words):
        return user.json("plan", "k.toml", *words)["plan"]["version"]

    assert version("--set", "biased=true") == 1
    assert version("--set", "biased=true", "n=26") == 2
    assert version() == 2


def test_a_fill_may_be_random_for_some_elements(user):
    spec = """
        [buffers]
        x = { role = "inout", type = "int", size = 64, range = [100, 200], fill = "%s" }
        [[launch]]
        kernel = "nothing"
        args = ["x"]
        global = [1]
    """
    write_spec("kernel void nothing(global int* x) {}", spec % "'random' if i % 4 == 0 else i")
    user.run("run", "k.toml", "--out", ".")
    x = np.load("x.npy").reshape(16, 4)
    assert (x[:, 1:] == np.arange(64).reshape(16, 4)[:, 1:]).all()
    assert 100 <= x[:, 0].min() < x[:, 0].max() < 200


SHIFT = """
kernel void shift(write_only image2d_t dst, read_only image2d_t src, sampler_t edge, int fault) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(src, edge, at + (int2)(1, 0));
    if (at.x == 3 && at.y == 2) {
        if (fault == 1) pixel.y = pixel.y < 0.5f ? 1 : 0;
        if (fault == 2) return;
        if (fault == 3) pixel.z += pixel.z < 0.5f ? 1 / 255.0f : -1 / 255.0f;
    }
    write_imagef(dst, at, pixel);
}
"""
SHIFT_SPEC = """
[problem]
w = 5
h = 4
[params]
mistake = [0, 1, 2, 3]
[samplers]
edge = { address = "clamp_to_edge" }
[buffers]
src = { role = "in", image = ["w", "h"], channels = "rgba", type = "unorm8", fill = "i" }
dst = { role = "out", image = ["w", "h"], channels = "rgba", type = "unorm8" }
[[launch]]
kernel = "shift"
args = ["dst", "src", "edge", "int(mistake)"]
global = ["w", "h"]
"""


def test_a_wrong_pixel_is_named_by_its_coordinate(user):
    write_spec(SHIFT, SHIFT_SPEC)
    assert trials_by(user, "mistake") == {
        0: "ok",
        1: "dst(x=3, y=2).g is 255, expected 14",
        2: "dst(x=3, y=2).r was not written, or was read first; expected 14 (4 values differ)",
        3: "ok",
    }


@pytest.mark.parametrize(("address", "last"), [("clamp_to_edge", 6), ("clamp", None)])
def test_an_image_comes_from_a_file_that_gives_its_sides(user, address, last):
    write_spec(SHIFT, SHIFT_SPEC.replace("clamp_to_edge", address))
    src = np.random.default_rng(1).integers(1, 256, (3, 7, 4), np.uint8)
    np.save("src.npy", src)
    ran = user.json("run", "k.toml", "--in", "src=src.npy", "--out", ".")
    assert ran["problem"] == {"w": 7, "h": 3}
    dst = np.load("dst.npy")
    assert (dst[:, :6] == src[:, 1:]).all()
    assert (dst[:, 6] == (src[:, last] if last else 0)).all()
    assert user.refusal("run", "k.toml", "--in", "src=src.npy", "w=3", "h=7") == (
        "the file for src has the shape (3, 7, 4), but the image src (3 x 7 rgba unorm8) needs "
        "(7, 3, 4)"
    )


# Each channel type with its dtype, the letter of its read function, and what a stored 1 reads as.
FORMATS = {
    "float": ("f4", "f", 1),
    "half": ("f2", "f", 1),
    "int": ("i4", "i", 1),
    "short": ("i2", "i", 1),
    "char": ("i1", "i", 1),
    "uint": ("u4", "ui", 1),
    "ushort": ("u2", "ui", 1),
    "uchar": ("u1", "ui", 1),
    "unorm8": ("u1", "f", 1 / 255),
    "unorm16": ("u2", "f", 1 / 65535),
    "snorm8": ("i1", "f", 1 / 127),
    "snorm16": ("i2", "f", 1 / 32767),
}


def test_every_channel_type_is_read_in_one_two_and_three_dimensions(user):
    shapes = [([5], "4"), ([3, 2], "(int2)(2, 1)"), ([4, 3, 2], "(int4)(3, 2, 1, 0)")]
    heads, lines, buffers, want = [], [], [], []
    for place, (kind, (dtype, letter, unit)) in enumerate(FORMATS.items()):
        extent, last = shapes[place % 3]
        pixels = np.arange(4 * np.prod(extent)).astype(dtype).reshape(*extent[::-1], 4)
        np.save(f"{kind}.npy", pixels)
        want.append(float(pixels.flat[-1]) * unit)
        heads.append(f"read_only image{len(extent)}d_t m{place}")
        lines.append(f"y[{place}] = read_image{letter}(m{place}, near, {last}).w;")
        buffers.append(
            f'm{place} = {{ role = "in", image = {extent}, channels = "rgba", type = "{kind}", '
            f'file = "{kind}.npy" }}'
        )
    write_spec(
        f"kernel void peek(global float* y, sampler_t near, {', '.join(heads)}) "
        f"{{ {' '.join(lines)} }}",
        "\n".join(["[samplers]\nnear = {}\n[buffers]", *buffers])
        + f"""
        y = {{ role = "out", type = "float", size = 12 }}
        [[launch]]
        kernel = "peek"
        args = {["y", "near", *(f"m{place}" for place in range(12))]}
        global = [1]
        """,
    )
    user.run("run", "k.toml", "--out", ".")
    np.testing.assert_allclose(np.load("y.npy"), want, rtol=1e-5)


PASSES = """
kernel void halve(write_only image1d_t to, read_only image1d_t from, sampler_t blend) {
    const int x = get_global_id(0);
    write_imagef(to, x, read_imagef(from, blend, (x + 1.0f) / get_image_width(from)));
}
"""
PASSES_SPEC = """
[params]
target = ["y", "x"]
[samplers]
blend = { address = "repeat", filter = "linear", normalized = true }
[buffers]
x = { role = "in", image = [4], channels = "r", type = "float", fill = "8 * i" }
y = { role = "inout", image = [4], channels = "r", type = "float", fill = "i", expect = "y.npy" }
between = { role = "scratch", image = [4], channels = "r", type = "float", clear = true }
[[launch]]
kernel = "halve"
args = ["between", "y", "blend"]
global = [3]
[[launch]]
kernel = "halve"
args = ["y if target == 'y' else x", "between", "blend"]
global = [4]
"""


def test_images_are_restored_cleared_and_held_to_their_role(user):
    write_spec(PASSES, PASSES_SPEC)
    # The first launch leaves 0.5, 1.5, 2.5 and the 0 of the clear.
    np.save("y.npy", np.float32([1, 2, 1.25, 0.25]))
    assert trials_by(user, "target") == {
        "y": "ok",
        "x": 'x(x=0) was changed from 0 to 1, but the role of x is "in" (4 values differ)',
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'image = ["w", "h"], channels = "rgba", type = "unorm8", fill',
            'size = "w * h", type = "float4", fill',
            'src takes an image2d_t, not "src"; give a buffer image = ["w", "h"] and channels',
        ),
        ('["w", "h"], channels', '["w"], channels', "dst takes an image2d_t"),
        ('"edge", "int', '"long(0)", "int', 'edge takes a sampler, not "long(0)"; declare one'),
        ('"src", "edge"', '"null", "edge"', 'src takes an image2d_t, not "null"'),
        ('"int(mistake)"', '"edge"', 'takes a value of type int, not "edge", which is a sampler'),
        ('"int(mistake)"', '"src"', 'takes a value of type int, not "src", which is an image'),
        ('"unorm8" }', '"float4" }', "an image's type is one channel's"),
        ("clamp_to_edge", "repeat", 'address = "repeat" needs normalized = true'),
        ("w = 5", "w = 100000000", "pixels each way; use smaller sizes"),
        ("global =", "offset = [1]\nglobal =", "offset needs as many dimensions as global"),
        ("global =", "driver_local = true\nglobal =", "driver_local needs local"),
        ("global =", "driver_local = true\nlocal = [1, 1]\ngroups =", "driver_local needs global"),
        ("[samplers]", "[scalars]\nb = { bytes = '0g' }\n[samplers]", "pairs of hexadecimal"),
    ],
)
def test_a_spec_that_does_not_suit_its_kernel_is_told_why(user, old, new, message):
    write_spec(SHIFT, SHIFT_SPEC.replace(old, new))
    assert message in user.refusal("run", "k.toml")


def test_an_image_behind_a_macro_is_not_given_a_buffer(user):
    source = "#define PICTURE read_only image2d_t\n" + SHIFT.replace(
        "read_only image2d_t", "PICTURE"
    )
    old = 'image = ["w", "h"], channels = "rgba", type = "unorm8", fill'
    write_spec(source, SHIFT_SPEC.replace(old, 'size = "w * h", type = "float4", fill'))
    assert 'argument 2 of kernel "shift" is an image, but its `args` gives it a buffer' in (
        user.refusal("run", "k.toml", status=1)
    )


@pytest.mark.parametrize(
    ("value", "lacked"),
    [("(half)1 * (half)y[1]", "arithmetic in half"), ("sub_group_reduce_add(1.0f)", "sub-groups")],
)
def test_a_device_that_lacks_what_the_source_uses_says_what(user, value, lacked):
    spec = """
        [buffers]
        y = { role = "inout", type = "float", size = 2 }
        [[launch]]
        kernel = "use"
        args = ["y"]
        global = [1]
    """
    write_spec(f"kernel void use(global float* y) {{ y[0] = {value}; }}", spec)
    extensions = " ".join(user.json("devices")["devices"][0]["extensions"])
    if ("cl_khr_fp16" if "half" in lacked else "_subgroups") in extensions:
        assert "has no" not in "".join(user.start("tune", "k.toml").communicate())
    else:
        assert user.run("tune", "k.toml", status=1)[1].count(f"has no {lacked}") == 1
