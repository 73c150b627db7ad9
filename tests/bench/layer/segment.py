"""Finds blobs in noisy images with pyclesperanto, and prints a digest of the results.

usage: segment.py [DEPTHx]HEIGHTxWIDTH IMAGES SEED
"""

import hashlib
import sys

import numpy as np
import pyclesperanto as cle

shape = [int(side) for side in sys.argv[1].split("x")]
count, seed = map(int, sys.argv[2:])


def around(word, size):
    return {f"{word}_{axis}": size for axis in "xyz"[: len(shape)]}


noise = cle.push(np.random.default_rng(seed).random(shape, np.float32))
digest = hashlib.sha256()
for number in range(count):
    image = cle.add_image_and_scalar(noise, scalar=number)
    smooth = cle.gaussian_blur(cle.median(image, **around("radius", 1)), **around("sigma", 3))
    peaks = cle.top_hat(smooth, **around("radius", 8))
    blobs = cle.binary_dilate(cle.binary_erode(cle.greater_constant(peaks, scalar=0.05)))
    outlined = cle.mask(cle.sobel(cle.mean_filter(smooth, **around("radius", 2))), blobs)
    digest.update(cle.pull(cle.sum_y_projection(outlined)).tobytes())
digest.update(cle.pull(outlined).tobytes())
print(digest.hexdigest())
