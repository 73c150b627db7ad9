"""Files that Kernel Tuner and CLBlast's tuners write on this machine's OpenCL device."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUNE = """
import numpy
from kernel_tuner import tune_kernel
from kernel_tuner.file_utils import store_output_file

source = "__kernel void fill(__global float* y) { y[get_global_id(0)] = 1; }"
params = {"block_size_x": [8, 16]}
by_cost = {"objective": "cost", "objective_higher_is_better": False}
by_cost["metrics"] = {"cost": lambda result: 1 / result["time"]}
for name, options in {"time": {}, "cost": by_cost}.items():
    y = numpy.zeros(64, numpy.float32)
    results, _ = tune_kernel(
        "fill", source, 64, [y], params, lang="OpenCL", cache=f"{name}.json", **options
    )
    store_output_file(f"{name}.t4.json", results, params, name)
"""


def run_tuner(*words, **variables):
    caches = {"POCL_CACHE_DIR": str(Path("pocl").resolve()), "PYOPENCL_NO_CACHE": "1"}
    subprocess.run(words, env={**os.environ, **caches, **variables}, check=True)


def test_kernel_tuners_caches_and_t4_files_import_and_replay(user):
    pytest.importorskip("kernel_tuner")
    run_tuner(sys.executable, "-c", TUNE)
    for name in "time", "cost":
        entries = json.loads(Path(f"{name}.json").read_text())["cache"].values()
        times = {each["block_size_x"]: each["time"] * 1e3 for each in entries}
        for file in f"{name}.json", f"{name}.t4.json":
            result = user.json("import", file, "n=64", "--name", "fill", "--device", file)
            (row,) = result["results"]
            assert row["counts"]["ok"] == 2
            assert times[row["best"]["config"]["block_size_x"]] == min(times.values())
            assert row["best"]["time_us"] == min(times.values())
            assert ['tuned for "cost"' in note for note in result["notes"]] == [True] * (
                name == "cost"
            )
            out, err = user.run("replay", file, "--json")
            assert json.loads(out)["optimum"]["time_us"] == min(times.values())
            assert ('"cost"' in err) == (name == "cost")


@pytest.mark.skipif(not shutil.which("clblast_tuner_xdot"), reason="needs clblast-utils")
def test_the_winners_of_clblasts_tuner_are_served(user):
    # The limit leaves two Configs for each of the tuner's two kernels.
    run_tuner("clblast_tuner_xdot", "-n", "65536", "-runs", "1", POCL_MAX_WORK_GROUP_SIZE="64")
    files = ["clblast_xdot_1_32.json", "clblast_xdot_2_32.json"]
    rows = user.json("import", *files, "--format", "clblast")["results"]
    for file, row in zip(files, rows, strict=True):
        written = json.loads(Path(file).read_text())
        assert row["trials"] == len(written["results"])
        words = (word.split("=") for word in written["best_parameters"].split())
        answer = user.json(
            "get", written["best_kernel"], "n=65536", "precision=32", "--device", written["device"]
        )
        assert answer["config"] == {name: int(value) for name, value in words}
        assert answer["time_us"] == pytest.approx(1e3 * min(r["time"] for r in written["results"]))
