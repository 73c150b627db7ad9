"""A real one-node Slurm that lives in one folder and runs as the present user."""

import contextlib
import getpass
import os
import socket
import subprocess
import time

CONFIGURATION = """
ClusterName=ktune
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr={address} CPUs=2
PartitionName=tuning Nodes=ALL Default=YES State=UP
"""


def wait_until(event, happened):
    deadline = time.monotonic() + 120
    while not happened():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {event}")
        time.sleep(0.2)


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout.strip()


def free_ports(address):
    with socket.create_server((address, 0)) as a, socket.create_server((address, 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextlib.contextmanager
def server(folder, *words):
    log = folder / f"{os.path.basename(words[0])}.log"
    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            yield
        except TimeoutError:
            print(log.read_text())
            raise
        finally:
            process.terminate()


@contextlib.contextmanager
def one_node_slurm(folder):
    """Points SLURM_CONF at a new cluster, and ends the cluster and its jobs afterwards."""
    host = socket.gethostname().split(".")[0]
    address = socket.gethostbyname(socket.gethostname())
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            host=host,
            address=address,
            ports=free_ports(address),
            user=getpass.getuser(),
            folder=folder,
        )
    )
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    munge_files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    munge = ["/usr/sbin/munged", "-F", "--force", f"--socket={folder}/munge.socket", *munge_files]
    with server(folder, *munge):
        wait_until("munged listens", (folder / "munge.socket").exists)
        with server(folder, "/usr/sbin/slurmctld", "-D"), server(folder, "/usr/sbin/slurmd", "-D"):
            wait_until("the node is idle", lambda: output_of("sinfo", "-h", "-o", "%T") == "idle")
            try:
                yield
            finally:
                output_of("scancel", "--partition=tuning")
                wait_until("the queue is empty", lambda: not output_of("squeue", "-h"))
