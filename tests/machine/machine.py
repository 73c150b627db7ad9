"""What the tests of a failing machine share."""

import time
from pathlib import Path

import connection


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


class Connection(connection.Connection):
    """With the daemon's `pid`, and a Study in one call."""

    def __init__(self, user):
        super().__init__(user, starter="jobs")
        self.pid = self.call("hello")["pid"]

    def study(self, times_us, name="sweep", **options):
        """Runs a Study of `width` = 0, 1, .., in which a time of None is a wrong result."""
        params = {"width": list(range(len(times_us)))}
        study = self.call("study.open", name=name, device="rig", params=params, **options)["study"]
        while "trial" in (asked := self.call("study.ask", study=study)):
            time_us = times_us[asked["config"]["width"]]
            outcome = {"time_us": time_us} if time_us else {"status": "wrong"}
            self.call("study.tell", study=study, trial=asked["trial"], **outcome)
        return self.call("study.close", study=study)
