import html
import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from command_line import write_twice

# Markup that would close the data's element, run, and swallow the rest of the page.
MARKUP = "</script><img src=x onerror=document.title='ran'><!--<script>@SCRIPT@"


def call(user, method, **params):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(user.home / "ktuned.sock"))
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        link.sendall(json.dumps(request).encode() + b"\n")
        with link.makefile(encoding="utf-8") as replies:
            return json.loads(replies.readline())["result"]


def run_study(user, n):
    """The time is n / tpb whatever the mode, but for one Config, which fails."""
    user.run("list")
    subject = {"name": "demo", "device": "card " + MARKUP, "problem": {"n": n}}
    params = {"tpb": [1, 2, 4], "mode": ["a", MARKUP]}
    study = call(user, "study.open", **subject, params=params)["study"]
    while "done" not in (asked := call(user, "study.ask", study=study)):
        outcome = {"time_us": n / asked["config"]["tpb"]}
        if asked["config"] == {"tpb": 2, "mode": "a"}:
            outcome = {"status": "build_failed", "evidence": "log " + MARKUP}
        call(user, "study.tell", study=study, trial=asked["trial"], **outcome)
    call(user, "study.close", study=study)


def drawn(file):
    """The page's `main` element, once a browser that can reach no host has run its script."""
    words = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    words += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words += ["--user-data-dir=profile", Path(file).resolve().as_uri()]
    page = subprocess.run(words, check=True, capture_output=True, encoding="utf-8").stdout
    assert "<title>ktune report</title>" in page
    return page[page.index("<main>") : page.index("</main>")]


def test_names_and_build_logs_reach_the_page_as_data(user):
    run_study(user, 100)
    page = user.text("report", "demo", "-o", "-")
    data = page.partition('<script id="data" type="application/json">')[2].partition("<")[0]
    assert json.loads(data)["results"][0]["device"]["name"] == "card " + MARKUP
    assert "<img" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_draws_the_report_and_names_and_build_logs_stay_text(user):
    run_study(user, 100)
    run_study(user, 800)
    assert user.json("report", "-o", "page.html")["answers"] == 2
    page = drawn("page.html")
    shown = html.escape(MARKUP, quote=False)
    parts = [f"<h2>card {shown}</h2>", f"<pre>log {shown}</pre>", f"mode={shown}"]
    parts += ["<b>4.00×</b>", "25.0 µs", "200 µs", 'class="heat-map"', 'class="failed"']
    parts += [">100 %</text>", ">0 %</text>", "Within 5 % of the best: 2 of 5"]
    parts += ["Convergence", "By size", "Failed Configs: 1 build_failed"]
    assert [part for part in parts if part not in page] == []
    assert "<img" not in page
    assert "NaN" not in page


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
