"""`ktuned.tune` in a real Jupyter kernel."""

import os
import subprocess
from pathlib import Path

from jupyter_client.manager import run_kernel

CELL = """
import ktuned
best = ktuned.tune("reduce", n=1000, budget=4)
display(best.plot())
best
"""


def test_a_cell_gets_one_bar_that_is_redrawn_and_a_plot_and_a_table(tmp_path):
    environment = os.environ | {
        "KTUNE_HOME": str(tmp_path / "home"),
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "PYTHONPATH": str(Path(__file__).parents[2] / "clients/python"),
    }
    messages = []
    try:
        with run_kernel(env=environment, stderr=subprocess.DEVNULL) as notebook:
            notebook.execute_interactive(CELL, output_hook=messages.append, timeout=300)
    finally:
        subprocess.run(["ktune", "stop"], env=environment, check=False)
    outputs = [(each["msg_type"], each["content"]) for each in messages]
    assert not [content for kind, content in outputs if kind in ("stream", "error")]
    bar, *redraws, plot, table = [content for _, content in outputs if "data" in content]
    assert {each["transient"]["display_id"] for each in redraws} == {bar["transient"]["display_id"]}
    assert '<progress value="1.000"></progress> 4 new Trials' in redraws[-1]["data"]["text/html"]
    assert plot["data"]["image/svg+xml"].count("<circle") == 4
    assert table["data"]["text/html"].count("<tr>") == 5
