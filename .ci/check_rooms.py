"""Checks that includes point one way between the rooms, and what the programs link.

usage: check_rooms.py BUILD_FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TUNER = {"tuner/expr", "tuner/spec", "tuner/search"}

# What each room may include besides itself. A file belongs to the longest name that fits.
ALLOWED = {
    "tuner/expr": set(),
    "tuner/spec": {"tuner/expr"},
    "tuner/search": TUNER,
    "tuner/opencl": TUNER,
    "kernels": TUNER,
    "db/formats": TUNER,
    "db": TUNER | {"db/formats"},
    "service/protocol": set(),
    "service/worker": TUNER | {"tuner/opencl", "kernels", "service/protocol"},
    "service/tuning": TUNER | {"kernels", "service/protocol", "service/worker"},
    "service": TUNER | {"kernels", "db", "db/formats", "service/protocol", "service/tuning"},
    "clients/c": {"service/protocol"},
    "clients/cpp": TUNER | {"tuner/opencl", "kernels", "service/protocol", "clients/c"},
    "clients/cli": TUNER | {"kernels", "db/formats", "service/protocol"},
}

# The one room that may include each library.
CONFINED = {"sqlite3.h": "db", "boost/asio": "service"}

# Libraries that a built file must not need.
UNLINKED = {
    "bin/ktuned": ["libOpenCL"],
    "bin/ktune": ["libOpenCL"],
    "lib/libktune.so": ["libOpenCL", "libboost", "libfmt", "libsqlite3"],
}


def room_of(path: str) -> str | None:
    return max((room for room in ALLOWED if path.startswith(room + "/")), key=len, default=None)


def include_faults() -> Iterator[str]:
    for top in {room.split("/")[0] for room in ALLOWED}:
        for path in sorted(Path(top).rglob("*.[ch]*")):
            room = room_of(path.as_posix())
            if room is None or path.suffix not in {".c", ".h", ".cpp", ".hpp"}:
                continue
            for name in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE):
                other = room_of(name)
                if other is not None and other != room and other not in ALLOWED[room]:
                    yield f"{path}: {room} may not include {name}"
                for library, owner in CONFINED.items():
                    if name.startswith(library) and room != owner:
                        yield f"{path}: only {owner} may include {name}"


def link_faults(build: Path) -> Iterator[str]:
    for name, libraries in UNLINKED.items():
        needed = subprocess.check_output(["ldd", build / name], text=True)
        yield from (f"{name} needs {library}" for library in libraries if library in needed)


if __name__ == "__main__":
    sys.exit("\n".join([*include_faults(), *link_faults(Path(sys.argv[1]))]) or None)
