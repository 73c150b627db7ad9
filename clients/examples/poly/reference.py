# reference.py
from typing import Any

import numpy as np


def reference(problem: dict[str, int], x: Any, c: Any) -> dict[str, Any]:
    return {"y": np.polyval(c.astype(float), x.astype(float))}
