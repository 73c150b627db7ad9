"""The files of CLBlast, KTT and Kernel Launcher, and what all other tuners' files share."""

import codecs
import json
from pathlib import Path

import pytest


def clblast(*times, kernel="Xger", precision="32", best=1):
    results = [
        {"kernel": kernel, "time": time, "parameters": {"WPT": n + 1}}
        for n, time in enumerate(times)
    ]
    heading = {"kernel_family": "xger", "precision": precision, "best_parameters": f"WPT={best}"}
    sizes = {"arg_m": "8", "arg_n": "16", "arg_beta": "2.00+0.50i"}
    return json.dumps({**heading, **sizes, "device": "card", "results": results})


def ktt(*times, statuses=None, kernels=None, unit="Milliseconds"):
    results = [
        {
            "KernelName": kernels[n] if kernels else "k",
            "Status": statuses[n] if statuses else "Ok",
            "TotalDuration": time,
            "Configuration": [{"Name": "WPT", "Value": n + 1, "ValueType": "UnsignedInt"}],
        }
        for n, time in enumerate(times)
    ]
    return json.dumps({"Metadata": {"Device": "card", "TimeUnit": unit}, "Results": results})


def wisdom(*times, devices=None, objective="time"):
    header = {"version": "1.0", "objective": objective, "tunable_parameters": ["WPT"], "key": "k"}
    records = [
        {
            "config": [n + 1],
            "problem_size": [8, 16],
            "time": time,
            "environment": {"device_name": devices[n] if devices else "card"},
        }
        for n, time in enumerate(times)
    ]
    return "".join(json.dumps(line) + "\n" for line in [header, *records])


def cache(*times, objective="time", field="time"):
    entries = {str(n + 1): {"WPT": n + 1, field: time} for n, time in enumerate(times)}
    heading = {"device_name": "card", "kernel_name": "k", "objective": objective}
    params = {"tune_params_keys": ["WPT"], "tune_params": {"WPT": [1, 2]}}
    return json.dumps({**heading, **params, "cache": entries})


def t4(*times, name="time", unit="ms"):
    results = [
        {
            "configuration": {"WPT": n + 1},
            "invalidity": "correct",
            "objectives": [name],
            "measurements": [{"name": name, "value": time, "unit": unit}],
        }
        for n, time in enumerate(times)
    ]
    return json.dumps(
        {"metadata": {"ktune": {"kernel": "k", "device": "card"}}, "results": results}
    )


@pytest.fixture(scope="module")
def user(new_module_user):
    return new_module_user()


@pytest.fixture
def imported(user, request):
    """Imports a text under a name of the test's own, and gives the rows."""

    def run(text, *words):
        Path("file").write_bytes(text if isinstance(text, bytes) else text.encode())
        return user.json("import", "file", *(words or ("--name", request.node.name)))["results"]

    return run


def best(row):
    return row["best"]["config"]["WPT"], row["best"]["time_us"]


@pytest.mark.parametrize("form", [clblast, ktt, wisdom, cache, t4])
def test_a_time_that_is_none_fails_its_trial_alone(imported, form):
    text = form(3, 0, float("nan"), float("inf"), "n/a", None, 1e20, "bare", 2)
    (row,) = imported(text.replace('"bare"', "-nan"))
    assert (row["counts"]["ok"], row["counts"]["launch_failed"]) == (2, 7)
    assert best(row) == (9, 2000)


def test_clblasts_own_winner_settles_a_tie_of_its_rounded_times(imported):
    for winner in 1, 2, 3:
        (row,) = imported(clblast(0.004, 0.004, 0.004, best=winner), "--device", f"card {winner}")
        assert best(row) == (winner, pytest.approx(4))


def test_clblasts_precisions_are_different_problems(imported, user):
    imported(clblast(1, 2))
    (row,) = imported(clblast(4, 3, precision="64"))
    assert row["problem"] == {"m": 8, "n": 16, "precision": 64}
    assert user.json("get", row["kernel"], "m=8", "n=16", "precision=32")["config"] == {"WPT": 1}


def test_ktt_goes_by_status_and_unit_and_may_hold_several_kernels(imported):
    failures = [
        "ValidationFailed",
        "CompilationFailed",
        "ComputationFailed",
        "DeviceLimitsExceeded",
    ]
    text = ktt(
        *(9000, 1, 1, 1, 1, 500),
        statuses=["Ok", *failures, "Ok"],
        kernels=["first"] * 5 + ["second"],
        unit="Nanoseconds",
    )
    first, second = imported(text, "n=5")
    counts = {status: count for status, count in first["counts"].items() if count}
    assert counts == {"ok": 1, "wrong": 1, "build_failed": 1, "launch_failed": 2}
    assert (first["kernel"], best(first)) == ("first", (1, 9))
    assert (second["kernel"], best(second)) == ("second", (6, 0.5))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", '\n\n# a "remark\n// another\n'])
def test_wisdom_keeps_each_devices_best(imported, line_end):
    text = wisdom(3, 1, 2, devices=["a", "b", "a"]).replace("\n", line_end)
    rows = imported(codecs.BOM_UTF8 + text.encode())
    assert [(row["device"]["name"], row["trials"], best(row)) for row in rows] == [
        ("a", 2, (3, 2000)),
        ("b", 1, (2, 1000)),
    ]
    assert rows[0]["problem"] == {"nx": 8, "ny": 16}


@pytest.mark.parametrize("form", [clblast, ktt, cache])
def test_a_whole_number_that_was_saved_with_a_point_is_served_without(imported, form):
    text = form(1, 2).replace('"WPT": 1', '"WPT": 1.0').replace('"Value": 1', '"Value": 1.0')
    (row,) = imported(text)
    assert repr(best(row)[0]) == "1"


@pytest.mark.parametrize("objective", ["energy", ["energy"], ["time", "energy"]])
def test_another_objective_is_named(user, objective):
    Path("file").write_text(cache(1, 2, objective=objective))
    assert 'file was tuned for "energy"' in user.run("import", "file")[1]


def test_an_objective_that_is_a_time_needs_no_note(user):
    Path("file").write_text(t4(1, 2, name="TotalDuration", unit="Microseconds"))
    assert user.json("import", "file")["notes"] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (cache(1, objective="score", field="score"), 'tuned for "score" and has no time'),
        (t4(1, name="energy", unit="J"), 'tuned for "energy" and has no time'),
        (wisdom(1, objective="energy"), 'tuned for "energy" and has no time'),
        (clblast(1, kernel="gemm_kernel_selection"), 'tuned for "score" and has no time'),
        (clblast(1, "2.5"), 'results[1]: the time "2.5" is text'),
        (clblast(), "it holds no results"),
        (ktt(1, statuses=["Odd"]), 'Results[0]: unknown Status "Odd"'),
        (ktt(1, unit="Ticks"), 'Metadata: "Ticks" is not a unit of time'),
        (wisdom(), "it holds no results"),
        (wisdom(1, 2).replace("[2]", "[2, 3]"), 'records[2]: "config" must list 1 values'),
        (wisdom(1, 2)[:-9], "line 3"),
        (wisdom(1, 2, devices=["a", "b"]), "several devices, so --device cannot replace them"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_served_is_refused_with_the_cause(user, text, message):
    Path("file").write_text(text)
    assert message in user.refusal("import", "file", "--device", "other")
