import shutil
from pathlib import Path

import pytest

pytest_plugins = ["command_line"]


@pytest.fixture
def change_driver(user):
    """Restarts the user's daemon on a driver that differs from the real one as layer.cpp allows."""
    layer = Path(shutil.which("ktune")).parents[1] / "test-bin/libmock_driver.so"
    assert layer.exists()
    plain = user.environment

    def change(**facts):
        user.run("stop")
        mocked = {f"MOCK_{name.upper()}": str(value) for name, value in facts.items()}
        user.environment = {**plain, "OPENCL_LAYERS": str(layer), **mocked}

    return change
