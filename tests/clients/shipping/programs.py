"""The programs of this folder, which have libktune or the Python package and nothing else."""

import json
import subprocess
import sys
from pathlib import Path

import xxhash
from command_line import built_for_tests

HERE = Path(__file__).resolve().parent
PROGRAMS = {
    "C++": [built_for_tests() / "shipped"],
    "Python": [sys.executable, "-B", HERE / "shipped.py"],
}


def run_program(user, language, *words, given="", alone=False, **variables):
    environment = user.environment | {"PYTHONPATH": HERE.parents[2] / "clients/python"} | variables
    command = [built_for_tests() / "alone"] * alone + [*PROGRAMS[language], *words]
    return subprocess.run(command, env=environment, input=given, capture_output=True, text=True)


def ask_program(user, language, questions, *words, **variables):
    """The Answers, with their warnings."""
    given = "".join(json.dumps(question) + "\n" for question in questions)
    done = run_program(user, language, "ask", *words, given=given, **variables)
    assert done.returncode == 0, done.stderr
    lines = (line.split("\t") for line in done.stdout.splitlines())
    return [json.loads(text) | ({"warning": warning} if warning else {}) for text, warning in lines]


def mark_of(facts):
    """What a snapshot's first line says of these bytes."""
    return {"bytes": len(facts), "hash": xxhash.xxh3_128_hexdigest(facts)}
