"""What a tuning needs of the place where kernels run: a card, or Triton's interpreter."""

import time
from collections.abc import Callable
from typing import Any

import triton

from .._values import Json


class Device:
    """Triton's interpreter, and the base of Card.

    Attributes:
        identity: what results are stored under. It has no platform, which keeps it apart from the
            same card under OpenCL and CUDA. Triton's version stands for the driver.
        card: tells identical cards apart.
        memory_error: what an allocation raises when the memory is full.
    """

    def __init__(self) -> None:
        self.identity: Json = {
            "name": "Triton interpreter",
            "driver": f"Triton {triton.__version__}",
        }
        self.card = "interpreter"
        self.memory_error: type[Exception] = MemoryError

    def synchronize(self) -> None:
        """Raises what a kernel's fault has left behind."""

    def is_capturing(self) -> bool:
        return False

    def time_ms(self, launch: Callable[[], object], span_ms: float) -> Any:
        """As `do_bench` gives it, from launches that together take about `span_ms`."""
        start_s = time.perf_counter()
        launch()
        return (time.perf_counter() - start_s) * 1000


QUANTILES = (0.5, 0.2, 0.8)


class Card(Device):
    def __init__(self) -> None:
        super().__init__()
        self._driver = triton.runtime.driver.active
        self._interface = self._driver.get_device_interface()
        properties = self._interface.get_device_properties(self._driver.get_current_device())
        self.identity["name"] = properties.name
        self.identity["compute_units"] = properties.multi_processor_count
        self.card = str(properties.uuid)
        self.memory_error = self._interface.OutOfMemoryError

    def synchronize(self) -> None:
        self._interface.synchronize()

    def is_capturing(self) -> bool:
        return bool(self._interface.is_current_stream_capturing())

    def time_ms(self, launch: Callable[[], object], span_ms: float) -> Any:
        do_bench = self._driver.get_benchmarker()
        return do_bench(launch, warmup=span_ms / 4, rep=span_ms, quantiles=QUANTILES)


def current_device() -> Device:
    return Device() if triton.knobs.runtime.interpret else Card()
