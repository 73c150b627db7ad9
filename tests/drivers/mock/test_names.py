"""Drivers that rename a device, pad its name, or give several cards one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import write_twice

RADEON = "AMD Radeon RX 6600 (radeonsi, navi23, LLVM 19.1.7, DRM 3.61, {})"
UPGRADES = {
    "pocl": (
        {"name": "pthread-haswell-Some CPU", "driver": "3.1"},
        {"name": "cpu-haswell-Some CPU", "driver": "7.1"},
    ),
    "linux": (
        {"platform": "rusticl", "name": RADEON.format("6.12.9-amd64")},
        {"platform": "rusticl", "name": RADEON.format("6.16.3-amd64")},
    ),
}


def sources(user):
    return [user.json("get", "twice", f"n={n}")["source"] for n in (1024, 64)]


@pytest.mark.parametrize("upgrade", UPGRADES)
def test_an_upgrade_that_renames_the_device_keeps_its_winners_and_pins(
    user, change_driver, upgrade
):
    old, new = UPGRADES[upgrade]
    change_driver(**old)
    user.run("tune", write_twice(dummies=2))
    user.run("pin", "twice", "n=64", "--set", "dummy=1")

    change_driver(**new)
    assert sources(user) == ["stale", "pinned"]
    listed = user.json("list", "--device", old["name"])["answers"]
    assert [row["device"]["name"] for row in listed] == [new["name"]] * 2
    user.run("retune", "--stale")
    assert sources(user) == ["tuned", "pinned"]
    assert user.json("forget", "twice", "--pins", "--device", "0")["pins"] == 1

    change_driver(**new | {"name": new["name"].replace("haswell", "znver3").replace("navi", "x")})
    assert sources(user) == ["default", "default"]


def test_other_tools_get_the_name_with_the_drivers_padding(user, change_driver):
    padded = " Some CPU with 8 Cores    "
    change_driver(name=padded)
    user.run("pin", "reduce", "--set", "vpt=4")
    assert user.json("get", "reduce", "--device", padded.strip())["source"] == "pinned"
    assert (
        json.loads(user.text("export", "--format", "boost-compute"))["header"]["device"] == padded
    )
    user.run("tune", write_twice(dummies=1))
    cache = json.loads(user.text("export", "twice", "--format", "kernel-tuner"))
    assert cache["device_name"] == padded


def test_a_card_is_found_by_its_board_where_its_name_is_an_instruction_set(user, change_driver):
    change_driver(name="gfx1100", board="Radeon RX 7900 XTX")
    assert "gfx1100 (Radeon RX 7900 XTX)" in user.text("devices")
    assert user.json("plan", "copy", "--device", "7900")["device"]["name"] == "gfx1100"
    user.run("pin", "copy", "--device", "rx 7900", "--set", "vpt=4")
    assert "unknown device" in user.refusal("get", "copy", "--device", "7800")
    user.run("stop")
    script = (
        "import ktuned; print(*(ktuned.get('copy', device=d).source for d in ('7900', '7800')))"
    )
    variables = user.environment | {"PYTHONPATH": str(Path(__file__).parents[3] / "clients/python")}
    served = subprocess.check_output([sys.executable, "-B", "-c", script], env=variables, text=True)
    assert served == "pinned default\n"


def test_the_header_tells_cards_of_one_name_apart_by_their_units(user, change_driver):
    for units, vpt in ((2, 1), (3, 4)):
        change_driver(name="gfx1100", units=units)
        user.run("pin", "copy", "n=512", "--set", f"vpt={vpt}")
    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text("""
#include <stdio.h>
#include "tuned.h"
int main(void) {
    for (int units = 2; units <= 4; ++units) {
        const ktune_copy_answer* answer = ktune_copy_lookup_on("gfx1100", units, "float", 512);
        printf("%lld ", answer ? answer->config.vpt : 0);
    }
}
""")
    subprocess.run([os.environ.get("CC", "cc"), "-Wall", "-Werror", "main.c"], check=True)
    assert subprocess.check_output(["./a.out"]) == b"1 4 0 "
