"""A program that has only its bundle."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import built_for_tests
from programs import PROGRAMS, ask_program, mark_of, run_program
from ways import write_ways

NEAR = {"kernel": "ways", "problem": {"n": 777}}
CUT = "the bundle is cut short; copy or export it again"
DAMAGED = "the bundle is damaged or was edited; copy or export it again"


@pytest.fixture(scope="module")
def bundle(new_module_user, tmp_path_factory):
    """The files of its Specs are gone, and so are the daemon's copies."""
    maker, folder = new_module_user(), tmp_path_factory.mktemp("bundle")
    (folder / "spec").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder / "spec")
        maker.run("tune", write_ways())
        maker.run("pin", "axpy", "n=5", "tpb=64")
        np.save("table.npy", np.arange(4, dtype=np.int32))
        table = 'buffers.table = { role = "in", type = "int", size = 4, file = "table.npy" }'
        spec = Path(write_ways(more=table))
        spec.write_text(spec.read_text().replace('name = "ways"', 'name = "with_data"'))
        maker.run("pin", spec, "way=1")
        told = maker.run("export", "ways", spec, "--format", "bundle", "-o", folder / "app.ktune")
    assert told[1].endswith("app.ktune, with 2 Answers of 2 kernels.\n")
    maker.run("stop")
    shutil.rmtree(folder / "spec")
    shutil.rmtree(maker.home / "data")
    return folder / "app.ktune"


def test_the_guard_of_these_tests_sees_a_process_start():
    alone = built_for_tests() / "alone"
    assert subprocess.run([alone, "sh", "-c", "/bin/true; :"]).returncode == -signal.SIGSYS


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_kernel_runs_at_an_untuned_size_and_starts_no_process(user, bundle, language, tmp_path):
    def run(*words, n=777, alone=True, **variables):
        variables |= {"POCL_CACHE_DIR": tmp_path / "pocl", "PYOPENCL_NO_CACHE": "1"}
        done = run_program(user, language, "run", *words, given=str(n), alone=alone, **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    # PoCL itself runs a linker, for a program that is not in its cache.
    assert run("path", bundle, alone=False) == ["nearest", "2", str(777 * 776)]
    assert run("memory", bundle) == ["nearest", "2", str(777 * 776)]
    assert run(n=9000, KTUNE_SNAPSHOT=bundle) == ["default", "0", str(9000 * 8999)]
    assert {file.name for file in user.home.iterdir()} <= {"ktuned.toml", "cache"}


def test_a_spec_needs_none_of_its_data_files(user, bundle):
    words = ("get", "with_data", "--format", "defines")
    assert user.run(*words, variables={"KTUNE_SNAPSHOT": bundle}) == ("-D way=1\n", "")
    assert user.json("get", "with_data", "n=7", variables={"KTUNE_SNAPSHOT": bundle})["config"] == {
        "way": 0
    }


def test_it_holds_only_the_kernels_that_are_named(user, bundle):
    assert "axpy" not in bundle.read_text()
    err = user.run("get", "wayz", variables={"KTUNE_SNAPSHOT": bundle}, status=2)[1]
    assert f'{bundle}: unknown kernel "wayz"; did you mean "ways"?' in err


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_kernel_names_the_bundle_that_lacks_its_spec(user, bundle, language):
    Path("cut.ktune").write_bytes(bundle.read_bytes()[:-100])
    done = run_program(user, language, "run", given="7", KTUNE_SNAPSHOT="cut.ktune")
    assert done.returncode == 1 and f"cut.ktune: {CUT}" in done.stderr
    assert not (user.home / "ktuned.log").exists()


def test_plan_takes_a_spec_from_the_bundle(user, bundle):
    planned = user.json("plan", "with_data", variables={"KTUNE_SNAPSHOT": bundle})
    assert "table" in [buffer["name"] for buffer in planned["plan"]["buffers"]]
    assert not (user.home / "ktuned.log").exists()


@pytest.mark.parametrize("language", PROGRAMS)
def test_another_model_of_device_runs_the_default(user, bundle, language):
    other = {"POCL_DEVICES": "basic", "PYOPENCL_NO_CACHE": "1"}
    done = run_program(user, language, "run", "path", bundle, given="400", **other)
    assert done.stdout.split() == ["default", "0", str(400 * 399)], done.stderr


def test_export_says_what_it_cannot_bundle(user):
    export = ("export", "--format", "bundle")
    assert user.refusal(*export).startswith("there is no Answer to export")
    assert user.refusal(*export, "axpy", "n=5").endswith("kernels; leave out n=5")
    assert user.refusal(*export, "-o", "app.gz").startswith("libktune cannot read a gzipped")
    assert user.refusal(*export, "axpi").startswith('unknown kernel "axpi"')
    user.run("pin", "reduce", "n=5", "tpb=64")
    assert user.run(*export, "axpy", "reduce", "-o", "app.ktune")[1].splitlines() == [
        "warning: axpy has no Answer, so it will run its default Config",
        "Wrote app.ktune, with 1 Answer of 2 kernels.",
    ]


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda text: text[:40], CUT),
        (lambda text: text[: text.rindex(b"\nend") + 1], CUT),
        (lambda text: text[:-9], CUT),
        (lambda text: text.replace(b'{"way":2}', b'{"way":1}'), DAMAGED),
        (lambda text: text.replace(b"2 * x", b"3 * x"), DAMAGED),
        (lambda text: text.replace(b'"bundle":1', b'"bundle":2'), "written by a newer ktune"),
        (lambda text: b"", "not a ktune snapshot"),
    ],
)
def test_a_bundle_that_cannot_be_used_says_why(user, bundle, spoil, fault):
    Path("bad.ktune").write_bytes(spoil(bundle.read_bytes()))
    for language in PROGRAMS:
        done = run_program(user, language, "ask", "path", "bad.ktune")
        assert done.returncode == 1 and done.stderr.startswith(f"bad.ktune: {fault}")
    frozen = {"KTUNE_SNAPSHOT": "bad.ktune"}
    assert f"bad.ktune: {fault}" in user.run("get", "axpy", variables=frozen, status=2)[1]
    assert ask_program(user, "C++", [NEAR], **frozen) == [{"config": {}, "source": "default"}]


