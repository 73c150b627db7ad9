import sys

import numpy as np
import pytest

import ktuned


def test_a_spec_file_is_tuned_with_its_includes_and_data_and_then_served(scale_spec, capsys):
    np.save(scale_spec.parent / "x.npy", np.arange(100, dtype=np.uint32))
    text = scale_spec.read_text().replace('role = "in"', 'file = "x.npy", role = "in"')
    scale_spec.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    best = ktuned.tune(scale_spec)
    statuses = {row["tpb"]: row["status"] for row in ktuned.trials("scale")}
    assert statuses == {4: "wrong", 8: "ok", 16: "ok", 32: "build_failed"}
    assert (ktuned.get("scale"), best.source) == (best, "tuned")
    last = capsys.readouterr().err.splitlines()[-1]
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
