"""The two wheels, made from this build and installed in fresh environments."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
BUILD = Path(shutil.which("ktune")).parents[1]
# All that manylinux lets these programs expect of a system.
EXPECTED_OF_SYSTEM = {"libc", "libm", "libgcc_s", "libstdc++", "libz"}

pytestmark = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="no wheel has a sanitizer")


class Environment:
    """A venv that is never activated, with a daemon of its own and no other `ktune` in reach."""

    def __init__(self, folder):
        self.folder = folder / "my [env]"
        self.python = self.folder / "bin/python"
        self.ktune = self.folder / "bin/ktune"
        venv.create(self.folder, symlinks=True)
        [self.packages] = self.folder.glob("lib/python*/site-packages")
        # It borrows NumPy, since no index is asked.
        for ours in Path(sysconfig.get_path("platlib")).glob("numpy*"):
            (self.packages / ours.name).symlink_to(ours)
        # PoCL runs the linker.
        (folder / "tools").mkdir()
        (folder / "tools/ld").symlink_to(shutil.which("ld"))
        self.variables = {"KTUNE_HOME": str(folder / "home"), "PATH": str(folder / "tools")}

    def install(self, *words):
        pip("--python", self.python, "install", *words)

    def run(self, *words, status=0):
        """Standard output, and then standard error."""
        done = subprocess.run(
            words, env=self.variables, cwd=self.folder.parent, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr


def pip(*words):
    tools = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = os.environ | {"KTUNE_BUILD": str(BUILD), "PATH": tools}
    options = ["-q", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", *words, *options], env=variables, check=True)


def environments():
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        made = Environment(Path(folder))
        yield made
        made.run(BUILD / "bin/ktune", "stop")


fresh = pytest.fixture(environments, name="fresh")
shared = pytest.fixture(environments, name="shared", scope="module")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, ROOT / "ktuned-bin/make_wheels.py", BUILD, folder]
    subprocess.run(command, env=os.environ | {"AUDITWHEEL_ZIP_COMPRESSION_LEVEL": "0"}, check=True)
    return folder


@pytest.fixture(scope="module")
def installed(shared, wheels):
    shared.install(*wheels.glob("*.whl"))
    return shared


def test_one_install_is_enough_to_tune_with_the_environments_own_python(installed):
    assert installed.run(installed.python, HERE / "main_job.py") == "8 tuned 8\n"


def test_the_programs_bring_their_libraries_and_an_opencl_loader(installed, wheels):
    assert len(list(wheels.glob("ktuned_bin-*-py3-none-manylinux_*.whl"))) == 1
    files = list(installed.packages.glob("ktuned_bin/[bl]i[nb]/*"))
    needed = dict(re.findall(r"\t(\S+) => (.*)", installed.run(shutil.which("ldd"), *files)))
    brought = {name for name, path in needed.items() if path.startswith(str(installed.packages))}
    assert {name.split(".")[0] for name in needed.keys() - brought} <= EXPECTED_OF_SYSTEM
    assert {"libOpenCL", "libktune"} <= {re.split("[-.]", name)[0] for name in brought}


def test_the_command_works_through_a_link_and_finds_its_layer(installed, tmp_path):
    link = tmp_path / "tuner"
    link.symlink_to(installed.ktune)
    call = "from ctypes import *; CDLL('libOpenCL.so').clGetPlatformIDs(0, None, byref(c_uint()))"
    # It would warn if the layer did not start.
    assert installed.run(link, "exec", "--", installed.python, "-c", call) == ""

    copy = shutil.copy(installed.ktune, tmp_path)
    assert "link to the command instead of copying it" in installed.run(copy, status=1)


def test_the_client_alone_needs_nothing_and_says_how_to_get_the_programs(fresh, wheels):
    fresh.install(*wheels.glob("ktuned-*-py3-none-any.whl"))
    assert (fresh.packages / "ktuned/py.typed").is_file()
    said = fresh.run(fresh.python, "-c", "import ktuned; ktuned.tune('axpy')", status=1)
    assert "`./dev wheel && pip install dist/*.whl`" in said


def test_both_install_from_a_git_url_and_a_daemon_tells_when_they_are_removed(fresh, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns("build", "build-*", "dist", ".git", ".*_cache")
    )
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run([*git, *words], cwd=copy, check=True, capture_output=True)
    url = "git+" + copy.as_uri()
    # Only the tests' own environment has the build tools.
    pip("wheel", "--no-deps", "-w", tmp_path, url, url + "#subdirectory=ktuned-bin")
    fresh.install(*tmp_path.glob("*.whl"))

    [version] = re.findall(r"^ktuned-(.+?)-", *(each.name for each in tmp_path.glob("ktuned-*")))
    assert fresh.run(fresh.folder / "bin/ktuned", "--version") == f"ktuned {version}\n"
    fresh.run(fresh.ktune, "devices")
    shutil.rmtree(fresh.folder)
    said = fresh.run(BUILD / "bin/ktune", "tune", "axpy", "n=1000", status=1)
    assert "ktune-worker is missing; if ktune was removed or moved, run `ktune stop`" in said
