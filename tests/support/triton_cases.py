"""Cases of `ktuned.triton` that hold under Triton's interpreter and on a card.

They need a daemon's home in the environment, and a fixture `tensor` that makes one from an array.
"""

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import ktuned
from ktuned.triton import autotune

N = 100


@triton.jit
def add_to(y, x, n, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    """y += x. SLIP 1 leaves out the last value, and 2 also spoils x."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n - (SLIP == 1)
    tl.store(y + at, tl.load(y + at, inside) + tl.load(x + at, inside), inside)
    if SLIP == 2:
        tl.store(x + at, 0, at == 7)


@triton.jit
def double(y, x, n, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    """SLIP 1 leaves out the last value, and 2 is off by a ten-thousandth."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n - (SLIP == 1)
    tl.store(y + at, tl.load(x + at, inside) * (2.0002 if SLIP == 2 else 2), inside)


@triton.jit
def add_up(total, partial, x, n, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    part = tl.sum(tl.load(x + at, at < n, 0))
    tl.store(partial + tl.program_id(0), part)
    tl.atomic_add(total, part)


@triton.jit
def copy_rows(target, source, n, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    corner = [tl.program_id(0) * BLOCK, 0]
    target.store(corner, source.load(corner) + SLIP)


def configs(*pairs, **options):
    return [triton.Config({"BLOCK": block, "SLIP": slip}, **options) for block, slip in pairs]


class Rig:
    """A grid and a `do_bench`, by which a larger BLOCK is faster.

    Attributes:
        timed: the BLOCK and SLIP of each Config that was timed.
    """

    def __init__(self):
        self.timed = set()

    def grid(self, meta):
        self._last = meta["BLOCK"], meta["SLIP"]
        return (triton.cdiv(N, meta["BLOCK"]),)

    def do_bench(self, launch, quantiles):
        launch()
        self.timed.add(self._last)
        return [1 / self._last[0] for _ in quantiles]

    def run(self, kernel, listed, *tensors, n=N, **options):
        """Decorates the kernel anew, as another process would. Gives the winner's BLOCK."""
        self.timed.clear()
        self.kernel = autotune(listed, ["n"], do_bench=self.do_bench, **options)(kernel)
        self.kernel[self.grid](*tensors, n)
        return self.kernel.best_config.kwargs["BLOCK"]


@pytest.fixture
def rig():
    return Rig()


def ramp(dtype=np.float32):
    return np.arange(1, N + 1).astype(dtype)


def values(tensor):
    return tensor.cpu().numpy().tolist()


@pytest.mark.parametrize("dtype", [np.float16, np.int64])
def test_a_wrong_config_never_wins_and_the_arguments_see_one_launch(rig, tensor, dtype):
    y, x = tensor(ramp(dtype)), tensor(ramp(dtype))
    listed = configs((16, 0), (32, 0), (64, 1), (128, 2))
    with pytest.warns(match=r"add_to n=100: 2 of 4 Configs .* y\[99\] is 100, not 200"):
        assert rig.run(add_to, listed, y, x) == 32
    assert (values(y), values(x)) == ((2 * ramp()).tolist(), ramp().tolist())
    [answer] = ktuned.answers()
    evidence = {
        row["evidence"] for row in ktuned.trials(answer["kernel"], n=N, dtypes=answer["dtypes"])
    }
    assert "x[7] is 0, not 8" in evidence


def test_views_of_one_tensor_share_their_memory_in_the_copies_too(rig, tensor):
    whole = tensor(np.ones(3 * N, np.float32))
    with pytest.warns(match=r"y\[99\] is 1, not 2"):
        rig.run(add_to, configs((16, 0), (64, 1)), whole[N + 3 :], whole[1:])
    assert values(whole) == [1] * (N + 3) + [2] * N + [1] * (N - 3)
    same = tensor(ramp())
    with pytest.warns(match=r"\[7\] is 0, not 16"):
        rig.run(add_to, configs((16, 0), (64, 2)), same, same, n=N - 1)


def test_an_output_that_holds_an_earlier_result_hides_no_skipped_work(rig, tensor):
    with pytest.warns(match=r"y\[99\] is 0, not 200"):
        assert rig.run(double, configs((16, 0), (64, 1)), tensor(2 * ramp()), tensor(ramp())) == 16


def test_rounding_passes_and_garbage_that_is_not_written_loosens_nothing(rig, tensor):
    def run(*pairs, **options):
        garbage = np.concatenate([np.zeros(N), np.full(3 * N, 1e30), [np.nan, np.inf]])
        y = tensor(garbage.astype(np.float32))
        return rig.run(double, configs((16, 0), *pairs), y, tensor(ramp()), **options)

    with pytest.warns(match="1 of 3 Configs"):
        assert run((32, 2), (64, 1)) == 32
    with pytest.warns(match=r"y\[0\] is 2.0002"):
        assert run((32, 2), rtol=1e-6, atol=0) == 16


def test_check_leaves_scratch_data_out_and_reset_to_zero_applies_in_every_process(rig, tensor):
    def run(**options):
        total, partial = tensor(np.full(1, 7, np.int32)), tensor(np.zeros(8, np.int32))
        listed, x = configs((16, 0), (64, 0)), tensor(ramp(np.int32))
        block = rig.run(add_up, listed, total, partial, x, reset_to_zero=["total"], **options)
        return block, values(total)

    with pytest.warns(match=r"partial\[0\] is 2080, not 136"):
        assert run() == (16, [5050])
    assert (run(check=["total"]), len(rig.timed)) == ((64, [5050]), 2)
    assert (run(check=["total"]), len(rig.timed)) == ((64, [5050]), 0)


def test_a_result_is_checked_before_restore_value_undoes_it(rig, tensor):
    y = tensor(ramp())
    with pytest.warns(match=r"y\[99\] is 100, not 200"):
        rig.run(add_to, configs((16, 0), (64, 1)), y, tensor(ramp()), restore_value=["y"])
    assert values(y) == (2 * ramp()).tolist()


def test_descriptors_get_their_blocks_from_each_configs_hook(rig, tensor):
    def shape_blocks(arguments):
        for name in ("target", "source"):
            arguments[name].block_shape = [arguments["BLOCK"], 16]

    rows = np.arange(N * 16, dtype=np.float32).reshape(N, 16)
    target, source = tensor(np.zeros_like(rows)), tensor(rows)
    descriptors = [TensorDescriptor.from_tensor(each, [1, 16]) for each in (target, source)]
    listed = configs((16, 0), (32, 0), (64, 9), pre_hook=shape_blocks)
    with pytest.warns(match=r"target\[0\] is 9, not 0"):
        assert rig.run(copy_rows, listed, *descriptors) == 32
    assert values(target) == rows.tolist()
