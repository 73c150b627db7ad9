"""`host = "file.py"`: inputs, a reference and a check in Python."""

import contextlib
import re
import shutil
import sqlite3
import sys
import time
import venv
from pathlib import Path

import numpy as np
import pytest

# The fault is an argument, so that all Configs share one build.
SOURCE = """
kernel void gather(global float* y, global const float* x, global const int* order, float gain,
                   int n, int fault) {
    const int i = get_global_id(0);
    if (fault == 2 && i == n / 2) return;
    y[i] = gain * x[order[i] % n] + (fault == 1 || (fault == 3 && n != 64));
}
"""
SPEC = """
name = "gather"
source = "gather.cl"
host = "gather.py"
[problem]
n = 64
[params]
kind = %s
[scalars]
gain = { type = "float", value = 2.5 }
[buffers]
y = { role = "out", type = "float", size = "n" }
x = { role = "in", type = "float", size = "n" }
order = { role = "in", type = "int", size = "n" }
[[launch]]
kernel = "gather"
args = ["y", "x", "order", "gain", "int(n)", "int(kind)"]
global = ["n"]
local = [1]
"""
INPUTS = """
def inputs(problem):
    return {"order": np.arange(problem["n"])[::-1]}
"""
REFERENCE = """
def reference(problem, x, gain, **given):
    return {"y": gain * x[::-1].astype(float)}
"""


def with_python(user, python=sys.executable, settings="tune_on_miss = false"):
    (user.home / "ktuned.toml").write_text(f'{settings}\npython = "{python}"\n')
    return user


@pytest.fixture(scope="module")
def shared(new_module_user):
    """Each script makes a new version of the kernel, so one daemon and its cache serve all."""
    return with_python(new_module_user())


def write(script, kinds=(0,), spec=SPEC):
    Path("gather.cl").write_text(SOURCE)
    Path("gather.py").write_text("import numpy as np\n" + script)
    Path("gather.toml").write_text(spec % list(kinds))


def trials(user):
    shown = user.json("show", "gather.toml")["trials"]
    return {each["config"]["kind"]: each.get("evidence") or each["status"] for each in shown}


def test_a_reference_overrules_a_wrong_default_and_vouches_for_other_sizes(shared):
    write(INPUTS + REFERENCE, kinds=[1, 0])
    answer = shared.json("tune", "gather.toml")
    assert (answer["config"], answer["checked_against"]) == ({"kind": 0}, "reference")
    assert trials(shared)[1].startswith("y[0] is ")
    assert shared.json("get", "gather", "n=70")["source"] == "nearest"


def test_a_winner_that_is_wrong_at_other_sizes_keeps_to_its_own(shared):
    write(INPUTS + REFERENCE, kinds=[3])
    Path("gather.py").write_bytes(b"\xef\xbb\xbf#\r\n" + Path("gather.py").read_bytes())
    assert "it is wrong: y[0] is " in "".join(shared.json("tune", "gather.toml")["notes"])
    assert shared.json("get", "gather", "n=70")["source"] == "default"


def test_an_edit_of_the_script_makes_another_kernel(shared):
    write(INPUTS)
    assert shared.json("tune", "gather.toml")["checked_against"] == "default"
    assert shared.json("get", "gather.toml")["source"] == "tuned"
    write(INPUTS + "# Another.\n")
    assert shared.json("get", "gather.toml")["source"] == "default"


def test_a_check_stands_in_place_of_the_tolerance_but_passes_nothing_unwritten(shared):
    check = """
def check(name, got, want):
    error = abs(np.diff(got) - np.diff(want)).max()
    if error > 1e-4:
        return f"the slope of {name} is off"
"""
    write(INPUTS + REFERENCE + check, kinds=[0, 1, 2])
    shared.run("tune", "gather.toml")
    assert trials(shared) == {
        0: "ok",
        1: "ok",
        2: "the host script's check refuses y: 1 of its values are not finite, "
        "or were never written",
    }


def test_the_reason_of_a_check_is_the_evidence(shared):
    check = "def check(name, got, want):\n    return None if got[0] == want[0] else 'too far'\n"
    write(INPUTS + check, kinds=[0, 1])
    shared.run("tune", "gather.toml")
    assert trials(shared) == {0: "ok", 1: "the host script's check refuses y: too far"}


