"""The Python client of ktune.

    ktuned.tune("reduce", n=1_000_000)                                    # once per machine
    tpb = ktuned.get("reduce", n=1_000_000, defaults={"tpb": 128})["tpb"]  # in each program

`ktuned.opencl` launches tuned kernels with PyOpenCL, and `ktuned.numba` tunes `@cuda.jit` kernels.
`ktuned.triton.autotune` takes the place of `triton.autotune`.
"""

from ._answer import Answer
from ._bundle import Bundle
from ._errors import Error, InputError
from ._lookup import Client, get
from ._study import Study, Trial
from ._tables import Table, answers, trials
from ._tuning.jobs import tune
from ._tuning.plot import Plot
from ._tuning.ranges import RangeResult
from ._tuning.result import Result

__all__ = [
    "Answer",
    "Bundle",
    "Client",
    "Error",
    "InputError",
    "Plot",
    "RangeResult",
    "Result",
    "Study",
    "Table",
    "Trial",
    "answers",
    "get",
    "trials",
    "tune",
]
