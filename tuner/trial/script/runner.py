"""Runs a Spec's host script for ktune-worker, which has this file inside.

Standard input is a socket to the worker. Each request and each reply is a line of JSON, followed by
the bytes of the arrays that the line lists. An array is described by its `name`, its `dtype` as a
`.npy` header spells it, and its `shape`. A reply with `error` ends the Job.

    load       name, text, problem            -> functions: those that the script has
    inputs     wanted: [array..]              -> arrays: [{name, masked}..], each at its full size
    reference  arrays: the given; wanted      -> the same
    check      arrays: got, and want the first time; stand_in -> reason, empty for a pass

Each request has `limit_s`. The first reply comes unasked, and says whether NumPy is there.
"""

from __future__ import annotations

import ast
import faulthandler
import inspect
import json
import linecache
import math
import os
import random
import sys
import traceback
import types
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

try:
    import numpy as np
except ImportError as import_error:
    NUMPY_FAULT = str(import_error) or "it cannot be imported"
else:
    NUMPY_FAULT = ""

if TYPE_CHECKING:
    Json = dict[str, Any]
    Array = np.ndarray[Any, Any]

FUNCTIONS = ("inputs", "reference", "check")
LONGEST_TEXT = 4000


class Misfit(Exception):
    """The script has returned something that ktune cannot use. The message starts with a verb."""


def dtype_of(form: Json) -> np.dtype[Any]:
    return np.lib.format.descr_to_dtype(ast.literal_eval(form["dtype"]))


def as_numbers(value: Array, dtype: np.dtype[Any], name: str) -> Array:
    """Floats may lose precision, but no value may turn into another integer."""
    if value.dtype.kind not in "biuf":
        raise Misfit(f"gives {name} as {value.dtype}, which is not {dtype}")
    with np.errstate(all="ignore"):
        converted = value.astype(dtype, copy=False)
    if dtype.kind != "f" and converted is not value and (changed := converted != value).any():
        raise Misfit(
            f"gives {name} the value {value[changed][0]}, which {dtype} cannot hold; round, clip "
            f"or wrap it as the kernel does, and return .astype(numpy.{dtype})"
        )
    return converted


def store(target: Array, value: Array, name: str) -> None:
    """Copies `value`, which has as many elements. Fields are matched by their names."""
    if target.dtype.names is None:
        if value.dtype.kind == "c":
            value = np.stack([value.real, value.imag], axis=-1)
        # The fourth lane of a vector of three is padding.
        lacks_padding = value.shape[-1:] == (3,) and 4 * value.size == 3 * target.size
        if lacks_padding and target.shape[-1:] == (4,):
            target = target[..., :3]
        if value.size != target.size:
            raise Misfit(f"gives {name} the shape {value.shape}, and it needs {target.shape}")
        target[...] = as_numbers(value, target.dtype, name).reshape(target.shape)
        return
    for field in target.dtype.names:
        if field not in (value.dtype.names or ()):
            raise Misfit(f"gives {name} no field {field}; use the dtype {target.dtype}")
        store(target[field], value[field], f"{name}.{field}")


def fitted(value: Any, form: Json) -> Array:
    """`value` as the whole of the buffer that `form` describes."""
    if form["bfloat16"]:
        hole = form["hole"] and form["hole"] << 16
        wide = fitted(value, {**form, "bfloat16": False, "dtype": "'<f4'", "hole": hole})
        bits = wide.view(np.uint32)
        rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        return np.where(np.isnan(wide), bits >> 16 | 0x40, rounded).astype(np.uint16)
    name, shape = form["name"], tuple(form["shape"])
    whole = np.zeros(shape, dtype_of(form))
    array = np.asarray(np.ma.filled(value, 0) if np.ma.isMaskedArray(value) else value)
    lanes = math.prod(shape[1:])
    values = array.size * (2 if array.dtype.kind == "c" else 1)
    if form["three_lanes"] and array.shape[-1:] == (3,) and values != whole.size:
        lanes = 3
    elements = values / max(lanes, 1)
    if form["image"]:
        if array.shape not in (shape, (*shape, 1)):
            raise Misfit(f"gives the image {name} the shape {array.shape}, and it needs {shape}")
        elements = shape[0]
    elif elements != shape[0] and not (elements % 1 == 0 and form["least"] <= elements < shape[0]):
        raise Misfit(f"gives {name} the shape {array.shape}, and it needs {shape}")
    part = whole[: int(elements)]
    store(part, array, name)
    if is_masked(value):
        if form["hole"] is None or array.size != part.size:
            raise Misfit(f"masks {name}, which is no `out` buffer of numbers without `clear`")
        mask = np.ma.getmaskarray(value).reshape(part.shape)
        part.view(f"u{part.itemsize}")[mask] = form["hole"]
    return whole


