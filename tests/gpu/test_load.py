"""NVML sees another program's work on the card, and background Jobs keep out of its way."""

import json
import subprocess
import time
from pathlib import Path

# Each run takes some milliseconds on a large card, and there are Configs for many minutes.
ITEMS = 2**20
SOURCE = """
kernel void churn(global uint* y) {
    uint value = get_global_id(0);
    for (int k = 0; k < 30000; ++k) value = (value ^ value >> 7) * 2654435761u + 1;
    y[get_global_id(0)] = value;
}
"""
SPEC = """
name = "churn"
source = "churn.cl"
[problem]
n = 1024
[params]
unused = { values = "range(20000)", define = false }
[buffers]
y = { role = "out", type = "uint", size = "n" }
[[launch]]
kernel = "churn"
args = ["y"]
global = ["n"]
"""


def wait_for(what, read, is_met, limit_s=20):
    deadline = time.monotonic() + limit_s
    while not is_met(value := read()):
        assert time.monotonic() < deadline, f"{what} within {limit_s} s; it was last {value}"
        time.sleep(0.1)


def test_a_miss_is_tuned_only_once_the_card_is_free(new_user, card, tmp_path):
    def load():
        request = json.dumps({"method": "load", "device": card})
        reply = subprocess.check_output(["ktune-worker", tmp_path], input=request, text=True)
        share = json.loads(reply).get("result")
        assert share is not None, f"NVML told nothing; is it missing, or the card split? {reply}"
        return share

    def source():
        return waiting.json("get", "copy", "n=70001", "--device", card["index"])["source"]

    waiting, busy = new_user(), new_user()
    # Without NVML, these would have the Job start at once.
    (waiting.home / "ktuned.toml").write_text("quiet_s = 0\nbackground_trials = 3\n")
    waiting.run("devices")
    Path("churn.cl").write_text(SOURCE)
    Path("churn.toml").write_text(SPEC)
    wait_for("the card should be idle", load, lambda share: share < 0.2)

    options = ["--strategy", "exhaustive", "--budget", "60s", "--device", card["index"]]
    busy.run("tune", "churn.toml", f"n={ITEMS}", *options, "--detach")
    wait_for("the load should pass one half", load, lambda share: share > 0.5)
    assert source() == "default"
    loads = []
    for _ in range(4):
        time.sleep(0.5)
        loads.append(load())
        jobs = waiting.json("jobs")["jobs"]
        assert [(job["state"], job["trials"]) for job in jobs] == [("queued", 0)], f"{loads=}"

    busy.run("stop")
    wait_for("the miss should be tuned", source, lambda served: served == "tuned", limit_s=45)
