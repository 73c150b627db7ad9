"""Runs the programs of this folder, as they are and under the layer."""

import re
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


def program(name, *words):
    return [sys.executable, "-B", str(PROGRAMS / f"{name}.py"), *map(str, words)]


def plain_output(words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def by_name(result):
    return {kernel["name"]: kernel for kernel in result["kernels"]}


def local_sizes(user, words, **variables):
    """The local sizes that PoCL says it ran each kernel with under `exec`, and the output."""
    out, err = user.run("exec", "--", *words, variables={"POCL_DEBUG": "general", **variables})
    sizes = {}
    for name, *sides in re.findall(r"kernel (\w+) with local size (\d+) x (\d+) x (\d+)", err):
        sizes.setdefault(name, set()).add(tuple(map(int, sides)))
    return sizes, out
