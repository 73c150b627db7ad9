"""`ktune run` gives what NumPy gives, on data that the built-ins' own fills never make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

each_size = pytest.mark.parametrize("n", [1, 1000, 1000003])


def assert_close(got, want):
    assert_allclose(got, want, rtol=1e-5, atol=1e-6)


@each_size
@pytest.mark.parametrize(
    ("kernel", "inputs", "output", "formula"),
    [
        ("copy", "x", "y", lambda x: x),
        ("axpy", "xy", "y", lambda x, y: 0.5 * x + y),
        ("add", "ab", "c", np.add),
        ("pow", "ab", "c", np.power),
        ("triad", "abcd", "a", lambda a, b, c, d: a + b + c * d),
        ("muldiv", "abcd", "out", lambda a, b, c, d: a * b + c / d),
        ("reduce", "x", "result", np.sum),
        ("dot", "xy", "result", np.dot),
        ("scan", "x", "y", np.cumsum),
    ],
)
def test_a_formula_of_whole_arrays(run, floats, n, kernel, inputs, output, formula):
    arrays = {name: floats(n, low=0.1, high=2) for name in inputs}
    want = formula(*(array.astype("f8") for array in arrays.values()))
    assert_close(run(kernel, **arrays)[output], want)


@pytest.mark.parametrize(("op", "sign"), [("min", 1), ("max", -1)])
def test_an_extreme_need_not_lie_across_zero_and_a_nan_wins(run, floats, op, sign):
    x = sign * floats(100003, low=5, high=9)
    assert run("reduce", f"op={op}", x=x)["result"] == getattr(np, op)(x)
    x[777] = np.nan
    assert np.isnan(run("reduce", f"op={op}", x=x)["result"])


@pytest.mark.parametrize(
    ("kernel", "inputs"),
    [
        ("reduce", "x"),
        ("dot", "xy"),
        ("triad", "abcd"),
        ("muldiv", "abcd"),
        ("stencil", "x"),
        ("moving_average", "x"),
    ],
)
def test_large_terms_that_cancel_do_not_make_a_right_config_wrong(
    ktune_json, floats, kernel, inputs
):
    arrays = {name: floats(100003) * 1e6 for name in inputs}
    if kernel == "muldiv":
        arrays["d"] /= 1e12
    if kernel == "triad":
        arrays["d"] /= 1e6
    assert ktune_json("tune", kernel, "--budget", "1", **arrays)["counts"]["ok"] == 1


def test_pow_has_the_special_cases_of_c(run):
    special = np.array([0, -0.0, 1, -1, 0.5, -2, 3, 200, 1e-30, np.inf, -np.inf, np.nan], "f4")
    # Whole vectors of each pair, so that no other pair decides its path.
    a, b = (np.repeat(grid.ravel(), 16) for grid in np.meshgrid(special, special))
    with np.errstate(all="ignore"):
        want = np.power(a.astype("f8"), b).astype("f4")
    got = run("pow", a=a, b=b)["c"]
    assert_allclose(got, want, rtol=2e-6)
    assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def test_a_sum_of_ints_wraps_around(run):
    x = np.full(1001, 2**30 + 1, "i4")
    assert run("reduce", "dtype=int", x=x)["result"] == x.sum(dtype="i4")


@each_size
def test_stencil_is_a_convolution_with_clamped_ends(run, floats, n):
    x, weights = floats(n), floats(21) / 4
    want = np.convolve(np.pad(x.astype("f8"), 10, "edge"), weights, "valid")
    assert_close(run("stencil", x=x, weights=weights)["y"], want)


def moving_average(x, window, after=0):
    sums = np.concatenate([[0], np.cumsum(x, dtype=np.longdouble)])
    ends = np.arange(1, len(x) + 1) + after
    starts, ends = np.maximum(ends - window, 0), np.minimum(ends, len(x))
    return ((sums[ends] - sums[starts]) / (ends - starts)).astype("f8")


@pytest.mark.parametrize(
    ("n", "window"), [(7, 21), (1024, 21), (1024, 4), (3001, 5000), (30011, 65), (1000, 2**63 - 1)]
)
def test_a_centered_window_is_cut_short_at_both_ends(run, floats, n, window):
    x = floats(n)
    got = run("moving_average", f"window={window}", "align=centered", x=x)["y"]
    assert_close(got, moving_average(x, window, (window - 1) // 2))
    if window <= n:
        ones = np.ones(window)
        assert_close(got, np.convolve(x, ones, "same") / np.convolve(np.ones(n), ones, "same"))


@each_size
@pytest.mark.parametrize("window", [21, 5000])
def test_moving_average_stays_accurate_far_from_zero(run, floats, n, window):
    # Prefix sums of these reach 1e9, where floats are 64 apart.
    x = floats(n, low=999, high=1001)
    got = run("moving_average", f"window={window}", x=x)["y"]
    assert_allclose(got, moving_average(x, window), rtol=1e-6)


@pytest.mark.parametrize("window", [21, 5000])
def test_moving_average_forgets_a_huge_value_once_it_has_left_the_window(run, floats, window):
    x = floats(20000)
    want = moving_average(x, window)
    x[100] = 1e30
    got = run("moving_average", f"window={window}", x=x)["y"]
    assert_close(got[100 + window :], want[100 + window :])


@each_size
def test_sort(run, n):
    keys = np.random.default_rng(n).integers(0, 2**32, n, "u4")
    assert_array_equal(run("sort", keys=keys)["sorted"], np.sort(keys))


@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_sort_keeps_every_bit_and_puts_minus_zero_first_and_nans_last(run, dtype):
    bits = f"u{dtype[1]}"
    keys = np.random.default_rng(1).integers(0, np.iinfo(bits).max, 70001, bits).view(dtype)
    if dtype != "i4":
        keys[:8] = [0.0, -0.0, 0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf]
    got = run("sort", keys=keys)["sorted"]
    assert_array_equal(got, np.sort(keys))
    assert_array_equal(np.sort(got.view(bits)), np.sort(keys.view(bits)))
    assert list(np.signbit(got[got == 0])) == ([] if dtype == "i4" else [True, True, False, False])


@pytest.mark.parametrize(("dtype", "mode"), [("u4", "exclusive"), ("u8", "inclusive")])
def test_unsigned_prefix_sums_wrap_around(run, dtype, mode):
    x = np.random.default_rng(1).integers(0, np.iinfo(dtype).max, 200003, dtype)
    want = np.cumsum(x, dtype=dtype) - (x if mode == "exclusive" else 0)
    assert_array_equal(run("scan", f"mode={mode}", x=x)["y"], want)


@each_size
def test_spmv_csr_takes_any_matrix(run, floats, n):
    generator = np.random.default_rng(n)
    lengths = generator.integers(0, 4, n)
    lengths[n // 2] = 50
    rows = np.repeat(np.arange(n), lengths)
    columns = generator.integers(0, n, len(rows), "i4")
    values, x, y = floats(len(rows)), floats(n), floats(n)
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype("i4")
    got = run("spmv_csr", row_offsets=offsets, columns=columns, values=values, x=x, y=y)["y"]
    assert_close(got, y + np.bincount(rows, values.astype("f8") * x[columns], n))


@pytest.mark.parametrize("m", [1, 10, 101])
@pytest.mark.parametrize("kernel", ["spmv_csr", "spmv_ccsr"])
def test_the_default_matrix_is_the_poisson_matrix(run, floats, kernel, m):
    x, y = floats(m, m, m) / 4, floats(m, m, m)
    product = x.astype("f8")
    neighbours = sum(np.roll(product, shift, axis) for shift in (1, -1) for axis in range(3))
    inner = (slice(1, -1),) * 3
    product[inner] = (6 * product - neighbours)[inner]
    assert_close(run(kernel, f"m={m}", x=x.ravel(), y=y.ravel())["y"], (y + product).ravel())


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (101, 67, 33)])
def test_gemm(run, floats, m, n, k):
    a, b = floats(m, k) / 4, floats(k, n)
    got = run("gemm", f"m={m}", f"n={n}", f"k={k}", a=a, b=b)["c"]
    assert_close(got.ravel(), (a.astype("f8") @ b).ravel())


@pytest.mark.parametrize("n", [5, 67])
def test_gemms_reference_allows_for_the_rounding_of_fractions(ktune_json, floats, n):
    arrays = {"a": floats(101, 333) * 1e3, "b": floats(333, n)}
    tuned = ktune_json("tune", "gemm", "m=101", f"n={n}", "k=333", "--budget", "1", **arrays)
    assert tuned["counts"]["ok"] == 1


@each_size
def test_random_is_philox(run, n):
    a = np.arange((n + 3) // 4, dtype="u8")
    b = c = d = np.zeros_like(a)
    for step in range(10):
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a, b = (right >> 32) ^ b ^ step * 0x9E3779B9 % 2**32, right % 2**32
        c, d = (left >> 32) ^ d ^ step * 0xBB67AE85 % 2**32, left % 2**32
    assert [a[0], b[0], c[0], d[0]] == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    want = (np.stack([a, b, c, d], axis=1).ravel()[:n] >> 8) / 2**24
    got = run("random", f"n={n}")
    assert_array_equal(got["values"], want)
    assert got["result"] == want.max()


@pytest.mark.parametrize(("width", "height"), [(1, 1), (40, 25), (403, 251)])
def test_mandelbrot_gives_the_counts_of_the_plain_formula(run, width, height):
    cx = -2 + np.arange(width, dtype="f4") * np.float32(3 / width)
    cy = -1 + np.arange(height, dtype="f4")[:, None] * np.float32(2 / height)
    x = y = np.zeros((height, width), "f4")
    alive, want = np.ones(x.shape, bool), np.zeros(x.shape, "u4")
    with np.errstate(all="ignore"):
        for _ in range(256):
            alive &= x * x + y * y <= 4
            want += alive
            x, y = x * x - y * y + cx, 2 * x * y + cy
    got = run("mandelbrot", f"width={width}", f"height={height}")["counts"]
    assert_array_equal(got.ravel(), want.ravel())
