"""The built-ins' variants that only NVIDIA's compiler takes, or that count on its scheduling."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# Each case's size is drawn from the octave below one of these. The last has more groups than a
# card holds at once, which a look-back must survive.
SIZES = [2**13, 2**15, 2**17, 2**19, 2**21, 2**23]
KERNELS_FOLDER = Path(__file__).parents[2] / "kernels"
DTYPES = {"float": "f4", "double": "f8", "int": "i4", "uint": "u4", "ulong": "u8"}


def small(generator, n, dtype):
    """Whole numbers, whose sums are exact in any order."""
    return generator.integers(-3, 4, n).astype(DTYPES[dtype])


def reduce_case(generator, n, dtype):
    x, op = small(generator, n, dtype), str(generator.choice(["sum", "sum", "min", "max"]))
    x[generator.choice(n, 2, replace=False)] = -99, 77
    return {"n": n, "op": op}, {"x": x}, lambda _: {"result": getattr(np, op)(x.astype("f8"))}


def dot_case(generator, n, dtype):
    x, y = small(generator, n, dtype), small(generator, n, dtype)
    return {"n": n}, {"x": x, "y": y}, lambda _: {"result": (x.astype("f8") * y).sum()}


def random_case(_generator, n, _dtype):
    """The numbers themselves are held to the reference by the tuning below."""
    return {"n": n}, {}, lambda got: {"result": max(got["values"].max(), 0.5)}


def any_bits(generator, n, dtype):
    """Among floats, some are NaNs of either sign and some are subnormal."""
    return np.frombuffer(generator.bytes(8 * n), DTYPES[dtype], n).copy()


def scan_case(generator, n, dtype):
    x = (any_bits if dtype in ("uint", "ulong") else small)(generator, n, dtype)
    mode = str(generator.choice(["inclusive", "exclusive"]))
    sums = np.cumsum(x, dtype=x.dtype) - (x if mode == "exclusive" else 0)
    return {"n": n, "mode": mode}, {"x": x}, lambda _: {"y": sums}


def sort_case(generator, n, dtype):
    keys = any_bits(generator, n, dtype)
    keys[generator.random(n) < 0.3] = keys[0]  # Many lanes of a warp then share a digit.
    return {"n": n}, {"keys": keys}, lambda _: {"sorted": np.sort(keys)}


def spmv_case(generator, n, dtype):
    rows = n // 4
    lengths = generator.integers(0, 8, rows)
    lengths[rows // 3] = 3000
    row_of = np.repeat(np.arange(rows), lengths)
    columns = generator.integers(0, rows, len(row_of), "i4")
    values, x, y = (small(generator, size, dtype) for size in (len(row_of), rows, rows))
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype("i4")
    inputs = {"row_offsets": offsets, "columns": columns, "values": values, "x": x, "y": y}
    want = y + np.bincount(row_of, values * x[columns], rows)
    return {"rows": rows, "cols": rows, "nnz": len(row_of)}, inputs, lambda _: {"y": want}


def gemm_case(generator, size, dtype):
    """Each side is odd or even by chance, so rows are aligned or not."""
    m, n, k = (int(side) for side in generator.integers(size**0.5 / 4, size**0.5 / 2, 3))
    a, b = small(generator, m * k, dtype), small(generator, k * n, dtype)
    want = a.reshape(m, k) @ b.reshape(k, n)
    return {"m": m, "n": n, "k": k}, {"a": a, "b": b}, lambda _: {"c": want.ravel()}


KERNELS = {
    "reduce": (reduce_case, ["float", "double", "int"]),
    "dot": (dot_case, ["float", "double"]),
    "random": (random_case, ["float", "double"]),
    "scan": (scan_case, ["float", "double", "int", "uint", "ulong"]),
    "sort": (sort_case, ["uint", "ulong", "int", "float", "double"]),
    "spmv_csr": (spmv_case, ["float", "double"]),
    "gemm": (gemm_case, ["double"]),
}


class Variant(NamedTuple):
    kernel: str
    values: dict
    launch: str  # A small Problem may not reach the variant, so the Plan must launch this.
    cases: range = range(len(SIZES))  # The places in SIZES that can reach it.

    def __str__(self):
        return "-".join([self.kernel, *self.values.values(), self.launch])


VARIANTS = [
    Variant("reduce", {"finish": "last_group"}, "fold_at_once"),
    Variant("dot", {"finish": "last_group"}, "dot_product_at_once"),
    Variant("random", {"finish": "last_group"}, "generate_at_once"),
    Variant("scan", {"method": "look_back"}, "clear_states", range(4, 6)),
    # This shuffles within warps in PTX, as the sorts do.
    Variant("scan", {"method": "two_pass"}, "sum_spans"),
    Variant("sort", {"method": "look_back", "match": "ballot"}, "count_all"),
    Variant("sort", {"method": "look_back", "match": "masks"}, "count_all"),
    Variant("sort", {"method": "counted", "match": "ballot"}, "count_tiles"),
    Variant("spmv_csr", {"load": "streaming", "method": "balanced"}, "multiply_tiles"),
    Variant("spmv_csr", {"load": "streaming", "method": "by_row"}, "multiply_rows"),
    Variant("spmv_csr", {"method": "one_pass"}, "multiply_at_once"),
    Variant("scan", {"method": "look_back"}, "scan_few_tiles"),
    Variant("gemm", {"mma": "m16n8k8"}, "gemm_by_mma"),
    Variant("gemm", {"mma": "m16n8k4"}, "gemm_by_mma"),
    Variant("gemm", {"mma": "m8n8k4"}, "gemm_by_mma"),
]
CASES = [(variant, case) for variant in VARIANTS for case in variant.cases]


def draw_config(owner, card, variant, problem, generator):
    """A Config of the Space that runs the variant. The daemon judges each draw."""
    target = {"kernel": variant.kernel, "problem": problem, "device": card["index"]}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(owner.home / "ktuned.sock"))
        replies = connection.makefile()

        def call(method, **more):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": target | more}
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(replies.readline())

        shown = call("show")
        assert "result" in shown, shown
        params, config = shown["result"]["params"], shown["result"]["default_config"]
        config |= variant.values
        free = [param for param in params if param["name"] not in variant.values]
        # Most Configs break a constraint, so this walks from the default, one param at a time.
        found = None
        for _ in range(100):
            param = free[generator.integers(len(free))]
            value = param["values"][generator.integers(len(param["values"]))]
            reply = call("plan", config=config | {param["name"]: value})
            if "result" in reply:
                config = reply["result"]["config"]
                if variant.launch in (
                    each["kernel"] for each in reply["result"]["plan"]["launches"]
                ):
                    found = config
    assert found, (
        f"no Config launches {variant.launch} at {problem}; the last reply: {reply!s:.300}"
    )
    return found


def skip_without(card, variant):
    if mma := variant.values.get("mma"):
        takers = {"sm_90", "sm_100"} | ({"sm_80"} if mma == "m8n8k4" else set())
        if takers.isdisjoint(card["extensions"]):
            pytest.skip(f"the card's tensor cores lack {mma} in double")


def run_case(owner, card, folder, variant, case):
    skip_without(card, variant)
    generator = np.random.default_rng([VARIANTS.index(variant), case])
    make, dtypes = KERNELS[variant.kernel]
    n = int(generator.integers(SIZES[case] // 2, SIZES[case]))
    # The variants of a kernel take turns, so that several dtypes get the largest size.
    dtype = dtypes[(case + VARIANTS.index(variant)) % len(dtypes)]
    problem, inputs, expected = make(generator, n, dtype)
    problem["dtype"] = dtype
    config = draw_config(owner, card, variant, problem, generator)
    got = outputs(owner, card, folder, variant.kernel, problem, inputs, config)
    for name, want in expected(got).items():
        assert_array_equal(got[name], want, f"{name} at {problem} with {config}, in {folder}")


def outputs(owner, card, folder, kernel, problem, inputs, config=None):
    words = ["run", kernel, *(f"{name}={value}" for name, value in problem.items())]
    for name, value in (config or {}).items():
        words += ["--set", f"{name}={value}"]
    for name, array in inputs.items():
        np.save(folder / name, array)
        words += ["--in", f"{name}={folder / name}.npy"]
    process = owner.start(*words, "--device", card["index"], "--out", folder / "out", cwd=folder)
    _, errors = process.communicate()
    assert process.returncode == 0, f"ktune {' '.join(words)}\n{errors}"
    return {path.stem: np.load(path) for path in (folder / "out").iterdir()}


@pytest.fixture(scope="module")
def outcomes(owner, card, tmp_path_factory):
    """Making a context and compiling take most of the time, so the cases run side by side."""
    with ThreadPoolExecutor(12) as pool:
        return {
            (str(variant), case): pool.submit(
                run_case, owner, card, tmp_path_factory.mktemp(str(variant)), variant, case
            )
            for variant, case in CASES
        }


@pytest.mark.parametrize(("variant", "case"), CASES, ids=str)
def test_a_variant_gives_what_numpy_gives(outcomes, variant, case):
    outcomes[str(variant), case].result()


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_trial_passes_and_is_timed_by_the_card(owner, card, kernel):
    """A Trial also runs a Plan many times on the same scratch, which starts out as poison."""
    skip_without(card, next(each for each in VARIANTS if each.kernel == kernel))
    sizes = {"spmv_csr": ["m=40"], "gemm": ["m=301", "n=402", "k=503", "dtype=double"]}
    target = [kernel, *sizes.get(kernel, ["n=1000003"]), "--device", card["index"]]
    result = owner.json("tune", *target, "--budget", 10, "--strategy", "random", "--seed", 1)
    trials = owner.json("show", *target)["trials"]
    assert [trial for trial in trials if trial["status"] != "ok"] == []
    wanted = [each.values.items() for each in VARIANTS if each.kernel == kernel]
    assert any(values <= trial["config"].items() for values in wanted for trial in trials)
    assert not result["exact_only"], result["notes"]
    assert not any("host's clock" in note for note in result["notes"])


@pytest.mark.parametrize("dtype", ["int", "float", "double"])
def test_a_few_keys_are_sorted_with_every_bit_kept(owner, card, tmp_path, dtype):
    keys = any_bits(np.random.default_rng(1), 2001, dtype)
    if dtype != "int":
        keys[:6] = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf]
    got = outputs(owner, card, tmp_path, "sort", {}, {"keys": keys})["sorted"]
    assert_array_equal(got, np.sort(keys))
    bits = f"u{keys.itemsize}"
    assert_array_equal(np.sort(got.view(bits)), np.sort(keys.view(bits)))


@pytest.mark.parametrize(
    ("window", "config"),
    [
        (21, {"reuse": "registers"}),
        (20, {"reuse": "local"}),
        (21, {"reuse": "cache", "vec": 1}),
        (1000, {}),
    ],
)
def test_a_centered_moving_average(owner, card, tmp_path, window, config):
    x, ones = np.random.default_rng(1).uniform(1, 2, 100003).astype("f4"), np.ones(window)
    problem = {"window": window, "align": "centered"}
    got = outputs(owner, card, tmp_path, "moving_average", problem, {"x": x}, config)["y"]
    want = np.convolve(x, ones, "same") / np.convolve(np.ones(len(x)), ones, "same")
    assert_allclose(got, want, rtol=1e-5)


def with_beta(folder, kernel, beta):
    """A copy of a built-in's Spec, since `ktune run` takes each scalar's value from there."""
    spec = shutil.copytree(KERNELS_FOLDER, folder / "kernels") / kernel / f"{kernel}.toml"
    entry = 'beta = { type = "dtype", value = '
    text = spec.read_text().replace(f"{entry}1", f"{entry}{beta}")
    spec.write_text(text.replace('name = "', 'name = "copy_of_', 1))
    return str(spec)


@pytest.mark.parametrize(("beta", "dtype"), [(0, "float"), (-2, "double")])
@pytest.mark.parametrize(
    ("kernel", "config"),
    [
        ("axpy", {}),
        ("spmv_csr", {"method": "balanced"}),
        ("spmv_csr", {"method": "one_pass"}),
        ("spmv_csr", {"method": "by_row", "team": 4}),
        ("spmv_ccsr", {}),
    ],
)
def test_beta_scales_y_and_at_0_ignores_it(owner, card, tmp_path, kernel, config, beta, dtype):
    generator, m = np.random.default_rng(1), 41
    x, y = (small(generator, m**3, dtype) for _ in "xy")
    problem, inputs, product = {}, {"x": x}, x / 2
    if kernel == "spmv_csr":
        problem, inputs, expected = spmv_case(generator, 4 * m**3, dtype)
        product = expected(None)["y"] - inputs["y"]
    elif kernel == "spmv_ccsr":
        cube = x.reshape(m, m, m).copy()
        around = sum(np.roll(cube, shift, axis) for shift in (1, -1) for axis in range(3))
        cube[1:-1, 1:-1, 1:-1] = (6 * cube - around)[1:-1, 1:-1, 1:-1]
        problem, product = {"m": m}, cube.ravel()
    inputs["y"] = y if beta else np.full_like(y, np.nan)
    spec = with_beta(tmp_path, kernel, beta)
    got = outputs(owner, card, tmp_path, spec, problem, inputs, config)["y"]
    assert_array_equal(got, product + beta * y)
