"""`show` tells how the winner's time is shared between its launches."""

import re
from pathlib import Path

import pytest

SOURCE = """
void spin(global uint* y, int turns) {
    uint state = y[0];
    for (int turn = 0; turn < turns; ++turn) state = state * state + turn;
    y[0] = state;
}
kernel void light(global uint* y) { spin(y, 1); }
kernel void heavy(global uint* y) { spin(y, 3000000); }
"""
SPEC = """
name = "stages"
source = "stages.cl"
problem = { lights = [1, 0, 20] }
buffers = { y = { role = "out", type = "uint", size = 1, clear = true } }
launch = [
    { kernel = "light", args = ["y"], global = [1], repeat = "lights" },
    { kernel = "heavy", args = ["y"], global = [1] },
    { kernel = "light", args = ["y"], global = [1], when = "lights > 0" },
]
"""


def test_each_launch_has_its_share_and_many_are_added_up(user):
    Path("stages.cl").write_text(SOURCE)
    Path("stages.toml").write_text(SPEC)

    def shares(lights):
        user.run("tune", "stages.toml", f"lights={lights}")
        race = user.json("show", "stages", f"lights={lights}")["race"]
        return [(each["kernel"], each["share"]) for each in race.get("launches", [])]

    few = shares(1)
    assert [kernel for kernel, _ in few] == ["light", "heavy", "light"]
    assert sum(share for _, share in few) == pytest.approx(1)
    assert max(few, key=lambda each: each[1])[0] == "heavy"
    assert re.search(rf"\n  heavy +{few[1][1]:.0%}\n", user.text("show", "stages"))
    assert [kernel for kernel, _ in shares(20)] == ["light", "heavy"]
    assert shares(0) == []
