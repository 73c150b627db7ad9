"""Under Triton's interpreter, and at the end with its compiler."""

# ruff: noqa: E402, F403, F405

import inspect
import itertools
import multiprocessing
import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path

# Read as Triton's own functions are decorated.
os.environ["TRITON_INTERPRET"] = "1"

import numpy as np
import pytest
import triton
from numpy_tensor import Tensor
from triton_cases import *

import ktuned
from ktuned.triton import autotune

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

THREE = configs((16, 0), (64, 0), (32, 0))


@pytest.fixture
def tensor():
    return Tensor


@pytest.fixture(params=["daemon", "no programs"])
def anywhere(request, without_ktune):
    if request.param == "no programs":
        without_ktune()


def pair(dtype=np.float32):
    return Tensor(np.zeros(N, dtype)), Tensor(ramp(dtype))


def test_it_takes_tritons_arguments_and_keeps_its_attributes(without_ktune):
    without_ktune()
    theirs = list(inspect.signature(triton.autotune).parameters.values())
    ours = list(inspect.signature(autotune).parameters.values())
    assert [(each.name, each.default) for each in ours[: len(theirs)]] == [
        (each.name, each.default) for each in theirs
    ]

    def calls(decorator):
        rig, log = Rig(), []
        listed = configs((16, 0), (32, 0), (64, 0), (128, 0), pre_hook=lambda _: log.append("own"))
        kernel = decorator(
            listed,
            ["n"],
            {
                "early_config_prune": lambda listed, named, **rest: listed[: named["n"] // 33],
                "perf_model": lambda BLOCK, **rest: -BLOCK,
                "top_k": 2,
            },
            pre_hook=lambda named, reset_only=False: log.append(f"pre {reset_only}"),
            post_hook=lambda named, exception: log.append(f"post {exception}"),
            do_bench=rig.do_bench,
        )(triton.heuristics({"UNUSED": lambda named: named["BLOCK"]})(double))
        kernel[rig.grid](*pair(), N)
        first = " ".join(log).replace("own pre False post None ", "")
        log.clear()
        kernel[rig.grid](*pair(), n=N)
        assert isinstance(kernel, triton.runtime.Autotuner)
        cache = {key: config.kwargs for key, config in kernel.cache.items()}
        timings = {config.kwargs["BLOCK"]: ms for config, ms in kernel.configs_timings.items()}
        return first, log, cache, timings, kernel.best_config.kwargs

    assert calls(autotune) == calls(triton.autotune)


def test_each_key_is_tuned_once_and_an_added_config_costs_one_trial(rig, anywhere):
    assert (rig.run(double, THREE, *pair()), len(rig.timed)) == (64, 3)
    assert (rig.run(double, THREE, *pair()), len(rig.timed)) == (64, 0)
    assert (rig.run(double, THREE, *pair(np.float64)), len(rig.timed)) == (64, 3)
    assert (rig.run(double, THREE, *pair(), n=50), len(rig.timed)) == (64, 3)
    more = THREE + configs((128, 0), maxnreg=64)
    assert (rig.run(double, more, *pair()), rig.timed) == (128, {(128, 0)})
    assert (rig.run(double, more, *pair()), rig.timed) == (128, set())
    assert (rig.run(double, THREE[::2], *pair()), rig.timed) == (32, {(32, 0)})
    assert (rig.run(double, more, *pair()), rig.timed) == (128, {(128, 0)})


def test_the_printed_count_leaves_out_stored_leaders_that_only_race(rig, monkeypatch, capsys):
    monkeypatch.setenv("TRITON_PRINT_AUTOTUNING", "1")
    for listed in (THREE, THREE, THREE + configs((8, 0))):
        rig.run(double, listed, *pair())
    assert rig.timed == {(8, 0), (64, 0)}
    assert [line.partition(" in ")[0] for line in capsys.readouterr().out.splitlines()] == [
        "ktune: double n=100 tried 3 of 3 Configs",
        "ktune: double n=100 tried 1 of 4 Configs",
    ]


def test_the_model_leaves_configs_untried_but_not_one_that_is_added(rig):
    many = [each for stages in range(120) for each in configs((128, 0), num_stages=stages)]
    rig.run(double, many, *pair())
    assert 50 < len(rig.kernel.configs_timings) < 70
    assert rig.run(double, many + configs((256, 0)), *pair()) == 256
    assert len(rig.kernel.configs_timings) < 70


def test_verdicts_fall_with_a_first_config_that_was_the_wrong_one(rig, anywhere):
    with pytest.warns(match="3 of 4 Configs"):
        assert rig.run(double, configs((8, 1)) + THREE, *pair()) == 8
    assert rig.run(double, THREE, *pair()) == 64


def test_eight_ranks_with_two_threads_each_tune_once(anywhere):
    context = multiprocessing.get_context("fork")
    together, results = context.Barrier(8), context.SimpleQueue()

    def rank():
        rig = Rig()
        kernel = autotune(THREE, ["n"], do_bench=rig.do_bench)(Unthreaded(double))
        threads = [threading.Thread(target=kernel[rig.grid], args=(*pair(), N)) for _ in range(2)]
        together.wait()
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        results.put((len(rig.timed), kernel.best_config.kwargs["BLOCK"]))

    ranks = [context.Process(target=rank) for _ in range(8)]
    for each in ranks:
        each.start()
    for each in ranks:
        each.join()
    assert [each.exitcode for each in ranks] == [0] * 8
    assert sorted(results.get() for _ in ranks) == [(0, 64)] * 7 + [(3, 64)]


class Unthreaded(triton.runtime.Heuristics):
    """The interpreter serves one thread at a time."""

    def __init__(self, kernel):
        super().__init__(kernel, kernel.arg_names, {})
        self._lock = threading.Lock()

    def run(self, *args, **kwargs):
        with self._lock:
            return super().run(*args, **kwargs)


def test_results_are_served_from_the_snapshot_and_follow_pin_and_forget(rig, daemon, monkeypatch):
    rig.run(double, THREE, *pair())
    [answer] = ktuned.answers()
    words = [answer["kernel"], "n=100", "dtypes=float,float"]
    daemon.stop()
    assert (rig.run(double, THREE, *pair()), rig.timed) == (64, set())
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("KTUNE_SNAPSHOT", str(daemon.snapshot))
        elsewhere.setenv("KTUNE_HOME", "elsewhere")
        assert (rig.run(double, THREE, *pair()), rig.timed) == (64, set())
        assert (rig.run(double, THREE, *pair(), n=9), len(rig.timed)) == (64, 3)
    assert not daemon.socket.exists() and not Path("elsewhere/ktune.db").exists()
    subprocess.run(["ktune", "pin", *words, "BLOCK=32"], check=True)
    assert (rig.run(double, THREE, *pair()), rig.timed) == (32, set())
    subprocess.run(["ktune", "forget", *words], check=True)
    assert (rig.run(double, THREE, *pair()), len(rig.timed)) == (64, 3)


def test_a_pin_that_is_known_to_fail_is_not_launched_in_silence(rig):
    listed = configs((16, 0), (64, 1))
    with pytest.warns(match="left out"):
        rig.run(add_to, listed, *pair())
    [answer] = ktuned.answers()
    words = [answer["kernel"], "n=50", "dtypes=float,float", "BLOCK=64", "SLIP=1"]
    words += ["maxnreg=0", "num_ctas=1", "num_stages=3", "num_warps=4"]
    subprocess.run(["ktune", "pin", *words], check=True)
    with pytest.warns(match="add_to n=50: The pinned Config is known to fail"):
        assert rig.run(add_to, listed, *pair(), n=50) == 64


def test_a_tuning_that_is_cut_short_is_carried_on_and_not_served(rig, anywhere):
    def interrupt(launch, quantiles):
        if len(rig.timed) == 1:
            raise KeyboardInterrupt
        return rig.do_bench(launch, quantiles)

    with pytest.raises(KeyboardInterrupt):
        autotune(THREE, ["n"], do_bench=interrupt)(double)[rig.grid](*pair(), N)
    assert (rig.run(double, THREE, *pair()), rig.timed) == (64, {(32, 0), (64, 0)})


def test_it_goes_on_when_the_daemon_stops_or_its_files_are_damaged(rig, daemon):
    def stop(launch, quantiles):
        daemon.stop()
        return rig.do_bench(launch, quantiles)

    kernel = autotune(THREE, ["n"], do_bench=stop)(double)
    kernel[rig.grid](*pair(), N)
    assert kernel.best_config == THREE[1]
    [record] = daemon.folder.glob("triton/*.json")
    record.write_text('{"configs": [')
    assert (rig.run(double, THREE, *pair()), len(rig.timed)) == (64, 3)


def test_it_works_with_no_home_to_write_to(rig, without_ktune, monkeypatch):
    without_ktune()
    Path("file").touch()
    monkeypatch.setenv("KTUNE_HOME", "file/home")
    with pytest.warns(match="cannot write to .*file/home/triton"):
        assert rig.run(double, THREE, *pair()) == 64


MODULE = """
import triton, triton.language as tl
from triton_cases import configs, autotune
FACTOR = tl.constexpr({factor})
@triton.jit
def scaled(value):
    return value * FACTOR + {shift}
@autotune([{listed}], ["n"])
@triton.jit
def scale(y, x, n, BLOCK: tl.constexpr, KIND: tl.constexpr):
    at = tl.arange(0, BLOCK)  # {comment}
    tl.store(y + at, scaled(tl.load(x + at, at < n).to(KIND)), at < n)
"""


def test_an_edit_of_the_code_tunes_again_and_one_of_its_surroundings_does_not(daemon):
    def studies_after(factor=2, shift=0, comment="", blocks=(128, 256)):
        listed = ",\n".join(
            f"triton.Config(dict(BLOCK={block}, KIND=tl.float64))" for block in blocks
        )
        path = Path(f"module{len(os.listdir())}.py")
        path.write_text(MODULE.format(**locals()))
        kernel = runpy.run_path(str(path))["scale"]
        kernel[(1,)](*pair(), N)
        return len(ktuned.answers())

    assert studies_after() == 1
    assert studies_after(comment="moved", blocks=(128, 256, 512)) == 1
    assert studies_after(factor=3) == 2
    assert studies_after(shift=1) == 3


def test_configs_that_fail_are_skipped_and_the_first_error_is_raised_if_all_do(rig, anywhere):
    assert rig.run(double, configs((3, 0), (16, 0), (100, 0)), *pair()) == 16
    with pytest.raises(triton.TritonError, match="power of 2"):
        rig.run(double, configs((3, 0), (5, 0)), *pair())


def test_what_cannot_be_checked_is_said(rig, without_ktune, monkeypatch):
    without_ktune()
    with pytest.warns(match="changes no tensor"):
        rig.run(double, THREE, *pair(), n=0)

    launches = itertools.count()

    def count(named, reset_only=False):
        named["y"].numpy()[-1] = next(launches)

    with pytest.warns(match="leaves other values in y at each launch"):
        assert rig.run(add_to, THREE, *pair(np.int32), pre_hook=count) == 64

    def refuse(tensor):
        raise MemoryError

    monkeypatch.setattr(Tensor, "clone", refuse)
    with pytest.warns(match="with no check, because the device has no room"):
        assert rig.run(double, THREE, *pair()) == 64


def test_misuse_is_named(rig):
    with pytest.raises(ktuned.InputError, match="check names 'z'; the arguments are y, x, n"):
        autotune(THREE, ["n"], check=["z"])(double)
    with pytest.raises(ktuned.InputError, match="rtol must be a finite number from 0 up"):
        autotune(THREE, ["n"], rtol=-1)(double)
    with pytest.raises(ValueError, match="Conflicting meta-parameters: BLOCK"):
        autotune(THREE, ["n"])(double)[rig.grid](*pair(), N, BLOCK=8)


def test_builders_compile_side_by_side_and_a_crash_or_a_fault_costs_one_config(daemon, tmp_path):
    def run():
        here = Path(__file__).parent
        variables = {
            "TRITON_INTERPRET": "0",
            "TRITON_CACHE_DIR": str(tmp_path / "cache"),
            "PYTHONPATH": str(here.parents[2] / "clients/python"),
        }
        words = [sys.executable, "-B", here / "on_made_up_card.py", "16", "32", "64", "128", "512"]
        return subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)

    first, second = run(), run()
    assert "an illegal memory access" in first.stderr
    assert first.stdout + second.stdout == "128 200.0\n", second.stderr
    [answer] = ktuned.answers()
    trials = ktuned.trials(answer["kernel"], n=N, dtypes="float,float")
    assert {row["BLOCK"]: row["status"] for row in trials} == {
        16: "ok",
        32: "build_failed",
        64: "build_failed",
        128: "ok",
        512: "crashed",
    }
