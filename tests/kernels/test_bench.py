import csv

import pytest


def test_bench_tunes_once_and_its_figures_follow_from_its_times(ktune, ktune_json):
    words = ["bench", "axpy", "n=1000", "dtype=double"]
    result = ktune_json(*words, "--budget", "1")
    (row,) = result["results"]
    assert (row["source"], row["problem"]) == ("tuned", {"n": 1000, "dtype": "double"})
    assert row["gb_per_s"] == pytest.approx(3 * 8 * 1000 / row["time_us"] / 1e3)
    assert row["gflop_per_s"] == pytest.approx(2 * 1000 / row["time_us"] / 1e3)
    assert row["share_of_copy"] == pytest.approx(row["gb_per_s"] / result["copy_gb_per_s"])
    assert row["speedup_over_plain"] == pytest.approx(row["plain_time_us"] / row["time_us"])
    assert row["error"] < 1e-15

    (line,) = csv.DictReader(ktune(*words, "--csv").stdout.splitlines())
    assert (line["kernel"], line["problem"]) == ("axpy", "dtype=double n=1000")
    assert float(line["gb_per_s"]) == pytest.approx(24 / float(line["time_us"]))
    assert len(ktune_json("show", *words[1:])["trials"]) == 1


def test_bench_prints_a_table_for_each_dtype_and_marks_what_is_not_tuned(ktune):
    lines = ktune("bench", "stencil", "n=999", "--no-tune").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:] if line] == [
        "float",
        "stencil",
        "double",
        "stencil",
    ]
    assert lines[-1].split()[-1] == "default"
    assert 0 < float(lines[3].split()[-2]) < 1e-6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["axpi"], 'did you mean "axpy"'),
        (["axpy", "width=3"], '"width"'),
        (["axpy", "n=0"], "from 1"),
        (["axpy", "n=2^40"], "the buffer x needs 8388608 MiB"),
        (["sort", "dtype=half"], "uint"),
        (["width=3", "window=3"], "no built-in takes all of"),
        (["--csv", "--json"], "does not go with"),
    ],
)
def test_bench_refuses_bad_input_before_it_tunes(ktune, words, message):
    done = ktune("bench", *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Tuning" not in done.stderr
