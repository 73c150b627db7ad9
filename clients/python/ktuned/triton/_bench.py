"""Runs, checks and times one Config, with the hooks in the order that Triton calls them."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import triton

from .._values import Json
from ._copies import Copies
from ._device import QUANTILES, Device
from ._expectation import Expectation, default_rtol


class Unchecked(Exception):
    """Why the Configs cannot be tried on copies."""


class Bench:
    """One launch's arguments. `on_copies`, the caller's own tensors are never written."""

    def __init__(
        self, tuner: Any, device: Device, args: Sequence[Any], kwargs: Json, *, on_copies: bool
    ) -> None:
        self.device = device
        self._tuner = tuner
        self._args, self._kwargs = args, kwargs
        self._copies = Copies()
        self._expectation: Expectation | None = None
        self._on_copies = on_copies
        if on_copies:
            with self._or_unchecked(TypeError):
                # Whatever is past the kernel's own arguments is left for Triton to refuse.
                extra = args[len(tuner.arg_names) :]
                self._args = [*map(self._copies.add, tuner.arg_names, args), *extra]
                self._kwargs = {name: self._copies.add(name, each) for name, each in kwargs.items()}

    def prepare(self, config: Any) -> None:
        """Has Triton compile the Config, and launch nothing."""
        inner = self._tuner.fn
        while isinstance(inner, triton.runtime.Heuristics):
            inner = inner.fn
        if not isinstance(inner, triton.JITFunction):
            return
        options = self._kwargs | config.all_kwargs()
        # A Config's hook is where a descriptor gets its block shape, which is part of its type.
        if config.pre_hook and self._copies.descriptors:
            config.pre_hook(self._named(options))
        self._tuner.fn.run(*self._args, **options | {"warmup": True})

    def judge(self, config: Any, label: str) -> None:
        """Makes this Config's output the one that the others must give."""
        if not (self._on_copies and self._tuner.check.names):
            self.difference(config)
            return
        expect = functools.partial(Expectation, self._copies.buffers, self._tuner.check)
        expectation: Expectation = self._from_the_start(config, expect)
        if expectation.is_blind:
            self._clear_outputs(config, expectation)
            expectation = self._from_the_start(config, expect)
        if expectation.is_blind:
            warnings.warn(
                f"{label} changes no tensor, so a Config that skips work would go unseen",
                stacklevel=1,
            )
        if names := self._from_the_start(config, expectation.drop_differing):
            warnings.warn(
                f"{label} leaves other values in {', '.join(names)} at each launch, so those are "
                "not checked",
                stacklevel=1,
            )
        self._expectation = expectation

    def difference(self, config: Any) -> str | None:
        look = self._expectation.difference if self._expectation else lambda: None
        return self._from_the_start(config, look)  # type: ignore[no-any-return]

    def time_ms(self, config: Any, span_ms: float) -> list[float]:
        """The median, and then other quantiles."""
        launch = functools.partial(self._launch, config, lambda: None)
        with self._or_unchecked():
            if self._tuner._do_bench is None:
                times = self.device.time_ms(launch, span_ms)
            else:
                times = self._tuner.do_bench(launch, quantiles=QUANTILES)
        return [*map(float, times if isinstance(times, Sequence) else [times] * len(QUANTILES))]

    def _clear_outputs(self, config: Any, expectation: Expectation) -> None:
        """`torch.empty` often gives memory that still holds the result of an earlier launch.

        Such an output is known by getting that result again when it starts from zeros.
        """
        for buffer in self._copies.buffers:
            buffer.cleared = all(map(default_rtol, buffer.views))
            if buffer.cleared and self._from_the_start(config, expectation.difference):
                buffer.cleared = False

    def _from_the_start(self, config: Any, look: Callable[[], Any]) -> Any:
        with self._or_unchecked():
            for buffer in self._copies.buffers:
                buffer.restore()
            seen = self._launch(config, look)
            self.device.synchronize()
            return seen

    def _launch(self, config: Any, look: Callable[[], Any]) -> Any:
        """`look` sees the tensors before the hook that may restore them."""
        options = self._kwargs | config.all_kwargs()
        named = self._named(options)
        if config.pre_hook:
            config.pre_hook(named)
        self._tuner.pre_hook(named)
        try:
            self._tuner.fn.run(*self._args, **options)
            seen = look()
        except Exception as error:
            self._tuner.post_hook(named, exception=error)
            raise
        self._tuner.post_hook(named, exception=None)
        return seen

    def _named(self, options: Json) -> Json:
        return dict(zip(self._tuner.arg_names, self._args, strict=False)) | options

    @contextlib.contextmanager
    def _or_unchecked(self, *causes: type[Exception]) -> Iterator[None]:
        """The copies may be what has filled the device's memory."""
        try:
            yield
        except self.device.memory_error as error:
            if not self._on_copies:
                raise
            raise Unchecked("the device has no room for copies of them") from error
        except causes as error:
            raise Unchecked(error) from error
