"""`ktuned.kernel_tuner`. Where Kernel Tuner can run a script, both must give the same."""

import itertools
import json
import warnings
from pathlib import Path

import kernel_tuner as real
import numpy as np
import pytest

import ktuned
from ktuned import kernel_tuner as ours

X = np.random.default_rng(0).random(100, np.float32)
SCALE = """
__kernel void scale(__global float* y, __global float* unchecked, __global const float* x, int n) {
    const int i = get_global_id(0);
    if (i < n) unchecked[i] = y[i] += 2 * x[i] + (i == 7 && get_local_size(0) == 4) * 1e-3f;
}
"""
ARGUMENTS = [np.ones_like(X), np.zeros_like(X), X, np.int32(X.size)]
ANSWER = [1 + 2 * X, None, None, None]

SHAPE = """
#include "seven.h"
#ifndef tile
#define tile 1
#endif
__kernel void shape(__global int* seen, __global float2* waves, float2 wave, long big) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) != 0) return;
    for (int axis = 0; axis < 3; ++axis) {
        seen[axis] = get_num_groups(axis);
        seen[3 + axis] = get_local_size(axis);
    }
    seen[6] = grid_size_x, seen[7] = grid_size_y, seen[8] = kernel_tuner + block_size_z;
    seen[9] = SEVEN * FROM_OPTIONS + tile, seen[10] = big >> 40;
    waves[1] += wave;
}
"""


@pytest.fixture(autouse=True)
def daemon(module_daemon, home, monkeypatch):
    """Its builds serve every test, and its Trials one."""
    if any(each["name"] == "kt.scale" for each in module_daemon.call("kernels")["kernels"]):
        module_daemon.call("forget", kernel="kt.scale")
    monkeypatch.setenv("KTUNE_HOME", str(module_daemon.folder))
    return module_daemon


def tune(package, params, **options):
    """No param reaches the source, so all Configs share one build."""
    options = {"quiet": True, "defines": {}, "answer": ANSWER} | options
    return package.tune_kernel("scale", SCALE, X.size, ARGUMENTS, params, **options)


def configs(results, params):
    return [tuple(result[name] for name in params) for result in results]


def new_trials(daemon):
    return daemon.call("jobs")["jobs"][-1]["trials"]


def test_both_try_the_same_configs_and_give_results_of_the_same_form(capsys):
    params = {"block_size_x": np.array([8, 16, 2**20]), "tile": range(3), "way": ["a", "it's"]}

    def allowed(p):
        return p["tile"] < 2 or (p["way"] == "a" and p["block_size_x"] > 8)

    options = {
        "restrictions": allowed,
        "metrics": {"GB/s": lambda p: 1e-3 / p["time"], "tiles": "tile * block_size_x"},
        "objective": "GB/s",
        "iterations": 3,
        "quiet": False,
    }
    theirs, their_env = tune(real, params, **options)
    capsys.readouterr()
    results, env = tune(ours, params, **options)
    assert sorted(configs(results, params)) == sorted(configs(theirs, params))
    assert {tuple(sorted(result)) for result in results} == {tuple(sorted(theirs[0]))}
    assert all(each["tiles"] == each["tile"] * each["block_size_x"] for each in results)
    assert env["best_config"] == real.util.get_best_config(results, "time")
    assert env["device_name"] == their_env["device_name"]
    stored = ktuned.trials("kt.scale", problem_size_x=100)
    assert env["best_config"]["time"] == min(row["time_us"] for row in stored) / 1e3
    printed = capsys.readouterr().out.splitlines()
    assert printed[1].startswith("block_size_x=8, tile=0, way=a, time=0.")
    assert len(printed) == 1 + len(results) + 3


