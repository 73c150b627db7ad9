"""The protocol, as a program in any language would speak it."""

import base64
import json
import socket


class Connection:
    """A socket to the daemon of a `User`, which the command `starter` starts if need be."""

    def __init__(self, user, starter="devices"):
        user.run(starter)
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(user.home / "ktuned.sock"))
            self.lines = link.makefile("rw", encoding="utf-8")

    def reply(self, method, params):
        """The whole reply, with the notifications that came before it under `notified`."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.lines, flush=True)
        notified = []
        while "id" not in (message := json.loads(self.lines.readline())):
            notified.append(message)
        return message | {"notified": notified}

    def close(self):
        self.lines.close()

    def call(self, method, **params):
        reply = self.reply(method, params)
        assert "result" in reply, reply
        return reply["result"]

    def register(self, path):
        """Sends a Spec, and each file that the daemon then asks for. Returns its id."""
        params = {"main": path.name, "files": {path.name: path.read_text()}, "data": {}}
        while error := (reply := self.reply("register", params)).get("error"):
            assert error["data"]["kind"] == "missing_file", error
            name = error["data"]["path"]
            file = path.parent / name
            if error["data"]["is_data"]:
                content = base64.b64encode(file.read_bytes()).decode()
                params["data"][name] = self.call("upload", data=content, last=True)["hash"]
            else:
                params["files"][name] = file.read_text() if file.exists() else None
        return reply["result"]["spec"]
