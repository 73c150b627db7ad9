"""Keeps the built-ins' files of a release, which the daemon embeds beside today's.

usage: python3 kernels/released/keep.py VERSION COMMIT
"""

import json
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).parent.parent


def git(*words: str) -> str:
    return subprocess.check_output(["git", *words], cwd=KERNELS, text=True)


def main(version: str, commit: str) -> None:
    paths = git("ls-tree", "-r", "--name-only", commit).splitlines()
    texts = {p: git("show", f"{commit}:./{p}") for p in paths if p.endswith((".cl", ".toml"))}
    (KERNELS / f"released/{version}.json").write_text(json.dumps(texts, indent=0) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
