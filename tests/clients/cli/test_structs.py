"""Structs in buffers and by value, through the commands."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import trials_by, write_spec

TYPES = """
typedef struct { float3 at; half weight; } Point;
typedef struct { char tag; Point ends[2]; int index; short code[2][3]; } Segment;
typedef struct { uchar flag; float gain; int2 shift; } Settings;
"""
STRUCTS = """
[structs]
segment = ["char tag", "point ends[2]", "int index", "short code[2][3]"]
point = ["float3 at", "half weight"]
settings = ["uchar flag", "float gain", "int2 shift"]
"""
MOVE = """
kernel void move(global Segment* to, global Segment* from, Settings with, int fault) {
    const int i = get_global_id(0);
    to[i] = from[i];
    to[i].index = i + with.shift.y;
    to[i].ends[1].at *= with.gain;
    if (i != 7) return;
    if (fault == 1) to[i].index = 0;
    if (fault == 2) to[i].code[1][2] = -1;
    if (fault == 3) to[i].ends[1].at.y *= 1.01f;
    if (fault == 4) to[i].ends[0].at.z = 50;
    if (fault == 5) ((global char*)&to[i])[1] = ((global char*)&from[i])[1] = 9;
    if (fault == 6) from[i].tag = 9;
    if (fault == 7) to[-1].index = 1;
}
"""
MOVE_SPEC = (
    STRUCTS
    + """