@pytest.mark.parametrize(
    ("problem_size", "params", "options"),
    [
        ((100, 9), {"block_size_x": 8, "block_size_y": 2}, {}),
        (3, {"tile": 2}, {}),
        (
            ("tile * 35 / 4", np.int64(20), 3),
            {"tx": 4, "ty": 2, "tile": 3},
            {"block_size_names": ["tx", "ty"], "grid_div_x": ["tx / 3", "tile"], "grid_div_y": []},
        ),
        (
            lambda p: (int(np.ceil(p["tile"] ** 3.5)), "tile"),
            {"block_size_x": 2, "tile": 3},
            {"grid_div_x": lambda p: p["block_size_x"] * 0.75, "grid_div_z": 1},
        ),
    ],
)
def test_both_launch_the_same_grid_with_the_same_macros(problem_size, params, options):
    Path("my headers").mkdir()
    Path("my headers/seven.h").write_text("#define SEVEN 7\n")
    Path("headers").symlink_to("my headers")
    Path("shape.cl").write_text(SHAPE)
    seen = np.zeros((3, 4), np.int32, order="F")
    arguments = [seen, np.complex64([1, 2j]), np.complex64(3 + 4j), np.int64(5 << 40)]
    options = options | {
        "compiler_options": ["-DFROM_OPTIONS=10", "-I", str(Path("headers").absolute())]
    }
    got, want = (
        package.run_kernel("shape", "shape.cl", problem_size, arguments, params, **options)
        for package in (ours, real)
    )
    assert not seen.any()
    assert want[0][1, 3] == 5
    for own, theirs in zip(got, want, strict=True):
        np.testing.assert_array_equal(own, theirs, strict=True)


def test_both_take_the_kernel_from_a_param_and_warn_of_a_wrong_type():
    source = "".join(f"__kernel void set{n}(__global int* y) {{ *y = {n}; }}\n" for n in (1, 2))
    y = np.zeros(1, np.int32)
    for package in (real, ours):
        with pytest.warns(UserWarning, match="float32"):
            package.run_kernel("set1", source, 1, [np.float32([0])], {"block_size_x": 1})
    params = {"block_size_x": [1], "way": ["set1", "set2"]}
    with pytest.warns(UserWarning, match=r"way=set1: wrong: .* is 1, expected 2"):
        _, env = ours.tune_kernel("way", source, 1, [y], params, answer=[y + 2])
    theirs, _ = real.tune_kernel("way", source, 1, [y], params | {"way": ["set2"]}, answer=[y + 2])
    assert env["best_config"]["way"] == theirs[0]["way"]


def test_a_wrong_config_ends_only_kernel_tuners_run(daemon):
    params = {"block_size_x": [4, 8]}
    with pytest.raises(RuntimeError, match="verification failed"):
        tune(real, params)
    with pytest.warns(UserWarning, match=r"1 of 2 .* block_size_x=4: wrong: y\[7\] is"):
        results, env = tune(ours, params)
    assert (results[0]["__error__"], "time" in results[0]) == ("RuntimeFailedConfig", False)
    assert env["best_config"] == results[1]
    with pytest.raises(RuntimeError, match=r"none of the 1 Configs .* y\[7\] is"):
        tune(ours, {"block_size_x": [4]})
    for package, lenient in itertools.product((real, ours), ({"atol": 2e-3}, {"answer": None})):
        assert all("time" in result for result in tune(package, params, **lenient)[0])


def test_verify_runs_in_the_callers_process_and_an_edit_of_it_voids_its_verdicts(daemon, capsys):
    def verifier(slack):
        def verify(answer, result, atol):
            print([None if each is None else each.shape for each in result], atol)
            return abs(result[0].sum(dtype=float) - answer[0]) < slack and result[1][0] > 1

        return verify

    def failures(package, sizes, slack):
        answer = [np.float64(ANSWER[0].sum(dtype=float)), np.zeros(1), None, None]
        options = {"answer": answer, "verify": verifier(slack), "atol": 0.5}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results, _ = tune(package, {"block_size_x": sizes}, **options)
        assert set(capsys.readouterr().out.splitlines()) == {"[(100,), (100,), None, None] 0.5"}
        return [result["block_size_x"] for result in results if "__error__" in result]

    assert failures(real, [8], 1e-4) == []
    assert failures(ours, [4, 8], 1e-4) == [4]
    assert (failures(ours, [4, 8], 1e-4), new_trials(daemon)) == ([4], 0)
    assert failures(ours, [4, 8], 1e-2) == []
    with pytest.raises(IndexError):
        tune(ours, {"block_size_x": [8]}, verify=lambda answer, result: result[9])


