"""A range of sizes is tuned, and what is learned serves the sizes between."""

import json
import re
from pathlib import Path

import pytest
from ways import served, write_ways

RANGE = "n=100..100000"


def test_a_range_serves_each_size_the_config_that_is_fastest_there(user, new_user):
    spec = write_ways(slowness="w != 1 + (n > 3000)")
    result = user.json("tune", spec, RANGE, "--budget", 24)
    sizes = [answer["problem"]["n"] for answer in result["answers"]]
    assert len(sizes) >= 6 and min(sizes) >= 100 and max(sizes) <= 100000
    assert result["new_trials"] <= 24
    assert min(result["spent"][part] for part in ("preparing_s", "running_s", "learning_s")) > 0
    assert result["tuned_range"] == {"least": {"n": min(sizes)}, "most": {"n": max(sizes)}}
    asked = [f"n={n}" for n in (min(sizes) + 2, max(sizes) - 2, 10**7)]
    expected = [("nearest", 1), ("nearest", 2), ("default", 0)]
    assert [served(user, "ways", size) for size in asked] == expected

    page = user.text("report", "ways", "-o", "-")
    (drawn,) = json.loads(re.search('type="application/json">([^<]*)', page)[1])["maps"]
    ways = [drawn["served"][cell]["config"]["way"] for cell in drawn["cells"]]
    assert (ways[0], ways[-1], len(ways)) == (1, 2, len(drawn["axes"][0]["values"]))

    user.run("export", "-o", "all.json")
    user.run("stop")
    other = new_user()
    other.run("import", "all.json")
    for each in (user, other):
        assert [served(each, "ways", size) for size in asked] == expected
    user.run("forget", "ways")
    assert served(user, "ways", asked[0]) == ("default", 0)


def test_a_config_that_is_wrong_at_some_sizes_of_a_range_is_served_at_no_untuned_one(user):
    spec = write_ways(wrong="w == 2 && n > 3000")
    printed = user.text("tune", spec, RANGE, "--budget", 18)
    assert re.search(r"Tuned \d+ Problems in n=", printed)
    assert re.search(r"At n=\d+: The winner is served for this exact size only", printed)
    answers = [served(user, "ways", f"n={n}") for n in (123, 1234, 2999, 3001, 12345)]
    assert [answer for answer in answers if answer[1] == 2] == []
    assert ("nearest", 1) in answers


def test_a_range_goes_on_upward_from_what_an_earlier_job_tuned(user):
    spec = write_ways()
    user.run("tune", spec, "n=100")
    result = user.json("tune", spec, "n=100..400", "--budget", 6)
    assert result["new_trials"] == 6 and result["tuned_range"]["most"]["n"] > 100
    assert user.json("tune", spec, "n=10..4000", "--budget", 3)["notes"] == []


def test_a_range_leaves_out_sizes_at_which_a_default_is_none_that_can_be_given(user):
    spec = write_ways(more='problem.eighth = "n // 8"')
    result = user.json("tune", spec, "n=1..9", "--budget", 9)
    assert {answer["problem"]["eighth"] for answer in result["answers"]} == {1}


def test_a_range_that_fails_names_the_problem(user):
    spec = write_ways(wrong="1")
    assert re.search(r"ktune: at n=\d+: ", user.run("tune", spec, RANGE, status=1)[1])


def test_a_range_is_bounded_again_once_its_spec_drops_any_size(user):
    spec = Path(write_ways())
    bounded = spec.read_text()
    spec.write_text("any_size = true\n" + bounded)
    user.run("tune", spec, "n=100..1000", "--budget", 9)
    assert served(user, spec, "n=1e7") == ("nearest", 2)
    spec.write_text(bounded)
    assert served(user, spec, "n=1e7") == ("default", 0)


def test_plain_tunings_teach_what_serves_the_gaps_between_them(user):
    def gaps():
        return [served(user, "ways", f"n={n}") for n in (2001, 3 * 10**6)]

    # The winners' own ranges end at four times their sizes.
    spec = write_ways()
    for n in (101, 10001):
        user.run("tune", spec, f"n={n}")
    assert gaps() == [("default", 0), ("default", 0)]
    user.run("tune", spec, "n=40001")
    assert gaps() == [("nearest", 2), ("default", 0)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tune", "reduce", "n=9..3"], "did you mean n=3..9?"),
        (["tune", "reduce", "n=..9"], "give both ends"),
        (["tune", "reduce", "n=1...9"], "give both ends"),
        (["tune", "reduce", "n=1..lots"], "lots"),
        (["tune", "reduce", "n=1..9", "--budget", "0"], "The budget allows no Trial."),
        (["retune", "reduce", "n=1..9"], "a range cannot be retuned"),
        (["tune", "reduce@0.1.0", "n=1..9"], "name it as reduce"),
        (["get", "reduce", "n=1..9"], "a range is for `tune`"),
    ],
)
def test_a_bad_range_is_refused_with_its_cause(asker, words, message):
    assert message in asker.run(*words, status=2)[1]


@pytest.fixture(scope="module")
def asker(new_module_user):
    return new_module_user()
