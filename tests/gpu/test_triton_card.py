"""`ktuned.triton` with PyTorch on a real card. No kernel here hangs or faults."""

# ruff: noqa: E402, F403, F405

import os
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

import triton
import triton.language as tl
from triton_cases import *

import ktuned
from ktuned.triton import autotune

EXAMPLE = Path(__file__).parents[2] / "clients/examples/triton_add.py"

pytestmark = pytest.mark.filterwarnings("error::UserWarning:ktuned")


@pytest.fixture(autouse=True)
def home(new_user, monkeypatch):
    monkeypatch.setenv("KTUNE_HOME", str(new_user().home))


@pytest.fixture
def tensor():
    return lambda array: torch.from_numpy(array).cuda()


def grid(meta):
    return (triton.cdiv(N, meta["BLOCK"]),)


def doubling(kernel):
    def twice(x):
        y = torch.empty_like(x)
        kernel[grid](y, x, N)
        return y

    return twice


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_torch_compile_takes_it_into_one_graph(backend):
    kernel = autotune(configs((16, 0), (64, 0)), ["n"])(double)
    twice, x = doubling(kernel), torch.randn(N, device="cuda")
    compiled = torch.compile(lambda x: twice(x + 1) - 2, backend=backend, fullgraph=True)
    torch.testing.assert_close(compiled(x), 2 * x)
    assert len(ktuned.answers()) == (backend != "inductor")


def test_in_a_custom_op_it_is_tuned_and_checked_under_inductor():
    kernel = autotune(configs((16, 0), (64, 1)), ["n"])(double)
    twice = torch.library.custom_op(
        "ktune::twice", doubling(kernel), mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    twice.register_fake(torch.empty_like)
    x = torch.randn(N, device="cuda")
    with pytest.warns(match="1 of 2 Configs"):
        torch.testing.assert_close(
            torch.compile(lambda x: twice(x) + 1, fullgraph=True)(x), 2 * x + 1
        )
    assert [answer["BLOCK"] for answer in ktuned.answers()] == [16]


def test_a_hook_that_breaks_the_graph_is_tuned_outside_it():
    traced = []
    listed = configs((16, 0), (64, 0), pre_hook=lambda named: None)
    twice, x = doubling(autotune(listed, ["n"])(double)), torch.randn(N, device="cuda")
    compiled = torch.compile(twice, backend=lambda graph, inputs: traced.append(graph) or graph)
    torch.testing.assert_close(compiled(x), 2 * x)
    assert len(traced) <= 1 and len(ktuned.answers()) == 1


def test_a_graph_that_is_being_captured_gets_the_first_config():
    kernel = autotune(configs((16, 0), (64, 0)), ["n"])(double)
    x, graph = torch.randn(N, device="cuda"), torch.cuda.CUDAGraph()
    with pytest.warns(match="while a graph is captured"), torch.cuda.graph(graph):
        y = doubling(kernel)(x)
    graph.replay()
    torch.testing.assert_close(y, 2 * x)
    assert not kernel.cache


@triton.jit
def product(c, a, b, n, BLOCK: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, n, STEP):
        steps = start + tl.arange(0, STEP)
        left, right = a + rows * n + steps[None, :], b + steps[:, None] * n + columns
        total = tl.dot(tl.load(left), tl.load(right), total)
    tl.store(c + rows * n + columns, total)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_other_tiles_round_within_the_tolerance_and_one_too_large_is_skipped(dtype):
    n = 2048
    a, b = torch.randn(2, n, n, device="cuda", dtype=dtype)
    listed = [
        triton.Config({"BLOCK": block, "STEP": step}, num_stages=stages)
        for block, step, stages in [(64, 64, 20), (16, 16, 2), (32, 64, 3), (128, 32, 3)]
    ]
    kernel, c = autotune(listed, ["n"])(product), torch.empty_like(a)
    kernel[lambda meta: (n // meta["BLOCK"],) * 2](c, a, b, n)
    torch.testing.assert_close(c, a @ b, rtol=0.02, atol=0.5)
    failed = [config for config, ms in kernel.configs_timings.items() if ms[0] == float("inf")]
    assert failed == listed[:1]


def test_eight_ranks_that_start_together_tune_once():
    command = [sys.executable, "-B", EXAMPLE]
    package = str(Path(ktuned.__file__).parents[1])
    variables = os.environ | {"TRITON_PRINT_AUTOTUNING": "1", "PYTHONPATH": package}
    options = {"env": variables, "stdout": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen(command, **options) for _ in range(8)]
    printed = [rank.communicate()[0].splitlines() for rank in ranks]
    assert sorted(map(len, printed)) == [1] * 7 + [2]
    [result] = {lines[-1] for lines in printed}
    assert result.endswith("y is all 2.0")
