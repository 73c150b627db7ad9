"""A Triton kernel that is tuned once per machine. The last Config skips values, and is left out."""

import torch
import triton
import triton.language as tl

from ktuned.triton import autotune

configs = [triton.Config({"BLOCK": 2**power, "STEP": 1}) for power in range(6, 14)]
configs.append(triton.Config({"BLOCK": 1024, "STEP": 2}))


@autotune(configs=configs, key=["n"])
@triton.jit  # type: ignore[untyped-decorator]
def add_to(y: tl.tensor, x: tl.tensor, n: int, BLOCK: tl.constexpr, STEP: tl.constexpr) -> None:
    at = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)) * STEP
    tl.store(y + at, tl.load(y + at, at < n) + tl.load(x + at, at < n), at < n)


n = 2**24
x, y = torch.ones(n, device="cuda"), torch.ones(n, device="cuda")
add_to[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](y, x, n)
print(f"BLOCK={add_to.best_config.kwargs['BLOCK']}, and y is all {y.unique().item()}")
