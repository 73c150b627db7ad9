import subprocess
from pathlib import Path

import pytest

pytest_plugins = ["command_line"]


@pytest.fixture(scope="session")
def other_machine(tmp_path_factory):
    """Gives the variables under which a daemon has another clock and another driver."""
    library = tmp_path_factory.mktemp("shim") / "other_machine.so"
    source = Path(__file__).with_name("other_machine.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)

    def variables(days_ahead=0, driver=0):
        return {"LD_PRELOAD": str(library), "DAYS_AHEAD": str(days_ahead), "DRIVER": str(driver)}

    return variables
