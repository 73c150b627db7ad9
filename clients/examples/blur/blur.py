"""The input and the expected output of blur.toml. An image is a (height, width, 4) array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


def inputs(problem: dict[str, int]) -> dict[str, Image]:
    """Squares with noise on them. Noise alone would blur to a grey that hides most mistakes."""
    h, w, side = problem["h"], problem["w"], 13
    random = np.random.default_rng(0)
    squares = random.integers(0, 192, (h // side + 1, w // side + 1, 4), np.uint8)
    picture = squares.repeat(side, axis=0).repeat(side, axis=1)[:h, :w]
    return {"src": picture + random.integers(0, 64, (h, w, 4), np.uint8)}


def reference(problem: dict[str, int], src: Image, settings: Any) -> dict[str, Image]:
    h, w, radius = problem["h"], problem["w"], int(settings["radius"])
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / settings["sigma"]) ** 2)
    weights = (weights / weights.sum()).astype(np.float32)
    padded = np.pad(src, [(radius, radius), (radius, radius), (0, 0)], mode="edge")
    dst = np.empty_like(src)
    # Row by row, the sums stay in the cache.
    for y in range(h):
        row = np.einsum("t,txc->xc", weights, padded[y : y + len(weights)].astype(np.float32))
        dst[y] = np.rint(sum(weight * row[x : x + w] for x, weight in enumerate(weights)))
    return {"dst": dst}
