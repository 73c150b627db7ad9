"""Tunes each built-in briefly on other OpenCL implementations than PoCL.

`./dev test-drivers` installs them, and names their places in KTUNE_TEST_INTEL, KTUNE_TEST_RUSTICL.
"""

import os
import shlex
import shutil
from pathlib import Path

import pytest

BUILTINS = sorted(path.stem for path in Path(__file__).parents[3].glob("kernels/*/*.toml"))
PROBLEMS = {
    "gemm": "m=70 n=70 k=70",
    "mandelbrot": "width=96 height=64",
    "spmv_ccsr": "m=12",
    "spmv_csr": "m=12",
}


def intel(root, _folder):
    # Its threading library needs a newer C++ library than Debian 12's.
    return {
        "OCL_ICD_VENDORS": str(root / "etc/OpenCL/vendors"),
        "LD_PRELOAD": str(root / "lib/libstdc++.so.6"),
    }


def rusticl(root, folder):
    """As a GPU, so that it runs the GPU Spaces."""
    variables = {
        "OCL_ICD_VENDORS": str(root / "etc/OpenCL/vendors/rusticl.icd"),
        "RUSTICL_ENABLE": "llvmpipe",
        "RUSTICL_DEVICE_TYPE": "gpu",
    }
    if root == Path("/"):
        return variables
    # Another release's driver needs its own C library, so the worker starts through that loader.
    loader = next(root.glob("usr/lib/*/ld-linux*.so*"))
    line = [loader, "--library-path", loader.parent, shutil.which("ktune-worker")]
    worker = folder / "ktune-worker"
    worker.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, line))} "$@"\n')
    worker.chmod(0o755)
    for program in ("ktune", "ktuned"):
        shutil.copy(shutil.which(program), folder)
    return variables | {"PATH": f"{folder}:{os.environ['PATH']}"}


# What sets each up, and the platform and type of its device.
DRIVERS = {"intel": (intel, "Intel(R) OpenCL", "cpu"), "rusticl": (rusticl, "rusticl", "gpu")}


@pytest.fixture(scope="module", params=DRIVERS)
def tuner(request, new_module_user, tmp_path_factory):
    root = os.environ.get(f"KTUNE_TEST_{request.param.upper()}")
    if not root:
        pytest.skip(f"{request.param} is not installed")
    set_up, platform, kind = DRIVERS[request.param]
    user = new_module_user(**set_up(Path(root), tmp_path_factory.mktemp("programs")))
    device = user.json("devices")["devices"][0]
    assert (device["platform"], device["type"]) == (platform, kind)
    return user


@pytest.mark.parametrize("kernel", BUILTINS)
def test_every_trial_passes(tuner, kernel):
    target = [kernel, *PROBLEMS.get(kernel, "n=70001").split()]
    result = tuner.json("tune", *target, "--budget", 3, "--seed", 1)
    trials = tuner.json("show", *target)["trials"]
    assert len(trials) >= 3
    assert [trial for trial in trials if trial["status"] != "ok"] == []
    assert not any("host's clock" in note for note in result["notes"])
