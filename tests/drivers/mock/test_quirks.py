"""Drivers with faults and limits that PoCL does not have."""

import pytest
from command_line import write_spec, write_twice


def timer_notes(result):
    return [note for note in result["notes"] if "host's clock" in note]


@pytest.mark.parametrize("fault", ["stuck", "slow", "instant", "absent"])
def test_without_a_working_timer_the_hosts_clock_is_used(user, change_driver, fault):
    change_driver(timer=fault)
    result = user.json("tune", write_twice(dummies=1))
    assert len(timer_notes(result)) == 1
    # No launch of 1024 groups is this quick, and each of these timers says that it is.
    assert result["time_us"] > 1


def test_a_working_timer_gets_no_note(user):
    assert timer_notes(user.json("tune", write_twice(dummies=1))) == []


def test_large_outputs_are_checked_where_kernels_take_smaller_groups_than_the_device(
    user, change_driver
):
    change_driver(gpu=1, kernel_group=64)
    result = user.json("tune", write_twice(dummies=1), "n=300001")
    assert {status: count for status, count in result["counts"].items() if count} == {
        "ok": 1,
        "wrong": 1,
    }


@pytest.mark.parametrize(
    ("kernel", "param", "nvidias", "portable"),
    [
        ("reduce", "finish", "last_group", "launch"),
        ("dot", "finish", "last_group", "launch"),
        ("random", "finish", "last_group", "launch"),
        ("scan", "method", "look_back", "two_pass"),
        ("sort", "method", "look_back", "counted"),
        ("sort", "match", "ballot", "masks"),
        ("spmv_csr", "load", "streaming", "cached"),
        ("spmv_csr", "method", "one_pass", "balanced"),
    ],
)
def test_nvidias_variants_need_nvidias_compiler(
    user, change_driver, kernel, param, nvidias, portable
):
    change_driver(gpu=1, vendor="NVIDIA Corporation", platform="NVIDIA CUDA")
    assert user.json("plan", kernel)["config"][param] == nvidias
    change_driver(gpu=1, vendor="NVIDIA", platform="rusticl")
    assert user.json("plan", kernel)["config"][param] == portable
    assert "is not allowed" in user.refusal("plan", kernel, "--set", f"{param}={nvidias}")


def test_tensor_cores_need_a_card_that_has_them_for_doubles(user, change_driver):
    plan = ("plan", "gemm", "dtype=double")
    change_driver(gpu=1, vendor="NVIDIA Corporation", platform="NVIDIA CUDA", major=9)
    assert user.json(*plan)["config"]["mma"] == "m16n8k8"
    assert user.json("plan", "gemm")["config"]["mma"] == "none"
    change_driver(gpu=1, vendor="NVIDIA Corporation", platform="NVIDIA CUDA", major=7)
    assert user.json(*plan)["config"]["mma"] == "none"
    assert "is not allowed" in user.refusal(*plan, "--set", "mma=m8n8k4")


def test_intels_cache_folder_exists_before_its_driver_looks(user):
    user.run("devices")
    assert (user.home / "cache/intel").is_dir()


def test_a_device_without_images_says_so(user, change_driver):
    spec = """
        [buffers]
        dst = { role = "out", image = [4], channels = "r", type = "float" }
        [[launch]]
        kernel = "paint"
        args = ["dst"]
        global = [4]
    """
    write_spec("kernel void paint(write_only image1d_t dst) {}", spec)
    change_driver(name="Plain", no_images=1)
    assert (
        user.refusal("tune", "k.toml") == "Plain has no images, and dst is one; use another device"
    )
