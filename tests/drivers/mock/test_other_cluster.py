"""`--slurm` with a job that goes to another cluster, which the real one-node Slurm cannot show."""

import os
import signal
from pathlib import Path

from command_line import write_twice

PROGRAMS = {
    "sbatch": "echo '4242;gpu'",
    # The job runs until it is cancelled, on its own cluster, and only where nothing filters it out.
    "squeue": """
        case "$*" in *--clusters=gpu*' 4242') ;; *) exit ;; esac
        echo 'CLUSTER: gpu'
        [ -e cancelled ] || [ -n "$SQUEUE_STATES" ] || echo RUNNING""",
    "scancel": 'echo "$SCANCEL_STATE$*" >cancelled',
}


def test_the_job_is_followed_and_cancelled_on_its_own_cluster(user, tmp_path):
    for name, text in PROGRAMS.items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    variables = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "SQUEUE_STATES": "PENDING",
        "SCANCEL_STATE": "PENDING",
    }
    words = ("tune", write_twice(), "--slurm", "2", "--", "--clusters=gpu")
    with user.start(*words, variables=variables) as process:
        try:
            assert (
                process.stderr.readline() == "Shards: submitted as Slurm job 4242 on cluster gpu\n"
            )
            assert process.stderr.readline() == "Shards: 1 running\n"
            process.send_signal(signal.SIGINT)
            process.wait(timeout=300)
        finally:
            process.kill()
    assert Path("cancelled").read_text() == "--clusters=gpu 4242\n"
