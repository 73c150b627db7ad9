"""Does in Python what shipped.cpp does."""

import json
import sys
from pathlib import Path

import ktuned

task, *opening = sys.argv[1:]
try:
    match opening:
        case ["path", path]:
            client = ktuned.Bundle(path)
        case ["memory", path]:
            client = ktuned.Bundle(Path(path).read_bytes())
        case _:
            client = ktuned.Client()
except ktuned.InputError as error:
    sys.exit(str(error))

if task == "ask":
    for asked in map(json.loads, sys.stdin):
        answer = client.get(asked["kernel"], asked.get("problem"), device=asked.get("device"))
        print(json.dumps(answer.json), answer.warning or "", sep="\t")
else:
    import numpy as np
    import pyopencl as cl
    from pyopencl import array

    from ktuned.opencl import Kernel

    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    x = array.to_device(queue, np.arange(int(input()), dtype=np.int32))
    y = array.empty_like(x)
    ways = Kernel(queue, client["ways"] if opening else "ways")
    ways(x=x, y=y)
    print(ways.answer.source, ways.answer["way"], y.get().sum())
