"""Fetches Plans, which only the C++ code makes: from a daemon, else from `ktune plan`."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from .._answer import Answer
from .._daemon import (
    NO_PROGRAMS,
    STEP_LIMIT_S,
    KernelName,
    find_ktune,
    greet,
    name_kernel,
    run_ktune,
)
from .._errors import Error, InputError
from .._lookup import Client
from .._values import Json, assignments

_NEWEST_PLAN_VERSION = 2


class Offer(NamedTuple):
    query: Json  # The params of `get` that the Plan depends on.
    seen: Answer  # What they gave.
    answer: Answer  # The Plan's Config.
    plan: Json


def offers(client: Client, kernel: KernelName, problem: Json, device: Json) -> Iterator[Offer]:
    """Plans in order of preference, the default Config's last. Raises Error if there is none."""
    trouble = Error("KTUNE_SNAPSHOT is set, so no daemon is asked", "unavailable")
    offered = None
    for index, home in enumerate(client.homes):
        try:
            with contextlib.closing(greet(home.socket, client.timeout_s)) as channel:
                # An application should not wait for an upload where there is another way.
                named = name_kernel(channel, kernel, may_upload=find_ktune() is None)
                query = named | {"problem": problem, "device": device}
                seen = client.ask(query)
                wanted = query | {"config": seen.config, "queue": False}
                planned = channel.call("plan", wanted, STEP_LIMIT_S)
        except Error as error:
            if index == 0 or isinstance(error, InputError):
                trouble = error
            continue
        plan = _take_plan(planned)
        offered = Offer(query, seen, Answer(planned) if seen.error else seen, plan)
        yield offered
        break
    if find_ktune() is not None:
        yield from _offers_of_ktune(client, kernel, problem, device)
    elif isinstance(trouble, InputError):
        raise trouble
    elif offered is None:
        raise Error(f"no Plan: {trouble}, and {NO_PROGRAMS}", trouble.kind)


def built_programs(kernel: KernelName, problem: Json, device: Json, config: Answer) -> list[Json]:
    """The programs of a CUDA Plan with their machine code, which is what the daemon has checked."""
    changes = [f"--set={change}" for change in assignments(config)]
    printed = run_ktune(*_plan_words(kernel, problem, device), *changes, "--cubin")
    programs: list[Json] = _take_plan(json.loads(printed))["programs"]
    return programs


def _plan_words(kernel: KernelName, problem: Json, device: Json) -> list[str]:
    path = os.fspath(kernel)
    words = ["plan", os.path.join(".", path) if path.startswith("-") else path]
    return [*words, *assignments(problem), f"--device={device['name']}", "--json"]


def _offers_of_ktune(
    client: Client, kernel: KernelName, problem: Json, device: Json
) -> Iterator[Offer]:
    words = _plan_words(kernel, problem, device)
    usual = json.loads(run_ktune(*words))
    usual_plan = _take_plan(usual)
    query = {"spec": usual["spec"], "problem": usual["problem"], "device": device}
    if usual.get("builtin"):
        # The snapshot may be of another release, with another id and fewer choices.
        query = {"kernel": kernel, "problem": problem, "device": device}
    seen = client.ask(query)
    trouble = seen.error
    if not trouble and seen == usual["config"]:
        yield Offer(query, seen, seen, usual_plan)
        return
    if not trouble:
        try:
            changes = [f"--set={change}" for change in assignments(seen)]
            yield Offer(query, seen, seen, _take_plan(json.loads(run_ktune(*words, *changes))))
        except Error as error:
            trouble = error
    yield Offer(query, seen, Answer(usual | {"source": "default"}, trouble), usual_plan)


def _take_plan(result: Json) -> Json:
    plan: Json = result.pop("plan")
    if plan["version"] > _NEWEST_PLAN_VERSION:
        raise Error(f"the Plan has version {plan['version']}; upgrade this client")
    return plan
