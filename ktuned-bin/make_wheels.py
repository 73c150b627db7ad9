"""Makes both wheels from a folder in which the target `ktune_wheel` is built.

usage: make_wheels.py BUILD_FOLDER WHEELS_FOLDER

pip by itself makes a `ktuned-bin` for the machine that it runs on. Here auditwheel then adds the
libraries that other machines may lack, the OpenCL loader among them, and works out the oldest
manylinux that it runs on.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(build: Path, wheels: Path) -> None:
    tools = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"KTUNE_BUILD": str(build), "PATH": tools}

    def run(*words: str | Path, project: Path = HERE) -> None:
        subprocess.run(words, cwd=project, env=environment, check=True)

    for old in wheels.glob("ktuned*.whl"):
        old.unlink()
    run("hatchling", "build", "-t", "wheel", "-d", wheels, project=HERE.parent)
    with tempfile.TemporaryDirectory() as local:
        run("hatchling", "build", "-t", "wheel", "-d", local)
        run("auditwheel", "repair", "-w", wheels, *Path(local).glob("*.whl"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
