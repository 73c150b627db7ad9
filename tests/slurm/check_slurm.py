"""`ktune tune --slurm` against a real Slurm. Usage: check_slurm.py KTUNE"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from cluster import one_node_slurm, output_of, wait_until

SOURCE = """
kernel void twice(global float* y, global const float* x) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
}
"""
SPEC = """
name = "twice"
source = "twice.cl"
[problem]
n = 1024
[params]
tpb = [8, 16]
dummy = { values = "range(6)" }
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "twice"
args = ["y", "x"]
global = ["n"]
local = ["tpb"]
"""


class SlurmTest(unittest.TestCase):
    program = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="it's 100% ")))
        os.environ["KTUNE_HOME"] = str(self.folder / "home")
        self.addCleanup(self.ktune, "stop")
        (self.folder / "twice.cl").write_text(SOURCE)
        (self.folder / "twice.toml").write_text(SPEC)

    def start(self, command, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([self.program, command, "--json", *words], cwd=self.folder, **pipes)

    def finish(self, process, status):
        out, err = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, err)
        return json.loads(out)

    def ktune(self, *words, status=0):
        return self.finish(self.start(*words), status)

    def test_three_shards_try_each_config_once_and_the_winner_of_the_race_is_served(self):
        result = self.ktune("tune", "twice.toml", "--slurm", "3", "--", "--time=10")
        self.assertEqual((result["new_trials"], result["counts"]["ok"]), (12, 12))
        shown = self.ktune("show", "twice")
        tried = sorted((t["config"]["tpb"], t["config"]["dummy"]) for t in shown["trials"])
        self.assertEqual(tried, [(tpb, dummy) for tpb in (8, 16) for dummy in range(6)])
        self.assertGreater(shown["race"]["date_us"], max(t["date_us"] for t in shown["trials"]))
        answer = self.ktune("get", "twice")
        self.assertEqual((answer["source"], answer["config"]), ("tuned", result["config"]))
        self.assertEqual(list(self.folder.glob("ktune-slurm-*")), [])

    def test_a_failed_shard_is_reported_and_runs_again_alone(self):
        words = ["tune", "twice.toml", "--slurm", "3"]
        held = self.start(*words, "--", "--hold")
        wait_until("the array is queued", lambda: output_of("squeue", "-h"))
        array = output_of("squeue", "-h", "-o", "%F")
        output_of("scancel", f"{array}_2")
        output_of("scontrol", "release", array)
        message = self.finish(held, 1)["error"]["message"]
        self.assertEqual([f"shard {part}/3" in message for part in (1, 2, 3)], [False, True, False])
        self.assertIn(len(self.ktune("show", "twice")["trials"]), range(1, 12))

        held = self.start(*words, "--", "--hold")
        for job, tasks in (("ktune-shard", "2"), ("ktune-race", "N/A")):
            queued = ["squeue", "-h", "-r", "--name", job, "-o"]
            wait_until(f"{job} is queued", lambda queued=queued: output_of(*queued, "%K"))
            self.assertEqual(output_of(*queued, "%K"), tasks)
            output_of("scontrol", "release", output_of(*queued, "%F"))
        self.assertEqual(self.finish(held, 0)["new_trials"], 12)

    def test_ctrl_c_cancels_the_array(self):
        held = self.start("tune", "twice.toml", "--slurm", "2", "--", "--hold")
        self.assertIn("submitted", held.stderr.readline())
        held.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(held, 1)["error"]["data"]["kind"], "cancelled")
        self.assertEqual(output_of("squeue", "-h"), "")

    def test_an_option_that_slurm_refuses_is_reported_in_its_words(self):
        refusal = self.ktune("tune", "twice.toml", "--slurm", "2", "--", "-p", "none", status=1)
        self.assertIn("invalid partition", refusal["error"]["message"])


if __name__ == "__main__":
    SlurmTest.program = Path(sys.argv.pop(1)).resolve()
    with tempfile.TemporaryDirectory() as cluster_folder, one_node_slurm(Path(cluster_folder)):
        unittest.main(verbosity=2)
