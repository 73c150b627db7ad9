"""Where the programs are, and where daemons keep their files (service/protocol/location.cpp)."""

import importlib.util
import os
import pwd
from pathlib import Path
from typing import NamedTuple


class Home(NamedTuple):
    socket: Path
    snapshot: Path


SYSTEM_HOME = Home(Path("/run/ktune/ktuned.sock"), Path("/var/lib/ktune/snapshot.jsonl"))


def packaged_file(name: str) -> Path | None:
    """A file of the wheel `ktuned-bin`, such as `bin/ktune`, if that is installed."""
    package = importlib.util.find_spec("ktuned_bin")
    folders = package.submodule_search_locations if package else None
    return next(filter(Path.exists, (Path(folder, name) for folder in folders or ())), None)


def path_variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).absolute() if value else None


def _users_folder() -> Path:
    try:
        return path_variable("HOME") or Path(pwd.getpwuid(os.geteuid()).pw_dir)
    except KeyError:
        return Path("/nonexistent")


def user_home() -> Home:
    state = path_variable("KTUNE_HOME")
    if state is None:
        xdg = Path(os.environ.get("XDG_STATE_HOME", ""))
        if not xdg.is_absolute():
            xdg = _users_folder() / ".local/state"
        state = xdg / "ktune" / os.uname().nodename
    return Home(path_variable("KTUNE_SOCKET") or state / "ktuned.sock", state / "snapshot.jsonl")


def lookup_homes() -> list[Home]:
    if path_variable("KTUNE_HOME") or path_variable("KTUNE_SOCKET"):
        return [user_home()]
    return [user_home(), SYSTEM_HOME]
