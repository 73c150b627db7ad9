import csv
import gzip
import json
from pathlib import Path

import pytest

ROWS = "tpb,mode,time_ms\n32,a,4\n32,b,\n64,a,1.5\n64,b,3\n"
TIMES = {(32, "a"): 4.0, (32, "b"): None, (64, "a"): 1.5, (64, "b"): 3.0}
CACHE = {
    "device_name": "d",
    "kernel_name": "k",
    "tune_params_keys": ["tpb", "mode"],
    "tune_params": {"tpb": [32, 64], "mode": ["a", "b"]},
    "cache": {
        f"{tpb},{mode}": {"tpb": tpb, "mode": mode, "time": time or "RuntimeFailedConfig"}
        for (tpb, mode), time in TIMES.items()
    },
}
T4 = {
    "schema_version": "1.0.0",
    "results": [
        {
            "configuration": {"tpb": tpb, "mode": mode},
            "invalidity": "correct" if time else "runtime",
            "objectives": ["time"],
            "measurements": [{"name": "time", "value": time or "failed", "unit": "ms"}],
        }
        for (tpb, mode), time in TIMES.items()
    ],
}
SAME_SPACE = {
    "spreadsheet": b'\xef\xbb\xbftpb, "mode",Time_MS\r\n\r\n32.0,a,4,\r\n32,b\r\n,,\r\n'
    b'64.0,"a", 1.5e0\r\n64,b,3',
    "semicolons and bare carriage returns": ROWS.replace(",", ";").replace("\n", "\r").encode(),
    "decimal commas": ROWS.replace(",", ";").replace(".", ",").encode(),
    **{
        f"{word} for a failure": ROWS.replace("b,\n", f"b,{word}\n").encode()
        for word in ["0", "NaN", "inf", "n/a", "1e20", "InvalidConfig"]
    },
    "a line that names the separator": b"sep=;\n" + ROWS.replace(",", ";").encode(),
    "tabs": ROWS.replace(",", "\t").encode(),
    "cache": json.dumps(CACHE).encode(),
    "cache with a byte-order mark": ("\n" + json.dumps(CACHE)).encode("utf-8-sig"),
    "gzipped cache": gzip.compress(json.dumps(CACHE).encode()),
    "T4": json.dumps(T4).encode(),
}


def check_space(result):
    assert result["space_size"] == 4
    assert result["optimum"]["config"] == {"tpb": 64, "mode": "a"}
    assert result["optimum"]["time_us"] == 1500


def test_the_score_is_the_optimum_over_the_best_time_found_and_needs_no_daemon(user):
    Path("space.csv").write_text(ROWS)
    first = user.json("replay", "space.csv", "--budget", 1, "--seeds", 3)
    assert first["score"] == pytest.approx(1.5 / 4)
    assert len(first["scores"]) == 3
    whole = user.json("replay", "space.csv", "--budget", 99)
    assert (whole["score"], whole["trials"], whole["strategy"]) == (1, 4, "exhaustive")
    assert user.text("replay", "space.csv").startswith("score 1.000")
    assert not (user.home / "ktuned.sock").exists()


def test_the_best_config_of_a_history_follows_the_default(user):
    Path("space.csv").write_text(ROWS)
    Path("other.csv").write_text("mode,tpb,time_us\nb,64,1\na,64,2\n")
    result = user.json("replay", "space.csv", "--budget", 2, "--history", "other.csv")
    assert result["score"] == pytest.approx(1.5 / 3)
    Path("other.csv").write_text("unroll,time_us\n1,1\n")
    assert "shares no param" in user.refusal("replay", "space.csv", "--history", "other.csv")


@pytest.mark.parametrize("form", SAME_SPACE)
def test_each_form_of_file_gives_the_same_space(user, form):
    Path("space").write_bytes(SAME_SPACE[form])
    check_space(user.json("replay", "space"))


