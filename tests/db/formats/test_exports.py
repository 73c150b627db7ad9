"""ktune's own file, and those that carry its results to other programs."""

import csv
import io
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest
from command_line import write_twice

DEVICE = {"platform": "", "vendor": "", "name": 'card "A"', "compute_units": 0, "driver": ""}


def trial(tpb, time_us, date_us):
    return {"config": {"tpb": tpb}, "status": "ok", "time_us": time_us, "date_us": date_us}


def result(trials, raced=None, **problem):
    """With `raced`, a race of that date which the first of `trials` won."""
    race = {"entries": trials[:1], "checked_against": "client", "date_us": raced}
    races = [{**race, "exact_only": False}] if raced else []
    return {"device": DEVICE, "problem": problem or {"n": 64}, "trials": trials, "races": races}


def write_export(path, *results, kernel="made_up", param="tpb"):
    values = sorted({each["config"][param] for one in results for each in one["trials"]})
    document = {
        "format": "ktune",
        "version": 1,
        "devices": [],
        "kernels": [{"name": kernel, "hash": "h", "params": [{"name": param, "values": values}]}],
        "results": [{"kernel": kernel, "hash": "h", **each} for each in results],
    }
    Path(path).write_text(json.dumps(document))
    return path


def test_files_give_the_same_export_in_any_order_and_however_often(new_user):
    files = [
        write_export("a", result([trial(32, 9, 10), trial(64, 20, 11)], raced=12)),
        write_export("b", result([trial(64, 10, 20)], raced=21), result([trial(8, 1, 5)], n=8)),
        write_export("c", result([trial(128, 3, 1), trial(32, 7, 10)], raced=2)),
    ]
    exports = set()
    for order in itertools.permutations(files):
        user = new_user()
        for file in order:
            user.run("import", file)
        assert user.json("import", *order)["new_trials"] == 0
        exports.add(user.text("export"))
        assert user.json("get", "made_up", "n=64")["config"] == {"tpb": 64}
    assert len(exports) == 1
    times = {
        t["config"]["tpb"]: t["time_us"] for t in user.json("show", "made_up", "n=64")["trials"]
    }
    assert times == {32: 9, 64: 10, 128: 3}


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer keeps what is freed")
def test_the_daemon_gives_back_the_memory_of_a_large_export(user):
    def resident_kb():
        status = Path(f"/proc/{user.json('status')['pid']}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0])

    user.run("import", write_export("a", result([trial(n, 1, 1) for n in range(10_000)])))
    before = resident_kb()
    assert len(user.json("export")["results"][0]["trials"]) == 10_000
    assert resident_kb() - before < 4000


def test_an_import_leaves_a_pin_alone(user):
    user.run("import", write_export("a", result([trial(32, 9, 10), trial(64, 20, 11)], raced=12)))
    user.run("pin", "made_up", "n=64", "tpb=64")
    user.run("import", write_export("b", result([trial(32, 1, 20)], raced=21)))
    answer = user.json("get", "made_up", "n=64")
    assert (answer["source"], answer["config"]) == ("pinned", {"tpb": 64})


def test_a_bad_trial_is_named_by_its_place(user):
    file = write_export(
        "a", result([trial(32, 9, 1)]), result([trial(8, 1, 1), trial(4, 0, 1)], n=8)
    )
    message = "a: results[1]: trials[1]: a time must be above zero, not 0"
    assert user.refusal("import", file) == message


def test_a_tuned_spec_is_served_by_a_daemon_whose_settings_name_the_export(user, new_user):
    tuned = user.json("tune", write_twice())
    user.run("export", "-o", "all.json.gz")
    node = new_user()
    (node.home / "ktuned.toml").write_text(f'imports = ["/absent", "{Path.cwd()}/all.json.gz"]\n')
    for kernel in ("twice", "twice.toml"):
        answer = node.json("get", kernel)
        assert (answer["source"], answer["config"]) == ("tuned", tuned["config"])
    assert node.json("jobs")["jobs"] == []
    assert "cannot import /absent" in (node.home / "ktuned.log").read_text()


def test_a_spec_that_was_edited_in_the_file_is_refused(user, new_user):
    user.run("tune", write_twice(), "--budget", "1")
    Path("edited").write_text(user.text("export").replace("2 * x", "3 * x"))
    assert "not the one that its results were measured with" in new_user().refusal(
        "import", "edited"
    )


def test_csv_keeps_text_as_text(user):
    failed = {"config": {"tpb": -8}, "status": "build_failed", "evidence": '=1+1, "x"\nline 2'}
    user.run("import", write_export("a", result([trial(32, 9.5, 86_400_000_000), failed])))
    rows = csv.DictReader(io.StringIO(user.text("export", "--format", "csv")))
    bad, good = sorted(rows, key=lambda row: row["status"])
    assert (good["device"], good["problem"], good["tpb"]) == ('card "A"', "n=64", "32")
    assert (good["time_us"], good["date"]) == ("9.5", "1970-01-02 00:00:00.000000+00:00")
    assert (bad["tpb"], bad["time_us"], bad["evidence"]) == ("-8", "", "'" + failed["evidence"])


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++"]])
def test_the_header_looks_up_the_nearest_size_of_the_same_device_and_choices(user, compiler):
    def winner(tpb, **problem):
        return result([trial(tpb, 1, 1)], raced=2, **problem)

    results = [winner(1, n=100, t="int"), winner(2, n=10_000, t="int"), winner(3, n=999, t="float")]
    user.run("import", write_export("a", *results, kernel="my-sum"))
    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text(r"""
#include <stdio.h>
#include "tuned.h"
static void ask(const char* device, long long n, const char* t) {
    const ktune_my_sum_answer* answer = ktune_my_sum_lookup(device, n, t);
    printf("%lld ", answer ? answer->config.tpb : 0);
}
int main(void) {
    const char* card = "card \"A\"";
    ask(card, 999, "int"), ask(card, 1001, "int"), ask(card, 1, "float");
    ask(card, 100, "half"), ask("card", 100, "int");
}
""")
    subprocess.run([*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c"], check=True)
    assert subprocess.check_output(["./a.out"]) == b"1 2 3 0 0 "


@pytest.mark.parametrize(("param", "member"), [("EOF", "EOF_"), ("TILE", "TILE")])
def test_the_header_compiles_where_a_param_has_a_macros_name(user, param, member):
    won = {**trial(0, 1, 1), "config": {param: 7}}
    user.run("import", write_export("a", result([won], raced=2), param=param))
    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text(f"""
#include <stdio.h>
#define TILE 16
#include "tuned.h"
static const int own = TILE;
#undef TILE
int main(void) {{ return own + ktune_made_up_lookup("card \\"A\\"", 64)->config.{member}; }}
""")
    subprocess.run(["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "main.c"], check=True)
    assert subprocess.call(["./a.out"]) == 23


@pytest.mark.parametrize("param", ["PATH", "LD_PRELOAD"])
def test_a_param_never_replaces_a_variable_that_steers_the_shell(user, param):
    won = {**trial(0, 1, 1), "config": {param: 7}}
    user.run("import", write_export("a", result([won], raced=2), param=param))
    assert "the shell's own variable" in user.refusal("get", "made_up", "n=64", "--format", "env")


def test_boost_computes_cache_has_its_header_and_numbers_as_text(user):
    key = "__boost_reduce_on_gpu_int"
    user.run("import", write_export("a", result([trial(256, 1, 1)], raced=2), kernel=key))
    assert json.loads(user.text("export", "--format", "boost-compute")) == {
        "header": {"device": DEVICE["name"], "version": "0.5.0"},
        key: {"tpb": "256"},
    }


def test_a_format_of_one_problem_lists_the_choices_when_there_are_several(user):
    user.run("import", write_export("a", result([trial(1, 1, 1)]), result([trial(2, 1, 1)], n=8)))
    assert "made_up n=8 --device" in user.refusal("export", "--format", "t4", "-o", "out")
    assert not Path("out").exists()
    assert len(user.json("export", "made_up", "n=8", "--format", "t4")["results"]) == 1
