import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ktuned
from ktuned import _location
from ktuned._channel import Channel

ROOT = Path(__file__).parents[3]
KTUNED = shutil.which("ktuned")

# Read when Numba and PyOpenCL are first imported.
os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
os.environ["PYOPENCL_NO_CACHE"] = "1"


class Daemon:
    """The daemon of one folder, running or not."""

    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "ktuned.sock"
        self.snapshot = folder / "snapshot.jsonl"

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "ktuned.toml").write_text("tune_on_miss = false\n")
        environment = {**os.environ, "KTUNE_HOME": str(self.folder)}
        subprocess.run([KTUNED, "--detach"], env=environment, check=True)
        return self

    def call(self, method, **params):
        return Channel(self.socket).call(method, params, 120)

    def stop(self):
        with contextlib.suppress(ktuned.Error):
            self.call("stop")
            self.wait_until_gone()

    def wait_until_gone(self):
        with open(self.folder / "ktuned.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)

    @contextlib.contextmanager
    def frozen(self):
        pid = self.call("hello")["pid"]
        os.kill(pid, signal.SIGSTOP)
        tasks = list(Path(f"/proc/{pid}/task").glob("*/status"))
        while not all("(stopped)" in task.read_text() for task in tasks):
            os.sched_yield()
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


@pytest.fixture(scope="session", autouse=True)
def driver_cache(tmp_path_factory):
    os.environ["POCL_CACHE_DIR"] = str(tmp_path_factory.mktemp("pocl"))


@pytest.fixture(scope="module")
def queue():
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    return cl.CommandQueue(
        context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    )


@pytest.fixture
def daemon_in():
    daemons = []
    yield lambda folder: daemons.append(Daemon(folder)) or daemons[-1]
    for each in daemons:
        each.stop()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, daemon_in):
    """A fresh KTUNE_HOME with no daemon yet. The system's home is a folder of the test's too."""
    for name in [name for name in os.environ if name.startswith(("KTUNE_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KTUNE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KTUNE_TIMEOUT_MS", "60000")
    system = Daemon(tmp_path / "system")
    monkeypatch.setattr(_location, "SYSTEM_HOME", _location.Home(system.socket, system.snapshot))
    monkeypatch.chdir(tmp_path)
    return daemon_in(tmp_path / "home")


@pytest.fixture
def daemon(home):
    return home.start()


@pytest.fixture(scope="module")
def module_daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("home")).start()
    yield daemon
    daemon.stop()


@pytest.fixture
def without_ktune(monkeypatch):
    """Takes `ktune` off PATH from when it is called."""
    folders = [each for each in os.get_exec_path() if not Path(each, "ktune").exists()]
    return lambda: monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.fixture
def crown():
    """Makes `tpb` the winner of the Study "made_up"."""

    def run(tpb, problem=None, device="bench", **options):
        params = {"tpb": [32, 64, 128]}
        study = ktuned.Study(
            "made_up", params, problem=problem or {"n": 1024}, device=device, fresh=True, **options
        )
        for trial in study:
            trial.tell(5 if trial["tpb"] == tpb else 9)

    return run


@pytest.fixture
def scale_spec(tmp_path):
    """y = factor * x, summed into `total` through local memory. `tpb=4` computes it wrongly."""
    folder = tmp_path / "my spec"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/scaled.h").write_text("#define SCALED(x) (factor * (x) + shift.z)\n")
    (folder / "scale.cl").write_text("""#include "parts/scaled.h"
kernel void scale(global T* y, global const T* x, T factor, uint3 shift, uint n) {
    uint i = get_global_id(0);
    if (i < n) y[i] = SCALED(x[i]) + (tpb == 4);
#if tpb == 32
#error too wide
#endif
}
kernel void sum(global T* total, global T* copy, global const T* y, uint n, local T* cell) {
    cell[0] = 0;
    for (uint i = 0; i < n; ++i) cell[0] += copy[i] = y[i];
    total[0] += cell[0];
}
""")
    (folder / "scale.toml").write_text("""name = "scale"
source = "scale.cl"
[problem]
n = 100
T = ["unsigned int"]
[params]
tpb = [8, 4, 16, 32]
[scalars]
factor = { type = "T", value = 2 }
shift = { type = "uint3", value = [0, 0, 1] }
[buffers]
x = { role = "in", type = "T", size = "n" }
y = { role = "out", type = "T", size = "n" }
total = { role = "out", type = "T", size = 1, clear = true }
copy = { role = "scratch", type = "T", size = "n" }
[[launch]]
kernel = "scale"
args = ["y", "x", "factor", "shift", "uint(n)"]
groups = ["ceil_div(n, tpb)"]
local = ["tpb"]
[[launch]]
kernel = "sum"
args = ["total", "copy", "y", "uint(n)", "local(4)"]
global = [1]
""")
    return folder / "scale.toml"


@pytest.fixture
def run_example():
    def run(name, *words):
        command = [sys.executable, "-B", ROOT / "clients/examples" / name, *words]
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "clients/python")}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout

    return lambda *words: run(*words).decode()
