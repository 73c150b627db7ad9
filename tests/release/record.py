"""Makes the archive that these tests read, with the programs of release 0.1.0 (commit 280ced4).

usage: PYTHONPATH=tests/support build/venv/bin/python tests/release/record.py CHECKOUT

CHECKOUT is that commit, built in CHECKOUT/build. The archive stands for what users have, so a test
that fails on it is never mended by recording it with a later ktune.
"""

import base64
import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy
import talking
from command_line import User
from connection import Connection

SCALE = "specs/scale/scale.toml"
STUDY = {"device": "bench", "params": {"tile": [4, 8, 16], "mode": ["a", "b"]}}
STUDY |= {"constraints": ["tile < 16 or mode == 'a'"], "strategy": "exhaustive", "seed": 1}


def run_study(call, **options):
    """The time is 64 / tile, and mode b fails."""
    study = call("study.open", **STUDY, **options)["study"]
    while "config" in (asked := call("study.ask", study=study)):
        config = asked["config"]
        failure = {"status": "wrong", "evidence": "off by one"}
        outcome = {"time_us": 64 / config["tile"]} if config["mode"] == "a" else failure
        call("study.tell", study=study, trial=asked["trial"], **outcome)
    call("study.close", study=study)


def store_results(user, other):
    """Fills a database, and returns the id of an edited `scale` that the name does not mean."""
    shutil.copytree("specs/scale", "specs/edited")
    source = Path("specs/edited/scale.cl")
    source.write_text(source.read_text().replace("alpha * x[i]", "x[i] * alpha"))
    user.run("tune", "specs/edited/scale.toml", "n=512", "--budget", 2)
    call = Connection(user).call
    edited = call("source", kernel="scale")["spec"]
    user.run("tune", SCALE, "n=1024", "--strategy", "exhaustive")
    user.run("tune", SCALE, "n=64", "--in", "x=specs/x.npy", "data=mine", "--budget", 2)
    user.run("pin", SCALE, "n=4096", "--set", "tpb=32", "--set", "vpt=4")
    for spec in ("pipeline/pipeline", "table/table", "table/unchecked"):
        call("tune", spec=Connection(user).register(Path(f"specs/{spec}.toml")), budget=3)
    run_study(call, name="exact", problem={"n": 100})
    run_study(call, name="anywhere", problem={"n": 100}, any_size=True, version="2")

    # The machine has one driver, so the results of an older one are an export with its version.
    other.run("tune", SCALE, "dtype=int", "--budget", 3)
    older = other.text("export").replace(json.dumps(identity_of(other)["driver"]), '"0.9"')
    user.run("import", write(other.home / "older.json", older))
    cache = write(other.home / "cache.json", other.text("export", "--format", "kernel-tuner"))
    user.run("import", cache, "n=1024", "--name", "foreign", "--device", "A100")
    return edited


def write(path, text):
    path.write_text(text)
    return path


def identity_of(user):
    row = user.json("devices")["devices"][0]
    return {key: row[key] for key in ("platform", "vendor", "name", "compute_units", "driver")}


def questions_about(device, edited):
    problems = [{"n": n} for n in (1024, 1000, 2000, 4096)]
    problems += [{"dtype": "int"}, {"dtype": "uint"}, {"n": 64, "data": "mine"}]
    asked = [{"kernel": "scale", "problem": problem} for problem in problems]
    asked += [{"kernel": name} for name in ("pipeline", "table", "unchecked")]
    asked += [{"spec": edited, "problem": {"n": 512}}]
    return [
        *(question | {"device": device} for question in asked),
        *({"kernel": k, "problem": {"n": n}} for k in ("exact", "anywhere") for n in (100, 150)),
        {"kernel": "scale", "device": device | {"driver": "0.9"}, "problem": {"dtype": "int"}},
        {"kernel": "foreign", "device": "A100", "problem": {"n": 1024}},
    ]


def readings(user, questions):
    """All that a daemon tells of its results, as [method, params, reply]."""
    requests = [(method, question) for question in questions for method in ("get", "show")]
    requests += [("list", {"kernel": k}) for k in sorted({q.get("kernel", "") for q in questions})]
    connection = Connection(user)
    return [[*each, connection.reply(*each)] for each in requests if each[1].get("kernel") != ""]


