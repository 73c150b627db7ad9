"""What `ktune capture` writes, and what it leaves out."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
import tomllib
from under_layer import by_name, plain_output, program


def read_spec(kernel):
    return tomllib.loads(Path(kernel["spec"]).read_text())


def data(kernel, file):
    return np.load(Path(kernel["spec"]).with_name(file))


def test_each_kind_of_argument_reaches_a_spec_that_gives_the_recorded_output(user):
    words = program("arguments")
    out, err = user.run("capture", "--json", "-o", "deep/specs", "--", *words)
    assert plain_output(words) in err
    kernels = by_name(json.loads(out))
    assert {name: kernel["reason"] for name, kernel in kernels.items()} == {
        "values": None,
        "twice": None,
        "sample": None,
        "mirror": "it uses local",
    }
    assert sum(kernel["share"] for kernel in kernels.values()) == pytest.approx(1)
    assert kernels["values"]["spec"] == "deep/specs/values/values.toml"

    spec = read_spec(kernels["values"])
    assert spec["options"] == ["-D TILE=16", "-D BIAS=0.5f"]
    assert spec["scalars"] == {
        "step": {"bytes": "030000000000803e"},
        "third": {"type": "float", "value": 0.33333334},
        "pair": {"type": "int2", "value": [4, -5]},
        "huge": {"bytes": "ff" * 8},
        "i_": {"type": "int", "value": -7},
    }
    assert spec["params"]["local_x"]["values"] == [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 48]
    assert spec["params"]["local_x"]["default"] == 0
    assert spec["launch"][0]["args"][:3] == ["y", "x", "null"]
    assert spec["launch"][0]["offset"] == [16]
    assert [buffer["role"] for buffer in spec["buffers"].values()] == ["inout", "in"]
    expected = np.arange(64) / 4 + (3 + 1 / 3 - 5 + 3 - 7 + 1 + 0.5)
    expected[:16] = 0
    np.testing.assert_allclose(data(kernels["values"], "y.expected.npy"), expected, atol=1e-5)

    spec = read_spec(kernels["twice"])
    assert spec["launch"][0]["args"] == ["y", "y"]
    assert spec["params"]["local_x"]["default"] == 4
    assert data(kernels["twice"], "y.npy").tolist() == list(range(512, 576))

    spec = read_spec(kernels["sample"])
    assert spec["samplers"]["edge"]["address"] == "clamp_to_edge"
    assert data(kernels["sample"], "picture.npy")[2, 3].tolist() == [76, 77, 78, 79]

    spec = read_spec(kernels["mirror"])
    assert "params" not in spec
    assert spec["launch"][0]["args"] == ["y", "local(64)"]
    assert spec["launch"][0]["local"] == [16]

    made = [Path("deep/specs"), *Path("deep/specs").rglob("*"), *user.home.glob("captured/**/*")]
    assert [path for path in made if path.stat().st_mode & 0o077] == []

    # The comments' recipe makes a param of the macro. That Config is not for `exec` to apply.
    path = Path(kernels["mirror"]["spec"])
    text = path.read_text()
    recipe = "tile = { values = [8, 16, 32], default = 16, define = false }"
    assert f'#     options = ["-D TILE={{tile}}"]\n#     [params]\n#     {recipe}\n' in text
    text = text.replace("TILE=16", "TILE={tile}").replace("local = [16]", 'local = ["tile"]')
    path.write_text(f"{text}[params]\n{recipe}\n")
    user.run("pin", path, "--set", "tile=8")
    applied = by_name(user.json("exec", "--", *words))
    assert applied["mirror"]["reason"] == "its Config is not a local size alone"

    again = user.text("capture", "-o", "deep/specs", "--kernel", "mirror", "--", *words)
    assert f"{path} has your edits, and was left as it is." in again
    assert "no: --kernel does not name it" in again
    assert recipe + "\n" in path.read_text().rpartition("[params]")[2]


def test_what_cannot_be_captured_is_named_and_the_program_runs_on_to_its_crash(user):
    words = program("awkward")
    crashed = 128 + signal.SIGABRT
    out, err = user.run("capture", "--json", "--max-mb", "1", "--", *words, status=crashed)
    printed = user.run("exec", "--", *words, status=crashed)[0]
    assert "linked" in printed and printed in err
    kernels = by_name(json.loads(out))

    marked = kernels.pop("address")
    assert marked["reason"].startswith("a replay did not give the recorded output: y[0] is ")
    assert "# CHECK: " in Path(marked["spec"]).read_text()
    assert "params" not in read_spec(marked)

    assert {name: kernel["reason"] for name, kernel in kernels.items() if not kernel["spec"]} == {
        "shared": "it takes shared virtual memory (SVM)",
        "gated": "it waits for a user event",
        "idle": "its first launches changed no byte, which checks nothing; --skip takes later ones",
        "large": "its data would pass the limit of 1 MiB; --max-mb raises that",
        "shifted": "two of its arguments overlap in part, and it writes to one",
        "linked": "it is linked from separate units",
    }
    tunable = {name: kernel["launches"] for name, kernel in kernels.items() if kernel["tunable"]}
    assert tunable == {"gated_once": 2, "threaded": 100, "of_child": 2, "late": 2}
    assert data(kernels["late"], "y.expected.npy").tolist() == [7] * 8
    assert sorted(path.name for path in Path("ktune-capture").iterdir()) == sorted(
        [*tunable, "address"]
    )


def test_skip_takes_a_later_launch_and_another_size_gets_another_folder(user):
    Path("factor.h").write_text("#define FACTOR 3\r\n")
    first = user.json("capture", "--skip", "2", "--", *program("ramp", 16))["kernels"][0]
    assert first["launches"] == 3
    assert data(first, "y.npy").tolist() == list(range(1, 49, 3))
    assert read_spec(first)["scalars"]["start"]["value"] == 2
    assert Path("ktune-capture/ramp/include/factor.h").read_text() == "#define FACTOR 3\n"

    words = ["--kernel", "ramp", "--kernel", "rump", "--", *program("ramp", 32)]
    out, err = user.run("capture", "--json", *words)
    assert json.loads(out)["kernels"][0]["spec"] == "ktune-capture/ramp-2/ramp-2.toml"
    assert 'no kernel "rump" was launched; did you mean "ramp"?' in err


def test_bad_words_are_refused_before_the_program_runs(user):
    Path("file").touch()
    touch = ["--", "touch", "ran"]
    assert (
        user.refusal("capture", "ls") == "put the program after --, as in `ktune capture -- ls ..`"
    )
    assert user.refusal("exec").startswith("put the program after --")
    assert (
        user.refusal("exec", "--", "./absent") == "cannot run ./absent: No such file or directory"
    )
    assert user.refusal("capture", "--budget", "5", *touch) == "--budget needs --tune"
    assert "--budget takes" in user.refusal("capture", "--tune", "--budget", "soon", *touch)
    assert "--max-mb takes a whole number from 1" in user.refusal("capture", "--max-mb=0", *touch)
    assert "file/specs" in user.refusal("capture", "-o", "file/specs", *touch)
    assert not Path("ran").exists()
