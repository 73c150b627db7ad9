"""What the tests of a failing machine share."""

import json
import socket
import time
from pathlib import Path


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


class Connection:
    """A client of the user's daemon, which it starts if need be."""

    def __init__(self, user):
        user.run("jobs")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(user.home / "ktuned.sock"))
            self.stream = connection.makefile("rwb")
        self.pid = self.call("hello")["pid"]

    def reply(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.stream.write(json.dumps(request, separators=(",", ":")).encode() + b"\n")
        self.stream.flush()
        return next(message for message in map(json.loads, self.stream) if "id" in message)

    def call(self, method, **params):
        reply = self.reply(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def study(self, times_us, name="sweep", **options):
        """Runs a Study of `width` = 0, 1, .., in which a time of None is a wrong result."""
        params = {"width": list(range(len(times_us)))}
        study = self.call("study.open", name=name, device="rig", params=params, **options)["study"]
        while "trial" in (asked := self.call("study.ask", study=study)):
            time_us = times_us[asked["config"]["width"]]
            outcome = {"time_us": time_us} if time_us else {"status": "wrong"}
            self.call("study.tell", study=study, trial=asked["trial"], **outcome)
        return self.call("study.close", study=study)

    def close(self):
        self.stream.close()
