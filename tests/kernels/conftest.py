import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def environment():
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as home:
        variables = {**os.environ, "KTUNE_HOME": home}
        yield variables
        subprocess.run(["ktune", "stop"], env=variables, capture_output=True)


@pytest.fixture
def ktune(environment, tmp_path):
    """Runs a command in `tmp_path`, with each named array as an `--in` file."""

    def run_command(*words, **inputs):
        command = ["ktune", *words]
        for name, array in inputs.items():
            np.save(tmp_path / name, array)
            command += ["--in", f"{name}={name}.npy"]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run_command


@pytest.fixture
def ktune_json(ktune):
    def document(*words, **inputs):
        done = ktune(*words, "--json", **inputs)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return document


@pytest.fixture
def run(ktune):
    """The arrays that `ktune run` writes, by name."""

    def run_kernel(*words, **inputs):
        with tempfile.TemporaryDirectory() as folder:
            done = ktune("run", *words, "--out", folder, **inputs)
            assert done.returncode == 0, done.stderr
            return {path.stem: np.load(path) for path in Path(folder).iterdir()}

    return run_kernel


@pytest.fixture
def floats():
    generator = np.random.default_rng(7)
    return lambda *shape, low=-1, high=1: generator.uniform(low, high, shape).astype("f4")
