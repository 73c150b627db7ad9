"""One kernel at one key, in ktune's terms: a name, a Problem and a row for each Config."""

import ast
import hashlib
import inspect
import json
import textwrap
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import triton
from triton.runtime.jit import JITCallable

from .._errors import InputError
from .._values import Json, Value, assignments, plain
from ._device import Device

_LONGEST_WORD = 120

# Always params, so that the first Config to set one does not begin another Study.
_OPTIONS = {"maxnreg": 0}


class Target:
    """Configs are known by their places in `configs` and `rows`.

    Attributes:
        name: the Study's. It changes with the code, the params' names and the check, and not with
            the list of Configs or the line on which the kernel stands.
        label: for messages.
        key: stands for the name, the Problem and the device in the names of files.
    """

    def __init__(self, tuner: Any, configs: list[Any], named: Json, device: Device) -> None:
        given = [config.all_kwargs() for config in configs]
        unset = {name: "-" for values in given for name in values} | _OPTIONS
        self.configs: list[Any] = []
        self.rows: list[Json] = []
        self._places: dict[str, int] = {}
        for config, values in zip(configs, given, strict=True):
            row = unset | {name: _value(value) for name, value in values.items()}
            if self._places.setdefault(_text(row), len(self.rows)) == len(self.rows):
                self.configs.append(config)
                self.rows.append(row)

        sizes = {name: _value(named[name]) for name in tuner.keys if name in named}
        arguments = [named[name] for name in tuner.arg_names if name in named]
        types = [_value(each.dtype) for each in arguments if hasattr(each, "dtype")]
        self.problem = sizes | {"dtypes": _value(",".join(map(str, types)) or "-")}
        self.device = device.identity
        function = tuner.base_fn
        code = [*_code(function, set()), sorted(unset), tuner.check]
        self.name = f"{function.__name__[:_LONGEST_WORD]}-{_digest(repr(code))}"
        self.label = " ".join([function.__name__, *assignments(sizes)])
        self.key = f"{self.name}-{_digest(_text(self.problem) + _text(self.device))}"

    def find(self, row: Json) -> int | None:
        return self._places.get(_text(row))


def _text(values: Json) -> str:
    return json.dumps(values, sort_keys=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _value(value: Any) -> Value:
    """The same in every process, for whatever a constant of Triton can be."""
    if isinstance(value, triton.language.constexpr):
        return _value(value.value)
    if function := _jit_source(value):
        return f"{function.__name__}-{_digest(repr([*_code(function, set())]))}"
    try:
        value = plain("", value)
    except InputError:
        value = str(tuple(map(_value, value)) if isinstance(value, tuple) else value)
    fits = len(str(value)) <= _LONGEST_WORD and not (isinstance(value, int) and abs(value) >> 63)
    return value if fits else f"value-{_digest(str(value))}"


def _jit_source(value: Any) -> Any:
    """The Python function behind a `@triton.jit` one, or None."""
    if not isinstance(value, JITCallable | triton.KernelInterface):
        return None
    while not inspect.isfunction(value):
        value = value.fn
    return value


def _code(function: Any, seen: set[Any]) -> Iterator[object]:
    """Its text without decorators and comments, and that of the functions and constants in use.

    Triton's own key will not do: it holds the line number, which a further Config moves.
    """
    if function in seen or _is_tritons(function.__module__):
        return
    seen.add(function)
    source = inspect.getsource(function)
    # Comments and strings may be indented less than the function, which `dedent` cannot mend.
    tree = ast.parse(f"if True:\n{textwrap.indent(source, ' ')}")
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    definition.decorator_list = []
    yield ast.unparse(definition)
    scope = function.__globals__ | inspect.getclosurevars(function).nonlocals
    nodes = list(ast.walk(definition))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    used = [scope.get(name) for name in sorted(names - set(function.__code__.co_varnames))]
    attributes = sorted({node.attr for node in nodes if isinstance(node, ast.Attribute)})
    for value in used:
        if isinstance(value, ModuleType):
            if _is_tritons(value.__name__):
                continue
            used += [each for each in map(vars(value).get, attributes) if _is_new(each, used)]
        elif inner := _jit_source(value):
            yield from _code(inner, seen)
        elif isinstance(value, triton.language.constexpr):
            yield _value(value)


def _is_tritons(module: str) -> bool:
    """Such code changes only with Triton's version, which is part of the device."""
    return module.partition(".")[0] == "triton"


def _is_new(value: Any, known: list[Any]) -> bool:
    return all(value is not other for other in known)
