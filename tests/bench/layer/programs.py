"""Captures and tunes real programs, and times them on other input with and without `ktune exec`.

usage: programs.py [--small] [--rounds N] [--budget TIME] [ffmpeg] [images] [volumes] [launch]

`ktune`, `bench_launch` and `libbench_timer.so` must be in one folder of PATH.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

FILTERS = ["nlmeans", "unsharp", "avgblur", "convolution", "erosion", "sobel", "transpose"]
EXEC = ["ktune", "exec", "--"]


def ffmpeg(small, captured):
    size, frames = ("64x48", 2) if small else ("1920x1080", 3 if captured else 20)
    picture = "testsrc" if captured else "testsrc2"
    chain = ",".join(f"{name}_opencl" for name in FILTERS)
    return f"""ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl
        -f lavfi -i {picture}=size={size},format=yuv420p -frames:v {frames}
        -vf hwupload,{chain},hwdownload,format=yuv420p -f framecrc -""".split()


def pyclesperanto(shape, small, captured):
    if small:
        shape = re.sub(r"\d+", "16", shape)
    images = 2 if small or captured else 100
    script = Path(__file__).with_name("segment.py")
    return [sys.executable, script, shape, str(images), str(int(captured))]


PROGRAMS = {
    "ffmpeg": ffmpeg,
    "images": partial(pyclesperanto, "2048x2048"),
    "volumes": partial(pyclesperanto, "60x256x256"),
}


def run(words, **variables):
    start = time.perf_counter()
    ran = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    if ran.returncode != 0:
        sys.exit(f"{words} failed:\n{ran.stderr[-3000:]}")
    return ran, time.perf_counter() - start


def in_turns(words, rounds, **variables):
    """The runs without `exec` and with it. Each goes first in every other round."""
    runs = [], []
    for number in range(rounds):
        for side in (number % 2, 1 - number % 2):
            runs[side].append(run(EXEC * side + words, **variables))
    return runs


def compare(what, unit, plain, tuned):
    sides = [f"{median(each):.4g} ({min(each):.4g} to {max(each):.4g})" for each in (plain, tuned)]
    print(f"{what}: {sides[0]} -> {sides[1]} {unit}, {median(plain) / median(tuned):.3f}x")


def kernel_times_ms(ran):
    return {name: int(ns) / 1e6 for name, ns in re.findall(r"kernel_ns (\w+) (\d+)", ran.stderr)}


def measure(make_words, options, folder):
    words = ["ktune", "capture", "-o", folder, "--rebuild", "--tune", "--budget", options.budget]
    ran, seconds = run([*words, "--", *make_words(options.small, True)])
    print(ran.stdout[ran.stdout.find("kernel  ") :], f"capture and tuning took {seconds:.1f} s")

    words = make_words(options.small, False)
    print(run(["ktune", "exec", "--report", "--", *words])[0].stderr)
    timer = Path(shutil.which("ktune")).with_name("libbench_timer.so")
    timed = in_turns(words, options.rounds // 3, OPENCL_LAYERS=str(timer))
    times = [[kernel_times_ms(ran) for ran, _ in side] for side in timed]
    for kernel in times[0][0]:
        compare(f"  {kernel}", "ms", *([each[kernel] for each in side] for side in times))
    compare("all kernels", "ms", *([sum(each.values()) for each in side] for side in times))
    whole = in_turns(words, options.rounds)
    compare("whole run", "s", *([seconds for _, seconds in side] for side in whole))
    outputs = {ran.stdout for side in (*timed, *whole) for ran, _ in side}
    print("the outputs are", "identical\n" if len(outputs) == 1 else "DIFFERENT\n", flush=True)


def measure_launch(options, folder):
    captured = json.loads(
        run(["ktune", "capture", "--json", "-o", folder, "--", "bench_launch"])[0].stdout
    )
    run(["ktune", "pin", captured["kernels"][0]["spec"], "--set", "local_x=256"])
    print(run(["ktune", "exec", "--report", "--", "bench_launch"])[0].stderr)
    runs = in_turns(["bench_launch"], options.rounds)
    compare("one launch", "ns", *([float(ran.stdout) for ran, _ in side] for side in runs))
    runs = in_turns(["true"], 10 * options.rounds)
    compare("a run of true", "ms", *([1e3 * seconds for _, seconds in side] for side in runs))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--small", action="store_true", help="sizes for a CPU")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--budget", default="40s")
    parser.add_argument("programs", nargs="*", default=[*PROGRAMS, "launch"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["KTUNE_HOME"] = home
        try:
            print(run(["ktune", "devices"])[0].stdout)
            for name in options.programs:
                print(f"== {name}", flush=True)
                if name == "launch":
                    measure_launch(options, Path(home, name))
                else:
                    measure(PROGRAMS[name], options, Path(home, name))
        finally:
            run(["ktune", "stop"])


if __name__ == "__main__":
    main()