def is_masked(value: Any) -> bool:
    return bool(np.ma.isMaskedArray(value) and any(np.ma.getmaskarray(value).tobytes()))


def masks_all(value: Any, form: Json) -> bool:
    """Whether no value that is compared is left to be written."""
    compared = None if form["image"] else form["least"] * math.prod(form["shape"][1:])
    return is_masked(value) and bool(np.ma.getmaskarray(value).reshape(-1)[:compared].all())


def count_unbounded(array: Array, replace: bool = False) -> int:
    """Counts NaNs and infinities. With `replace`, each becomes the largest finite value."""
    if array.dtype.names is not None:
        return sum(count_unbounded(array[field], replace) for field in array.dtype.names)
    if array.dtype.kind != "f":
        return 0
    unbounded = ~np.isfinite(array)
    if replace:
        array[unbounded] = np.finfo(array.dtype).max
    return int(unbounded.sum())


class Script:
    def __init__(self, request: Json) -> None:
        self.name: str = request["name"]
        self.problem: Json = request["problem"]
        self.module = types.ModuleType("ktune_host")
        self.wants: dict[str, Array] = {}
        sys.modules[self.module.__name__] = self.module
        lines = request["text"].splitlines(keepends=True)
        linecache.cache[self.name] = (len(request["text"]), None, lines, self.name)
        # A worker that starts again must make the same inputs.
        random.seed(0)
        np.random.seed(0)
        exec(compile(request["text"], self.name, "exec", dont_inherit=True), vars(self.module))
        self.functions = [name for name in FUNCTIONS if callable(getattr(self.module, name, None))]
        for name, value in vars(self.module).items():
            if inspect.isfunction(value) and name.lower() in set(FUNCTIONS) - {*self.functions}:
                raise Misfit(f"defines {name}, which ktune does not call; name it {name.lower()}")
        if not self.functions:
            raise Misfit("defines none of the functions inputs, reference and check")

    def inputs(self, wanted: list[Json]) -> dict[str, tuple[Array, bool]]:
        return self.buffers(self.module.inputs(dict(self.problem)), wanted, "input")

    def reference(self, given: Json, wanted: list[Json]) -> dict[str, tuple[Array, bool]]:
        """A function without `**given` gets just the names that it lists."""
        listed = [*inspect.signature(self.module.reference).parameters.values()][1:]
        if all(each.kind != each.VAR_KEYWORD for each in listed):
            for each in listed:
                needed = each.default is each.empty and each.kind != each.VAR_POSITIONAL
                if needed and each.name not in given:
                    names = ", ".join(given) or "none"
                    raise Misfit(f"takes {each.name}, but the inputs and scalars are: {names}")
            given = {each.name: given[each.name] for each in listed if each.name in given}
        result = self.module.reference(dict(self.problem), **given)
        made = self.buffers(result, wanted, "output")
        if all(masks_all(result[form["name"]], form) for form in wanted if form["name"] in made):
            raise Misfit(
                f"masks all of {' and '.join(made)}, so a Config that writes nothing would pass"
            )
        return made

    @staticmethod
    def buffers(result: Any, wanted: list[Json], role: str) -> dict[str, tuple[Array, bool]]:
        forms = {form["name"]: form for form in wanted}
        names = ", ".join(forms) or "none"
        if not isinstance(result, Mapping) or (role == "output" and not result):
            found = "an empty dict" if isinstance(result, Mapping) else type(result).__name__
            raise Misfit(f"returns {found}; return a dict with arrays for the {role}s: {names}")
        for name in result:
            if name not in forms:
                raise Misfit(f"gives {name!r}, but the {role}s are: {names}")
        return {name: (fitted(it, forms[name]), is_masked(it)) for name, it in result.items()}

    def verdict(self, name: str, got: Array) -> str:
        reason = self.module.check(name, got.copy(), self.wants[name].copy())
        if reason is not None and not (isinstance(reason, str) and reason):
            raise Misfit(f"returns {reason!r:.80}; return None if {name} is right, else the reason")
        return (reason or "")[:LONGEST_TEXT]

    def check(self, name: str, got: Array, stand_in: bool) -> str:
        if stand_in:
            try:
                return self.verdict(name, got)
            except Exception:
                return "no real output looks like this"
        reason = self.verdict(name, got)
        # What a kernel leaves unwritten is NaN, which a test such as `error > limit` lets pass.
        if not reason and count_unbounded(got) > count_unbounded(self.wants[name]):
            count = count_unbounded(got, replace=True)
            with np.errstate(all="ignore"):
                if self.check(name, got, stand_in=True):
                    return f"{count} of its values are not finite, or were never written"
        return reason

    def answer(self, request: Json, arrays: list[Array]) -> tuple[Json, list[Array]]:
        forms = request["arrays"]
        if request["call"] == "check":
            name = forms[0]["name"]
            if len(arrays) > 1:
                self.wants[name] = arrays[1]
            return {"reason": self.check(name, arrays[0], request["stand_in"])}, []
        if request["call"] == "inputs":
            made = self.inputs(request["wanted"])
        else:
            given = {form["name"]: plain(it) for form, it in zip(forms, arrays, strict=True)}
            made = self.reference(given, request["wanted"])
        listed = [{"name": name, "masked": masked} for name, (_, masked) in made.items()]
        return {"arrays": listed}, [array for array, _ in made.values()]


