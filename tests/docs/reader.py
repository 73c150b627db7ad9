"""Follows a page as its reader does: saves its files, makes its edits and runs its commands."""

import re
import subprocess
from pathlib import Path

from pages import FENCED

FILE_NAME = re.compile(r"(?://|#) ([\w-]+\.\w+)[:;\n]")
# What differs between machines and runs. Counts, sizes and words must be as the page shows them.
VARYING = [
    (r"[\d.]+x the speed of the default|The default is the fastest", "GAIN"),
    (r"[\d.,]+ (?:[µum]?s|GB/s)\b", "TIME"),
    (r"\b(tpb|vpt)=\d+", r"\1"),
    (r"\b\d+\.\d\dx?|\bbest\b", "RATIO"),
    (r"\d+ Answers|pid \d+", "NUMBER"),
    (r"\.\.\d+, the sizes", "LARGEST"),
    (r"\s+", " "),
    (r"(n=\d+ TIME TIME RATIO tpb vpt ?)+", "TUNED SIZES"),
]
# What a fragment of C or C++ takes for granted.
SURROUNDINGS = """#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
%s
struct run { int right; double time_us; };
struct run my_gemm(int tpb, int vpt);
void program(cl_device_id device, cl_command_queue queue, cl_mem x, cl_mem c, cl_mem y, int n) {
%s}
"""


def steady(text: str) -> str:
    for pattern, name in VARYING:
        text = re.sub(pattern, name, text)
    return text.strip()


def edit(diff: str) -> None:
    """Applies `--- FILE` and its changes, which lines of `..` part."""
    heading, _, changes = diff.partition("\n")
    file = Path(heading.removeprefix("--- "))
    for change in changes.split("..\n"):
        lines = change.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert file.read_text().count(old) == 1, f"{file} does not have:\n{old}"
        file.write_text(file.read_text().replace(old, new))


def run(session: str, environment: dict[str, str]) -> None:
    """Runs each `$ COMMAND`. It must succeed, and print what follows it, with anything for `..`."""
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(
            ["bash", "-c", command],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"$ {command}\n{done.stdout}"
        parts = [steady(part) for part in re.split(r"^\.\.$", shown, flags=re.MULTILINE)]
        found = re.search(".*".join(map(re.escape, parts)), steady(done.stdout))
        assert found, f"$ {command}\n{done.stdout}\nThe page shows:\n{shown}"


def compile_fragment(language: str, text: str, environment: dict[str, str]) -> None:
    header, compiler = {
        "c": ("#include <ktune.h>", "cc -std=c99"),
        "cpp": ("#include <ktune_kernel.hpp>", "c++ -std=c++17"),
    }[language]
    includes, _, statements = text.partition("\n\n") if text[0] == "#" else ("", "", text)
    Path(f"fragment.{language}").write_text(SURROUNDINGS % (includes or header, statements))
    flags = "-fsyntax-only -Werror $(pkg-config --cflags ktune-kernel)"
    run(f"$ {compiler} {flags} fragment.{language}\n", environment)


def follow(page: Path, environment: dict[str, str]) -> None:
    """Takes the page's blocks in order, as docs/contributing.md describes."""
    for language, text in FENCED.findall(page.read_text()):
        if named := FILE_NAME.match(text):
            Path(named[1]).write_text(text)
        elif language == "console":
            run(text, environment)
        elif language == "diff":
            edit(text)
        elif language == "python":
            Path("snippet.py").write_text(text)
            run("$ python3 snippet.py\n", environment)
        elif language != "sh":
            compile_fragment(language, text, environment)
