"""What a new user does after one `pip install`: tunes a kernel, looks it up and ships it."""

import subprocess
import sys
from pathlib import Path

import ktuned

SOURCE = """
kernel void twice(global float* y, global const float* x, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] = 2 * x[i] + (tpb == 4);
}
"""
SPEC = """
name = "twice"
source = "twice.cl"
host = "twice.py"
any_size = true
[problem]
n = 1000
[params]
tpb = [4, 8]
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "twice"
args = ["y", "x", "uint(n)"]
groups = ["ceil_div(n, tpb)"]
local = ["tpb"]
"""
HOST = f"""
import sys
assert sys.prefix == {sys.prefix!r}, sys.prefix

def reference(problem, x):
    return {{"y": 2 * x}}
"""

for suffix, text in {"cl": SOURCE, "toml": SPEC, "py": HOST}.items():
    Path(f"twice.{suffix}").write_text(text)
# Only the reference can tell that the default Config is the wrong one.
winner = ktuned.tune("twice.toml", n=1000, progress=False)
served = ktuned.get("twice", n=1000)
print(winner["tpb"], served.source, served["tpb"])
assert (winner["tpb"], served.source, served["tpb"]) == (8, "tuned", 8)

# Only the wheel's libktune can work out a `nearest`.
export = [Path(sys.prefix, "bin/ktune"), "export", "twice", "--format", "bundle"]
shipped = ktuned.Bundle(subprocess.check_output(export)).get("twice", n=77_777)
assert (shipped.source, shipped["tpb"]) == ("nearest", 8), shipped
