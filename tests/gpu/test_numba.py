"""ktuned.numba on a card, beside NumPy and Numba's own `vectorize`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

numba = pytest.importorskip("numba")
cuda = pytest.importorskip("numba.cuda")
vectorize = pytest.importorskip("ktuned.numba").vectorize

ROOT = Path(__file__).resolve().parents[2]
SIGNATURES = ["float32(float32, float32)", "float64(float64, float64)", "(int32, int32)"]


@pytest.fixture(autouse=True)
def in_the_owners_home(owner, monkeypatch):
    if not cuda.is_available():
        pytest.skip("Numba cannot use the card; install numba-cuda")
    monkeypatch.setenv("KTUNE_HOME", str(owner.home))


def add(a, b):
    return a + b


def blend(a, b):
    return a * b + a


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_vectorize_gives_numpys_values_in_numbas_kind_of_array(dtype):
    ours, theirs = (it(SIGNATURES, target="cuda")(blend) for it in (vectorize, numba.vectorize))
    a, b = np.random.default_rng(0).integers(1, 99, (2, 1009, 301)).astype(dtype)
    on_device = cuda.to_device(a), cuda.to_device(b)
    for arguments in [(a, b), (a, b[0]), (a.T, b.T), (a, dtype(3)), on_device]:
        got, model = ours(*arguments), theirs(*arguments)
        # Numba's own values are no guide: it mixes up those of a row that is broadcast.
        assert (type(got), got.dtype, got.shape) == (type(model), model.dtype, model.shape)
        if arguments is on_device:
            got, arguments = got.copy_to_host(), (a, b)
        np.testing.assert_array_equal(got, blend(*arguments))
        assert ours.answer.source == "tuned"
    assert ours.answer.json["counts"]["ok"] == 6


def test_vectorize_works_in_place_on_a_stream_and_reduces():
    ours = vectorize(SIGNATURES[:1], target="cuda")(blend)
    x = np.random.default_rng(1).integers(1, 99, (517, 33)).astype(np.float32)
    stream = cuda.stream()
    on_device = cuda.to_device(x, stream=stream)
    assert ours(on_device, 2, out=on_device, stream=stream) is on_device
    spread = ours(on_device, cuda.to_device(x[0]), stream=stream)
    stream.synchronize()
    np.testing.assert_array_equal(on_device.copy_to_host(), 3 * x)
    np.testing.assert_array_equal(spread.copy_to_host(), blend(3 * x, x[0]))
    assert vectorize(SIGNATURES[:1], target="cuda")(add).reduce(x[0]) == x[0].sum()


def test_the_example_tunes_and_agrees_with_the_cpu():
    command = [sys.executable, "-B", ROOT / "clients/examples/numba_pow.py"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "clients/python")}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert printed.startswith(b"<Answer tuned tpb_x=")
