from pathlib import Path

from command_line import write_twice

SCALE = """
__kernel void axpy(__global float* y, __global const float* x, float a, int n) {
    const int i = get_group_id(0) * block_size_x + get_local_id(0);
    if (i < n) y[i] += a * x[i];
}
"""


def test_the_spec_that_init_writes_tunes_as_it_stands(user):
    Path("my kernel.cl").write_text(SCALE)
    assert user.text("init", "my kernel.cl").endswith("Next: ktune tune 'my kernel.toml'\n")
    answer = user.json("tune", "my kernel.toml", "n=1001", "--budget", "2")
    assert (answer["kernel"], answer["source"]) == ("my_axpy", "tuned")
    assert answer["counts"]["ok"] == 2
    assert list(answer["config"]) == ["block_size_x"]


def test_init_replaces_a_file_only_when_told_to(user):
    Path("k.cl").write_text(SCALE)
    Path("k.toml").write_text("mine")
    assert "--force" in user.refusal("init", "k.cl")
    assert "is a Spec already" in user.refusal("init", "k.toml", "--force")
    assert 'did you mean "axpy"?' in user.refusal("init", "k.cl", "--force", "--kernel", "axpi")
    assert Path("k.toml").read_text() == "mine"
    assert user.json("init", "k.cl", "--force")["check"] == []
    assert 'kernel = "axpy"' in Path("k.toml").read_text()


def test_plan_needs_no_daemon(user):
    spec = write_twice()
    planned = user.json("plan", spec, "n=5", "--set", "dummy=2")
    assert planned["config"] == {"tpb": 4, "dummy": 2}
    assert planned["plan"]["programs"][0]["defines"] == {"tpb": "4"}
    assert "twice(y, x), global 5, local 1\n" in user.text("plan", spec, "n=5")
    assert user.refusal("plan", spec, "n=5", "--set", "tpb=8") == (
        'dummy=0 tpb=8 is not allowed: it breaks the constraint "tpb <= n" (n=5 tpb=8)'
    )
    assert not (user.home / "ktuned.sock").exists()
