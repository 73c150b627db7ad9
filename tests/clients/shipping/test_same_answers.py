"""Every client gives the daemon's Answers to the cases of lookup_cases.json, with no daemon."""

import json
from pathlib import Path

import pytest
from connection import Connection
from programs import HERE, PROGRAMS, ask_program, mark_of
from ways import run_study, write_ways

CASES = json.loads((HERE.parent / "lookup_cases.json").read_text())
NO_ANSWER = {"config": {}, "source": "default"}


def write_kernel(name, options):
    write_ways(**options)
    Path(f"{name}.toml").write_text(
        Path("ways.toml").read_text().replace('name = "ways"', f'name = "{name}"')
    )


@pytest.fixture(scope="module")
def past(new_module_user, tmp_path_factory):
    """A user whose daemon has gone, with a bundle; the questions; and that daemon's replies."""
    user = new_module_user()
    daemon = Connection(user)
    for method, params in CASES["requests"]:
        daemon.call(method, **params)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("specs"))
        for name, options, *commands in CASES["tunings"]:
            write_kernel(name, options)
            for command, *words in map(str.split, commands):
                user.run(command, f"{name}.toml", *words)
    for times, options in CASES["studies"]:
        run_study(daemon, dict(enumerate(times)), **options)

    here = daemon.call("devices")["devices"][0]
    questions = [asked for _, asked in CASES["lookups"]]
    for *_, asked in CASES["answers"]:
        changes = asked.get("device")
        questions.append(asked | {"device": here | changes} if isinstance(changes, dict) else asked)
    replies = [daemon.reply("get", asked).get("result") for asked in questions]
    user.run("export", "--format", "bundle", "-o", user.home / "all.ktune")
    user.run("stop")
    return user, questions, replies


def for_a_program(reply):
    """A default or a refusal leaves each param to the caller, who still gets the warning."""
    if reply and reply["source"] != "default":
        return reply
    return NO_ANSWER | {name: value for name, value in (reply or {}).items() if name == "warning"}


def test_the_daemon_gives_what_the_cases_say(past):
    replies = past[2][len(CASES["lookups"]) :]
    for (source, config, warning, asked), reply in zip(CASES["answers"], replies, strict=True):
        assert reply["source"] == source and config.items() <= reply["config"].items(), asked
        assert warning in reply["warning"] if warning else "warning" not in reply, asked


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("way", ["home", "variable", "path", "memory"])
def test_a_program_gets_the_same(past, language, way):
    user, questions, replies = past
    bundle = user.home / "all.ktune"
    words = [way, bundle] if way in ("path", "memory") else []
    variables = {"KTUNE_SNAPSHOT": bundle} if way == "variable" else {}
    answers = ask_program(user, language, questions, *words, **variables)
    for asked, reply, answer in zip(questions, replies, answers, strict=True):
        assert answer == for_a_program(reply), asked


def test_the_command_gets_the_same(past):
    user, questions, replies = past
    frozen = {"KTUNE_SNAPSHOT": user.home / "all.ktune"}
    for asked, reply in zip(questions, replies, strict=True):
        # A command line cannot name an identity, or a label that looks like a row.
        if isinstance(asked.get("device"), dict) or asked.get("device") == "7":
            continue
        words = [f"{name}={value}" for name, value in asked.get("problem", {}).items()]
        words += [f"--device={asked['device']}"] if "device" in asked else []
        process = user.start("get", asked["kernel"], *words, "--json", variables=frozen)
        out, err = process.communicate()
        assert process.returncode == (0 if reply else 2), (asked, err)
        if reply:
            answer = json.loads(out)
            if reply["source"] == "default":
                own = answer.pop("warning").removeprefix(reply.get("warning", "")).strip()
                assert own.startswith("This is the default Config ("), asked
                reply = {name: value for name, value in reply.items() if name != "warning"}
            assert answer == reply, asked
    assert not (user.home / "ktuned.sock").exists()


def test_the_facts_alone_give_the_same_and_the_cases_need_each_type_of_record(past):
    user, questions, replies = past
    head = json.loads((user.home / "snapshot.jsonl").read_text().splitlines()[0])
    records = (user.home / "snapshot.jsonl.facts").read_text().splitlines(keepends=True)
    for left_out in ("", "model", "trial", "release"):
        facts = "".join(line for line in records if not line.startswith(left_out + "\t")).encode()
        Path("less.facts").write_bytes(facts)
        Path("less").write_text(json.dumps(head | {"facts": head["facts"] | mark_of(facts)}))
        answers = ask_program(user, "C++", questions, "path", "less")
        assert (answers == list(map(for_a_program, replies))) == (not left_out), left_out


def test_python_with_no_libktune_gets_the_exact_matches_of_a_bundle(past):
    user, questions, replies = past
    answers = ask_program(user, "Python", questions, "path", user.home / "all.ktune", PATH="")
    for asked, reply, answer in zip(questions, replies, answers, strict=True):
        is_plain = "@" not in asked["kernel"] and not isinstance(asked.get("device"), dict)
        is_exact = is_plain and reply and reply["source"] in ("pinned", "tuned")
        assert answer == reply if is_exact else answer in (NO_ANSWER, reply), asked
    assert "nearest" not in {answer["source"] for answer in answers}