def pin_builtins(user, device):
    """Pins each built-in, and a copy of its files under a free name."""
    call = Connection(user).call
    builtins = {}
    for name in [each["name"] for each in call("kernels")["kernels"] if each["kind"] == "builtin"]:
        source = call("source", kernel=name)
        main, files = source["main"], source["files"]
        renamed = files[main].replace(f'name = "{name}"', f'name = "copy_of_{name}"', 1)
        copy = {"main": main, "files": files | {main: renamed}}
        copy_id = call("register", **copy)["spec"]
        for spec in (source["spec"], copy_id):
            call("pin", spec=spec, device=device, config={})
        builtins[name] = {"id": source["spec"], "files": files, "copy": copy}
    return builtins


def conversation(user):
    """Every method, and some errors, from an empty home."""
    connection, said = Connection(user), []

    def call(method, **params):
        said.append([method, params, connection.reply(method, params)])
        return said[-1][2].get("result")

    for method in ("hello", "devices", "kernels", "pause", "resume", "no_such_method"):
        call(method)
    folder = Path("specs/table")
    files = {name: (folder / name).read_text() for name in ("table.toml", "table.cl")}
    call("register", main="table.toml", files={"table.toml": files["table.toml"]})
    data = {}
    for name in ("x.npy", "y.npy"):
        content = base64.b64encode((folder / name).read_bytes()).decode()
        call("upload", data=content[:64])
        data[name] = call("upload", data=content[64:], last=True)["hash"]
    spec = call("register", main="table.toml", files=files, data=data)["spec"]
    call("source", kernel="table")
    call("get", kernel="table", device=0, queue=False)
    call("tune", spec=spec, budget=2, strategy="exhaustive", seed=1, timeout_s=60, progress=True)
    call("watch", job=call("retune", kernel="table", detach=True)["job"])
    for method in ("get", "plan", "show", "list"):
        call(method, kernel="table")
    call("jobs")
    call("status")
    call("pin", kernel="table", config={"offset": 0})
    call("forget", kernel="table", pins=True)
    run_study(call, name="exact", problem={"n": 100})
    call("retune", stale=True)
    call("get", kernel="tabel")
    call("get", kernel="table", problem={"q": 1})
    call("get", kernel="table", device="no such card")
    call("cancel", job=1000)
    call("forget", kernel="table")
    call("stop")
    return said


def record(checkout, user, other, fresh, talker):
    shutil.copytree(talking.HERE / "specs", "specs")
    numpy.save("specs/x.npy", numpy.arange(64, dtype=numpy.float32))
    numpy.save("specs/table/x.npy", numpy.arange(16, dtype=numpy.int32))
    numpy.save("specs/table/y.npy", numpy.arange(16, dtype=numpy.int32) ** 2)
    for folder in ("c", "cpp"):
        shutil.copytree(checkout / "clients" / folder / "include", "include", dirs_exist_ok=True)
    shutil.copytree(checkout / "clients/python", "python", ignore=lambda *_: ["__pycache__"])

    device = identity_of(user)
    questions = questions_about(device, store_results(user, other))
    user.run("export", "-o", "export.json")
    fresh.run("import", "export.json")
    ids = {kernel["name"]: kernel["spec"] for kernel in user.json("kernels")["kernels"]}
    builtins = pin_builtins(user, device)
    recorded = {"device": device, "questions": questions, "ids": ids, "builtins": builtins}
    recorded |= {"stored": readings(user, questions), "imported": readings(fresh, questions)}
    user.run("stop")
    shutil.copytree(user.home, "home", ignore=shutil.ignore_patterns("cache", "ktuned.*"))
    shutil.move("home/snapshot.jsonl", ".")
    python = talking.python_with("python", talking.PYTHON_LOOKUPS)
    recorded["snapshot"] = talking.look_up(python, user, questions, KTUNE_SNAPSHOT="snapshot.jsonl")
    recorded["conversation"] = conversation(talker)
    libraries = (checkout / "build/lib").glob("*.so.0")
    recorded["symbols"] = {each.name: talking.exported_symbols(each) for each in libraries}
    Path("recorded.json").write_text(json.dumps(recorded, indent=1))
    with tarfile.open(talking.ARCHIVE, "w:gz") as archive:
        archive.add(".")


def main():
    checkout = Path(sys.argv[1]).resolve()
    os.environ["PATH"] = f"{checkout}/build/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as homes, tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # The tests never run on PoCL's `basic` device, so the results are foreign to every machine.
        users = [User(Path(homes, name), {"POCL_DEVICES": "basic"}) for name in "abcd"]
        try:
            record(checkout, *users)
        finally:
            for user in users:
                user.run("stop")


if __name__ == "__main__":
    main()
