"""The README and the tutorial work as they are written, with an installed ktune."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib
from command_line import User, built_for_tests
from pages import DOCS, ROOT, blocks
from reader import compile_fragment, follow


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """The variables of a user who has installed ktune outside the system's folders."""
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("libraries with the sanitizer cannot be loaded into programs without it")
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", built_for_tests().parent, "--prefix", prefix], check=True)
    (libraries,) = {file.parent for file in prefix.rglob("libktune.so")}
    return {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        "LD_LIBRARY_PATH": str(libraries),
        "PYTHONPATH": str(ROOT / "clients/python"),
        "PYTHONDONTWRITEBYTECODE": "1",
        # A busy machine must not turn an Answer into the fallback.
        "KTUNE_TIMEOUT_MS": "60000",
    }


def test_the_readme_tunes_in_each_of_its_ways(user: User, installed: dict[str, str]) -> None:
    shutil.copy(Path(__file__).with_name("simulate.py"), ".")
    follow(ROOT / "README.md", {**user.environment, **installed})
    tuned = [each["kernel"].partition("-")[0] for each in user.json("list")["answers"]]
    assert set(tuned) == {"poly", "advance"}
    assert user.json("get", "poly")["checked_against"] == "file"


def test_the_tutorial_leads_to_the_files_of_its_example(
    user: User, installed: dict[str, str]
) -> None:
    follow(DOCS / "tutorial.md", {**user.environment, **installed})
    example = ROOT / "clients/examples/poly"
    for name in ("poly.cl", "reference.py", "app.cpp", "app.py"):
        assert Path(name).read_text() == (example / name).read_text()
    drafted, kept = (tomllib.loads((at / "poly.toml").read_text()) for at in (Path(), example))
    assert drafted == kept


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_snippets_for_clients_compile(language: str, installed: dict[str, str]) -> None:
    """But for Boost.Compute's, which is slow to compile. clients/examples has it whole."""
    snippets = [text for text in blocks(DOCS / "clients.md", language) if "boost" not in text]
    assert snippets
    for text in snippets:
        compile_fragment(language, text, installed)
