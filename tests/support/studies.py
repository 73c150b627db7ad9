"""Results with chosen times, which take no device to make."""

import contextlib
import json
from pathlib import Path

from connection import Connection


def run_study(user, outcome, **subject):
    """Tries every Config. `outcome(config)` gives what is told of each."""
    with contextlib.closing(Connection(user, starter="jobs")) as daemon:
        subject = {"device": "card", "strategy": "exhaustive", **subject}
        study = daemon.call("study.open", **subject)["study"]
        while "done" not in (asked := daemon.call("study.ask", study=study)):
            daemon.call("study.tell", study=study, trial=asked["trial"], **outcome(asked["config"]))
        daemon.call("study.close", study=study)


def import_upset(user):
    """Stores `upset`, whose default, tpb=2, has the second Trial of three but wins the race."""
    times = {1: 100, 2: 200, 4: 400}
    run_study(user, lambda c: {"time_us": times[c["tpb"]]}, name="upset", params={"tpb": [2, 1, 4]})
    exported = json.loads(user.text("export", "upset", "-o", "-"))
    user.run("forget", "upset")
    (race,) = exported["results"][0]["races"]
    raced = {2: 150, 1: 160}
    entries = [{"config": {"tpb": t}, "status": "ok", "time_us": us} for t, us in raced.items()]
    race.update(entries=entries, default_time_us=150, checked_against="reference")
    Path("upset.json").write_text(json.dumps(exported))
    return user.text("import", "upset.json")
