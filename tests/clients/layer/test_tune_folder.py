"""`ktune tune DIR` on Specs that no capture wrote."""

from pathlib import Path

from command_line import write_twice


def write_specs(folder):
    for name in ("first", "second", "third"):
        Path(folder, name).mkdir(parents=True)
        spec = write_twice(Path(folder, name), dummies=20)
        spec.write_text(spec.read_text().replace('name = "twice"', f'name = "{name}"'))
    Path(folder, "pyproject.toml").write_text("[project]\n")


def test_the_specs_share_one_budget_and_a_bad_one_stops_no_other(user):
    write_specs("specs")
    Path("specs/broken.toml").write_text("[[launch]]\n")
    jobs = user.json("tune", "specs", "--budget", "8", status=1)["jobs"]
    assert [(job["kernel"], job.get("new_trials"), job.get("state")) for job in jobs] == [
        ("broken", None, "failed"),
        ("first", 4, None),
        ("second", 4, None),
        ("third", None, "skipped"),
    ]
    assert user.json("get", "second")["source"] == "tuned"


def test_a_draft_among_them_is_named_first_and_last(user):
    Path("specs").mkdir()
    spec = write_twice(Path("specs"), dummies=1)
    spec.write_text("# CHECK: is n right?\n" + spec.read_text())
    out, err = user.run("tune", "specs", "--budget", "1")
    assert err.startswith("warning: the Spec has 1 CHECK line left")
    assert out.endswith(f"write the Spec.\n  - {spec.name}:1: is n right?\n")


def test_a_kernels_name_goes_before_a_folder_of_that_name(user):
    Path("axpy").mkdir()
    assert user.json("tune", "axpy", "n=64", "--budget", "1")["kernel"] == "axpy"
    assert user.refusal("tune", "axpy/").startswith("there is no Spec under axpy/;")
    assert user.refusal("tune", "axpy/", "--detach") == "--detach does not go with a folder"
    assert user.refusal("tune", "axpy/", "n=8").endswith("name one Spec to give it n=8")