def test_a_check_that_passes_anything_vouches_for_no_other_size(shared):
    write(INPUTS + REFERENCE + "def check(name, got, want):\n    pass\n")
    assert "check would pass zeros as y" in "".join(shared.json("tune", "gather.toml")["notes"])
    assert shared.json("get", "gather", "n=70")["source"] == "default"


def test_masked_values_must_stay_unwritten(shared):
    reference = """
def reference(problem, x, gain):
    n = problem["n"]
    return {"y": np.ma.array(gain * x[::-1], mask=np.arange(n) == n // 2)}
"""
    write(INPUTS + reference, kinds=[0, 2])
    assert shared.json("tune", "gather.toml")["config"] == {"kind": 2}
    assert trials(shared)[0].startswith("y[32] is ")


@pytest.mark.parametrize(("mask", "keys"), [("True", ""), ("np.arange(x.size) < 9", ", count = 9")])
def test_a_reference_must_leave_something_to_be_written(shared, mask, keys):
    script = f'def reference(problem, x):\n    return {{"y": np.ma.array(x, mask={mask})}}'
    write(INPUTS + script, spec=SPEC.replace('role = "out"', 'role = "out"' + keys))
    assert "reference at n=64 masks all of y, so a Config" in shared.refusal("tune", "gather.toml")


def test_a_default_that_crashed_ends_a_job_only_where_the_script_leaves_it_to_judge(shared):
    def tune_after_a_crash(script, status):
        write(INPUTS + script, kinds=[0, 4])
        shared.run("tune", "gather.toml", "--budget", 1)
        with contextlib.closing(sqlite3.connect(shared.json("status")["database"])) as database:
            newest = "problem = (SELECT max(problem) FROM trials)"
            database.execute(f"UPDATE trials SET status = 'crashed', judge = '' WHERE {newest}")
            database.commit()
        return shared.run("tune", "gather.toml", status=status)

    unseen = 'reference = lambda problem, x, gain: {"y": gain * x[::-1]}'
    assert "kind=4" in tune_after_a_crash(unseen, status=0)[0]
    quoted = f'"""{REFERENCE}"""'
    assert "is the reference, and it has crashed" in tune_after_a_crash(quoted, status=1)[1]


def test_run_takes_the_inputs_of_the_script_and_the_users_before_those(shared):
    script = """
def inputs(problem):
    print("making", problem)
    return {"x": np.arange(4).reshape(2, 2), "order": [3, 3, 0, 1]}
"""
    write(script)
    _, err = shared.run("run", "gather.toml", "n=4", "--out", ".")
    assert "making {'n': 4}" in err
    assert np.load("y.npy").tolist() == [7.5, 7.5, 0, 2.5]
    np.save("x.npy", np.float32([10, 20, 30, 40]))
    shared.run("run", "gather.toml", "--in", "x=x.npy", "--out", ".")
    assert np.load("y.npy").tolist() == [100, 100, 25, 50]


def returning(function, result, arguments="problem, **given"):
    return f"def {function}({arguments}):\n    return {result}\n"


FAULTS = {
    returning("reference", "{'y': np.ones(63)}"): (
        ": reference at n=64 gives y the shape (63,), and it needs (64,)"
    ),
    returning("reference", "np.ones(64)"): (
        ": reference at n=64 returns ndarray; return a dict with arrays for the outputs: y"
    ),
    returning("reference", "{'x': 1}"): ": reference at n=64 gives 'x', but the outputs are: y",
    returning("reference", "{}", "problem, z"): (
        ": reference at n=64 takes z, but the inputs and scalars are: x, order, gain"
    ),
    returning("inputs", "{'order': np.full(64, 2**31)}"): (
        ": inputs at n=64 gives order the value 2147483648, which int32 cannot hold; round, clip "
        "or wrap it as the kernel does, and return .astype(numpy.int32)"
    ),
    INPUTS + REFERENCE + returning("check", "True", "name, got, want"): (
        ": check at n=64 returns True; return None if y is right, else the reason"
    ),
    returning("inputs", "__import__('os')._exit(3)"): (
        ": inputs at n=64 fails: Python ended with status 3"
    ),
    INPUTS + returning("Reference", "{}"): (
        " defines Reference, which ktune does not call; name it reference"
    ),
    returning("referance", "{}"): " defines none of the functions inputs, reference and check",
}


