"""On Numba's simulator, where each CUDA thread is a Python thread, so blocks are small."""

import numpy as np
import pytest
from numba import cuda

import ktuned
from ktuned.numba import Kernel, vectorize

THREADS = [4, 2, 8]


def adder(step):
    """x += step. Blocks of 2 forget the last value, and blocks of 8 fail."""

    def add(x):
        i = cuda.grid(1)
        if cuda.blockDim.x == 8:
            raise RuntimeError("too wide")
        if i < x.size - (cuda.blockDim.x == 2):
            x[i] += step

    return cuda.jit(add)


def all_but_the_last(x):
    x[:-1] += 1


def statuses(kernel):
    trials = ktuned.trials(kernel.name, kernel.answer.json["problem"])
    return sorted((row["tpb_x"], row["status"], row["evidence"]) for row in trials)


def test_the_first_launch_tunes_on_copies_and_only_a_right_block_wins(daemon):
    kernel, x = Kernel(adder(1), threads=THREADS), cuda.to_device(np.zeros(7))
    kernel[7](x)
    assert list(x.copy_to_host()) == [1] * 7
    assert (kernel.answer["tpb_x"], kernel.answer.source) == (4, "tuned")
    wrong, right, failed = statuses(kernel)
    assert (wrong, right) == ((2, "wrong", "argument 1[6] is 0.0, not 1.0"), (4, "ok", None))
    assert failed[1] == "launch_failed" and "too wide" in failed[2]


def test_it_tunes_once_for_each_code_type_and_power_of_two(daemon):
    def tunings_after(step, x):
        Kernel(adder(step), threads=THREADS)[x.size](x)
        assert set(x) == {step}
        return len(ktuned.answers())

    assert tunings_after(1, np.zeros(7)) == 1
    first = ktuned.answers()
    assert tunings_after(1, np.zeros(5)) == 1
    assert ktuned.answers() == first
    assert tunings_after(1, np.zeros(9)) == 2
    assert tunings_after(1, np.zeros(7, np.int32)) == 3
    assert tunings_after(2, np.zeros(7)) == 4


def test_with_no_daemon_it_runs_the_snapshots_block_or_else_the_default(daemon, without_ktune):
    kernel, x = Kernel(adder(1), threads=THREADS, reference=all_but_the_last), np.zeros(7)
    kernel[7](x)
    daemon.stop()
    without_ktune()
    kernel.refresh()
    kernel[7](x)
    assert (list(x), kernel.answer.source) == ([2] * 6 + [0], "tuned")
    kernel[3](x[4:])
    assert (list(x[4:]), kernel.answer.error.kind) == ([3, 3, 1], "unavailable")


def test_a_reference_decides_what_is_right(daemon):
    kernel = Kernel(adder(1), threads=THREADS, reference=all_but_the_last)
    kernel[7](np.zeros(7))
    assert kernel.answer["tpb_x"] == 2
    with pytest.raises(ktuned.Error, match=r"its reference: argument 1\[0\] is 2.0, not 1.0"):
        Kernel(adder(2), threads=[4], reference=all_but_the_last)[7](np.zeros(7))


def test_a_launch_that_shows_nothing_is_not_tuned(daemon):
    with pytest.warns(UserWarning, match="changes no array"):
        Kernel(adder(0), threads=THREADS)[7](np.zeros(7))
    assert ktuned.answers() == []


def test_an_array_passed_twice_stays_one_array_in_three_dimensions(daemon):
    @cuda.jit
    def double(first, second):
        x, y, z = cuda.grid(3)
        if x < 3 and y < 2 and z < 1:
            first[z, y, x] += 1
            second[z, y, x] *= 2

    def expected(first, second):
        first[:] = 2

    cube = cuda.to_device(np.zeros((1, 2, 3)))
    Kernel(double, threads=[(2, 1, 1), (1, 2, 2)], reference=expected)[3, 2, 1](cube, cube)
    assert set(cube.copy_to_host().flat) == {2}


def blender(weight=10):
    @vectorize(["float32(float32, float32)", "int64(int32, int32)"], target="cuda", threads=[4, 2])
    def blend(a, b):
        return weight * a + b

    return blend


def test_vectorize_broadcasts_and_gives_arrays_of_its_arguments_kind(daemon):
    blend, a = blender(), np.arange(6, dtype=np.float32).reshape(2, 3)
    row, whole = np.float32([7, 8, 9]), np.int32([1, 2, 3, 4, 5])
    for arguments, want in [
        ((a, a[::-1]), 10 * a + a[::-1]),
        ((a.T, row[:, None]), 10 * a.T + row[:, None]),
        ((2, a), 20 + a),
        ((whole, np.int32(-1)), np.int64([9, 19, 29, 39, 49])),
        ((np.int32(1), np.int32(2)), np.int64([12])),
    ]:
        np.testing.assert_array_equal(blend(*arguments), want, strict=True)
        assert blend.answer.source == "tuned"
    for first, other in [(a, row), (np.asfortranarray(a), cuda.to_device(row))]:
        got = blend(cuda.to_device(first), other)
        np.testing.assert_array_equal(got.copy_to_host(), 10 * a + row, strict=True)
    assert (blend.__name__, blend(a[:0], row).shape) == ("blend", (0, 3))


def test_vectorize_fills_out_once_and_tunes_once_for_each_function(daemon):
    x, host = cuda.to_device(np.ones((2, 2), np.float32)), np.zeros((2, 2), np.float32)
    assert blender()(x, 1, out=x, stream=cuda.stream()) is x
    first = ktuned.answers()
    assert blender()(x, 2, out=host) is host
    assert (host.tolist(), ktuned.answers()) == ([[112, 112]] * 2, first)
    unchanging = blender(weight=1)
    unchanging(x, 0, out=x)
    assert (unchanging.answer.source, len(ktuned.answers())) == ("tuned", 2)


def test_misuse_of_vectorize_is_named():
    x = np.zeros((2, 3), np.float32)
    for misuse, reason in [
        (lambda: vectorize(target="cuda"), "needs signatures"),
        (lambda: vectorize("int32(int32)", target="cuda", cache=True), "does not take cache"),
        (lambda: blender()(x), r"blend takes \(float32, float32\) or .*, not \(float32\)"),
        (lambda: blender()(x, np.zeros(3)), r"not \(float32, float64\)"),
        (lambda: blender()(x, x.T), r"the shapes \(2, 3\), \(3, 2\) do not broadcast"),
        (lambda: blender()(x, x, out=x[0]), r"float32 with the shape \(2, 3\)"),
        (lambda: blender()(x, x, out=cuda.to_device(np.asfortranarray(x))), "in C order"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            misuse()


def test_misuse_is_named():
    for misuse, reason in [
        (lambda: Kernel(print), "not a @cuda.jit kernel"),
        (lambda: Kernel(adder(1), threads=[0]), "none of them empty"),
        (lambda: Kernel(adder(1))[1.5], "1 to 3 whole numbers"),
        (lambda: Kernel(adder(1), threads=[4])[2, 2](np.zeros(4)), "differ in dimensions"),
    ]:
        with pytest.raises(ktuned.InputError, match=reason):
            misuse()


@pytest.mark.parametrize("name", ["numba_pow.py", "numba_mandelbrot.py"])
def test_the_examples_tune_and_agree_with_the_cpu(run_example, name):
    assert "<Answer tuned tpb_x=" in run_example(name, "4")