@pytest.mark.parametrize("language", PROGRAMS)
def test_line_ends_a_bom_and_a_closing_zero_change_nothing(user, bundle, language):
    changed = b"\xef\xbb\xbf" + bundle.read_bytes().replace(b"\n", b"\r\n\r\n") + b"\0"
    Path("changed.ktune").write_bytes(changed)
    [answer] = ask_program(user, language, [NEAR], "memory", "changed.ktune")
    assert (answer["source"], answer["config"]) == ("nearest", {"way": 2})


def test_get_repeats_a_copied_snapshot_and_gives_the_default_on_a_miss(user, new_user):
    spec = write_ways()
    user.run("pin", spec, "n=40", "way=1")
    shutil.copy(user.home / "snapshot.jsonl", "frozen")
    user.run("pin", spec, "n=40", "way=2")
    other = new_user(KTUNE_SNAPSHOT="frozen")
    assert other.run("get", "ways", "n=40", "--format", "env") == ("way=1\n", "")
    out, err = other.run("get", spec, "n=41", "--format", "defines")
    assert (out, " ".join(err.split())) == (
        "-D way=0\n",
        "warning: This is the default Config (frozen: no exact match).",
    )
    assert other.json("get", "axpy")["source"] == "default"
    assert other.refusal("get", "ways", "n=41").endswith("name its .toml file")
    assert other.refusal("get", spec, "m=1").startswith('ways has no size or choice "m"')
    assert not (other.home / "ktuned.sock").exists()


def test_a_snapshot_reads_only_the_facts_that_were_written_with_it(user):
    def source(name):
        variables = {"KTUNE_SNAPSHOT": name}
        return [user.json("get", "axpy", f"n={n}", variables=variables)["source"] for n in (5, 6)]

    def copy(name):
        shutil.copy(user.home / "snapshot.jsonl", name)
        shutil.copy(user.home / "snapshot.jsonl.facts", f"{name}.facts")

    user.run("pin", "axpy", "n=5", "tpb=64")
    copy("early")
    user.run("pin", "axpy", "n=6", "tpb=64")
    copy("late")
    early, late = (Path(f"{name}.facts").read_text() for name in ("early", "late"))
    assert late.startswith(early) and len(late) - len(early) < 1000
    Path("early.facts").write_text(late)
    assert source("early") == ["pinned", "default"]

    # With no lines of its own, whatever a snapshot serves comes from its facts.
    head = json.loads(Path("late").read_text().splitlines()[0])
    for facts, change, expected in [
        (late + 'later_type\t"axpy"\t1\n', {}, "pinned"),
        (late.replace('"tpb":64', '"tpb":32'), head["facts"], "default"),
        (late, {"version": 2}, "default"),
        (late[:-1], head["facts"], "default"),
        (late.replace('\t{"', '\t["'), {}, "default"),
        (late.replace('"tpb":64', '"tpb":'), {}, "default"),
    ]:
        mark = head["facts"] | mark_of(facts.encode()) | change
        Path("late").write_text(json.dumps(head | {"facts": mark}))
        Path("late.facts").write_text(facts)
        assert source("late") == [expected] * 2, change
