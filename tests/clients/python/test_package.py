import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

PROGRAM = """
import importlib.metadata, importlib.resources, ktuned
assert importlib.resources.files(ktuned).joinpath("py.typed").is_file()
for trial in ktuned.Study("installed", {"tpb": [1, 2]}, device="bench"):
    trial.tell(10 / trial["tpb"])
print(ktuned.get("installed")["tpb"], importlib.metadata.version("ktuned"))
"""


def pip(command, *words):
    """With no index, the install fails if the package requires anything."""
    options = ["-q", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", command, *options, *words], check=True)


def wheel():
    pip("wheel", "-w", "wheels", ROOT)
    [built] = Path("wheels").glob("ktuned-*-py3-none-any.whl")
    return built


def git_url():
    shutil.copytree(ROOT, "copy", ignore=shutil.ignore_patterns("build*", ".git", ".*_cache"))
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run([*git, *words], cwd="copy", check=True, capture_output=True)
    return "git+" + Path("copy").absolute().as_uri()


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_into_a_fresh_venv_and_works_there(daemon, source):
    venv.create("fresh", symlinks=True)
    pip("install", "--ignore-installed", "--prefix", "fresh", source())
    printed = subprocess.check_output(["fresh/bin/python", "-I", "-c", PROGRAM], text=True)
    assert printed.split() == ["2", daemon.call("hello")["version"]]
