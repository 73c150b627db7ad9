"""Requests that may take their time, and the `ktune` program."""

import base64
import io
import os
import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._channel import Channel, MissingFile, Unavailable
from ._errors import Error, InputError
from ._location import Home, packaged_file, user_home
from ._values import Json

if TYPE_CHECKING:
    from numpy.typing import NDArray

KernelName = str | os.PathLike[str]

NO_PROGRAMS = (
    "there is no `ktune` on PATH, nor the package ktuned-bin; to get the programs, run "
    "`./dev wheel && pip install dist/*.whl` in a checkout of ktune"
)
STEP_LIMIT_S = 30.0
_HELLO_LIMIT_S = 3.0
_PROGRAM_LIMIT_S = 120.0
_PROTOCOL = 1
_CHUNK_BYTES = 3 << 18
_LONGEST_TEXT_BYTES = 16 << 20


def find_ktune() -> str | None:
    packaged = packaged_file("bin/ktune")
    return str(packaged) if packaged else shutil.which("ktune")


def run_ktune(*words: str) -> str:
    """What the program prints."""
    program = find_ktune()
    if program is None:
        raise Error(NO_PROGRAMS, "unavailable")
    try:
        done = subprocess.run(
            [program, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PROGRAM_LIMIT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Error(f"cannot run {program}: {error}") from None
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix("ktune: ")
        raise (InputError if done.returncode == 2 else Error)(message or f"{program} failed")
    return done.stdout


def greet(socket: Path, timeout_s: float = _HELLO_LIMIT_S) -> Channel:
    """A connection to a daemon that has just answered."""
    channel = Channel(socket)
    hello = channel.call("hello", {}, timeout_s)
    if hello.get("protocol") != _PROTOCOL:
        raise Error(f"the daemon at {socket} is ktuned {hello.get('version')}; upgrade this client")
    return channel


def is_silent(home: Home, timeout_s: float) -> bool:
    """Whether a daemon is there, but stopped or hung."""
    try:
        Channel(home.socket).call("hello", {}, timeout_s)
    except Error as error:
        return isinstance(error, Unavailable) and error.timed_out
    return False


def own_daemon() -> Channel:
    """A connection to the user's daemon, which `ktune` starts if need be."""
    socket = user_home().socket
    try:
        return greet(socket)
    except Unavailable as error:
        if error.timed_out:
            raise
        trouble = str(error)
    try:
        run_ktune("devices")
    except Error as error:
        # It also fails where there is no OpenCL device, which a Study does not need.
        trouble += f", and it could not be started: {error}"
    try:
        return greet(socket)
    except Unavailable:
        raise Error(trouble, "unavailable") from None


def is_spec_path(kernel: KernelName) -> bool:
    return not isinstance(kernel, str) or kernel.lower().endswith(".toml")


def name_kernel(
    channel: Channel, kernel: KernelName, *, may_upload: bool = True, latest: bool = False
) -> Json:
    """The params that stand for it: its name, or the id of the Spec file, which is registered.

    With `latest`, the file becomes the version that its name means.
    """
    if not is_spec_path(kernel):
        return {"kernel": kernel}
    return register(channel, Path(kernel), {}, may_upload=may_upload, latest=latest)


def register(
    channel: Channel, main: Path, held: Json, *, may_upload: bool = True, latest: bool = False
) -> Json:
    """Sends a Spec and the files that it needs. The texts and arrays of `held` stand for files."""
    files: Json = {main.name: held.get(main.name) or read_text(main)}
    if files[main.name] is None:
        raise InputError(f"there is no file {main}")
    params: Json = {"main": main.name, "files": files, "data": {}, "latest": latest}
    while True:
        try:
            return {"spec": channel.call("register", params, STEP_LIMIT_S)["spec"]}
        except MissingFile as missing:
            path = main.parent / missing.path
            if missing.path in files or missing.path in params["data"]:
                raise
            content = held.get(missing.path)
            if not missing.is_data:
                files[missing.path] = read_text(path) if content is None else content
            elif content is not None:
                params["data"][missing.path] = upload(channel, content)
            elif not path.is_file():
                files[missing.path] = None
            elif may_upload:
                params["data"][missing.path] = upload(channel, path)
            else:
                raise


def upload(channel: Channel, data: "Path | NDArray[Any]") -> str:
    """The hash under which the daemon now has the file, or the array as a `.npy` file."""
    try:
        with data.open("rb") if isinstance(data, Path) else _npy_file(data) as file:
            while chunk := file.read(_CHUNK_BYTES):
                channel.call("upload", {"data": base64.b64encode(chunk).decode()}, STEP_LIMIT_S)
    except OSError as error:
        raise InputError(f"{data}: {error.strerror}") from None
    return str(channel.call("upload", {"data": "", "last": True}, None)["hash"])


def _npy_file(array: "NDArray[Any]") -> io.BytesIO:
    import numpy as np

    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    file.seek(0)
    return file


def read_text(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        if path.stat().st_size > _LONGEST_TEXT_BYTES:
            raise InputError(f"{path} is larger than {_LONGEST_TEXT_BYTES >> 20} MiB", "limit")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return content.decode(errors="replace")
