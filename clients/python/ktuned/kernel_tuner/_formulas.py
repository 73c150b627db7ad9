"""Turns a script's strings and functions of the params into a Spec's expressions.

Plain arithmetic means the same in both languages, and is passed on. Anything else is called for all
the values of the params that it reads, and its results are written out as a tree of conditions.
"""

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from .._errors import InputError
from .._values import Json, plain

Function = Callable[[Mapping[str, Any]], Any]
Params = dict[str, list[Any]]

# An expression's text; or a param, and the subtree for each group of its values.
_Tree = str | tuple[str, tuple[tuple[tuple[str, ...], "_Tree"], ...]]

_MOST_CALLS = 2_000_000
# Two such parts and a test fit the 4,096 characters of an expression.
_LONGEST_PART = 1500
# With its parts written out, this stays under the 20,000 nodes of an expression. Each
# constraint is tested for every Config, so they should be few.
_LONGEST_CONSTRAINT = 40_000
_MOST_PARTS = 256
_FAILURE = "1 // 0"

_SHARED_NODES = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.UnaryOp, ast.USub, ast.Not),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
    *(ast.BoolOp, ast.And, ast.Or, ast.IfExp, ast.Load),
)


def as_function(option: str, given: object) -> Function:
    """Of a function of the params' dict, of an expression in their names, or of a number."""
    if callable(given):
        return given
    if not isinstance(given, str):
        number = plain(option, given)
        return lambda _: number
    tree = _parsed(option, given)
    code = compile(ast.Expression(tree), option, "eval")
    names = list(dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)))

    def evaluate(config: Mapping[str, Any]) -> Any:
        values = {name: config[name] for name in names if name in config}
        try:
            return eval(code, {"math": math, "np": np, **values})
        except NameError as error:
            raise InputError(f'{option}: in "{given}", {error}') from None

    return evaluate


def literal(option: str, value: object) -> str:
    value = plain(option, value)
    if not isinstance(value, str):
        return repr(value)
    # A string has no escapes.
    return ' + "\'" + '.join(f"'{part}'" for part in value.split("'"))


class Formulas:
    """`lets` gathers the parts of long expressions, for the Spec's `[let]`."""

    def __init__(self, params: Params) -> None:
        self.lets: Json = {}
        self._names: dict[str, str] = {}
        self._params = params

    def value(self, option: str, given: object) -> str:
        return self._shared(option, given) or self._text(
            self._tabulate(option, as_function(option, given), _FAILURE), self._shortened
        )

    def constraints(self, option: str, given: object) -> list[str]:
        """They are all true just where `given` is."""
        if shared := self._shared(option, given):
            return [shared]
        function = as_function(option, given)
        return [*self._split(self._tabulate(option, lambda p: bool(function(p)), "False"), "")]

    def _shared(self, option: str, given: object) -> str | None:
        """The text, if it is arithmetic on params that are numbers."""
        if not isinstance(given, str):
            return None
        tree = _parsed(option, given)
        return f"({ast.unparse(tree)})" if self._is_shared(tree) else None

    def _is_shared(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant(value):
                return type(value) in (int, float)
            case ast.Name(name):
                values = self._params.get(name, [""])
                return all(type(plain(name, value)) in (int, float) for value in values)
            case ast.Call(ast.Name("min" | "max"), [_, _, *_] as parts, []):
                return all(map(self._is_shared, parts))
        parts_shared = all(map(self._is_shared, ast.iter_child_nodes(node)))
        return isinstance(node, _SHARED_NODES) and parts_shared

    def _tabulate(self, option: str, function: Function, failure: str) -> _Tree:
        """`failure` stands where it divides by zero, as it may for a Config that is ruled out."""
        config = _PartialConfig(self._params)
        calls = 0

        def explore() -> _Tree:
            nonlocal calls
            if (calls := calls + 1) > _MOST_CALLS:
                raise InputError(
                    f"{option}: a function may depend on {_MOST_CALLS:,} combinations of values; "
                    "write it as several functions, or as strings",
                    "limit",
                )
            try:
                return literal(option, function(config))
            except ZeroDivisionError:
                return failure
            except _Unbound as unbound:
                name: str = unbound.args[0]
            groups: dict[_Tree, list[Any]] = {}
            for value in self._params[name]:
                config.bound[name] = value
                groups.setdefault(explore(), []).append(value)
            del config.bound[name]
            if len(groups) == 1:
                return next(iter(groups))
            return name, tuple(
                (tuple(literal(name, value) for value in values), tree)
                for tree, values in groups.items()
            )

        return explore()

    def _text(self, tree: _Tree, shorten: Callable[[str], str]) -> str:
        if isinstance(tree, str):
            return tree
        name, groups = tree
        if len(groups) == 1:
            return self._text(groups[0][1], shorten)
        halves = groups[: len(groups) // 2], groups[len(groups) // 2 :]
        fewer, more = sorted(halves, key=lambda half: sum(len(values) for values, _ in half))
        test = _test(name, [value for values, _ in fewer for value in values])
        then, otherwise = (shorten(self._text((name, half), shorten)) for half in (fewer, more))
        return f"({then} if {test} else {otherwise})"

    def _shortened(self, text: str) -> str:
        if len(text) <= _LONGEST_PART:
            return text
        if text not in self._names:
            if len(self.lets) == _MOST_PARTS:
                raise InputError(
                    "the functions of the params have too many cases to be written out; "
                    "give restrictions as strings, or as a function for each condition",
                    "limit",
                )
            self._names[text] = f"ktune_part_{len(self.lets)}"
            self.lets[self._names[text]] = text
        return self._names[text]

    def _split(self, tree: _Tree, unless: str) -> Iterator[str]:
        """A long tree becomes constraints for each half of its branches."""
        if isinstance(tree, str) or len(self._text(tree, str)) <= _LONGEST_CONSTRAINT:
            text = self._shortened(self._text(tree, self._shortened))
            yield from [] if text == "True" else [unless + text]
            return
        name, groups = tree
        for half in groups[: len(groups) // 2], groups[len(groups) // 2 :]:
            test = _test(name, [value for values, _ in half for value in values])
            subtree = half[0][1] if len(half) == 1 else (name, half)
            yield from self._split(subtree, f"{unless}not {test} or ")


class _Unbound(BaseException):
    """A function has read a param with no value yet. Its own `except Exception` lets this by."""


class _PartialConfig(Mapping[str, Any]):
    def __init__(self, params: Params) -> None:
        self.bound: Json = {}
        self._params = params

    def __getitem__(self, name: str) -> Any:
        if name not in self.bound and name in self._params:
            raise _Unbound(name)
        return self.bound[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def copy(self) -> Json:
        return dict(self)


def _test(name: str, values: list[str]) -> str:
    return f"{name} == {values[0]}" if len(values) == 1 else f"{name} in [{','.join(values)}]"


def _parsed(option: str, text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise InputError(f'{option}: "{text}" is no expression: {error.msg}') from None
