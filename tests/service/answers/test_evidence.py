"""A Config is served only where the evidence covers it."""

import json
import sqlite3
import subprocess
from pathlib import Path

import pytest
from connection import Connection
from ways import served, write_ways

HEADER_USER = """
#include <stdio.h>
#include <stdlib.h>
#include "tuned.h"
int main(int count, char** words) {
    for (int i = 2; i < count; ++i)
        printf("%d", ktune_ways_lookup(words[1], atoll(words[i])) != NULL);
}
"""


def as_release_stored_it(user):
    """Takes from the database all that schema 1 had no place for."""
    user.run("stop")
    with sqlite3.connect(user.home / "ktune.db") as database:
        database.execute("UPDATE trials SET checks = 0, judge = ''")
        database.execute("UPDATE races SET checks = 0, judge = '', constraints = '', sizes = ''")


def test_nearest_stays_within_the_checked_sizes_in_look_ups_and_headers(user):
    result = user.json("tune", write_ways())
    assert result["range"] == {"least": {"n": 97}, "most": {"n": 1601}}
    assert "n=97..1601" in user.text("tune", "ways", "--budget", "0")
    sizes = [96, 97, 1601, 1602]
    assert [served(user, "ways", f"n={n}")[0] for n in sizes] == [
        "default",
        "nearest",
        "nearest",
        "default",
    ]

    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text(HEADER_USER)
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "main.c"], check=True)
    words = ["./a.out", result["device"]["name"], *map(str, sizes)]
    assert subprocess.check_output(words, text=True) == "0110"

    assert served(user, write_ways(more="any_size = true"), "n=1e9") == ("nearest", 2)


def test_a_job_beyond_the_range_tries_the_winner_first(user):
    spec = write_ways(ways=[0, *range(3, 9), 2], slowness="w != 2")
    user.run("tune", spec)
    user.run("tune", spec, "n=5000", "--budget", "2", "--strategy", "exhaustive")
    assert served(user, "ways", "n=5000") == ("tuned", 2)


def test_a_winner_that_fails_at_four_times_its_size_is_served_nowhere_else(user):
    result = user.json("tune", write_ways(wrong="w == 2 && n > 1000"))
    assert result["exact_only"] and "at n=1601 it is wrong" in result["notes"][0]
    assert served(user, "ways", "n=401") == ("default", 0)
    assert "n=1601 ended as `wrong`" in user.json("pin", "ways", "n=30", "way=2")["warning"]


def test_sizes_change_one_at_a_time_where_one_cannot(user):
    spec = write_ways(
        constraints=["n % 16 == 0", "h % 128 == 0", "h < 200"], more="problem.h = 128"
    )
    assert user.json("tune", spec, "n=128")["range"] == {
        "least": {"h": 128, "n": 32},
        "most": {"h": 128, "n": 592},
    }
    assert served(user, "ways", "n=256") == ("nearest", 2)


def test_a_default_that_fails_gives_way_or_comes_with_a_warning(user):
    user.run("tune", write_ways(wrong="w == 0"))
    assert served(user, "ways", "n=1e6") == ("nearest", 2)
    assert served(user, write_ways(wrong="w == 0", constraints=["way != 2"])) == ("tuned", 1)

    only = write_ways(wrong="w == 0", constraints=["way == 0"])
    for words in (["get", only, "n=7"], ["get", only, "--format", "env"]):
        out, err = user.run(*words)
        assert "way=0" in out and "default Config is known to fail" in err


def test_a_default_that_fails_at_an_awkward_size_gives_way_there(user):
    user.run("tune", write_ways(wrong="w == 0 && n % 2", slowness="w"))
    assert served(user, "ways") == ("tuned", 0)
    assert served(user, "ways", "n=399") == ("nearest", 1)


@pytest.mark.parametrize("is_old", [False, True])
def test_verdicts_fall_with_the_default_that_made_them(user, is_old):
    def spec(ways):
        return write_ways(wrong="w == 0", slowness="w", ways=ways, reference=False)

    for n in (400, 6000):
        user.run("tune", spec([0, 1]), f"n={n}")
    if is_old:
        as_release_stored_it(user)
    mended = user.json("get", spec([1, 0]), "n=6000")
    assert (mended["source"], mended["config"], "warning" in mended) == (
        "default",
        {"way": 1},
        is_old,  # With no judge named, either default may be the one that is wrong.
    )
    result = user.json("tune", spec([1, 0]))
    assert (result["config"], result["exact_only"], result["counts"]["wrong"]) == (
        {"way": 1},
        False,
        1,
    )
    assert served(user, "ways", "n=6000") == ("default", 1)


def test_verdicts_outlast_a_default_that_the_new_one_agreed_with(user):
    user.run("tune", write_ways(reference=False))
    other_default = write_ways(ways=[1, 0, 2], reference=False)
    assert served(user, other_default) == ("tuned", 2)
    assert user.json("tune", other_default)["new_trials"] == 0


def test_a_winner_under_other_constraints_covers_its_own_size_until_it_is_checked(user):
    user.run("tune", write_ways(constraints=["n % 2 == 0"]))
    assert served(user, "ways", "n=402") == ("nearest", 2)
    loosened = write_ways()
    assert [served(user, loosened, f"n={n}") for n in (400, 401)] == [("tuned", 2), ("default", 0)]
    user.run("tune", loosened, "--budget", "0")
    assert served(user, "ways", "n=401") == ("nearest", 2)


