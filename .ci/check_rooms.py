"""Checks that includes point one way between the rooms, and what the programs link.

usage: check_rooms.py BUILD_FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# What each room may include besides itself. A file belongs to the longest name that fits.
PLAN = {"tuner/base", "tuner/plan"}
SPACE = PLAN | {"tuner/expr", "tuner/space"}
SPEC = SPACE | {"tuner/spec"}
TUNING = SPEC | {"tuner/search", "kernels", "service/protocol", "service/worker"}
ANSWERS = SPEC | {"tuner/sizes", "db/records", "service/answers"}
FACTS = ANSWERS | {"service/facts"}
STORE = FACTS | {"kernels", "db", "service/protocol", "service/home"}
JOBS = STORE | TUNING | {"service/store", "service/tuning"}
METHODS = JOBS | {"db/formats", "service/jobs"}
VIEWS = SPACE | {"service/protocol"}
PARSING = VIEWS | {"clients/cli/terminal"}
TALKING = PARSING | SPEC | {"tuner/search", "db/formats", "clients/cli/parsing"}
COMMANDS = TALKING | {"tuner/draft", "kernels"}
COMMANDS |= {f"clients/cli/{name}" for name in ("daemon", "local", "cluster", "report", "capture")}
CAPTURE = {"tuner/draft", "tuner/capture", "tuner/capture/records"}
COMMANDS |= {"tuner/capture/records"}
ALLOWED = {
    "tuner/base": set(),
    "tuner/plan": {"tuner/base"},
    "tuner/expr": PLAN,
    "tuner/space": SPACE,
    "tuner/spec": SPACE,
    "tuner/sizes": SPEC,
    "tuner/draft": SPEC,
    "tuner/capture": SPEC | CAPTURE,
    "tuner/capture/records": {"tuner/base"},
    "tuner/search": SPACE,
    "tuner/trial": SPEC,
    "tuner/opencl": PLAN | {"tuner/trial"},
    "tuner/cuda": PLAN | {"tuner/trial"},
    "kernels": SPEC,
    "db/formats": SPEC,
    "db/records": SPEC,
    "db": SPEC | {"db/formats", "db/records"},
    "service/protocol": {"tuner/base"},
    "service/worker": SPEC
    | {"tuner/trial", "tuner/opencl", "tuner/cuda", "kernels", "service/protocol"},
    "service/worker/client": PLAN,
    "service/tuning": TUNING | {"service/worker/client"},
    "service/home": PLAN,
    "service/answers": ANSWERS,
    "service/facts": FACTS,
    "service/store": STORE,
    "service/jobs": JOBS,
    "service/methods": METHODS,
    "service/server": METHODS | {"service/methods"},
    "clients/c": PLAN | {"service/protocol", "clients/c/rule"},
    "clients/c/rule": FACTS | {"tuner/cuda", "service/protocol"},
    "clients/cpp": SPEC
    | {"tuner/trial", "tuner/opencl", "kernels", "service/protocol", "clients/c"},
    "clients/cuda": PLAN | {"tuner/cuda", "clients/cpp"},
    "clients/layer": {"tuner/capture/records", "clients/c"},
    "clients/cli/terminal": VIEWS,
    "clients/cli/parsing": PARSING,
    "clients/cli/daemon": TALKING,
    "clients/cli/local": TALKING
    | FACTS
    | {"kernels", "clients/c", "clients/cli/daemon", "service/worker/client"},
    "clients/cli/cluster": TALKING | {"clients/cli/daemon"},
    "clients/cli/capture": TALKING | CAPTURE | {"clients/cli/daemon", "clients/cli/local"},
    "clients/cli/report": VIEWS,
    "clients/cli/commands": COMMANDS,
    "clients/cli": {"clients/cli/parsing"},
}

# The rooms that may include each library.
CONFINED = {
    "CL/": ["tuner/opencl", "clients/layer"],
    "sqlite3.h": ["db"],
    "boost/asio": ["service/server"],
}

# Another project builds these through FetchContent, and need not have Boost.
LIBRARIES = {"clients/c/rule", "clients/cpp", "clients/cuda"}
WITHOUT_BOOST = LIBRARIES.union(*(ALLOWED[room] for room in LIBRARIES))

# Libraries that a built file must not need.
UNLINKED = {
    "bin/ktuned": ["libOpenCL"],
    "bin/ktune": ["libOpenCL"],
    "bin/libktune-layer.so": ["libOpenCL", "libboost", "libsqlite3"],
    "lib/libktune-cuda.so": ["libOpenCL", "libcuda", "libnvrtc"],
    "bin/ktune-worker": ["libcuda", "libnvrtc"],
    "lib/libktune.so": ["libOpenCL", "libboost", "libsqlite3", "libcuda", "libnvrtc"],
}


def room_of(path: str) -> str | None:
    return max((room for room in ALLOWED if path.startswith(room + "/")), key=len, default=None)


def include_faults() -> Iterator[str]:
    for top in {room.split("/")[0] for room in ALLOWED}:
        for path in sorted(Path(top).rglob("*.[ch]*")):
            room = room_of(path.as_posix())
            if path.suffix not in {".c", ".h", ".cpp", ".hpp"} or "examples" in path.parts:
                continue
            if room is None:
                yield f"{path}: is in no room"
                continue
            for name in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE):
                other = room_of(name)
                if other is not None and other != room and other not in ALLOWED[room]:
                    yield f"{path}: {room} may not include {name}"
                if (
                    name.startswith("boost/")
                    and room in WITHOUT_BOOST
                    and "include" not in path.parts
                ):
                    yield f"{path}: {room} is built without Boost, so it may not include {name}"
                for library, owners in CONFINED.items():
                    if name.startswith(library) and room not in owners:
                        yield f"{path}: only {' and '.join(owners)} may include {name}"


def link_faults(build: Path) -> Iterator[str]:
    for name, libraries in UNLINKED.items():
        needed = subprocess.check_output(["ldd", build / name], text=True)
        yield from (f"{name} needs {library}" for library in libraries if library in needed)


if __name__ == "__main__":
    sys.exit("\n".join([*include_faults(), *link_faults(Path(sys.argv[1]))]) or None)
