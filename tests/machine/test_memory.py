"""A file or a request takes memory in proportion to its size, or is refused."""

import contextlib
import gzip
import itertools
import json
import re
import time
from pathlib import Path

import pytest
from machine import Connection

CACHE = '{"device_name":"rig","kernel_name":"k","tune_params_keys":["a"],"tune_params":{"a":[1]},'


def peak_bytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def import_growth(user, daemon, path, status):
    """The message of an import, and the more that `ktune` or the daemon grew by."""
    before = peak_bytes(daemon.pid)
    process = user.start("import", path)
    own = 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):
            own = peak_bytes(process.pid)
        time.sleep(0.002)
    message = "".join(process.communicate())
    assert process.returncode == status, message
    # AddressSanitizer holds freed memory back. Idle, `ktune` is smaller than the daemon.
    if "asan" in Path(f"/proc/{daemon.pid}/maps").read_text():
        return message, 0
    return message, max(own, peak_bytes(daemon.pid)) - before


def test_many_trials_are_imported_in_five_times_their_text(user):
    values = {
        name: list(range(count)) for name, count in zip("pqrs", (20, 20, 10, 10), strict=True)
    }
    cache = {
        str(config): {**dict(zip(values, config, strict=True)), "time": 1 / (3 + number)}
        for number, config in enumerate(itertools.product(*values.values()))
    }
    heading = {"device_name": "rig", "kernel_name": "k", "tune_params_keys": list(values)}
    size = Path("a.json").write_text(json.dumps({**heading, "tune_params": values, "cache": cache}))
    daemon = Connection(user)
    daemon.call("devices")
    message, growth = import_growth(user, daemon, "a.json", 0)
    assert "Imported 40,000 Trials, 40,000 new" in message
    assert growth < 5 * size
    assert user.json("get", "k")["config"] == {"p": 19, "q": 19, "r": 9, "s": 9}


def test_the_summary_of_many_problems_is_cut_short_and_all_are_merged(user):
    trial = {"config": {"a": 1}, "status": "ok", "time_us": 2}
    one = {"kernel": "k", "hash": "h", "device": {"name": "rig"}, "races": [], "trials": [trial]}
    kernel = {"name": "k", "hash": "h", "params": [{"name": "a", "values": [1]}]}
    results = [{**one, "problem": {"n": n}} for n in range(1, 2004)]
    document = {"format": "ktune", "version": 1, "devices": [], "kernels": [kernel]}
    Path("a.json").write_text(json.dumps({**document, "results": results}))
    assert user.text("import", "a.json").endswith("and 3 more\nImported 2,003 Trials, 2,003 new.\n")
    assert user.json("get", "k", "n=2003")["source"] == "tuned"


@pytest.mark.parametrize(
    ("start", "item", "end"),
    [
        ('{"results":[', "[],", "[]]}"),
        (CACHE + '"cache":{"1":{"a":1,"time":1,"times":[', "[1],", "1]}}}"),
        (CACHE + '"cache":{', '"":0,', '"":0}}'),
        ('{"format":"ktune","version":1,"results":[],"kernels":[', '{"":0},', "0]}"),
    ],
)
def test_a_small_file_of_countless_values_is_refused(user, start, item, end):
    text = start + item * (8_000_000 // len(item)) + end
    Path("a.gz").write_bytes(gzip.compress(text.encode(), 1))
    daemon = Connection(user)
    message, growth = import_growth(user, daemon, "a.gz", 2)
    assert re.search("so many values|without a string or a number", message)
    assert growth < 5 * len(text)


def test_a_request_of_countless_values_is_refused(user):
    daemon = Connection(user)
    refusal = daemon.reply("get", {"kernel": "axpy", "padding": [{}] * 1_500_000})["error"]
    assert refusal["data"]["kind"] == "limit"
    assert daemon.call("get", kernel="axpy", padding=[{}] * 1000)["source"] == "default"
