import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import ktuned

X = np.random.default_rng(0).random(100, np.float32)
# The default, `slip=1`, is wrong. The params cause no build.
TWICE = {
    "code": """
        kernel void twice(global float* y, global const float* x, int shift) { // "\\ \x7f é
            y[get_global_id(0)] = 2 * x[get_global_id(0)] + shift;
        }""",
    "params": {"slip": (1, 0), "word": ["<b>&", 'it\'s "so"\n']},
    "launch": [{"kernel": "twice", "args": ["y", "x", "int(slip)"], "global": ["n"], "local": [1]}],
}
BUFFERS = {
    "x": {"role": "in", "type": np.float32, "size": "n", "range": [0, 9]},
    "y": {"role": "out", "type": "float", "size": "n"},
}


def test_a_spec_file_is_tuned_with_its_includes_and_data_and_then_served(scale_spec, capsys):
    np.save(scale_spec.parent / "x.npy", np.arange(100, dtype=np.uint32))
    text = scale_spec.read_text().replace('role = "in"', 'file = "x.npy", role = "in"')
    scale_spec.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    best = ktuned.tune(scale_spec)
    statuses = {row["tpb"]: row["status"] for row in ktuned.trials("scale")}
    assert statuses == {4: "wrong", 8: "ok", 16: "ok", 32: "build_failed"}
    assert (ktuned.get("scale"), best.source) == (best, "tuned")
    last, note = capsys.readouterr().err.splitlines()[-2:]
    assert note == f"note: {best.notes[0]}"
    assert last.startswith("scale [####################] 4 new Trials, best ")

    np.save("mine.npy", np.ones(100, np.uint32))
    own = ktuned.tune(str(scale_spec), data="ones", inputs={"x": "mine.npy"}, budget=1)
    assert (own.json["problem"]["data"], own.json["new_trials"]) == ("ones", 1)


def test_a_draft_with_open_questions_is_no_silent_success(scale_spec):
    scale_spec.write_text("# CHECK: is n right?\n" + scale_spec.read_text())
    with pytest.warns(UserWarning, match=r"scale\.toml:1: is n right\?"):
        ktuned.tune(scale_spec, budget=2, progress=False)


def test_an_interrupt_cancels_the_job_and_ends_the_bars_line(daemon, monkeypatch, capsys):
    write = sys.stderr.write

    def interrupt_a_redraw(text):
        write(text)
        if text.startswith("\r"):
            raise KeyboardInterrupt

    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "write", interrupt_a_redraw)
    with pytest.raises(KeyboardInterrupt):
        ktuned.tune("axpy", n=1000)
    assert [job["state"] for job in daemon.call("jobs")["jobs"]] == ["cancelled"]
    shown = capsys.readouterr().err
    assert shown.startswith("\raxpy [") and shown.endswith("\n")