def plain(array: Array) -> Any:
    """A scalar is a Python number, which cannot wrap around, or a record."""
    if array.ndim > 0:
        return array
    return array.item() if array.dtype.names is None else array[()]


def error_reply(error: BaseException) -> Json:
    if isinstance(error, Misfit):
        return {"error": str(error)}
    told = traceback.TracebackException.from_exception(error)
    told.stack[:] = [frame for frame in told.stack if frame.filename != "<string>"]
    summary = f"{type(error).__name__}: {error}".strip().partition("\n")[0][:300]
    details = "".join(told.format()).rstrip()[-LONGEST_TEXT:]
    if isinstance(error, ModuleNotFoundError):
        details += f"\nA host script is one file, and can import only what {sys.executable} has."
    return {"error": "fails with " + summary, "details": details}


def serve() -> None:
    # The script must not read the requests.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()

    def send(reply: Json, arrays: list[Array]) -> None:
        line = json.dumps(reply, ensure_ascii=False) + "\n"
        outgoing.write(line.encode(errors="replace"))
        for array in arrays:
            outgoing.write(array.reshape(-1).view(np.uint8).data)
        outgoing.flush()

    def receive(form: Json) -> Array:
        array = np.zeros(form["shape"], dtype_of(form))
        incoming.readinto(array.reshape(-1).view(np.uint8).data)
        if form["bfloat16"]:  # NumPy has no such type, so the script sees floats.
            return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)
        return array

    send({"numpy_fault": NUMPY_FAULT, "python": sys.executable}, [])
    for line in incoming:
        request = json.loads(line)
        arrays = [receive(form) for form in request["arrays"]]
        # This timer needs no turn of the interpreter, so it also ends a call that hangs in C.
        faulthandler.dump_traceback_later(request["limit_s"], exit=True)
        try:
            if request["call"] == "load":
                script = Script(request)
                reply, arrays = {"functions": script.functions}, []
            else:
                reply, arrays = script.answer(request, arrays)
        except BaseException as error:
            reply, arrays = error_reply(error), []
        faulthandler.cancel_dump_traceback_later()
        send(reply, arrays)


if __name__ == "__main__":
    serve()
