"""Whatever has happened to the daemon, it serves nothing against its own evidence.

Each seed gives a history of commands. After each command, every Answer is held to the Trials that
`export` gives and to what the kernel is known to do, and every reader must show the same Answers.
"""

import json
import random
from pathlib import Path

import pytest
from connection import Connection
from ways import run_study, write_ways

import ktuned

STEPS = 22
TUNED_SIZES = [40, 400, 3000]
ASKED_SIZES = [*TUNED_SIZES, 5, 41, 399, 1601, 2000, 50_000]
HARMFUL = ("wrong", "crashed")

# The fastest way is wrong from some size on, and the next under one driver.
WRONG = "w == 2 && n > 1000 || w == 1 && driver == 1 || w == 3 && n < 100"


def is_wrong(way, n, driver):
    return (way == 2 and n > 1000) or (way == 1 and driver == 1) or (way == 3 and n < 100)


class History:
    def __init__(self, user, other_machine, seed):
        self.user = user
        self.other_machine = other_machine
        self.random = random.Random(seed)
        self.driver = 0
        self.days_ahead = 0
        self.exports = []
        self.seen_to_fail = set()
        self.restart()
        self.edit()
        self.named = self.connection.register(Path("ways.toml"))
        self.study()

    def call(self, method, **params):
        return self.connection.call(method, **params)

    def size(self):
        return self.random.choice(TUNED_SIZES)

    def command(self, command, *words):
        """Runs a command that takes the name. A pin may be refused."""
        process = self.user.start(command, "ways.toml", f"n={self.size()}", *words)
        err = process.communicate()[1]
        assert process.returncode == 0 or "cannot be pinned" in err or "constraint" in err, err
        self.named = self.user.json("kernels", "ways.toml")["kernels"][0]["spec"]

    def tune(self):
        self.command("tune")

    def retune(self):
        self.command("retune")

    def pin(self):
        self.command("pin", "--set", f"way={self.random.randrange(4)}")

    def edit(self):
        write_ways(
            wrong=WRONG + self.random.choice(["", "", " /* edited */"]),
            slowness="w == 0 ? 2 : w != 2",
            ways=self.random.sample(range(4), 4),
            constraints=self.random.choice([[], ["way != 2"], ["n < 2 ** 20"]]),
        )
        self.user.run("get", "ways.toml")

    def forget(self):
        self.call(
            "forget", kernel=self.random.choice(["ways", "study"]), problem={"n": self.size()}
        )
        self.seen_to_fail &= self.failures()

    def study(self):
        n = self.size()
        times = {way: self.random.choice([None, 3, 5, 8]) for way in range(3)}
        run_study(self.connection, times, n=n, any_size=True, fresh=self.random.random() < 0.5)

    def import_earlier(self):
        """What was stored at some earlier step comes back, from a host whose clock is ahead."""
        document = json.loads(self.random.choice(self.exports))
        for result in document["results"]:
            for dated in result["trials"] + result["races"]:
                dated["date_us"] += 10 * 86400 * 10**6
        Path("earlier.json").write_text(json.dumps(document))
        self.user.run("import", "earlier.json")
        assert self.seen_to_fail <= self.failures()

    def change_driver(self):
        self.driver = 1 - self.driver
        self.restart()

    def jump_clock(self):
        self.days_ahead = self.random.randrange(-3, 4)
        self.restart()

    def restart(self):
        self.user.run("stop")
        self.user.environment |= self.other_machine(self.days_ahead, self.driver)
        self.connection = Connection(self.user)

    def failures(self):
        return {
            json.dumps([result["hash"], result["device"], result["problem"], trial["config"]])
            for result in self.call("export")["results"]
            for trial in result["trials"]
            if trial["status"] in HARMFUL
        }

    def step(self):
        measuring = [self.tune, self.tune, self.retune, self.study]
        others = [
            self.pin,
            self.edit,
            self.forget,
            self.import_earlier,
            self.change_driver,
            self.jump_clock,
            self.restart,
        ]
        self.exports.append(json.dumps(self.call("export")))
        before = self.failures()
        action = self.random.choice(measuring + others)
        print(action.__name__)
        action()
        if action in measuring:
            self.seen_to_fail = (self.seen_to_fail | (self.failures() - before)) & self.failures()

    def check(self):
        assert {row["name"]: row["spec"] for row in self.call("kernels")["kernels"]}[
            "ways"
        ] == self.named
        exact = []
        facts = ktuned.Bundle(self.user.home / "snapshot.jsonl")
        for kernel in ("ways", "study"):
            results = self.call("export", kernel=kernel)["results"]
            for n in ASKED_SIZES:
                answer = self.call("get", kernel=kernel, problem={"n": n})
                assert self.call("show", kernel=kernel, problem={"n": n})["answer"] == answer
                without_daemon = facts.get(kernel, n=n)
                assert without_daemon.warning == answer.get("warning")
                if answer["source"] == "default":
                    assert without_daemon == {}
                else:
                    assert without_daemon.json == answer
                if answer["config"]:
                    self.check_evidence(answer, results)
                if answer["source"] in ("pinned", "tuned", "stale"):
                    exact.append(answer)
        self.check_readers(exact)

    def is_own(self, device):
        return device["driver"][:1] in ("", str(self.driver))

    def check_evidence(self, answer, results):
        def statuses(config, keep=lambda result: True):
            trials = (trial for result in results if keep(result) for trial in result["trials"])
            return {trial["status"] for trial in trials if trial["config"] == config}

        config, problem = answer["config"], answer["problem"]
        here = statuses(
            config, lambda result: result["problem"] == problem and self.is_own(result["device"])
        )
        doubted = bool(here - {"ok"}) or (not here and not statuses(config).isdisjoint(HARMFUL))
        assert doubted == ("known to fail" in answer.get("warning", "")), answer
        assert not doubted or answer["source"] in ("pinned", "default"), answer
        if answer["kernel"] == "study":
            return
        if answer["source"] == "tuned":
            assert not is_wrong(config["way"], problem["n"], self.driver), answer
        default = self.call("show", kernel="ways", problem=problem)["default_config"]
        if answer["source"] == "nearest" and statuses(default).isdisjoint(HARMFUL):
            assert 1 / 6 < problem["n"] / answer["tuned_for"]["n"] < 6, answer

    def check_readers(self, exact):
        def told(answers):
            fields = ("kernel", "problem", "source", "config", "warning")
            return sorted(json.dumps([answer.get(field) for field in fields]) for answer in answers)

        assert told(self.call("list")["answers"]) == told(exact)
        assert self.call("status")["answers"] == len(exact)
        lines = map(json.loads, (self.user.home / "snapshot.jsonl").read_text().splitlines()[1:])
        assert told(
            line["answer"] for line in lines if line["latest"] and self.is_own(line["device"])
        ) == told(exact)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_history_has_a_config_served_against_the_evidence(user, other_machine, seed):
    history = History(user, other_machine, seed)
    for _ in range(STEPS):
        history.step()
        history.check()
