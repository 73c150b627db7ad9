"""Each mistake gets one message, with its cause and the likely fix."""

from pathlib import Path

import pytest
from command_line import write_twice


@pytest.fixture(scope="module")
def user(new_module_user):
    return new_module_user()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tnue", 'unknown command "tnue"; did you mean "tune"?'),
        ("tune reduce --bugdet 3", 'unknown option "--bugdet"; did you mean "--budget"?'),
        ("tune redcue", 'unknown kernel "redcue"; did you mean "reduce"?'),
        ("tune twice.cl", "`ktune init twice.cl`"),
        ("tune absent.toml", "absent.toml: No such file or directory"),
        ("tune broken.toml", 'broken.toml:4: unknown name "tbp"'),
        ("tune reduce m=4", 'no size or choice "m"; known: n, dtype'),
        ("tune reduce tpb=64", "tpb is a param of reduce, not a size"),
        ("tune reduce dtype=flaot", 'no choice "flaot"; did you mean "float"?'),
        ("tune reduce n=0", "n takes a whole number from 1"),
        ("tune reduce n=-5", "n takes a whole number from 1"),
        ("tune reduce n=1,000", "n takes a whole number from 1"),
        ("tune reduce n=2^70", "too large"),
        ("tune reduce n=1 n=2", "n is given more than once"),
        ("tune reduce 1000", "not of the form NAME=VALUE"),
        ("tune reduce n=2^40", "use smaller sizes"),
        ("tune reduce --device 99", 'unknown device "99"; the devices are 0'),
        ("tune twice.toml n=2", 'each breaks the constraint "tpb <= n"'),
        ("tune reduce --budget 1.5", "a number of Trials, or a time"),
        ("tune reduce --budget 3x", "a time such as"),
        ("tune reduce --in x=absent.npy", "there is no file absent.npy"),
        ("tune reduce --in x=twice.cl", "twice.cl: it is not a .npy file"),
        ("tune reduce --shard 3/2 --export a", "--shard takes I/N"),
        ("tune reduce --shard 1/2", "needs --export FILE"),
        ("tune reduce -- --gpus=1", "need --slurm N"),
        ("pin twice.toml --set tpb=7", "tpb has no value 7; known: 8, 4"),
        ("pin twice.toml --set tbp=4", 'did you mean "tpb"?'),
        ("watch 99", "`ktune jobs` lists them"),
        ("export -o absent/file", "cannot write absent/file"),
    ],
)
def test_a_mistake_is_named_in_one_line(user, line, message):
    Path("broken.toml").write_text(write_twice().read_text().replace("tpb <= n", "tbp <= n"))
    refusal = user.refusal(*line.split())
    assert message in refusal and "\n" not in refusal


def test_with_json_an_error_is_a_document_too(user):
    assert user.json("get", "redcue", status=2)["error"]["data"]["kind"] == "unknown_kernel"


def test_with_no_platform_the_message_says_what_to_install(new_user):
    user = new_user(OCL_ICD_VENDORS=str(Path.cwd()))
    assert "pocl-opencl-icd" in user.refusal("tune", "reduce", status=1)


def test_output_that_cannot_be_written_is_a_failure(user):
    with open("/dev/full", "w") as full:
        assert "No space left" in user.run("kernels", stdout=full, status=1)[1]
