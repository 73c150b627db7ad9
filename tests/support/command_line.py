"""A pytest plug-in for tests that use `ktune` as a person or a script does."""

import contextlib
import fcntl
import json
import operator
import os
import pty
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
import termios
from pathlib import Path

import pytest

SOURCE = """
kernel void twice(global float* y, global const float* x) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)] + (tpb == 4);
}
"""
# `dummy` causes no build, so Trials are quick. With tpb=4 the result is wrong.
SPEC = """
name = "twice"
source = "twice.cl"
constraints = ["tpb <= n"]
[problem]
n = 1024
dtype = ["float", "other"]
[params]
tpb = [8, 4]
dummy = { values = "range(%d)" }
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "twice"
args = ["y", "x"]
global = ["n"]
local = [1]
"""


class User:
    """Runs commands in the working folder, with a `KTUNE_HOME` and a daemon of its own."""

    def __init__(self, home, variables):
        self.home = home
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("KTUNE_")}
        self.environment = {**inherited, "KTUNE_HOME": str(home), **variables}
        home.mkdir()
        (home / "ktuned.toml").write_text("tune_on_miss = false\n")

    def start(self, *words, variables=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        environment = {**self.environment, **(variables or {})}
        return subprocess.Popen(["ktune", *map(str, words)], env=environment, **options)

    def run(self, *words, status=0, **options):
        """Standard output and standard error."""
        process = self.start(*words, **options)
        out, err = process.communicate()
        assert process.returncode == status, err
        return out, err

    def text(self, *words):
        return self.run(*words)[0]

    def json(self, command, *words, **options):
        return json.loads(self.run(command, "--json", *words, **options)[0])

    def screen(self, *words, columns=80, status=0):
        """Both outputs, as a terminal of that width gets them, less styles and the progress bar."""
        screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        process = self.start(*words, stdout=terminal, stderr=terminal, variables={"TERM": "xterm"})
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
            while more := reader.read(4096):
                shown += more
        text = shown.decode().replace("\r\n", "\n")
        assert process.wait() == status, text
        return re.sub(r"\r.*\x1b\[K|\x1b\[[\d;]*m", "", text)

    def refusal(self, *words, status=2):
        """The message of a command that must fail, and print nothing else."""
        out, err = self.run(*words, status=status)
        assert out == ""
        return err.removeprefix("ktune: ").removesuffix("\n")


def users():
    made = []
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:

        def make(**variables):
            made.append(User(Path(folder, str(len(made))), variables))
            return made[-1]

        yield make
        for each in made:
            each.run("stop")


new_user = pytest.fixture(users, name="new_user")
new_module_user = pytest.fixture(users, name="new_module_user", scope="module")


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_this_python(user):
    """Its host scripts then have NumPy."""
    with (user.home / "ktuned.toml").open("a") as settings:
        settings.write(f'python = "{sys.executable}"\n')
    return user


def built_for_tests():
    return Path(shutil.which("ktune")).parents[1] / "test-bin"


@pytest.fixture(scope="session")
def fake_card():
    """The variables that give a user the fake card of tests/cuda, and the real NVRTC."""
    return {
        "LD_LIBRARY_PATH": str(built_for_tests() / "fake_cuda"),
        "KTUNE_NVRTC": str(Path(sysconfig.get_path("purelib"))),
    }


def write_twice(folder=Path(), dummies=3):
    """Writes the Spec `twice`, whose Space has `dummies` correct Configs and as many wrong ones."""
    (folder / "twice.cl").write_text(SOURCE)
    (folder / "twice.toml").write_text(SPEC % dummies)
    return folder / "twice.toml"


def write_spec(source, tables):
    """Writes k.cl, and k.toml with a name and that source."""
    Path("k.cl").write_text(source)
    Path("k.toml").write_text(f'name = "k"\nsource = "k.cl"\n{tables}')


def trials_by(user, *params):
    """Tunes k.toml, and gives "ok" or else the evidence for the params' values in each Trial."""
    user.run("tune", "k.toml", "--strategy", "exhaustive", "--budget", 99)
    values = operator.itemgetter(*params)
    trials = user.json("show", "k.toml")["trials"]
    return {values(each["config"]): each.get("evidence", each["status"]) for each in trials}
