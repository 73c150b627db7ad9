"""Launches each kernel of a file on one buffer, in groups of four.

usage: each_kernel.py FILE OPTIONS
"""

import sys
from pathlib import Path

from device import kernels_of, queue, show, zeros

for name, kernel in sorted(kernels_of(Path(sys.argv[1]).read_text(), sys.argv[2]).items()):
    y = zeros(16)
    kernel(queue, (16,), (4,), y)
    show(name, y)
