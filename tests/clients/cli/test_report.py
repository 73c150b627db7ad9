import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import write_twice
from studies import import_upset, run_study

# Markup that would close the data's element, run, and swallow the rest of the page.
MARKUP = "</script><img src=x onerror=document.title='ran'><!--<script>@SCRIPT@"


def run_demo(user, n):
    """The time is n / tpb whatever the mode, but for one Config, which fails."""

    def outcome(config):
        if config == {"tpb": 2, "mode": "a"}:
            return {"status": "build_failed", "evidence": "log " + MARKUP}
        return {"time_us": n / config["tpb"]}

    params = {"tpb": [1, 2, 4], "mode": ["a", MARKUP]}
    run_study(user, outcome, name="demo", device="card " + MARKUP, problem={"n": n}, params=params)


def drawn(file):
    """The page's `main` element, once a browser that can reach no host has run its script."""
    words = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    words += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words += ["--user-data-dir=profile", Path(file).resolve().as_uri()]
    page = subprocess.run(words, check=True, capture_output=True, encoding="utf-8").stdout
    assert "<title>ktune report</title>" in page
    return page[page.index("<main>") : page.index("</main>")]


def test_names_and_build_logs_reach_the_page_as_data(user):
    run_demo(user, 100)
    page = user.text("report", "demo", "-o", "-")
    data = page.partition('<script id="data" type="application/json">')[2].partition("<")[0]
    assert json.loads(data)["results"][0]["device"]["name"] == "card " + MARKUP
    assert "<img" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_draws_the_report_and_names_and_build_logs_stay_text(user):
    run_demo(user, 100)
    run_demo(user, 800)
    assert user.json("report", "-o", "page.html")["answers"] == 2
    page = drawn("page.html")
    shown = html.escape(MARKUP, quote=False)
    parts = [f"<h2>card {shown}</h2>", f"<pre>log {shown}</pre>", f"mode={shown}"]
    parts += ["<b>4.00×</b>", "25.0 µs", "200 µs", 'class="heat-map"', 'class="failed"']
    parts += ["Convergence", "By size", "Failed Configs: 1 build_failed"]
    assert [part for part in parts if part not in page] == []
    assert "<img" not in page
    assert "NaN" not in page
    assert "Too few Trials to tell" in page
    assert " %" not in page


def histogram_lines(section):
    """For each line's label, the place among the bars of the one that it stands on."""
    chart = section.partition("Spread of the Trials")[2].partition("</figure>")[0]
    bars = re.findall(r'class="bar" x="(\S+)" y="(\S+)" width="(\S+)"', chart)
    tops = [pytest.approx((float(x) + float(width) / 2, float(y))) for x, y, width in bars]
    lines = re.findall(r'class="default" x1="(\S+)" \S+ y1="(\S+)".*?>([a-z, ]+)</text>', chart)
    return {words: tops.index((float(x), float(y))) for x, y, words in lines}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_claim_needs_enough_trials_and_a_line_stands_on_its_bar(user):
    def timed(config):
        return {"time_us": 100 / config["tpb"]}

    run_study(user, timed, name="ample", params={"tpb": [2, 1, 4], "idle": list(range(7))})
    run_study(user, timed, name="flat", params={"tpb": [3], "a": [0, 1, 2], "b": list(range(7))})
    # Each `serial` is tried once, so its share would be the whole, whatever the times are.
    rows = [[1 + serial % 2, serial] for serial in range(20)]
    run_study(user, timed, name="once", columns=["tpb", "serial"], candidates=rows)
    run_study(user, timed, name="scant", columns=["tpb", "serial"], candidates=rows[1:])
    import_upset(user)
    user.run("report", "-o", "page.html")
    ample, flat, once, scant, upset = drawn("page.html").split('<section id="kernel-')[1:]

    def shares(section):
        chart = section.partition('class="importance"')[2].partition("</svg>")[0]
        return dict(re.findall(r"<title>(\w+)</title>.*?>([^<]+)</text>", chart))

    assert shares(ample) == {"tpb": "100 %", "idle": "0 %"}
    assert "Within 5 % of the fastest: 7 of 21" in ample
    assert shares(flat) == {"a": "0 %", "b": "0 %"}
    assert shares(once) == {"tpb": "100 %", "serial": "too few Trials to tell"}
    assert " %" not in scant
    assert histogram_lines(ample) == {"winner": 0, "default": 1}
    assert histogram_lines(upset) == {"default, winner": 1}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_rate_is_in_flops_where_there_are_many_to_a_byte(user):
    spec = write_twice(dummies=1)
    spec.write_text(spec.read_text() + '[metrics]\nbytes = "n"\nflops = "n * n"\n')
    for n in 8, 16:
        user.run("tune", spec, f"n={n}")
    user.run("report", "-o", "page.html")
    page = drawn("page.html")
    for text in user.text("list"), page.partition("<figure")[0]:
        assert text.index(" GB/s") < text.index(" GFLOP/s")
    assert " GB/s" not in page.partition("By size")[2]
    assert "The winner's GFLOP/s" in page


def test_the_report_of_an_empty_home_is_written_under_the_default_name(user):
    assert user.text("report") == "wrote ktune-report.html with 0 Answers\n"
    assert Path("ktune-report.html").read_text().startswith("<!doctype html>")
    assert "absent/page.html" in user.refusal("report", "-o", "absent/page.html")
    assert "no_such_kernel" in user.refusal("report", "no_such_kernel")
