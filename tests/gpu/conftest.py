"""For a machine with an NVIDIA card that nothing else is using. `./dev test-gpu` runs these."""

import pytest

pytest_plugins = ["command_line"]


@pytest.fixture(scope="module")
def owner(new_module_user):
    return new_module_user()


@pytest.fixture(scope="module")
def card(owner):
    """The first row of `ktune devices` that NVIDIA's own driver gives."""
    devices = owner.json("devices")["devices"]
    cards = [device for device in devices if device["platform"] == "NVIDIA CUDA"]
    if not cards:
        names = ", ".join(device["name"] for device in devices)
        pytest.exit(f"NVIDIA's OpenCL offers no device; there are {names}. See `ktune doctor`.", 1)
    return cards[0]
