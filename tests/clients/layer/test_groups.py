"""Kernels that hide their use of groups are never changed."""

import random
import shutil
from pathlib import Path

from under_layer import by_name, local_sizes, plain_output, program

# Each is a statement, with a harmless twin.
USES = [
    ("*y += get_local_id(0)", "*y += get_global_id(0)"),
    ("barrier(CLK_GLOBAL_MEM_FENCE)", "*y += 1"),
    ("*y += JOIN(get_lo, cal_id)(0)", "*y += JOIN(get_glo, bal_id)(0)"),
    ("*y += get_gro\\\nup_id(0)", "int work_group_start = 2; *y += work_group_start"),
]

# Each gives the lines to put ahead of the kernel, and the statement that stands for {use}.
BRANCHES = "#if {test}\n#define {name} {{ {use}; }}\n#else\n#define {name} {other}\n#endif"
HIDINGS = [
    ("#define {name}(unused) {{ {use}; }}", "{name}(0)"),
    ("void {name}(global int* y) {{ {use}; }}", "{name}(y)"),
    ("static void {name}_inner(global int* y) {{ {use}; }}", "JOIN({name}, _inner)(y)"),
    (BRANCHES.replace("{test}", "defined(M_PI_F) && __OPENCL_VERSION__ >= 110"), "{name}"),
    (BRANCHES.replace("{test}", "LEVEL * 2 == 6 && !defined cl_khr_not_on_any_device"), "{name}"),
]


def hiding_source(seed, count):
    """Kernels named `hidden_N` use groups, and `free_N` only name them where they do not count."""
    rng = random.Random(seed)
    header, source = ["#pragma once", "#define JOIN(a, b) a##b"], ['#include "hidings.h"']
    for number in range(count):
        is_free = number % 4 == 3
        use, other = rng.choice(USES)[:: -1 if is_free else 1]
        for depth, (ahead, call) in enumerate(rng.choices(HIDINGS, k=rng.randint(1, 3))):
            name = f"step_{number}_{depth}"
            header.append(ahead.format(name=name, use=use, other=other))
            use = call.format(name=name)
        kernel = f"{'free' if is_free else 'hidden'}_{number}"
        source.append(
            f"kernel void {kernel}(global int* y) {{ *(y += get_global_id(0)) = 1; {use}; }}"
        )
    Path("hidings.h").write_text("\n".join(header) + "\n")
    Path("kernels.cl").write_text("\n".join(source))


def test_no_kernel_that_hides_its_groups_is_changed_and_the_others_are(user):
    hiding_source(seed=5, count=12)
    words = program("each_kernel", "kernels.cl", "-I . -D LEVEL=3")
    kernels = by_name(user.json("capture", "--", *words))
    assert len(kernels) == 12
    for name, kernel in kernels.items():
        if name.startswith("free"):
            user.run("pin", kernel["spec"], "--set", "local_x=8")
        else:
            assert kernel["reason"].split()[2] in ("get_local_id", "barrier", "get_group_id"), name
    user.run("tune", "ktune-capture", "--budget", "0")
    sizes, out = local_sizes(user, words)
    assert sizes == {name: {(8 if name.startswith("free") else 4, 1, 1)} for name in kernels}
    assert out == plain_output(words)


def test_an_answer_outlasts_a_new_driver_only_if_that_has_the_same_extensions(user):
    Path("kernels.cl").write_text("""
        kernel void count(global int* y) {
        #ifdef cl_new_groups
            y[get_global_id(0)] = get_local_id(0);
        #else
            y[get_global_id(0)] = 1;
        #endif
        }""")
    words = program("each_kernel", "kernels.cl", "")
    user.run("pin", user.json("capture", "--", *words)["kernels"][0]["spec"], "--set", "local_x=8")
    mock = Path(shutil.which("ktune")).parents[1] / "test-bin/libmock_driver.so"

    def changed_under(**facts):
        # The first layer is the closest to the driver, and PyOpenCL's loader would pass it over.
        script = ["sh", "-c", 'OPENCL_LAYERS="$0:$OPENCL_LAYERS" exec "$@"', mock]
        result = user.json("exec", "--system-loader", "--", *script, *words, variables=facts)
        return result["kernels"][0]["changed"]

    assert changed_under(MOCK_DRIVER="99.1") == 1
    assert changed_under(MOCK_DRIVER="99.1", MOCK_EXTENSIONS="cl_new_groups") == 0