def test_bad_input_is_named(daemon, scale_spec):
    (scale_spec.parent / "scale.cl").unlink()
    for kernel, options, reason in [
        ("absent.TOML", {}, "there is no file absent.TOML"),
        (scale_spec, {}, "scale.cl"),
        ("axpy", {"budgte": 3}, "budgte"),
        ("axpy", {"strategy": "modle"}, 'did you mean "model"'),
        ("axpy", {"data": "mine", "inputs": {"x": "absent.npy"}}, "absent.npy: No such file"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            ktuned.tune(kernel, **options)


def statuses(result):
    return {(row["slip"], row["status"]) for row in result.trials}


def test_a_dict_is_tuned_on_arrays_with_no_file_and_then_served_by_its_name(tmp_path):
    # The source says that y is of floats.
    best = ktuned.tune(TWICE, n=100, inputs={"x": X}, expect={"y": 2 * X.astype(float)})
    assert statuses(best) == {(1, "wrong"), (0, "ok")}
    assert (best["slip"], best.json["checked_against"]) == (0, "file")
    assert ktuned.get("twice", n=100) == best
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    again = ktuned.tune(TWICE, n=100, inputs={"x": X.copy()}, expect={"y": 2 * X})
    assert (again.json["new_trials"], len(again.trials)) == (0, 4)

    table = ElementTree.fromstring(f"<div>{best._repr_html_().replace('<br>', '')}</div>")
    rows = [[cell.text for cell in row] for row in table.iter("tr")]
    assert rows[0] == ["slip", "word", "status", "time_us", "evidence"]
    assert [row[2] for row in rows[1:]] == ["ok", "ok", "wrong", "wrong"]
    assert {row[1] for row in rows[1:]} == set(TWICE["params"]["word"])

    best.plot().save("plot.svg")
    marks = list(ElementTree.parse("plot.svg").iterfind("{*}circle"))
    assert [mark[0].text.endswith(" µs") for mark in marks] == [
        row["status"] == "ok" for row in best.trials
    ]
    timed = [
        (row["time_us"], mark)
        for row, mark in zip(best.trials, marks, strict=True)
        if row["time_us"]
    ]
    faster, slower = (float(mark.get("cy")) for _, mark in sorted(timed, key=lambda it: it[0]))
    assert faster >= slower

    # A size follows from an array, whose layout and precision do not matter.
    spec = TWICE | {"problem": {"n": 8}, "buffers": BUFFERS}
    half = ktuned.tune(
        spec, inputs={"x": X[::2].astype(">f4")}, expect={"y": 2.0 * X[::2].astype(float)}
    )
    assert (half.json["problem"], half["slip"]) == ({"n": 50}, 0)


def test_complex_arrays_are_vectors_of_two():
    pairs = {name: buffer | {"type": "float2"} for name, buffer in BUFFERS.items()}
    launch = TWICE["launch"][0] | {"global": ["2 * n"]}
    spec = TWICE | {"problem": {"n": 8}, "buffers": pairs, "launch": launch}
    waves = X.view(np.complex64)
    best = ktuned.tune(spec, inputs={"x": waves}, expect={"y": 2 * waves.astype(complex)})
    assert (best.json["problem"], statuses(best)) == ({"n": 50}, {(1, "wrong"), (0, "ok")})


def test_a_dict_with_a_host_script_serves_other_sizes():
    script = 'def reference(problem, x):\n    return {"y": 2 * x}'
    keys = {"host": "twice.py", "python": sys.executable, "files": {"twice.py": script}}
    ktuned.tune(TWICE | keys | {"buffers": BUFFERS}, n=100)
    nearby = ktuned.get("twice", n=150)
    assert (nearby.source, nearby["slip"]) == ("nearest", 0)


def test_arrays_for_a_name_or_a_file_are_kept_under_a_label_of_their_own(scale_spec):
    x = np.arange(30, dtype=np.uint32)
    best = ktuned.tune(scale_spec, inputs={"x": x}, expect={"y": range(1, 60, 2)}, budget=1)
    assert (best.json["problem"]["n"], best["tpb"]) == (30, 8)
    with pytest.raises(ktuned.Error, match=r"y\[0\] is 1, expected 2"):
        ktuned.tune("scale", inputs={"x": x}, expect={"y": 2 * x + 2}, budget=1)
    assert ktuned.get("scale", best.json["problem"]).source == "tuned"
    with pytest.raises(ktuned.InputError, match='scale has no output "x"'):
        ktuned.tune("scale", expect={"x": x})

    total = ktuned.tune(
        "reduce", inputs={"x": X}, expect={"result": [X.sum(dtype=float)]}, budget=1
    )
    assert total.json["checked_against"] == "file"


def test_a_range_gives_a_table_of_the_problems_that_were_tuned(capsys):
    spec = TWICE | {"buffers": BUFFERS, "params": {"slip": [0]}, "any_size": True}
    tuned = ktuned.tune(spec, n="2^4..2^9", budget=4)
    sizes = [answer.json["problem"]["n"] for answer in tuned]
    assert len(sizes) > 1
    assert sizes == sorted(sizes) == [row["n"] for row in tuned.table]
    assert sizes[0] >= 16 and sizes[-1] <= 512
    assert [ktuned.get("twice", n=n).time_us for n in sizes] == [it.time_us for it in tuned]
    assert f" new Trials, {len(sizes)} Problems\n" in capsys.readouterr().err
    heading, columns, *lines = repr(tuned).splitlines()
    assert heading.startswith("twice n=16..512 on ")
    assert columns.split() == ["n", "default_us", "tuned_us", "gain", "slip"]
    assert [int(line.split()[0]) for line in lines[: len(sizes)]] == sizes
    assert tuned._repr_html_().count("<tr>") == 1 + len(sizes)
    assert len(ElementTree.fromstring(tuned.plot().svg).findall("{*}circle")) == 2 * len(sizes)

    assert ktuned.tune("twice", n=range(16, 513), budget=1).json["problem"] == {"n": "16..512"}
    for options, reason in [
        ({"n": range(16, 513, 16)}, "must hold every size from its least to its most"),
        ({"n": range(9, 9)}, "must hold every size"),
        ({"n": "1..100", "inputs": {"x": X}}, "cannot be tuned over a range"),
        ({"n": "1..100", "budget": "5m"}, "give budget_s"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            ktuned.tune(spec, **options)


def test_a_fault_of_a_dict_is_named_by_its_keys(daemon):
    launch = TWICE["launch"][0]
    for keys, options, reason in [
        (
            {"launch": [launch | {"local": ["slipp"]}]},
            {},
            'spec["launch"][0]["local"]: unknown name',
        ),
        ({"prams": {"a": [1]}}, {}, 'spec["prams"]: unknown key'),
        ({"params": {"slip": [object]}}, {}, 'spec["params"]["slip"] must be a finite number'),
        ({"source": "k.cl"}, {}, 'spec["code"] is the text of a source, in place of'),
        ({"buffers": []}, {}, "the Spec's buffers must be a dict"),
        ({"name": "../a b"}, {}, 'spec["name"]: '),
        ({"files": {"a.h": b""}}, {}, 'spec["files"]["a.h"] must be a string or an array'),
        ({}, {"inputs": {"z": np.zeros(2, "f4,i4")}}, 'give spec["buffers"]["z"] a "type"'),
        ({}, {"inputs": [X]}, "inputs must be a dict"),
        ({}, {"inputs": {"x": None}}, "inputs['x'] must be an array of numbers"),
        ({}, {"inputs": {"x": X[1:]}}, 'spec["buffers"]["x"]: x.file.npy has 99 values'),
    ]:
        with pytest.raises(ktuned.InputError) as refusal:
            ktuned.tune(TWICE | {"buffers": BUFFERS} | keys, n=100, **options)
        assert str(refusal.value).startswith(reason)
