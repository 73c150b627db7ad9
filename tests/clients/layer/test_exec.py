"""What `ktune exec` changes, and how both commands run a program."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from under_layer import by_name, local_sizes, plain_output, program

SIZE = 1 << 20
ABSENT = "never loaded the OpenCL layer"


def test_a_kernel_that_gains_runs_with_its_tuned_local_size_and_no_other_does(user):
    Path("factor.h").write_text("#define FACTOR 3\n")
    words = program("ramp", SIZE)
    expected = plain_output(words)
    tuned = user.json("capture", "--tune", "--budget", "5", "--", *words)
    side = tuned["jobs"][0]["config"]["local_x"]
    assert tuned["gain"] > 1 and side != 1
    if side == 0:
        assert local_sizes(user, words)[0] != {"ramp": {(1, 1, 1)}}
        user.run("pin", "ktune-capture/ramp/ramp.toml", "--set", f"local_x={(side := 64)}")
    changed = {"ramp": {(side, 1, 1)}}, expected
    assert local_sizes(user, words) == changed

    user.run("stop")
    files = sorted([*Path().rglob("*"), *user.home.rglob("*")])
    assert local_sizes(user, words) == changed
    assert sorted([*Path().rglob("*"), *user.home.rglob("*")]) == files

    # The path of an include is no part of a program, and its text is.
    Path("moved").mkdir()
    os.chdir("moved")
    Path("factor.h").write_text("#define FACTOR 3\n")
    out, err = user.run("exec", "--report", "--", *words)
    assert out == expected
    assert re.search(rf"ramp +{SIZE} +3 +1 -> {side} ", err)
    assert "Changed 3 of 3 launches, which saved " in err
    assert local_sizes(user, program("ramp", SIZE // 2))[0] == {"ramp": {(1, 1, 1)}}
    Path("factor.h").write_text("#define FACTOR 4\n")
    assert local_sizes(user, words)[0] == {"ramp": {(1, 1, 1)}}
    assert user.json("status")["running"] is False


def test_a_cached_binary_gets_the_answer_of_its_source_unless_the_driver_refuses(user):
    Path("factor.h").write_text("#define FACTOR 3\n")
    words = program("ramp", 64, "kept.bin")
    expected = plain_output(words)
    unknown = user.json("capture", "--", *words)["kernels"][0]
    assert unknown["spec"] is None
    assert unknown["reason"].startswith("it came as a binary with no source; `ktune capture --reb")

    assert user.json("capture", "--rebuild", "--", *words)["kernels"][0]["tunable"]
    Path("factor.h").unlink()
    shutil.rmtree("ktune-capture")
    spec = user.json("capture", "--", *words)["kernels"][0]["spec"]
    user.run("pin", spec, "--set", "local_x=32")
    # PoCL's log of local sizes crashes on a program from a binary.
    out, err = user.run("exec", "--report", "--", *words)
    assert out == expected
    assert " 1 -> 32 " in err and "Changed 3 of 3 launches" in err

    small = {"POCL_MAX_WORK_GROUP_SIZE": "16"}
    out, err = user.run("exec", "--report", "--", *words, variables=small)
    assert out == expected
    assert "the driver refused the tuned local size\n\nChanged 0 of 3 launches.\n" in err


def test_the_program_keeps_its_descriptors_its_words_and_its_status(user):
    reading, writing = os.pipe()
    script = f'echo "$1" >/dev/fd/{writing}; read line; echo "$line"; exit 7'
    for command in ("exec", "capture"):
        words = [command, "--", "sh", "-c", script, "sh", "--json"]
        process = user.start(*words, stdin=subprocess.PIPE, pass_fds=[writing])
        out, err = process.communicate("typed\n")
        assert (process.returncode, os.read(reading, 100)) == (7, b"--json\n")
        assert out == "typed\n" + ("The program launched no kernel.\n" * (command == "capture"))
        assert f"sh {ABSENT}. Either it made no OpenCL call" in err


def test_a_signal_for_ktune_reaches_the_program(user):
    process = user.start("exec", "--", "sh", "-c", "echo ready; exec sleep 600")
    assert process.stdout.readline() == "ready\n"
    process.terminate()
    assert "ktune: sh died of signal 15 (Terminated)\n" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM


def test_nothing_is_loaded_into_a_program_without_opencl_or_into_a_worker(user):
    maps = user.text("exec", "--", "cat", "/proc/self/maps")
    assert "libc" in maps and not re.search("libktune|libOpenCL", maps)
    assert ABSENT in user.run("exec", "--", "ktune", "devices")[1]


def test_the_systems_loader_goes_in_front_of_one_without_layers(user):
    folder = Path("toolkit").absolute()
    folder.mkdir()
    system = plain_output(["cc", "-print-file-name=libOpenCL.so"]).strip()
    deaf = Path(system).read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_LAYERZ")
    for name in ("libOpenCL.so", "libOpenCL.so.1"):
        (folder / name).write_bytes(deaf)
    Path("linked.c").write_text(
        "int clGetPlatformIDs(unsigned, void*, unsigned*);\n"
        "int main(void) { unsigned count; return clGetPlatformIDs(0, 0, &count); }\n"
    )
    rpath = f"-Wl,--disable-new-dtags,-rpath,{folder}"
    plain_output(["cc", "linked.c", "-o", "linked", "-lOpenCL", rpath])
    assert user.run("exec", "--", "./linked")[1] == ""

    call = "from ctypes import *; CDLL('libOpenCL.so').clGetPlatformIDs(0, None, byref(c_uint()))"
    opens = ["--", sys.executable, "-c", call]
    assert user.run("exec", *opens)[1] == ""
    assert user.run("exec", *opens, variables={"LD_LIBRARY_PATH": str(folder)})[1] == ""

    # Behind a script, the program's own search path cannot be seen.
    script = ["--", "sh", "-c", "./linked"]
    assert "which --system-loader overrides" in user.run("exec", *script)[1]
    assert user.run("exec", "--system-loader", *script)[1] == ""


def test_ffmpeg_is_captured_tuned_and_run_again_with_equal_frames(user):
    def ffmpeg(picture):
        source = f"{picture}=size=32x24:rate=1,format=yuv444p"
        filters = "hwupload,avgblur_opencl,nlmeans_opencl=p=3:r=3,hwdownload,format=yuv444p"
        line = f"ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
            -f lavfi -i {source} -vf {filters} -frames:v 2 -f framemd5 -"
        return line.split()

    out = user.text("capture", "--tune", "--budget", "8", "--", *ffmpeg("testsrc"))
    assert out.startswith(plain_output(ffmpeg("testsrc")))
    assert "6 Specs in ktune-capture; 100.0% of the device time can be tuned." in out
    assert re.search(r"\n\w+ +[\d.]+% .*x  local_x=\d+", out)
    assert "skipped: the budget was spent" in out

    # PoCL gains nothing here, so a pin makes sure of a change.
    pinned = "ktune-capture/weight_accum/weight_accum.toml"
    user.run("pin", pinned, "--set", "local_x=4", "--set", "local_y=3")
    other = ffmpeg("testsrc2")
    sizes, frames = local_sizes(user, other)
    assert sizes["weight_accum"] == {(4, 3, 1)}
    assert frames == plain_output(other)
    assert by_name(user.json("exec", "--", *other))["weight_accum"]["changed"] == 12
