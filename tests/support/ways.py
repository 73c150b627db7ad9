"""A kernel whose Configs are wrong, and slow, just where a test says."""

from pathlib import Path

# Params and sizes are arguments, so nothing but an edit of the source causes a build.
SOURCE = """
kernel void plain(global int* y, global const int* x, int n) {{
    for (int i = 0; i < n; ++i) y[i] = 2 * x[i];
}}
kernel void ways(global int* y, global const int* x, int n, int w, int driver) {{
    volatile int wasted = 0;
    for (int i = 0; i < 400000 * ({slowness}); ++i) wasted += i;
    for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + (i == 0 && ({wrong}));
}}
"""
SPEC = """
name = "ways"
source = "ways.cl"
constraints = {constraints}
problem.n = 400
params.way = {ways}
buffers.x = {{ role = "in", type = "int", size = "n" }}
buffers.y = {{ role = "out", type = "int", size = "n" }}
{more}
[[launch]]
kernel = "ways"
args = ["y", "x", "int(n)", "int(way)", "int(-1)"]
groups = [1]
local = [1]
"""
REFERENCE = (
    'reference = [{ kernel = "plain", args = ["y", "x", "int(n)"], groups = [1], local = [1] }]\n'
)


def write_ways(
    wrong="0", ways=(0, 1, 2), slowness="2 - w", constraints=(), reference=True, more=""
):
    """`wrong` and `slowness` are C in `w` (the param `way`), `n` and `driver`."""
    Path("ways.cl").write_text(SOURCE.format(wrong=wrong, slowness=slowness))
    more = REFERENCE * reference + more
    Path("ways.toml").write_text(
        SPEC.format(constraints=list(constraints), ways=list(ways), more=more)
    )
    return "ways.toml"


def served(user, *words):
    """The source, and the value of `way`."""
    answer = user.json("get", *words)
    return answer["source"], answer["config"].get("way")


def tell_all(connection, study, times):
    """Tells each Trial of an open Study. A way whose time is None is wrong."""
    while "trial" in (asked := connection.call("study.ask", study=study)):
        time = times[asked["config"]["way"]]
        outcome = {"time_us": time} if time else {"status": "wrong"}
        connection.call("study.tell", study=study, trial=asked["trial"], **outcome)


def open_study(connection, ways=(0, 1, 2), n=1, **more):
    space = {} if "candidates" in more else {"params": {"way": list(ways)}}
    params = {"name": "study", "device": "card", "problem": {"n": n}, **space, **more}
    return connection.call("study.open", **params)["study"]


def run_study(connection, times, **more):
    study = open_study(connection, ways=times, **more)
    tell_all(connection, study, times)
    return connection.call("study.close", study=study)
