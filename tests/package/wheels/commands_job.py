"""The other ways in, with `ktune` on PATH. It follows main_job.py, whose files it uses."""

import json
import subprocess
import sys
from pathlib import Path

SOURCE = """
kernel void shift(global float* y, global const float* x, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[i] + 1;
}
"""


def ktune(command, *words):
    return json.loads(subprocess.check_output(["ktune", command, "--json", *words]))


Path("shift.cl").write_text(SOURCE)
ktune("init", "shift.cl")
winner = ktune("tune", "shift.toml", "n=5000", "--budget", "4")["config"]
answer = ktune("get", "shift", "n=5000")
assert (answer["source"], answer["config"]) == ("tuned", winner), answer
print("a drafted Spec is tuned and served:", winner)

winner = ktune("tune", "twice.toml", "n=3000")["config"]
assert winner == {"tpb": 8}, winner
print("a host script turns the wrong default away:", winner)

program = [sys.executable, "unchanged_program.py"]
[captured] = ktune("capture", "--tune", "--budget", "4", "--", *program)["kernels"]
answer = ktune("get", captured["spec"])
assert answer["source"] == "tuned", answer
for options in ([], ["--system-loader"]):
    [launched] = ktune("exec", *options, "--", *program)["kernels"]
    assert (launched["kernel"], launched["launches"]) == (answer["kernel"], 1), launched
print("a captured kernel is tuned, and its program runs under the layer")