def test_a_failure_under_this_driver_ends_a_stale_winner_at_other_sizes(user, other_machine):
    spec = write_ways(wrong="w == 2 && driver == 1")
    user.run("tune", spec, "n=6000", variables=other_machine(driver=0))
    user.run("stop")
    user.run("devices", variables=other_machine(driver=1))
    assert served(user, "ways", "n=6000") == ("stale", 2)
    user.run("tune", "ways")
    assert served(user, "ways", "n=6000") == ("stale", 1)


def test_old_checks_ban_nothing_elsewhere_and_are_made_again(user, other_machine):
    spec = write_ways(wrong="w == 2 && driver == -1")
    user.run("tune", spec)
    as_release_stored_it(user)
    assert served(user, "ways", "n=1e9") == ("nearest", 1)
    assert "warning" not in user.json("pin", "ways", "n=30", "way=2")

    # The same device and driver, but what failed is right.
    user.run("stop")
    digit = int(user.json("devices")["devices"][0]["driver"][0])
    user.run("stop")
    result = user.json("tune", spec, variables=other_machine(driver=digit))
    assert (result["config"], result["new_trials"]) == ({"way": 2}, 1)
    assert served(user, "ways", "n=1e9") == ("default", 0)


def test_every_reader_warns_of_a_pin_that_failed_or_was_left_behind(user):
    user.run("tune", write_ways(wrong="w == 2"))
    assert "warning" not in user.json("pin", "ways", "n=50", "way=1")
    warning = user.json("pin", "ways", "n=401", "way=2")["warning"]
    assert warning == "The pinned Config is known to fail: its Trial at n=400 ended as `wrong`."
    for words in (["get", "ways", "n=401"], ["list"], ["export", "--format", "header"]):
        assert "pinned Config is known to fail" in " ".join(user.run(*words)[1].split())
    assert warning in (user.home / "snapshot.jsonl").read_text()

    edited = user.json("get", write_ways(wrong="w == 2 /* edited */"), "n=50")
    assert edited["source"] == "default" and "a pin for another version" in edited["warning"]
    assert (
        "rule it out"
        in user.json("get", write_ways("w == 2", constraints=["way != 1"]), "n=50")["warning"]
    )


def test_a_pin_that_passed_before_a_restart_is_not_doubted_for_a_failure_elsewhere(user):
    user.run("tune", write_ways(wrong="w == 1 && n > 5000"))
    user.run("pin", "ways", "way=1")
    user.run("stop")
    assert user.json("tune", "ways", "n=6000")["counts"]["wrong"] == 1
    assert "warning" not in user.json("get", "ways")


def test_a_clock_that_was_ahead_decides_nothing(user, other_machine):
    user.run("tune", write_ways(), variables=other_machine(days_ahead=1))
    user.run("stop")
    user.run("devices", variables=other_machine())
    before = user.json("show", "ways")["trials"]
    user.run("retune", "ways")
    after = user.json("show", "ways")["trials"]
    assert min(trial["date_us"] for trial in after) > max(trial["date_us"] for trial in before)

    user.run("pin", write_ways(wrong="0 /* edited */"), "way=1")
    user.run("stop")
    assert served(user, "ways") == ("pinned", 1)


def test_an_import_does_not_undo_a_failure_that_was_seen_here(user, new_user, other_machine):
    spec = write_ways(wrong="w == 2 && driver == -1")
    driver = user.json("tune", spec)["device"]["driver"]
    elsewhere = new_user(**other_machine(days_ahead=1, driver=int(driver[0])))
    assert elsewhere.json("tune", spec)["config"] == {"way": 2}
    elsewhere.run("export", "-o", "ahead.json")
    user.run("import", "ahead.json")
    assert served(user, "ways") == ("tuned", 1)
    assert served(user, "ways", "n=401") == ("default", 0)


def test_the_imports_of_the_settings_do_not_undo_forget(user, new_user):
    elsewhere = new_user()
    elsewhere.run("tune", write_ways())
    elsewhere.run("export", "-o", "shared.json")
    settings = user.home / "ktuned.toml"
    settings.write_text(
        settings.read_text() + f"imports = {json.dumps([str(Path('shared.json').resolve())])}"
    )
    assert served(user, "ways") == ("tuned", 2)
    user.run("forget", "ways")
    user.run("stop")
    assert user.json("list")["answers"] == []
    user.run("import", "shared.json")
    assert served(user, "ways") == ("tuned", 2)


def test_a_matrix_of_the_callers_is_not_called_tuned_on_a_generated_one(user):
    own = {"rows": 100, "cols": 100, "nnz": 460}
    connection = Connection(user)
    for problem, source in (({"m": 4}, "tuned"), (own, "nearest")):
        result = connection.call("tune", kernel="spmv_csr", problem=problem, budget=1)
        answer = connection.call("get", kernel="spmv_csr", problem=problem)
        assert result["source"] == answer["source"] == source
        assert ("generated data" in answer.get("warning", "")) == (problem is own)
    assert "--in" in user.refusal("tune", "spmv_csr", "m=4", "data=mine")