@pytest.mark.parametrize(
    ("heading", "place", "measure"),
    [
        ("GFLOP/s", 0, lambda row, time: row % 2),
        ("joules", 1, lambda row, time: 1.5 + row * 7 % 12),
        ("cycles", 0, lambda row, time: 1000 * time),
        ("id", 0, lambda row, time: row + 1),
        ("when", 2, lambda row, time: f"10:00:{row:02}"),
        ("registers", 3, lambda row, time: 32 + row % 3),
    ],
)
def test_a_measured_column_is_no_param(user, heading, place, measure):
    rows = [["tpb", "share", "time_ms"]]
    rows[0].insert(place, heading)
    for row in range(12):
        time = 1 + (row + 1) * 5 % 12
        rows.append([2 ** (row // 3), [0.25, 0.5, 0.75][row % 3], time])
        rows[-1].insert(place, measure(row, time))
    with open("space.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    out, err = user.run("replay", "space.csv", "--json", "--seeds", 1)
    assert json.loads(out)["optimum"]["config"] == {"tpb": 8, "share": 0.75}
    assert f'"{heading}" is left out' in err


def test_a_column_that_tells_the_rows_apart_is_a_param_wherever_it_stands(user):
    Path("space.csv").write_text("time_ms;share\n" + "".join(f"{n};0,{n}\n" for n in range(1, 10)))
    out, err = user.run("replay", "space.csv", "--json", "--seeds", 1)
    assert (json.loads(out)["optimum"]["config"], err) == ({"share": 0.1}, "")
    Path("space.csv").write_text("a,rows/thread,time_ms\n1,2,5\n1,4,3\n")
    assert user.json("replay", "space.csv")["optimum"]["config"] == {"a": 1, "rows/thread": 4}


def test_quoted_cells_keep_their_quotes_separators_and_line_ends(user):
    with open("space.csv", "w", newline="") as file:
        rows = [["a;b", "c", "time_ms"], ['a "b"', "x,\ny", 1]]
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    assert user.json("replay", "space.csv")["optimum"]["config"] == {"a;b": 'a "b"', "c": "x,\ny"}


def test_the_export_of_one_space_replays_and_that_of_two_is_refused(user):
    Path("cache.json").write_text(json.dumps(CACHE))
    user.run("import", "cache.json")
    for options in [], ["--format", "csv"]:
        Path("space").write_text(user.text("export", *options))
        check_space(user.json("replay", "space"))
    user.run("import", "cache.json", "--device", "another")
    Path("space").write_text(user.text("export"))
    assert "holds 2 Spaces" in user.refusal("replay", "space")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "space.csv has no rows"),
        ("a,time\n1,2\n", "space.csv:1: no column is headed time_s"),
        ("a,a,time_ms\n1,2,3\n", 'space.csv:1: two columns are headed "a"'),
        ("a,time_ms\n1,2,5\n", "space.csv:2: 3 cells stand under 2 headings"),
        ("a,time_ms\n1,2\n\n2,fast\n", 'space.csv:4: the time "fast" is no number above 0'),
        ("a\ttime_ms\r\n1\t2,500\r\n", 'space.csv:2: the time "2,500"'),
        ("a;time_ms\n1;2,5\n2;1.250\n", "space.csv:3: the times 2,5 and 1.250 have different"),
        ("a,time_ms\n1,-2\n", 'space.csv:2: the time "-2"'),
        ("a,time_ms,GB/s\n1,2,5\n1,4,2.5\n", "space.csv:3: a=1 is on line 2 too"),
        ("a,time_ms,build_s\n1,2,-1\n", 'space.csv:2: build_s is "-1"'),
        ("a,time_ms,build_s\n1,2\n", 'space.csv:2: build_s is ""'),
        ("a,time_ms\n,2\n", 'space.csv:2: "a" has no value'),
        ("a,time_ms\n1,2\n1,3\n", "space.csv:3: a=1 is on line 2 too"),
        ('a,time_ms\n"1,2\n', "space.csv:2: a quote is never closed"),
        ('a,time_ms\n"x\ny",1\n"1"2,3\n', "space.csv:4: a cell has a stray quote"),
        ('{"ConfigurationSpace": {}}', "space.csv holds no Trials"),
        ("a,time_ms\n1,\n", "every recorded Config failed"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_cause(user, text, message):
    Path("space.csv").write_text(text)
    assert message in user.refusal("replay", "space.csv")


def test_builders_give_the_score_against_seconds(user):
    # A Trial takes five runs, and the default and a=3 take longest to build.
    Path("space.csv").write_text("a,time_s,Build_S\n1,0.4,9\n2,0.2,1\n3,0.1,5\n4,,\n")
    result = user.json("replay", "space.csv", "--builders", 4, "--seeds", 2)
    assert result["optimum"]["config"] == {"a": 3}
    assert result["timeline"] == [[2, 0.5], [5.5, 1]]
    assert result["seconds"] == 11
    assert user.json("replay", "space.csv", "--builders", 1)["seconds"] >= 15
    assert "score 0.95  after 5.5 s" in user.text("replay", "space.csv", "--builders", 4)
    assert "timeline" not in user.json("replay", "space.csv")

    assert "--builders" in user.refusal("replay", "space.csv", "--builders", 0)
    assert "256 at most" in user.refusal("replay", "space.csv", "--builders", 257)
    Path("space.csv").write_text(ROWS)
    assert "needs CSV with a build_s column" in user.refusal("replay", "space.csv", "--builders", 2)