def test_trials_persist_and_count_towards_max_fevals(daemon):
    params = {"block_size_x": [8, 16], "dummy": range(10)}
    first, _ = tune(ours, params, strategy="genetic_algorithm", strategy_options={"max_fevals": 6})
    assert len(first) == 6
    for package in (real, ours):
        half, _ = tune(
            package, params, strategy="random_sample", strategy_options={"fraction": 0.5}
        )
        assert len(half) == 10
    assert (half[:6], new_trials(daemon)) == (first, 4)
    results, env = tune(ours, params | {"block_size_x": [8, 16, 32]}, restrictions=["dummy < 99"])
    assert (len(results), new_trials(daemon)) == (30, 20)
    few, _ = tune(ours, params | {"block_size_x": [8, 16, 32]}, strategy_options={"max_fevals": 2})
    assert (len(few), env["best_config"] in few) == (2, True)


def test_each_carries_on_from_the_others_cache_file(daemon):
    def times(results):
        return {result["block_size_x"]: result.get("time") for result in results}

    theirs, _ = tune(real, {"block_size_x": [8, 16]}, cache="scale")
    # As a tuning that was killed leaves it, and as another system's editor saves it.
    text = Path("scale.json").read_text()[:-3] + ","
    Path("scale.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    with pytest.warns(UserWarning):
        results, _ = tune(ours, {"block_size_x": [4, 8, 16, 32]}, cache=Path("scale"))
    assert (times(theirs).items() < times(results).items(), new_trials(daemon)) == (True, 2)

    params = {"block_size_x": [4, 8, 16, 32]}
    replayed, _ = tune(real, params, cache="scale.json", simulation_mode=True)
    assert times(replayed) == times(results)
    extended, _ = tune(real, {"block_size_x": [8, 32, 64]}, cache="scale.json")
    jobs = len(daemon.call("jobs")["jobs"])
    assert times(tune(ours, {"block_size_x": [8, 32, 64]}, cache="scale")[0]) == times(extended)
    assert len(daemon.call("jobs")["jobs"]) == jobs
    assert len(json.loads(Path("scale.json").read_text())["cache"]) == 5

    # The default is wrong, and only the file has tried it.
    entries = {"4": {"block_size_x": 4, "time": 1e-9}}
    Path("other.json").write_text(json.dumps({"cache": entries}))
    daemon.call("forget", kernel="kt.scale")
    assert tune(ours, {"block_size_x": [4, 8]}, cache="other")[1]["best_config"]["time"] == 1e-9
    assert [row["block_size_x"] for row in ktuned.trials("kt.scale")] == [8]
    assert ktuned.get("kt.scale")["block_size_x"] == 8

    kept = Path("scale.json").read_bytes()
    with pytest.raises(ValueError, match="scale.json has the tune_params_keys"):
        tune(ours, params | {"more": [1]}, cache="scale")
    assert Path("scale.json").read_bytes() == kept


def test_a_restriction_that_needs_several_constraints_allows_just_its_configs(daemon):
    def allowed(p):
        return hash((p["a"], p["b"], p["c"])) % 2 == 0

    params = {"block_size_x": [8], "a": range(3), "b": range(50), "c": range(100, 250)}
    options = {"strategy": "random_sample", "strategy_options": {"max_fevals": 1}}
    tune(ours, params, restrictions=allowed, **options)
    space = [dict(zip(params, it, strict=True)) for it in itertools.product(*params.values())]
    assert daemon.call("jobs")["jobs"][-1]["space_size"] == sum(map(allowed, space))


def test_functions_that_no_formula_fits_give_just_their_space_and_their_grid(daemon):
    """Both are too long for one expression."""
    params = {"block_size_x": [1], "a": range(40), "b": range(-20, 20), "c": [0.5, "x"]}

    def scrambled(a, b):
        return hash((a, b)) % 97

    restrictions = [
        lambda p: scrambled(p["a"], p["b"]) < 50,
        lambda b, a: scrambled(b, a) < 2,
        "a // b != 1",
        "c != 'x' or np.gcd(a, b) == 1",
    ]
    expected = [
        (1, a, b, c)
        for _, a, b, c in itertools.product(*params.values())
        if scrambled(a, b) < 50 and scrambled(b, a) < 2 and b != 0 and a // b != 1
        if c != "x" or np.gcd(a, b) == 1
    ]
    results, _ = ours.tune_kernel(
        "scale",
        SCALE,
        lambda p: 100 + scrambled(p["a"], p["b"]),
        ARGUMENTS,
        params,
        restrictions=restrictions,
        quiet=True,
    )
    assert (configs(results, params), new_trials(daemon)) == (expected, len(expected))
    for config in results:
        config = {name: config[name] for name in params}
        [launch] = daemon.call("plan", kernel="kt.scale", config=config)["plan"]["launches"]
        assert launch["global"] == [100 + scrambled(config["a"], config["b"]), 1, 1]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        *(
            ({name: [1]}, f"ktune cannot honour the option {name}: ")
            for name in [
                "compiler",
                "log",
                "objectives",
                "observers",
                "parallel",
                "simulation_mode",
            ]
        ),
        ({"texmem_args": {"t": X}}, "ktune cannot honour the option texmem_args: "),
        ({"lang": "HIP"}, 'ktune cannot honour lang="HIP"'),
        ({"cmem_args": {"c": X}}, "the option cmem_args is for CUDA"),
        ({"strategy": "nsga2"}, "ktune cannot honour the strategy 'nsga2'"),
        ({"strategy_options": {"popsize": 9}}, "ktune cannot honour strategy_options['popsize']"),
        ({"strategy_options": {"max_fevals": 0}}, "strategy_options['max_fevals'] cannot be 0"),
        ({"objective": "energy"}, "the objective 'energy' is neither"),
        ({"kernel_source": lambda p: SCALE}, "ktune cannot honour a kernel_source that"),
        ({"kernel_source": "absent.cl"}, "kernel_source: there is no file absent.cl"),
        ({"kernel_name": "scales"}, 'the source has no kernel "scales"; did you mean'),
        ({"arguments": ARGUMENTS[:3]}, "the kernel is scale(y, unchecked, x, n), so"),
        ({"arguments": [*ARGUMENTS[:3], 100]}, "arguments[3] must be a NumPy array, or"),
        ({"answer": ANSWER[:1]}, "answer must be a list of 4"),
        ({"answer": [X[1:], None, None, None]}, "answer[0] has 99 values, and its argument 100"),
        ({"problem_size": 1e6}, "problem_size takes 1 to 3 integers or strings"),
        ({"restrictions": ["blok > 1"]}, "restrictions: in \"blok > 1\", name 'blok' is not"),
        ({"restrictions": ["block_size_x > 8"]}, "no Config is allowed"),
        ({"iterations": 0}, "iterations must be a whole number from 1"),
        ({"device": 99}, "there is no device 99, but only 0 ("),
        ({"platform": 99}, "there is no platform 99"),
        ({"cache": "absent/cache"}, "cache: cannot write in the folder"),
    ],
)
def test_what_cannot_be_honoured_is_named(options, reason):
    usual = {"kernel_name": "scale", "kernel_source": SCALE, "problem_size": 100}
    usual |= {"arguments": ARGUMENTS, "tune_params": {"block_size_x": [8]}}
    with pytest.raises(ktuned.InputError) as refusal:
        ours.tune_kernel(**usual | options)
    assert str(refusal.value).startswith(reason)


def test_both_take_their_arguments_in_the_same_order():
    from inspect import signature

    for name in ("tune_kernel", "run_kernel"):
        own, theirs = (list(signature(getattr(each, name)).parameters) for each in (ours, real))
        assert own == theirs
