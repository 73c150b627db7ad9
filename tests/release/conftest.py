import json
import shutil
import tarfile

import pytest
from talking import ARCHIVE

pytest_plugins = ["command_line"]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The folder of all that record.py kept."""
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="session")
def recorded(release):
    return json.loads((release / "recorded.json").read_text())


@pytest.fixture
def upgraded(user, release):
    """A user of today's programs, with the database and the data that the release stored."""
    shutil.copytree(release / "home", user.home, dirs_exist_ok=True)
    return user
