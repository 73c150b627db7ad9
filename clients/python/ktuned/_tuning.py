"""Jobs: tunings that the daemon runs."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from ._answer import Answer
from ._channel import Channel
from ._daemon import STEP_LIMIT_S, KernelName, greet, name_kernel, own_daemon, upload
from ._errors import Error
from ._location import user_home
from ._progress import ProgressBar
from ._values import Device, Json, Problem, given, plain_device, plain_values


def tune(
    kernel: KernelName,
    problem: Problem | None = None,
    /,
    *,
    device: Device = None,
    budget: int | None = None,
    budget_s: float | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    timeout_s: float | None = None,
    build_timeout_s: float | None = None,
    inputs: Mapping[str, str | os.PathLike[str]] | None = None,
    fresh: bool = False,
    progress: bool | Callable[[Json], None] = True,
    **entries: object,
) -> Answer:
    """Tunes a kernel, given by its name or its Spec file, and returns the winner.

    It carries on from the stored Trials unless `fresh`. `budget` counts new Trials. `timeout_s`
    limits one run, and `build_timeout_s` one build. `inputs` fills buffers from `.npy` files, and
    needs a `data` label in the Problem. `progress` may be a function, which gets the Job as the
    protocol gives it.

    KeyboardInterrupt cancels the Job, whose Trials are kept.
    """
    params = given(problem=plain_values(problem, entries), device=plain_device(device))
    params |= plain_values(
        given(budget=budget, budget_s=budget_s, strategy=strategy, seed=seed),
        given(timeout_s=timeout_s, build_timeout_s=build_timeout_s),
    )
    with contextlib.closing(own_daemon()) as channel:
        params |= name_kernel(channel, kernel, latest=True)
        if inputs:
            params["inputs"] = {name: upload(channel, Path(file)) for name, file in inputs.items()}
        job = channel.call("retune" if fresh else "tune", params | {"detach": True}, None)["job"]
        if progress is not True:
            result = _watch(channel, job, progress or None)
        else:
            with contextlib.closing(ProgressBar()) as bar:
                result = _watch(channel, job, bar.show)
                bar.finish(result)
    if "check" in result:
        lines = ["the Spec has CHECK lines left, so it may not launch what your program does:"]
        warnings.warn("\n".join(lines + result["check"]), stacklevel=2)
    return Answer(result)


def _watch(channel: Channel, job: int, notified: Callable[[Json], None] | None) -> Json:
    try:
        return channel.call("watch", {"job": job}, None, notified)
    except KeyboardInterrupt:
        with contextlib.suppress(Error):
            greet(user_home().socket).call("cancel", {"job": job}, STEP_LIMIT_S)
        raise
