"""`ktune run`: the user's files in, the outputs as files out."""

from pathlib import Path

import numpy as np
import pytest

SOURCE = """
kernel void mark(global int* y, global const int* x, int mode) {
    if (mode == 1) y[2] = 0;
    if (mode == 2) *(volatile global int*)8 = 0;
    while (mode == 3) *(volatile global int*)y = 0;
    if (mode == 4) printf("x is %d\\n", x[0]);
    y[0] = x[0] + mode;
}
"""
SPEC = """
name = "mark"
source = "mark.cl"
constraints = ["mode != 6"]
[params]
mode = { values = "range(7)", define = false }
[buffers]
x = { role = "in", type = "int", size = 1, fill = "i + 40" }
y = { role = "out", type = "int", size = 2 }
[[launch]]
kernel = "mark"
args = ["y", "x", "int(mode)"]
global = [1]
"""


@pytest.fixture(scope="module")
def runner(new_module_user):
    return new_module_user()


@pytest.fixture
def mark():
    Path("mark.cl").write_text(SOURCE)
    Path("mark.toml").write_text(SPEC)
    return "mark.toml"


def test_files_give_the_size_and_type_and_only_outputs_are_written(runner):
    x, y = np.arange(1001.0), np.full(1001, 3.0)
    np.save("x.npy", x)
    np.save("y.npy", y)
    result = runner.json("run", "axpy", "--in", "x=x.npy", "--in", "y=y.npy", "--out", "a b/c")
    assert result["problem"] == {"n": 1001, "dtype": "double"}
    assert result["files"] == {"y": "a b/c/y.npy"}
    assert np.array_equal(np.load("a b/c/y.npy"), x / 2 + y)
    assert np.array_equal(np.load("y.npy"), y)


def test_the_served_config_runs_unless_set_changes_it(runner, mark):
    assert runner.json("run", mark, "--out", ".")["source"] == "default"
    assert np.load("y.npy").tolist() == [40, 0]
    runner.run("pin", mark, "--set", "mode=5")
    assert runner.json("run", "mark", "--out", ".")["source"] == "pinned"
    assert np.load("y.npy").tolist() == [45, 0]
    assert "mode=0" in runner.text("run", mark, "--set", "mode=0", "--out", ".")
    assert np.load("y.npy").tolist() == [40, 0]


def test_what_a_kernel_prints_stays_out_of_the_json(runner, mark):
    out, err = runner.run("run", mark, "--set", "mode=4", "--json")
    assert "x is" not in out
    assert "x is 40\n" in err


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        (1, "mark with mode=1 is wrong: y[2] was written, but y has 2 elements"),
        (2, "the worker died of signal 11 (Segmentation fault) in the first run"),
        (3, "the kernel had not ended after 0.1 s"),
    ],
)
def test_a_run_that_goes_wrong_says_how_and_writes_nothing(runner, mark, mode, message):
    words = ["run", mark, "--set", f"mode={mode}", "--out", "out", "--timeout", "100ms"]
    assert runner.refusal(*words, status=1).endswith(message)
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "mdoe=1"], 'did you mean "mode"?'),
        (["--set", "mode=6"], "mode != 6"),
        (["--in", "x=absent.npy"], "there is no file absent.npy"),
        (["--in", "x=floats.npy"], "holds float32, not int"),
        (["--in", "y=floats.npy"], '"y"'),
        (["--out", "mark.cl/below"], "--out mark.cl/below: Not a directory"),
        (["--device", "abacus"], 'unknown device "abacus"'),
    ],
)
def test_bad_input_is_named(runner, mark, words, cause):
    np.save("floats.npy", np.ones(1, np.float32))
    assert cause in runner.refusal("run", mark, *words)
