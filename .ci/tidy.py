"""Runs clang-tidy on every C and C++ file, in the units that the build compiles.

usage: tidy.py BUILD_FOLDER
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def sources_of(unit: Path) -> set[Path]:
    """The file itself, or the files that a unity unit joins."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name) for name in re.findall(r'#include "(.+)"', unit.read_text())}


def main(build: Path) -> int:
    listed = subprocess.check_output(["git", "ls-files", "*.cpp", "*.c"], text=True)
    unchecked = {Path(name).resolve() for name in listed.splitlines()}
    commands = json.loads((build / "compile_commands.json").read_text())
    units = []
    for unit in sorted({Path(command["file"]) for command in commands}):
        if ours := sources_of(unit) & unchecked:
            unchecked -= ours
            units.append((sum(path.stat().st_size for path in ours), unit))
    # For a file that the build leaves out, clang-tidy takes the flags of the most alike one,
    # which for a C file would be C++.
    units += [(path.stat().st_size, path) for path in unchecked]

    def check(unit: Path) -> bool:
        command = [
            "clang-tidy",
            "--quiet",
            "--config-file=.clang-tidy",
            "-p",
            str(build),
            str(unit),
        ]
        if unit.parent.match("tests/cuda/fake"):
            # It defines NVIDIA's functions, and builds kernels that are not written for the host.
            command += ["--checks=-bugprone-*,-readability-inconsistent-declaration-parameter-name"]
        if unit in unchecked and unit.suffix == ".c":
            command += ["--", "-Iclients/c/include"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, [unit for _, unit in sorted(units, reverse=True)]))
    print(f"clang-tidy: {passed.count(True)} of {len(passed)} units are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
