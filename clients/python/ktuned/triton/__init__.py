"""Takes the place of `triton.autotune`, and tunes once per machine.

from ktuned.triton import autotune

@autotune(configs=[triton.Config({"BLOCK": size}) for size in (128, 256, 512)], key=["n"])
@triton.jit
def add(out, x, y, n, BLOCK: tl.constexpr): ...
"""

from collections.abc import Callable, Iterable
from typing import Any

from ._autotuner import Autotuner
from ._expectation import Check

__all__ = ["Autotuner", "autotune"]


def autotune(
    configs: Any,
    key: Any,
    prune_configs_by: Any = None,
    reset_to_zero: Any = None,
    restore_value: Any = None,
    pre_hook: Any = None,
    post_hook: Any = None,
    warmup: Any = None,
    rep: Any = None,
    use_cuda_graph: bool = False,
    do_bench: Any = None,
    cache_results: bool = False,
    *,
    check: bool | str | Iterable[str] = True,
    rtol: float | None = None,
    atol: float | None = None,
) -> Callable[[Any], Autotuner]:
    """As `triton.autotune`, except that results are kept whatever `cache_results` says.

    The Configs run on copies of the tensors, and one counts only if it leaves them as the first
    Config does. `check` names the arguments to compare, where others hold scratch data whose layout
    depends on the Config; with False none is. `rtol` and `atol` replace the tolerances, which
    otherwise follow from the tensors' types and values.
    """

    def decorate(kernel: Any) -> Autotuner:
        return Autotuner(
            kernel,
            kernel.arg_names,
            configs,
            key,
            reset_to_zero,
            restore_value,
            pre_hook=pre_hook,
            post_hook=post_hook,
            prune_configs_by=prune_configs_by,
            warmup=warmup,
            rep=rep,
            use_cuda_graph=use_cuda_graph,
            do_bench=do_bench,
            cache_results=cache_results,
            check=Check.of(kernel.arg_names, check, rtol, atol),
        )

    return decorate
