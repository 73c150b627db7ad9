"""The cases that hold on any card. tests/gpu runs them on a real one, and this folder on the fake.

They take the user `owner`, who has such a card.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import built_for_tests

HERE = Path(__file__).resolve().parent
SCALE = HERE / "scale.toml"
N = 20_000
X = np.random.default_rng(0).random(N, np.float32)

LENGTHS = """
name = "lengths"
source = "scale.cu"
[problem]
n = 100
[params]
tpb = [32, 64]
[structs]
span = [%s]
[scalars]
first = { type = "span", value = { tag = 1, from = 0.5, length = 7 } }
[buffers]
sum = { role = "out", type = "int", size = 1, clear = true }
spans = { role = "in", type = "span", size = "n", fields = { length = { fill = "i" } } }
[[launch]]
kernel = "demo::lengths"
args = ["sum", "spans", "first", "int(n)"]
groups = ["ceil_div(n, tpb)"]
local = ["tpb"]
"""


def copy_scale(**changes):
    """Into the working folder. Each key that is given replaces the line that begins with it."""
    shutil.copy(HERE / "scale.cu", ".")
    lines = SCALE.read_text().splitlines()
    for key, value in changes.items():
        [place] = [i for i, line in enumerate(lines) if line.startswith(f"{key} =")]
        lines[place] = f"{key} = {value}"
    Path("scale.toml").write_text("\n".join(lines))
    return "scale.toml"


def run_client(owner, *words):
    """The lines of NAME: VALUE that it prints. It leaves three results in the working folder."""
    copy_scale()
    X.tofile("x.bin")
    environment = {**owner.environment, "PYTHONPATH": str(HERE.parents[1] / "clients/python")}
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rising = np.resize([1, 2, 3, 4], N) * X
    falling = np.resize([4, 3, 2, 1], N) * X
    halved = np.where(np.arange(N) < N // 2, -1, 2) * falling
    for file, want in (("first", 2 * rising), ("second", 2 * falling), ("third", halved)):
        np.testing.assert_allclose(np.fromfile(f"{file}.bin", np.float32), want, rtol=1e-6)
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())


def run_python_client(owner, tuned, library):
    told = run_client(owner, sys.executable, "-B", HERE / "client.py", library)
    assert told == {
        "source": "tuned",
        "config": json.dumps(tuned["config"], sort_keys=True),
        "unset": "pass the buffer y",
        "short": "y has 79996 bytes, and the Problem needs 80000",
        "dtype": "y holds float, but the array's dtype is float64",
        "gaps": "y must be in C order, with no gaps; copy it",
        "host": "y must be a CuPy array or a PyTorch tensor on the GPU, not ndarray",
        "disagree": "the arrays do not settle n: x has 5 values, y has 7 values; "
        "give it to the Kernel, or pass arrays whose shapes do",
    }


@pytest.fixture(scope="module")
def tuned(owner):
    return owner.json("tune", SCALE, "--strategy", "exhaustive")


def test_each_kind_of_bad_config_gets_its_status(owner, tuned):
    trials = owner.json("show", SCALE)["trials"]
    found = {
        tuple(trial["config"][key] for key in ("tpb", "vpt", "fault")): trial for trial in trials
    }
    assert {config: trial["status"] for config, trial in found.items()} == {
        (64, 1, 0): "ok",
        (64, 2, 0): "ok",
        (256, 1, 0): "launch_failed",
        (256, 2, 0): "launch_failed",
        (64, 1, 1): "wrong",
        (64, 1, 2): "build_failed",
        (64, 1, 3): "wrong",
    }
    assert found[64, 1, 1]["evidence"].startswith("y[19998] is ")
    assert found[64, 1, 2]["evidence"].startswith(
        'scale.cu(12): error: static assertion failed with "this one does not build"'
    )
    assert found[64, 1, 3]["evidence"] == "y[20003] was written, but y has 20000 elements"
    assert "takes groups of up to 128 threads" in found[256, 1, 0]["evidence"]
    assert found[64, 2, 0]["resources"]["shared_bytes"] == 60_000
    assert found[64, 2, 0]["resources"]["registers"] > 0
    assert tuned["device"]["platform"] == "CUDA"
    assert owner.json("get", SCALE, f"n={N + 7}")["source"] == "nearest"


def test_a_host_script_is_the_reference_for_doubles(owner):
    spec = copy_scale(name='"scaled"\nhost = "scale.py"', tpb="[64]", fault="[0, 1]")
    Path("scale.py").write_text(
        "import numpy as np\n"
        "def reference(problem, x, w, alpha):\n"
        "    return {'y': alpha * np.resize(w, len(x)).astype(float) * x}\n"
    )
    result = owner.json("tune", spec, "dtype=double")
    assert result["checked_against"] == "reference"
    assert (result["counts"]["ok"], result["counts"]["wrong"]) == (2, 1)


def test_structs_are_held_to_the_compilers_layout(owner):
    shutil.copy(HERE / "scale.cu", ".")
    spec = Path("lengths.toml")
    spec.write_text(LENGTHS % '"char tag", "double from", "int length"')
    owner.run("run", spec, "--out", "out")
    assert np.load("out/sum.npy").tolist() == [sum(range(100)) + 7 * 100]

    spec.write_text(LENGTHS % '"char tag", "int length", "double from", "long spare"')
    spec.write_text(spec.read_text().replace("length = 7", "length = 7, spare = 0"))
    assert "length is at byte 4 in the Spec, and at byte 16 in the source" in owner.refusal(
        "run", spec
    )


def test_the_cpp_client_agrees_with_numpy(owner, tuned):
    told = run_client(owner, built_for_tests() / "cuda_client")
    assert told["current device"] == told["source"] == "tuned"
    assert told["vpt"] == str(tuned["config"]["vpt"])
    assert told["device 99"].startswith("cannot read CUDA device 99")
    assert told["unset"].startswith('buffer "y" is not set')
    assert told["short"].startswith('buffer "y" has 79996 bytes, but the Problem needs 80000')
    assert told["host"].startswith('buffer "y" is not memory that CUDA has allocated')


def test_a_script_of_kernel_tuner_tunes_and_runs_a_template_with_constant_memory(owner):
    environment = {**owner.environment, "PYTHONPATH": str(HERE.parents[1] / "clients/python")}
    script = [sys.executable, "-B", HERE / "kernel_tuner_script.py"]
    done = subprocess.run(script, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    faults = {"1 0": None, "2 0": None, "1 1": "wrong", "1 2": "build_failed", "1 3": "wrong"}
    assert json.loads(done.stdout) == {"answer": faults, "verify": faults, "run": True}
