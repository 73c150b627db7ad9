import numpy as np
import pytest

import ktuned


def test_the_loop_tries_what_the_constraints_allow_and_a_rejected_trial_never_wins():
    params = {"tpb": np.array([32, 64]), "vpt": range(1, 4)}
    study = ktuned.Study("loop", params, device="bench", constraints="tpb * vpt <= 128")
    tried = []
    for trial in study:
        tried.append((trial["tpb"], trial["vpt"]))
        if trial == {"tpb": 64, "vpt": 2}:
            trial.reject("wrong", "off by one")
        else:
            trial.tell(np.float32(960 / (trial["tpb"] * trial["vpt"])))
    assert sorted(tried) == [(32, 1), (32, 2), (32, 3), (64, 1), (64, 2)]
    best = study.close()
    assert (best, best.time_us, best.json["default_time_us"]) == ({"tpb": 32, "vpt": 3}, 10, 30)
    assert ktuned.get("loop") == best


def test_a_study_that_is_cut_short_carries_on(daemon):
    configs = [{"mode": mode, "on": True} for mode in "abcd"]
    first = ktuned.Study("cut", configs, device="bench")
    told = next(first)
    told.tell(1)
    assert first.close() == told
    rest = []
    for trial in ktuned.Study("cut", configs, device="bench", budget=2):
        trial.tell(2)
        rest.append(trial["mode"])
    assert len({told["mode"], *rest}) == len(rest) + 1 == 3


def test_misuse_is_named(daemon):
    study = ktuned.Study("misused", {"tpb": [1, 2]}, device="bench")
    trial = next(study)
    with pytest.raises(ktuned.InputError, match="time_us"):
        trial.tell(-1)
    with pytest.raises(ktuned.InputError, match="tell or reject the Trial"):
        next(study)
    trial.tell(1)
    with pytest.raises(ktuned.InputError, match="told already"):
        trial.tell(1)
    for params, reason in [
        ({"tpb": 64}, r"needs a list of values, such as \[64\]"),
        ({"mode": "fast"}, "needs a list of values"),
        ([{"a": 1}, {"b": 1}], "must have the first one's params"),
        ([], "at least one Config"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            ktuned.Study("misused", params, device="bench")


def test_with_no_daemon_and_no_ktune_the_error_says_both(without_ktune):
    without_ktune()
    with pytest.raises(ktuned.Error, match="no daemon answers at .* no `ktune` on PATH"):
        ktuned.Study("alone", {"tpb": [1]}, device="bench")


def test_results_become_pandas_tables_and_no_column_hides_another(daemon):
    params = {"tpb": [1, 2, 3], "status": ["idle"]}
    for trial in ktuned.Study("table", params, problem={"source": 7}, device="bench"):
        trial.reject("crashed", "oops") if trial["tpb"] == 1 else trial.tell(10 / trial["tpb"])
    trials = ktuned.trials("table", source=7).to_pandas().set_index("tpb").sort_index()
    assert list(trials["status"]) == ["crashed", "ok", "ok"]
    assert (set(trials["config.status"]), trials["evidence"][1]) == ({"idle"}, "oops")
    assert (trials["time_us"].idxmin(), trials["date"].dtype.kind) == (3, "M")
    [row] = ktuned.answers().to_pandas().to_dict("records")
    assert (row["kernel"], row["device"], row["problem.source"], row["tpb"]) == (
        "table",
        "bench",
        7,
        3,
    )


def test_trials_may_be_out_together_and_the_clients_own_race_decides(daemon):
    study = ktuned.Study("raced", {"tpb": [1, 2, 3, 4]}, device="bench")
    trials = list(iter(study.ask, None))
    assert (len(trials), study.stopped, study.leaders) == (4, "exhausted", [])
    for trial in reversed(trials):
        trial.reject(build_s=2) if trial["tpb"] == 4 else trial.tell(12 / trial["tpb"], build_s=1)
    assert study.ask() is None
    assert study.leaders == [({"tpb": 3}, 4), ({"tpb": 2}, 6), ({"tpb": 1}, 12)]
    for race, reason in [
        ([({"tpb": 5}, 1)], '"race" has tpb=5, which is no Config of the Study'),
        ([({"tpb": 2}, 1), ({"tpb": 2}, 2)], "distinct"),
        ([({"tpb": 2}, 0)], "time_us"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            study.close(race)
    best = study.close([({"tpb": 3}, 5.5), ({"tpb": 2}, 5)])
    assert (best, best.time_us, best.json["default_time_us"]) == ({"tpb": 2}, 5, 12)
    assert ktuned.get("raced") == best


def test_first_configs_are_tried_though_the_stored_trials_have_converged(daemon):
    def tried(count, **options):
        params = {"tpb": range(count)}
        study = ktuned.Study("flat", params, device="bench", strategy="random", **options)
        return [trial.tell(1) or trial["tpb"] for trial in study]

    assert len(tried(300)) == 201
    assert tried(302) == []
    assert tried(302, first=[{"tpb": 0}, {"tpb": 301}]) == [301]
    with pytest.raises(ktuned.InputError, match='"first" has tpb=302, which is no Config'):
        tried(302, first=[{"tpb": 302}])