[problem]
n = 20
[params]
mistake = "range(8)"
[scalars]
options = { type = "settings", value = { gain = 2, shift = [0, "n - 1"] } }
[buffers.from]
role = "in"
type = "segment"
size = "n"
fields.tag = { fill = 3 }
fields.code = { fill = "i" }
fields.ends.fields.at = { fill = 4 }
[buffers.to]
role = "out"
type = "segment"
size = "n"
fields = { ends = { fields = { at = { rtol = 0.02 } } } }
[[launch]]
kernel = "move"
args = ["to", "from", "options", "int(mistake)"]
global = ["n"]
"""
)


def test_each_field_is_compared_by_its_own_type_and_padding_never(user):
    write_spec(TYPES + MOVE, MOVE_SPEC)
    assert trials_by(user, "mistake") == {
        0: "ok",
        1: "to[7].index is 0, expected 26",
        2: "to[7].code[1][2] is -1, expected 47",
        3: "ok",
        4: "to[7].ends[0].at.s2 is 50, expected 4",
        5: "ok",
        6: 'from[7].tag was changed from 3 to 9, but the role of from is "in"',
        7: "to[-1] was written, but to has 20 elements",
    }
    assert "options = settings(0, 2, 0, 19)" in user.text("plan", "k.toml")


def test_structs_come_from_and_go_to_numpys_records(user):
    write_spec(TYPES + MOVE, MOVE_SPEC)
    point = [("weight", "f2"), ("at", "f4", 3)]
    packed = [("index", "i4"), ("tag", "i1"), ("ends", point, 2), ("code", "i2", (2, 3))]
    given = np.zeros(5, packed)
    given["tag"], given["code"] = 7, np.arange(30).reshape(5, 2, 3)
    given["ends"]["at"], given["ends"]["weight"] = np.arange(30).reshape(5, 2, 3), [0.5, 1.5]
    np.save("from.npy", given)
    assert user.json("run", "k.toml", "--in", "from=from.npy", "--out", ".")["problem"] == {"n": 5}
    got = np.load("to.npy")
    assert got.dtype.itemsize == 96
    assert list(got["index"]) == [4, 5, 6, 7, 8]
    assert (got["code"] == given["code"]).all()
    assert (got["ends"]["weight"] == [0.5, 1.5]).all()
    assert (got["ends"]["at"][..., :3] == given["ends"]["at"] * [[1], [2]]).all()

    user.run("run", "k.toml", "--in", "from=to.npy", "--out", "again")
    assert (np.load("again/to.npy")["code"] == given["code"]).all()
    for dtype, message in [
        (packed[1:], "has no field index, which segment has"),
        ([("index", "f4"), *packed[1:]], "has float32 in its field index, where segment has int32"),
        ([*packed[:3], ("code", "i2", 5)], "has 5 values in its field code, where segment has 6"),
        ("f4", "holds float32, not segment; save a structured array of the dtype [('tag', '|i1')"),
    ]:
        np.save("from.npy", np.zeros(5, dtype))
        assert message in user.refusal("run", "k.toml", "--in", "from=from.npy")


HITS = """
typedef struct { float distance; int index; } Hit;
kernel void find(global Hit* hits, global const float* x, int fault) {
    const int i = get_global_id(0);
    if (i == 15) return;
    global Hit* hit = hits + (fault >= 2 ? 15 - i : i);
    hit->distance = 2 * x[fault == 3 && i < 2 ? 1 - i : i];
    if (fault != 1 || i != 7) hit->index = i;
    if (fault == -1) hit->index = 0;
}
"""
HITS_SPEC = """
[structs]
hit = ["float distance", "int index"]
[params]
mistake = [0, -1, 1, 2, 3]
[buffers]
x = { role = "in", type = "float", size = 16, fill = "i + 1" }
hits = { role = "out", type = "hit", size = 16 }
[[launch]]
kernel = "find"
args = ["hits", "x", "int(mistake)"]
global = [16]
"""


def test_structs_in_any_order_keep_their_fields_together(user):
    write_spec(HITS, HITS_SPEC.replace("size = 16 }", 'size = 16, compare = "sorted" }'))
    trials = trials_by(user, "mistake")
    assert {mistake for mistake, status in trials.items() if status == "ok"} == {0, 2}
    assert trials[3] == "sorted(hits)[0].distance is 4, expected 2 (2 values differ)"


def test_integers_in_structs_that_the_spec_calls_floats_are_compared_as_integers(user):
    write_spec(HITS, HITS_SPEC.replace('"hit", size = 16', '"float", size = 32'))
    trials = trials_by(user, "mistake")
    assert trials[0] == "ok"
    assert trials[-1] == "hits[1].index is 0, expected 1 (14 values differ)"
    assert trials[1] == "hits[7].index was not written, or was read first; expected 7"


def test_a_field_that_any_value_would_pass_for_is_a_blind_spot(user):
    lax = "size = 16, fields = { distance = { atol = 100 } } }"
    write_spec(HITS, HITS_SPEC.replace("size = 16 }", lax))
    out, err = user.start("tune", "k.toml").communicate()
    assert "would pass as hits.distance, within atol = 1e+02" in " ".join((out + err).split())


@pytest.mark.parametrize(
    ("fields", "mismatch"),
    [
        ('"int index", "float distance"', "index is at byte 0 in the Spec, and at byte 4 in the"),
        ('"float distance", "float index"', "index is float in the Spec, and an integer in the"),
        ('"float distance", "short index"', "index has 2 bytes in the Spec, and 4 in the source"),
        ('"float x", "int fault", "int i"', "it has 12 bytes in the Spec, and 8 in the source"),
        ('"float far", "float which"', "the Spec has a float where the source has the integer ind"),
        ('"float far", "short which"', "the Spec has padding where the source has index;"),
    ],
)
def test_a_layout_that_is_not_the_compilers_is_named(user, fields, mismatch):
    write_spec(HITS, HITS_SPEC.replace('"float distance", "int index"', fields))
    message = user.refusal("run", "k.toml")
    assert f"the struct hit is not laid out as the kernel's Hit: {mismatch}" in message


BLOCKS = """
struct __attribute__((packed)) block { char sign; int amount; };
typedef struct __attribute__((aligned(16))) { int first; } Wide;
kernel void count(global struct block* y, Wide wide, local Wide* spare) {
    y[get_global_id(0)].amount += wide.first;
}
"""
BLOCKS_SPEC = """
[structs]
block = { fields = ["char sign", "int amount"], packed = true }
wide = { fields = ["int first"], align = 16 }
[buffers]
y = { role = "out", type = "block", size = 3, clear = true }
[[launch]]
kernel = "count"
args = ["y", "wide(sizeof(block))", "local(2 * sizeof(wide))"]
global = [3]
"""


def test_a_struct_may_be_packed_aligned_cleared_and_made_in_args(user):
    write_spec(BLOCKS, BLOCKS_SPEC)
    user.run("run", "k.toml", "--out", ".")
    assert np.load("y.npy").tolist() == [(0, 5)] * 3
    assert "count(y, wide(5), local(32))" in user.text("plan", "k.toml")

    raw = BLOCKS_SPEC.replace("wide(sizeof(block))", "raw") + '[scalars]\nraw = { bytes = "01" }'
    write_spec(BLOCKS, raw)
    assert "the kernel's Wide has 16 bytes, and is given 1" in user.refusal("run", "k.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"char tag"', '"char *tag"', '"char *tag" is no field; write a type and a name'),
        ('"char tag"', '"chr tag"', 'unknown type "chr"; did you mean "char"?'),
        ('"char tag"', '"int index"', "there are two fields called index"),
        ('"float3 at"', '"segment at"', "the struct segment holds itself"),
        ("code[2][3]", "code[65536][65536][65536][65536]", "a struct may have 65536 bytes"),
        ("fields.tag", "fields.tags", 'segment has no field "tags"; did you mean "tag"?'),
        ("gain = 2", "gian = 2", 'unknown key "gian"; did you mean "gain"?'),
        ('[0, "n - 1"]', "[1, 2, 3]", "shift takes one value or a list of 2, not of 3"),
        ("gain = 2", "flag = 256", "256 does not fit in uchar"),
        ('"options", "int', '"settings(1)", "int', "settings takes 4 values"),
        ('"options", "int', '"Settings(1, 2)", "int', "list its fields under [structs]"),
        ('"int(mistake)"', '"options"', 'fault takes a value of type int, not "options"'),
    ],
)
def test_a_struct_that_is_written_wrongly_is_told_why(user, old, new, message):
    write_spec(TYPES + MOVE, MOVE_SPEC.replace(old, new))
    assert message in user.refusal("plan", "k.toml")


SCRIPT = """
import numpy as np

def reference(problem, x):
    hits = np.zeros(15, [("index", int), ("distance", float)])
    hits["distance"], hits["index"] = 2 * x[:15], range(15)
    return {"hits": hits}
"""
CHECK = """
def check(name, got, want):
    if (got["index"] != want["index"]).any():
        return "other indices"
"""


@pytest.mark.parametrize("script", [SCRIPT, SCRIPT + CHECK], ids=["reference", "check"])
def test_a_host_script_gives_and_checks_records(new_user, script):
    user = new_user(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    Path("k.py").write_text(script)
    write_spec(HITS, 'host = "k.py"' + HITS_SPEC.replace("size = 16 }", "size = 16, count = 15 }"))
    trials = trials_by(user, "mistake")
    assert {mistake for mistake, status in trials.items() if status == "ok"} == {0}
    assert ("other indices" if "check" in script else "hits[1].index is 0") in trials[-1]
