import os
from pathlib import Path
from typing import NamedTuple

from ._errors import InputError
from ._lookup import Client
from ._snapshot import Snapshot


class Bundle(Client):
    """A Client that answers from a file of `ktune export --format bundle` alone.

        bundle = ktuned.Bundle("app.ktune")
        bundle.get("blur", w=640, h=480)
        blur = ktuned.opencl.Kernel(queue, bundle["blur"])

    `source` is the file's path, or its content. Raises InputError if that cannot be used.
    """

    def __init__(self, source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> None:
        frozen = Snapshot(Path(source) if isinstance(source, str | os.PathLike) else bytes(source))
        if frozen.fault:
            raise InputError(frozen.fault)
        self._open(frozen)

    def __getitem__(self, kernel: str) -> "BundledKernel":
        return BundledKernel(self, kernel)


class BundledKernel(NamedTuple):
    """What a Kernel takes in place of a name, to run a Bundle's Spec with its Answers."""

    bundle: Bundle
    name: str