@pytest.mark.parametrize("script", FAULTS, ids=range(len(FAULTS)))
def test_what_ktune_cannot_use_fails_the_job_and_no_config(shared, script):
    write(script)
    assert shared.run("tune", "gather.toml", status=2)[1].endswith(f"gather.py{FAULTS[script]}\n")
    assert trials(shared) == {}


def test_an_exception_fails_the_job_with_its_traceback(shared):
    write("def part(x):\n    return x[99]\n" + returning("reference", "part(given['x'])"))
    message = shared.run("tune", "gather.toml", status=2)[1]
    assert "gather.py: reference at n=64 fails with IndexError: index 99 is out of" in message
    assert 'File "gather.py", line 3, in part\n    return x[99]\n' in message
    assert "<string>" not in message
    write("def inputs(:\n")
    assert 'File "gather.py", line 2\n' in shared.run("tune", "gather.toml", status=2)[1]


def test_a_script_that_fails_at_another_size_fails_the_job_unless_that_is_ruled_out(shared):
    short = returning("reference", "{'y': 2.5 * given['x'][::-1][:64]}")
    write(INPUTS + short)
    message = shared.run("tune", "gather.toml", status=2)[1]
    assert "gather.py: reference at n=67 gives y the shape (64,), and it needs (67,)" in message

    in_fours = returning("inputs", "{'order': np.arange(problem['n']).reshape(-1, 4)[::-1, ::-1]}")
    write(in_fours + REFERENCE)
    message = shared.run("tune", "gather.toml", status=2)[1]
    assert re.search(r"gather.py: inputs at n=\d*[13579] fails with ValueError", message)
    assert 'File "gather.py", line 3, in inputs\n' in message
    assert message.endswith("or rule it out in `constraints`.\n")
    write(in_fours + REFERENCE, spec='constraints = ["n %% 4 == 0"]' + SPEC)
    shared.run("tune", "gather.toml")
    assert shared.json("get", "gather", "n=68")["source"] == "nearest"


def test_a_script_that_hangs_fails_the_job_with_the_place(shared):
    write("import time\n" + returning("reference", "time.sleep(999)"))
    message = shared.run("tune", "gather.toml", "--timeout", "1s", status=2)[1]
    assert "reference at n=64 has not ended after 5 s; a longer --timeout allows more" in message
    assert 'File "gather.py", line 4 in reference' in message


def test_only_a_spec_with_a_script_needs_python_and_numpy(new_user):
    write(INPUTS)
    user = with_python(new_user(), "bare/bin/python")
    message = user.run("tune", "gather.toml", status=2)[1]
    assert f"gather.py needs Python: cannot run {user.home}/bare/bin/python" in message
    assert "set `python` in the daemon's settings" in message
    write("", spec=SPEC.replace('host = "gather.py"', ""))
    assert user.json("tune", "gather.toml")["source"] == "tuned"

    venv.create(user.home / "bare", symlinks=True)
    write(INPUTS)
    assert f"needs NumPy, which {user.home}/bare/bin/python lacks; run `" in user.refusal(
        "run", "gather.toml"
    )


def test_a_script_that_is_not_there_is_named(shared):
    write("")
    Path("gather.py").unlink()
    assert shared.refusal("plan", "gather.toml") == (
        "gather.toml:4: there is no file gather.py; a path starts from the Spec's folder"
    )


def test_a_miss_runs_the_script_of_a_registered_spec_and_never_of_an_imported_one(new_user, shared):
    mark = Path("ran").absolute()
    write(f"open({str(mark)!r}, 'w').close()\n" + INPUTS + REFERENCE)
    shared.run("tune", "gather.toml")
    shared.run("export", "gather.toml", "-o", "results.json")
    mark.unlink()

    user = with_python(new_user(), settings="quiet_s = 0\nidle_load = 1\nbackground_duty = 1")
    user.run("import", "results.json")
    for command in ("get", "plan", "show"):
        user.run(command, "gather", "n=5000")
    user.run("retune")
    assert user.json("jobs")["jobs"] == []
    assert not mark.exists()

    user.run("pin", "gather.toml", "n=1", "--set", "kind=0")
    deadline = time.monotonic() + 300
    while (answer := user.json("get", "gather", "n=5000"))["source"] != "tuned":
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert answer["checked_against"] == "reference"
    assert mark.exists()


