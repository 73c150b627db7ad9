"""Makes Plans with no daemon: through libktune where it has the Spec, else with `ktune plan`."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from .._answer import Answer
from .._daemon import KernelName, is_spec_path, run_ktune
from .._library import LibraryClient, find_library
from .._lookup import Client
from .._values import Json, assignments, given


class Target(NamedTuple):
    identity: Json
    described: Json  # The params that tell libktune the device's limits.


class Planner(Protocol):
    def __call__(self, config: Answer | None = None, *, cubin: bool = False) -> Json:
        """What `ktune plan --json` prints for that Config, or else for the default."""


def program_planner(kernel: KernelName, problem: Json, device: Target) -> Planner:
    path = os.fspath(kernel)
    words = ["plan", os.path.join(".", path) if path.startswith("-") else path]
    words += [*assignments(problem), f"--device={device.identity['name']}", "--json"]

    def plan(config: Answer | None = None, *, cubin: bool = False) -> Json:
        changes = [f"--set={change}" for change in assignments(config or {})]
        printed: Json = json.loads(run_ktune(*words, *changes, *["--cubin"] * cubin))
        return printed

    return plan


def library_planners(
    client: Client, kernel: KernelName, problem: Json, device: Target
) -> Iterator[Planner]:
    """One for each place that may have the Spec. Where it has not, it raises `unknown_kernel`."""

    def planner(library: LibraryClient, named: Json) -> Planner:
        def plan(config: Answer | None = None, *, cubin: bool = False) -> Json:
            asked = given(problem=problem, config=None if config is None else config.config)
            return library.call("plan", named | device.described | asked | {"cubin": cubin})

        return plan

    if is_spec_path(kernel):
        # JSON cannot hold a name that is not UTF-8.
        if os.fspath(kernel).isprintable() and (library := find_library()):
            yield planner(LibraryClient(library, b""), {"path": os.fspath(kernel)})
        return
    for snapshot in client.snapshots():
        if snapshot.library is not None:
            yield planner(snapshot.library, {"kernel": kernel})
