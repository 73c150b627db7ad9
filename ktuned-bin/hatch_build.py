"""Puts what CMake builds into the wheel.

`KTUNE_BUILD` may name a folder in which the target `ktune_wheel` is built already.
"""

import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).resolve().parents[1]

# Their paths are the same in a build folder and in the package.
LAYER = "bin/libktune-layer.so"
PACKAGED = ["bin/ktune", "bin/ktuned", "bin/ktune-worker", LAYER, "lib/libktune.so.0"]
COMMANDS = ["ktune", "ktuned"]


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True)


def built_folder() -> Path:
    if named := os.environ.get("KTUNE_BUILD"):
        return Path(named)
    folder = SOURCE / "build-wheel"
    try:
        run("cmake", "-S", SOURCE, "-B", folder, "-DKTUNE_TESTS=OFF")
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise SystemExit(
            "ktuned-bin is built with CMake, a C++20 compiler and the libraries that the script "
            "`dev` lists. Install those, or the wheel that `./dev wheel` makes on another machine."
        ) from None
    cores = len(os.sched_getaffinity(0))
    run("cmake", "--build", folder, "--parallel", str(cores), "--target", "ktune_wheel")
    return folder


class Programs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = built_folder()
        self._staged = tempfile.TemporaryDirectory()

        def stripped(built: str, name: str) -> str:
            copy = os.path.join(self._staged.name, name)
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            run("strip", "--strip-unneeded", "-o", copy, build / built)
            return copy

        for name in PACKAGED:
            build_data["force_include"][stripped(name, name)] = f"ktuned_bin/{name}"
        run("patchelf", "--set-rpath", "$ORIGIN/../lib", Path(self._staged.name, LAYER))
        for name in COMMANDS:
            build_data["shared_scripts"][stripped("ktuned-bin/launcher", name)] = name
        # Nothing in it is tied to a version of Python.
        build_data["tag"] = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staged.cleanup()
