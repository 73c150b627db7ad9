"""The ways to ask ktune that record.py uses on the release, and the tests on today's programs."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ARCHIVE = HERE / "0.1.0.tar.gz"

PYTHON_LOOKUPS = """
import json, sys, ktuned
for line in sys.stdin:
    answer = ktuned.Client().ask(json.loads(line))
    print(json.dumps({"source": answer.source, "config": dict(answer)}))
"""


def output_of(words, user, text="", **variables):
    """Runs a program that asks the daemon of `user`, and waits for it however busy it is."""
    environment = {**user.environment, "KTUNE_TIMEOUT_MS": "60000", **variables}
    done = subprocess.run(words, env=environment, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def look_up(words, user, questions, **variables):
    """Gives a program one question a line, and returns the Answers that it prints."""
    text = "".join(json.dumps(question) + "\n" for question in questions)
    return [json.loads(line) for line in output_of(words, user, text, **variables).splitlines()]


def python_with(folder, code):
    """The command that runs `code` with the package `ktuned` of this folder."""
    return [sys.executable, "-B", "-c", f"import sys; sys.path.insert(0, {str(folder)!r})\n{code}"]


def exported_symbols(library):
    """The strong ones; which weak ones there are is the compiler's choice."""
    listed = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return [name for _, kind, name in map(str.split, listed.splitlines()) if kind in "TDBR"]


def losses(then, now, place="reply"):
    """Each place where `now` lacks or changes a part of `then`. An object may gain fields."""
    if isinstance(then, dict) and isinstance(now, dict) and not place.endswith("config"):
        for key, value in then.items():
            yield from losses(value, now.get(key, "nothing"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place}[{index}]")
    elif then != now:
        yield f"{place} was {then!r}, and is {now!r}"
