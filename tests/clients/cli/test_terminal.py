"""What a person sees on a terminal, and what a pipe gets in its place."""

import re
import unicodedata

import pytest
from command_line import write_twice
from studies import import_upset, run_study

LONG_NAME = "a_kernel_whose_name_goes_on_" + "and_on_" * 4 + "for_ever"
ENDLESS = "start_" + "of_a_mangled_name_" * 5 + "end"
CARD = "Maker Graphics Accelerator 9000 Workstation Edition with 96 GB of Memory (revision B)"
KNOBS = {f"knob_{letter}": [1] for letter in "abcdefghij"}
# Three characters of two columns, and one with an accent of none.
WIDE_VALUES = ["行列積", "e\u0301", "plain"]


@pytest.fixture(scope="module")
def crowded(new_module_user, tmp_path_factory):
    user = new_module_user()
    folder = tmp_path_factory.mktemp("crowded")
    spec = write_twice(folder, dummies=1)
    knobs = "".join(f"{name} = {{ values = [1], define = false }}\n" for name in KNOBS)
    text = spec.read_text().replace('name = "twice"', f'name = "{LONG_NAME}"')
    spec.write_text(text.replace("[params]\n", "[params]\n" + knobs))
    user.tuning = user.screen("tune", spec)
    for kernel in "gemm", "spmv_csr":
        user.run("pin", kernel)
    user.run("cancel", user.json("tune", "spmv_csr", "m=8", "--detach")["job"])

    def timed(config):
        return {"time_us": 64 / config["tpb"] + WIDE_VALUES.index(config.get("mode", "行列積"))}

    run_study(user, timed, name="knobs", device=CARD, params={"tpb": [1, 2], **KNOBS})
    problem = {"形": "正方形の行列", "幅": 1000000, "高さ": 1000000}
    params = {"mode": WIDE_VALUES, "tpb": [1, 2]}
    run_study(user, timed, name="畳み込み", device="加速器", problem=problem, params=params)
    user.export = folder / "all.json"
    user.run("export", "-o", user.export)
    return user


def width(text):
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def too_long(text, columns=80):
    return [line for line in text.splitlines() if width(line) > columns]


@pytest.mark.parametrize(
    "command",
    [
        *["list", "jobs", "kernels", "kernels gemm", "devices", "watch 1", "import"],
        *["get gemm", "plan spmv_csr", f"show {LONG_NAME}", "show knobs --device Maker"],
    ],
)
def test_a_terminal_gets_each_word_whole_within_80_columns(crowded, command):
    words = command.split() + [crowded.export] * (command == "import")
    whole = crowded.screen(*words, "--wide")
    assert too_long(whole + crowded.screen(*words)) == []
    headings = {"device", "Config", "Problem", "best"}
    assert set(crowded.text(*words, "--wide").split()) - set(whole.split()) <= headings


def test_tuning_errors_and_help_fit_too(crowded):
    assert "Took" in crowded.tuning
    shown = crowded.tuning + crowded.screen("get", "gemm", "colour=red", status=2)
    for name in re.findall(r"^  (\w+) ", crowded.text("--help"), re.MULTILINE):
        shown += crowded.text(name, "--help")
    assert too_long(shown + crowded.screen("doctor") + crowded.screen("--help")) == []


@pytest.mark.parametrize("columns", [20, 33, 50, 120])
def test_tables_fit_other_widths(crowded, columns):
    shown = "".join(crowded.screen(command, columns=columns) for command in ("kernels", "status"))
    shown += crowded.screen("list", "knobs", columns=columns)
    assert too_long(shown, columns) == []


def test_a_long_config_is_told_by_what_differs_from_the_default(crowded):
    whole = " ".join(f"{name}=1" for name in KNOBS) + " tpb=2"
    for words in ("list", "knobs"), ("show", "knobs", "--device", "Maker"):
        assert "default but tpb=2" in crowded.screen(*words)
        for text in crowded.text(*words), crowded.screen(*words, "--wide", columns=200):
            assert whole in text and "default but" not in text
    assert re.search(r"^  tuned .*s  default$", crowded.tuning, re.MULTILINE)
    assert "mode=行列積 tpb=2" in crowded.screen("list", "畳み込み")


def test_a_pipe_gets_each_row_on_one_line_and_a_terminal_each_device_once(crowded):
    heading, *rows = crowded.text("jobs").splitlines()
    assert heading.split() == ["Job", "state", "kernel", "Problem", "Trials", "best", "device"]
    device = crowded.json("jobs")["jobs"][0]["device"]["name"]
    assert [device in row for row in rows] == [True, True]
    assert " ".join(crowded.screen("jobs").split()).count(device) == 1


def test_columns_line_up_after_wide_characters(crowded):
    _, heading, row = crowded.screen("list", "畳み込み", columns=120).splitlines()
    assert width(heading.partition("Config")[0]) == width(row.partition("mode=")[0])
    shown = crowded.screen("show", "畳み込み", "--device", "加速器")
    heat_map = shown.split("\n\n")[1].splitlines()[1:]
    assert len(heat_map) == 4 and len(set(map(width, heat_map))) == 1


def test_a_word_that_no_line_can_hold_loses_its_middle_unless_all_is_asked_for(user):
    run_study(user, lambda _: {"time_us": 1}, name=ENDLESS, params={"tpb": [1]})
    shown = user.screen("list")
    assert too_long(shown) == []
    assert re.search(r"^  start_\w+…\w+_end$", shown, re.MULTILINE)
    assert ENDLESS in user.screen("list", "--wide")


def test_best_is_what_is_served_though_another_trial_was_faster(user):
    assert re.search(r" best +Config\n.* 150 µs +tpb=2\n", import_upset(user))

    def shown():
        parts = user.text("show", "upset", "--device", "card").split("\n\n")
        return [[" ".join(line.split()) for line in part.splitlines()] for part in parts]

    _, heat_map, _, trials, race, answer = shown()
    assert heat_map == ["tpb", "1 1.00", "2 best", "4 4.00"]
    assert trials[2:] == ["1 100 µs tpb=1", "2 200 µs tpb=2 default, served", "3 400 µs tpb=4"]
    assert race[2:] == ["1 150 µs tpb=2 default, served", "2 160 µs tpb=1"]
    assert answer[2:] == [
        "Config tpb=2",
        "source tuned",
        "time 150 µs, checked against the reference",
    ]

    user.run("pin", "upset", "--device", "card", "--set", "tpb=4")
    _, heat_map, *_, answer = shown()
    assert heat_map == ["tpb", "1 1.00", "2 2.00", "4 pin"]
    assert answer[2:] == ["Config tpb=4", "source pinned, by hand"]
