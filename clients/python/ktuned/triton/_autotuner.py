"""The launch of a tuned kernel, and the way to its Config the first time."""

import sys
import time
import warnings
from collections.abc import Sequence
from typing import Any

import triton

from .._errors import InputError
from .._lookup import shared_client
from .._values import Json
from ._bench import Bench, Unchecked
from ._device import Device, current_device
from ._expectation import Check
from ._record import Record, locked, one_thread_at_a_time
from ._target import Target
from ._tuning import Tuning


class Autotuner(triton.runtime.Autotuner):  # type: ignore[misc]
    """What `autotune` makes of a kernel. `torch.compile` takes it for Triton's own."""

    def __init__(self, *arguments: Any, check: Check, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.check = check

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named = dict(zip(self.arg_names, args, strict=False), **kwargs)
        if len(self.configs) == 1:
            config = self.configs[0]
        else:
            # The keys of `cache` are those that Triton's own class would use.
            key = (
                *[named[name] for name in self.keys if name in named],
                *[str(value.dtype) for value in named.values() if hasattr(value, "dtype")],
            )
            config = self.cache.get(key)
            if config is None:
                config = _hidden_from_dynamo(self._choose)(key, args, kwargs, named)
        self.best_config = config
        if config.pre_hook is not None:
            config.pre_hook({**named, **config.all_kwargs()})
        return self.fn.run(*args, **kwargs, **config.all_kwargs())

    def _choose(self, key: Sequence[Any], args: Sequence[Any], kwargs: Json, named: Json) -> Any:
        with one_thread_at_a_time():
            if key in self.cache:
                return self.cache[key]
            configs = self._pruned(args, kwargs)
            if kwargs.get("warmup"):
                return configs[0]
            device = current_device()
            target = Target(self, configs, named, device)
            config = configs[0] if len(target.configs) == 1 else _served(target)
            if config is None and device.is_capturing():
                warnings.warn(
                    f"{target.label} cannot be tuned while a graph is captured, so the graph gets "
                    "its first Config; launch it once before",
                    stacklevel=1,
                )
                return configs[0]
            if config is None:
                with locked(target.key):
                    # Whoever held the lock may have tuned it meanwhile.
                    config = _served(target) or self._tune(target, device, args, kwargs)
            # Triton does so after tuning. Here every process does, whichever of them has tuned.
            self.pre_hook({**named, **config.all_kwargs()}, reset_only=True)
            self.cache[key] = config
            return config

    def _pruned(self, args: Sequence[Any], kwargs: Json) -> list[Any]:
        self.nargs: Json | None = dict(zip(self.arg_names, args, strict=False))
        try:
            configs = list(self.prune_configs(kwargs))
        finally:
            self.nargs = None
        if not configs:
            raise InputError(f"prune_configs_by leaves {self.base_fn.__name__} no Config")
        if conflicts := kwargs.keys() & {name for config in configs for name in config.kwargs}:
            raise InputError(
                f"Conflicting meta-parameters: {', '.join(sorted(conflicts))}. The Configs set "
                "them, so the launch must not."
            )
        return configs

    def _tune(self, target: Target, device: Device, args: Sequence[Any], kwargs: Json) -> Any:
        start_s = time.perf_counter()
        # Two tunings on one card would spoil each other's times.
        with locked(device.card):
            # An earlier kernel's fault is raised here, where no Config is blamed for it.
            device.synchronize()
            try:
                tuning = Tuning(target, Bench(self, device, args, kwargs, on_copies=True))
                winner = tuning.run()
            except Unchecked as cause:
                warnings.warn(
                    f"{target.label} is tuned as Triton would, on the arguments themselves and "
                    f"with no check, because {cause}",
                    stacklevel=1,
                )
                tuning = None
            # Outside the handler, whose traceback would keep the copies in memory.
            if tuning is None:
                tuning = Tuning(target, Bench(self, device, args, kwargs, on_copies=False))
                winner = tuning.run()
        self.bench_time = time.perf_counter() - start_s
        self.configs_timings = {target.configs[at]: ms for at, ms in tuning.timings_ms.items()}
        if triton.knobs.autotuning.print:
            print(
                f"ktune: {target.label} tried {len(tuning.tried)} of "
                f"{len(target.configs)} Configs in {self.bench_time:.1f} s, and chose "
                f"{target.configs[winner]}"
            )
        return target.configs[winner]


def _served(target: Target) -> Any:
    """The Config that an earlier tuning of these Configs chose, or a pinned one, or None."""
    client = shared_client()
    answer = client.get(target.name, target.problem, device=target.device)
    record = Record(target)
    place = target.find(answer.config) if answer.is_hit else None
    if place is not None and (answer.source == "pinned" or not client.homes):
        if answer.warning:
            warnings.warn(f"{target.label}: {answer.warning}", stacklevel=1)
        return target.configs[place]
    if place is not None and not record.exists:
        # It was tuned elsewhere and imported. From now on an added Config is noticed.
        record.finish()
    if record.winner is not None:
        place = target.find(record.winner)
    return target.configs[place] if place is not None and record.is_current() else None


def _hidden_from_dynamo(function: Any) -> Any:
    """Where `torch.compile` falls back on a plain launch, it goes on tracing what that calls."""
    if "torch._dynamo" not in sys.modules:
        return function
    return sys.modules["torch"].compiler.disable(function)
