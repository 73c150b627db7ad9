"""Fetches Plans, which only the C++ code makes: from a daemon, else from a Planner."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from .._answer import Answer
from .._bundle import Bundle
from .._daemon import NO_PROGRAMS, STEP_LIMIT_S, KernelName, find_ktune, greet, name_kernel
from .._errors import Error, InputError
from .._lookup import Client
from .._values import Json, given
from .planners import Planner, Target, library_planners, program_planner

_NEWEST_PLAN_VERSION = 2


class Offer(NamedTuple):
    query: Json  # The params of `get` that the Plan depends on.
    seen: Answer  # What they gave.
    answer: Answer  # The Plan's Config.
    plan: Json
    planner: Planner  # It can make this Plan again.


def offers(client: Client, kernel: KernelName, problem: Json, device: Target) -> Iterator[Offer]:
    """Plans in order of preference, the default Config's last. Raises Error if there is none."""
    trouble = Error("with a bundle or KTUNE_SNAPSHOT no daemon is asked", "unavailable")
    offered = None
    by_program = program_planner(kernel, problem, device)
    for index, home in enumerate(client.homes):
        try:
            with contextlib.closing(greet(home.socket, client.timeout_s)) as channel:
                # An application should not wait for an upload where there is another way.
                named = name_kernel(channel, kernel, may_upload=find_ktune() is None)
                query = named | {"problem": problem, "device": device.identity}
                seen = client.ask(query)
                wanted = query | {"config": seen.config, "queue": False}
                planned = channel.call("plan", wanted, STEP_LIMIT_S)
        except Error as error:
            if index == 0 or isinstance(error, InputError):
                trouble = error
            continue
        plan = _take_plan(planned)
        offered = Offer(query, seen, Answer(planned) if seen.error else seen, plan, by_program)
        yield offered
        break
    for planner in library_planners(client, kernel, problem, device):
        try:
            usual = planner()
        except InputError as error:
            if error.kind != "unknown_kernel" or isinstance(client, Bundle):
                raise
            continue
        yield from _offers_of(planner, usual, client, problem, device)
        return
    if find_ktune() is not None:
        yield from _offers_of(by_program, by_program(), client, problem, device)
    elif isinstance(trouble, InputError):
        raise trouble
    elif offered is None:
        raise Error(f"no Plan: {trouble}, and {NO_PROGRAMS}", trouble.kind)


def built_programs(offer: Offer) -> list[Json]:
    """The programs of a CUDA Plan with their machine code."""
    programs: list[Json] = _take_plan(offer.planner(offer.answer, cubin=True))["programs"]
    return programs


def _offers_of(
    planner: Planner, usual: Json, client: Client, problem: Json, device: Target
) -> Iterator[Offer]:
    usual_plan = _take_plan(usual)
    query = {"spec": usual["spec"], "problem": usual["problem"], "device": device.identity}
    if usual.get("builtin"):
        # The snapshot may be of another release, with another id and fewer choices.
        query = {"kernel": usual["kernel"], "problem": problem, "device": device.identity}
    seen = client.ask(query)
    trouble = seen.error
    if not trouble and seen == usual["config"]:
        yield Offer(query, seen, seen, usual_plan, planner)
        return
    if not trouble:
        try:
            yield Offer(query, seen, seen, _take_plan(planner(seen)), planner)
        except Error as error:
            trouble = error
    fallback = usual | {"source": "default"} | given(warning=seen.warning if seen.error else None)
    yield Offer(query, seen, Answer(fallback, trouble), usual_plan, planner)


def _take_plan(result: Json) -> Json:
    plan: Json = result.pop("plan")
    if plan["version"] > _NEWEST_PLAN_VERSION:
        raise Error(f"the Plan has version {plan['version']}; upgrade this client")
    return plan
