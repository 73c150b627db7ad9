"""Programs that were written against the release work with today's daemon and libraries."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from connection import Connection
from talking import (
    HERE,
    PYTHON_LOOKUPS,
    exported_symbols,
    look_up,
    losses,
    output_of,
    python_with,
)

LIBRARIES = Path(shutil.which("ktune")).parent.parent / "lib"
# The numbers that the daemon hands out, and that later requests repeat.
HANDLES = {"job", "study", "trial"}
# The fields whose values depend on neither the machine, the clock nor the version.
STEADY = {"jsonrpc", "protocol", "code", "kind", "source", "hash", "state", "status"}
# The fields of which even the length is a matter of chance.
OPAQUE = {"environment", "extensions", "notes", "notified"}


def compiled(compiler, source, release, *options):
    program = release / Path(source).stem
    words = [compiler, HERE / source, "-o", program, f"-I{release}/include", f"-L{LIBRARIES}"]
    # What the libraries need in turn, such as a sanitizer's runtime, is left to the loader.
    words.append(f"-Wl,-rpath,{LIBRARIES},--allow-shlib-undefined")
    subprocess.run([*words, *options, "-lktune"], check=True)
    return program


@pytest.fixture(scope="module")
def clients(release):
    return {
        "C": [compiled("cc", "lookups.c", release)],
        "released Python": python_with(release / "python", PYTHON_LOOKUPS),
        "Python": python_with(HERE / "../../clients/python", PYTHON_LOOKUPS),
    }


def served(answers):
    return [(answer["source"], answer["config"]) for answer in answers]


def shape(value, key=""):
    """A reply with types for its unsteady values, and each list cut to its first element."""
    if key in OPAQUE or isinstance(value, bool):
        return type(value).__name__
    if isinstance(value, dict):
        return {name: shape(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [shape(part) for part in value[:1]]
    # A program's `source` is its text, which may be built in another way.
    if key in STEADY and "\n" not in str(value):
        return value
    return "text" if isinstance(value, str) else "a number or null"


@pytest.mark.parametrize("library", ["libktune.so.0", "libktune-kernel.so.0"])
def test_a_library_exports_all_that_it_did(recorded, library):
    assert recorded["symbols"][library]
    assert set(recorded["symbols"][library]) <= set(exported_symbols(LIBRARIES / library))


@pytest.mark.parametrize("client", ["C", "released Python"])
def test_an_old_client_gets_the_same_answers_from_the_daemon(upgraded, recorded, clients, client):
    upgraded.run("devices")
    then = [reply["result"] for method, _, reply in recorded["stored"] if method == "get"]
    assert served(look_up(clients[client], upgraded, recorded["questions"])) == served(then)


@pytest.mark.parametrize("client", ["C", "Python"])
def test_the_old_snapshot_serves_exactly_what_it_did(user, release, recorded, clients, client):
    snapshot = release / "snapshot.jsonl"
    now = look_up(clients[client], user, recorded["questions"], KTUNE_SNAPSHOT=snapshot)
    assert served(now) == served(recorded["snapshot"])


def test_the_old_python_client_reads_todays_snapshot(upgraded, recorded, clients):
    Connection(upgraded).call("pin", kernel="scale", problem={"n": 7}, config={"tpb": 16})
    upgraded.run("stop")
    questions = [{"kernel": "scale", "problem": {"n": 7}}, *recorded["questions"]]
    pinned, *others = look_up(clients["released Python"], upgraded, questions)
    assert (pinned["source"], pinned["config"]["tpb"]) == ("pinned", 16)
    assert served(others) == served(recorded["snapshot"])


def test_an_old_c_program_runs_a_study(user, clients):
    user.run("devices")
    said = output_of([*clients["C"], "study"], user)
    assert said.splitlines() == ["8", "tuned tile 8", "unknown_kernel 7", "from_c"]


@pytest.fixture(scope="module")
def launcher(release):
    options = ["-std=c++17", "-DCL_TARGET_OPENCL_VERSION=120", "-lktune-kernel", "-lOpenCL"]
    return compiled("c++", "launch.cpp", release, *options)


def test_an_old_cpp_program_launches_a_kernel(user, release, launcher):
    spec = release / "specs/scale/scale.toml"
    user.run("pin", spec, "n=3", "--set", "tpb=32")
    assert output_of([launcher, spec], user) == "pinned 32 12 2.5 5 7.5"


def test_an_old_cpp_program_that_sets_no_beta_adds_to_y(user, launcher):
    assert output_of([launcher, "axpy"], user) == "3.5 7 10.5 "


def test_the_old_snapshot_serves_a_kernel_whose_builtin_has_changed(user, release, launcher):
    """Its line for that built-in is moved to this machine's device, and lacks a param."""
    head, *lines = map(json.loads, (release / "snapshot.jsonl").read_text().splitlines())
    [line] = (each for each in lines if each.get("kernel") == "moving_average")
    row = user.json("devices")["devices"][0]
    line["device"] = {key: row[key] for key in line["device"]}
    del line["answer"]["config"]["store"]
    Path("moved").write_text("".join(json.dumps(each) + "\n" for each in (head, line)))
    python = """
import pyopencl, ktuned.opencl
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
print(ktuned.opencl.Kernel(queue, "moving_average").answer.source, end="")
"""
    for words in ([launcher], python_with(HERE / "../../clients/python", python)):
        assert output_of(words, user, KTUNE_SNAPSHOT="moved") == "pinned"


def test_the_old_python_client_tunes_and_runs_a_study(user, release):
    code = f"""
import ktuned
print(ktuned.__file__)
print(ktuned.tune({str(release / "specs/table/table.toml")!r}).source)
print(len(ktuned.trials("table")), len(ktuned.answers("table")))
study = ktuned.Study("from_python", dict(tile=[4, 8, 16]), device="bench")
for trial in study:
    trial.reject() if trial["tile"] == 16 else trial.tell(64 / trial["tile"])
print(study.close()["tile"])
"""
    said = output_of(python_with(release / "python", code), user).splitlines()
    assert said == [str(release / "python/ktuned/__init__.py"), "tuned", "2 1", "8"]


def test_the_old_python_kernel_runs_a_plan_of_todays(user, release):
    spec = release / "specs/table/table.toml"
    user.run("pin", spec, "offset=1")
    code = f"""
import numpy, pyopencl, pyopencl.array, ktuned.opencl
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
x = pyopencl.array.to_device(queue, numpy.arange(16, dtype=numpy.int32))
y = pyopencl.array.empty_like(x)
ktuned.opencl.Kernel(queue, {str(spec)!r})(x=x, y=y)
print(*y.get()[:4])
"""
    assert output_of(python_with(release / "python", code), user) == "1 2 5 10\n"


def test_replies_to_the_old_requests_only_gain_fields(user, recorded):
    connection = Connection(user)
    handles = {}
    for method, params, then in recorded["conversation"]:
        params = {key: handles.get((key, str(value)), value) for key, value in params.items()}
        now = connection.reply(method, params)
        # A Job that has not ended may be in any state, so only its fields' names are compared.
        if params.get("detach"):
            assert then["result"].keys() <= now["result"].keys()
        else:
            assert list(losses(shape(then), shape(now))) == [], (method, params)
        if params.get("progress"):
            assert now["notified"][0]["method"] == "progress"
            assert then["notified"][0]["params"].keys() <= now["notified"][0]["params"].keys()
        for key in HANDLES & then.get("result", {}).keys():
            handles[key, str(then["result"][key])] = now["result"][key]
