"""Jobs: tunings that the daemon runs."""

import contextlib
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from .._channel import Channel
from .._daemon import STEP_LIMIT_S, KernelName, greet, name_kernel, own_daemon, upload
from .._errors import Error, InputError
from .._location import user_home
from .._progress import ProgressBar, print_notes
from .._values import Device, Json, Problem, given, plain_device, plain_values
from .arrays import data_of, label_of, rounded_to
from .ranges import RangeResult, is_range, plain_sizes
from .result import Result
from .spec_dict import WrittenSpec, completed, with_data

Progress = bool | Callable[[Json], None]


def tune(
    kernel: KernelName | Mapping[str, Any],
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
    inputs: Mapping[str, object] | None = None,
    expect: Mapping[str, object] | None = None,
    fresh: bool = False,
    progress: Progress = True,
    **entries: object,
) -> Result | Any:
    """Tunes a kernel, and returns the winner with the Trials.

    `kernel` is a name, a Spec file, or a dict of a Spec's keys, in which `code` may hold the
    source's text and `files` the texts of other files by their names.

    `inputs` fills buffers, and `expect` says what outputs must hold, each with arrays or `.npy`
    files. They become part of a Spec that is a dict, unless the Problem has a `data` label. Results
    of any other Spec are kept under such a label, which by default is a hash of the data.

    A size may be a range, as `"2^10..2^24"` or `range(1, 4097)`. ktune then tunes Problems of its
    own choice within it, and this returns a `RangeResult`.

    It carries on from the stored Trials unless `fresh`. `budget` counts new Trials. `timeout_s`
    limits one run, and `build_timeout_s` one build. `progress` may be a function, which gets the
    Job as the protocol gives it.

    KeyboardInterrupt cancels the Job, whose Trials are kept.
    """
    if isinstance(budget, str):
        raise InputError(f'budget counts Trials; for a time such as "{budget}", give budget_s')
    sizes = plain_sizes(problem, entries)
    order = given(device=plain_device(device)) | plain_values(
        given(budget=budget, budget_s=budget_s, strategy=strategy, seed=seed),
        given(timeout_s=timeout_s, build_timeout_s=build_timeout_s),
    )
    fills, expected = data_of("inputs", inputs), data_of("expect", expect)
    if (fills or expected) and any(map(is_range, sizes.values())):
        raise InputError(
            "inputs and expect have one size, so they cannot be tuned over a range; "
            "a host script can make them at every size"
        )
    spec: KernelName | WrittenSpec
    if isinstance(kernel, Mapping):
        keys, sizes = completed(kernel, sizes, fills, expected)
        if "data" not in sizes:
            keys, fills, expected = with_data(keys, sizes, fills, expected), {}, {}
        spec = WrittenSpec(keys)
    else:
        spec = kernel
    with contextlib.closing(own_daemon()) as channel:
        try:
            if isinstance(spec, WrittenSpec):
                order |= spec.register(channel)
            else:
                order |= name_kernel(channel, spec, latest=True)
            order |= _with_uploads(channel, order, sizes, fills, expected)
            result = run_job(channel, "retune" if fresh else "tune", order, progress)
        except InputError as error:
            raise (
                spec.with_keys_named(error) if isinstance(spec, WrittenSpec) else error
            ) from None
        shown = None
        if "answers" not in result:
            shown = channel.call("show", order | {"problem": result["problem"]}, None)
    if progress is True:
        print_notes(result)
    if "check" in result:
        lines = ["the Spec has CHECK lines left, so it may not launch what your program does:"]
        warnings.warn("\n".join(lines + result["check"]), stacklevel=2)
    return RangeResult(result) if shown is None else Result(result, shown["trials"])


def run_job(
    channel: Channel, method: str, order: Json, progress: Progress, *, with_winner: bool = True
) -> Json:
    """The Job's result."""
    job = channel.call(method, order | {"detach": True}, None)["job"]
    if progress is not True:
        return _watch(channel, job, progress or None)
    with contextlib.closing(ProgressBar()) as bar:
        result = _watch(channel, job, bar.show)
        bar.finish(result, with_winner=with_winner)
    return result


def _with_uploads(channel: Channel, order: Json, problem: Json, inputs: Json, expect: Json) -> Json:
    """The Job's params for the Problem and the caller's data."""
    if not inputs and not expect:
        return {"problem": problem}
    if expect:
        types = _buffer_types(channel, order, problem, inputs)
        expect = {name: rounded_to(types.get(name), data) for name, data in expect.items()}
    hashes = {
        key: {name: upload(channel, data) for name, data in buffers.items()}
        for key, buffers in (("inputs", inputs), ("expect", expect))
    }
    return {"problem": {"data": label_of(hashes)} | problem, **hashes}


def _buffer_types(channel: Channel, order: Json, problem: Json, inputs: Json) -> Json:
    """Each buffer's type, as far as the Spec, the Problem or an input's array says it."""
    kernels = channel.call("kernels", given(spec=order.get("spec")), None)["kernels"]
    wanted = (each for each in kernels if "spec" in order or each["name"] == order["kernel"])
    written = {it["name"]: it["type"] for each in wanted for it in each["buffers"]}
    choices = {
        written.get(name): plain_values({name: data.dtype})[name]
        for name, data in inputs.items()
        if hasattr(data, "dtype") and data.dtype.kind in "iuf"
    }
    return {name: problem.get(text, choices.get(text, text)) for name, text in written.items()}


def _watch(channel: Channel, job: int, notified: Callable[[Json], None] | None) -> Json:
    try:
        return channel.call("watch", {"job": job}, None, notified)
    except KeyboardInterrupt:
        with contextlib.suppress(Error):
            greet(user_home().socket).call("cancel", {"job": job}, STEP_LIMIT_S)
        raise
