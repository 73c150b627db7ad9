"""CUDA with the real NVRTC and the fake driver of fake/driver.cpp. No kernel runs on a GPU here."""

import sysconfig
from pathlib import Path

import pytest
from launch_cases import built_for_tests, with_this_python

pytest_plugins = ["command_line"]


@pytest.fixture(scope="session")
def fake_card():
    """The variables that give a user the card and NVRTC."""
    return {
        "LD_LIBRARY_PATH": str(built_for_tests() / "fake_cuda"),
        "KTUNE_NVRTC": str(Path(sysconfig.get_path("purelib"))),
    }


@pytest.fixture(scope="module")
def owner(new_module_user, fake_card):
    return with_this_python(new_module_user(**fake_card))