SHAPES_SOURCE = """
typedef struct { char tag; float3 at; } inner;
typedef struct { inner place; short codes[2]; float weight; } item;
kernel void shapes(global item* made, global float3* points, global float2* waves, global int* sums,
                   global const item* items, item shift, int2 blob, int fault) {
    const int i = get_global_id(0);
    item it = items[i];
    it.place.at += shift.place.at;
    it.codes[1] += blob.y + (fault == 1 && i == 5);
    it.weight += fault == 2;
    made[i] = it;
    points[i] = it.place.at;
    waves[i] = (float2)(i, -i);
    sums[i] = i;
}
"""
SHAPES_SPEC = """
name = "gather"
source = "gather.cl"
host = "gather.py"
params = { kind = %s }
[structs]
inner = ["char tag", "float3 at"]
item = ["inner place", "short codes[2]", "float weight"]
[scalars]
shift = { type = "item", value = { place = { at = [1, 2, 3] } } }
blob = { bytes = "00000000 07000000" }
[buffers]
made = { role = "out", type = "item", size = 12 }
points = { role = "out", type = "float3", size = 12 }
waves = { role = "out", type = "float2", size = 20, count = 12 }
sums = { role = "out", type = "int", size = 12, compare = "sum" }
items = { role = "in", type = "item", size = 12 }
[[launch]]
kernel = "shapes"
args = ["made", "points", "waves", "sums", "items", "shift", "blob", "int(kind)"]
global = [12]
"""
SHAPES_SCRIPT = """
def inputs(problem):
    packed = [("weight", "f8"), ("codes", "i8", 2), ("place", [("at", "f8", 3), ("tag", "i8")])]
    return {"items": np.array([(i, (i, 10 * i), ((i, 0, -i), 1)) for i in range(12)], packed)}

def reference(problem, items, shift, blob):
    items["place"]["at"] += shift["place"]["at"]
    items["codes"][:, 1] += blob[4]
    points = [(i + 1, 2, 3 - i) for i in range(12)]
    return {"made": items, "points": points, "waves": np.arange(12) * (1 - 1j), "sums": 66}
"""


def test_structs_are_structured_arrays_and_vectors_have_their_lanes(shared):
    def tuned(script):
        write(script, kinds=[0, 1, 2], spec=SHAPES_SPEC)
        Path("gather.cl").write_text(SHAPES_SOURCE)
        shared.run("tune", "gather.toml")
        return trials(shared)

    found = tuned(SHAPES_SCRIPT)
    assert (found[0], found[1]) == ("ok", "made[5].codes[1] is 58, expected 57")
    assert found[2].startswith("made[0].weight is 1, expected 0")

    check = """
def check(name, got, want):
    if name == "made" and (got["codes"] != want["codes"]).any():
        return f"{got.shape} codes"
"""
    refusal = "the host script's check refuses made: (12,) codes"
    assert tuned(SHAPES_SCRIPT + check) == {0: "ok", 1: refusal, 2: "ok"}


BLUR = Path(__file__).parents[3] / "clients/examples/blur"


def test_the_blur_example_agrees_with_its_reference(shared):
    answer = shared.json("tune", BLUR / "blur.toml", "w=45", "h=31", "--budget", 2, "--seed", 1)
    assert (answer["checked_against"], answer["counts"]["ok"]) == ("reference", 2)
    assert shared.json("get", "blur", "w=50", "h=29")["source"] == "nearest"

    assert re.search(r"src +in +image of rgba unorm8 +\[w, h\]\n", shared.text("kernels", "blur"))

    # A bright square in the dark keeps its light, and spreads as far to each side.
    src = np.zeros((31, 45, 4), np.uint8)
    src[11:20, 18:27] = 255
    np.save("src.npy", src)
    shared.run("run", "blur", "--in", "src=src.npy", "--out", ".")
    dst = np.load("dst.npy").astype(int)
    assert dst.sum() == pytest.approx(src.sum(), rel=0.01)
    assert abs(dst - dst[::-1, ::-1]).max() <= 1
    assert 0 < dst[15, 15, 0] < dst[15, 22, 0] < 255


def test_an_image_of_another_shape_is_refused(shared):
    shutil.copytree(BLUR, "blur")
    Path("blur/blur.py").write_text(returning("inputs", "{'src': [[[0] * 4] * 2] * 3}"))
    assert shared.refusal("run", "blur/blur.toml", "w=3", "h=2") == (
        "blur.py: inputs at h=2 w=3 gives the image src the shape (3, 2, 4), and it needs (2, 3, 4)"
    )
