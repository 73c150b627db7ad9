"""CUDA with the real NVRTC and the fake driver of fake/driver.cpp. No kernel runs on a GPU here."""

import pytest
from command_line import with_this_python

pytest_plugins = ["command_line"]


@pytest.fixture(scope="module")
def owner(new_module_user, fake_card):
    return with_this_python(new_module_user(**fake_card))
