"""The options that `tune_kernel` and `run_kernel` share, as a Spec and a device."""

import math
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._channel import Channel
from .._daemon import read_text
from .._errors import InputError
from .._tuning.signature import word_of
from .._tuning.spec_dict import language_of
from .._values import Json
from ._arguments import Argument, read_arguments
from ._formulas import Formulas, Function, Params, as_function, literal

_AXES = "xyz"
_USUAL_BLOCK = (256, 1, 1)
_LANGUAGES = {"opencl": "opencl", "cuda": "cuda", "cupy": "cuda", "nvcuda": "cuda"}

_WHY_NOT = {
    "compiler": "it builds with the OpenCL driver or with NVRTC",
    "log": "the daemon keeps a log of its own",
    "objectives": "it has one `objective`",
    "observers": "the kernel runs in another process",
    "parallel": "it always builds in parallel, and times on one device",
    "simulation_mode": "`ktune replay` searches a cache file",
    "texmem_args": "it passes no textures",
}


def refuse(**options: object) -> None:
    """Those that are given."""
    for name, value in options.items():
        if value:
            raise InputError(f"ktune cannot honour the option {name}: {_WHY_NOT[name]}")


@dataclass
class Options:
    kernel_name: str
    kernel_source: Any
    problem_size: Any
    arguments: Any
    params: Params
    grid_divs: tuple[Any, Any, Any]
    lang: str | None
    smem_args: Mapping[str, Any] | None
    cmem_args: Mapping[str, Any] | None
    compiler_options: Any
    defines: Mapping[str, Any] | None
    block_size_names: Any


class Launch:
    """`spec` runs the kernel on copies of the arguments, and checks nothing."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.formulas = Formulas(options.params)
        self.problem: Json = {}
        source, code = _read_source(options.kernel_source)
        self.language = _language(options.lang, code)
        self.arguments = read_arguments(
            options.kernel_name, code, options.arguments, options.params
        )
        self._block_names = _block_names(options.block_size_names, options.params)
        local = [
            name if name in options.params else usual
            for name, usual in zip(self._block_names, _USUAL_BLOCK, strict=True)
        ]
        groups = [self._groups(axis) for axis in range(len(_AXES))]
        launch = {
            "kernel": options.kernel_name,
            "args": [argument.name for argument in self.arguments],
            "groups": groups,
            "local": local,
            "shared": self._shared_bytes(),
        }
        self.spec: Json = {
            "name": f"kt.{word_of(options.kernel_name)}",
            "language": self.language,
            "check": False,
            **source,
            **_build_keys(options.compiler_options),
            "problem": self.problem,
            "params": {
                name: {"values": values, "define": None if options.defines is None else False}
                for name, values in options.params.items()
            },
            "let": self.formulas.lets,
            "defines": self._defines(groups, local),
            "scalars": {},
            "buffers": {},
            "files": {},
            "launch": self._for_each_name(launch),
        }
        self._add_arguments()

    def threads(self, config: Mapping[str, Any]) -> int:
        sides = zip(self._block_names, _USUAL_BLOCK, strict=True)
        return math.prod(int(config.get(name, usual)) for name, usual in sides)

    def find_device(self, channel: Channel, device: object, platform: object) -> Json:
        """The row of `devices` that Kernel Tuner's two numbers mean."""
        platforms: dict[str, list[Json]] = {}
        for row in channel.call("devices", {}, None)["devices"]:
            if (row["platform"] == "CUDA") == (self.language == "cuda"):
                platforms.setdefault(row["platform"], []).append(row)
        if not platforms:
            language = "CUDA" if self.language == "cuda" else "OpenCL"
            raise InputError(f"there is no {language} device; see `ktune doctor`", "unknown_device")
        name = _numbered("platform", 0 if self.language == "cuda" else platform, [*platforms])
        rows = platforms[[*platforms][name]]
        return rows[_numbered("device", device, [row["name"] for row in rows])]

    def _for_each_name(self, launch: Json) -> list[Json]:
        """The kernel's name may be a param, whose values are the kernels to choose from."""
        name = self.options.kernel_name
        if name not in self.options.params:
            return [launch]
        return [
            launch | {"kernel": kernel, "when": f"{name} == {literal(name, kernel)}"}
            for kernel in self.options.params[name]
        ]

    def _groups(self, axis: int) -> str:
        option = f"grid_div_{_AXES[axis]}"
        divisors = self.options.grid_divs[axis]
        if divisors is None:
            name = self._block_names[axis]
            divisors = [name] if name in self.options.params else []
        factors = [self._whole_if_text(option, each) for each in _listed(divisors)]
        return f"ceil({self._size(axis)} / ({' * '.join(factors) or 1}))"

    def _size(self, axis: int) -> str:
        given = self.options.problem_size
        if callable(given):

            def size(config: Mapping[str, Any]) -> int:
                return int(as_function("problem_size", _sizes(given(config))[axis])(config))

            return self.formulas.value("problem_size", size)
        side = _sizes(given)[axis]
        if isinstance(side, str) or axis >= len(_listed(given)):
            return self._whole_if_text("problem_size", side)
        name = f"problem_size_{_AXES[axis]}"
        self.problem[name] = int(side)
        return name

    def _whole_if_text(self, option: str, given: object) -> str:
        """Kernel Tuner drops the fraction of what a string gives, and keeps a function's."""
        formula = self.formulas.value(option, given)
        return f"int({formula})" if isinstance(given, str) else formula

    def _shared_bytes(self) -> str | None:
        smem_args = self.options.smem_args
        if not smem_args:
            return None
        self._require_cuda("smem_args")
        if set(smem_args) != {"size"}:
            raise InputError(f"smem_args takes a size and no more, not {', '.join(smem_args)}")
        return f"int({self.formulas.value('smem_args', smem_args['size'])})"

    def _defines(self, groups: list[str], local: list[Any]) -> Json:
        if self.options.defines is not None:
            return {
                name: self.formulas.value("defines", _macro_text(value))
                for name, value in self.options.defines.items()
            }
        usual = {"kernel_tuner": 1, **dict(zip(self._block_names, local, strict=True))}
        usual |= {f"grid_size_{axis}": count for axis, count in zip(_AXES, groups, strict=True)}
        return {name: value for name, value in usual.items() if name not in self.options.params}

    def _add_arguments(self) -> None:
        for argument in self.arguments:
            if argument.is_scalar:
                self.spec["scalars"][argument.name] = {"bytes": argument.array.tobytes().hex()}
            else:
                self._add_buffer(argument, role="in" if argument.read_only else "inout")
        for index, (symbol, value) in enumerate((self.options.cmem_args or {}).items()):
            self._require_cuda("cmem_args")
            argument = Argument(f"cmem_args[{symbol!r}]", f"cmem_args_{index}", value)
            self._add_buffer(argument, role="in", symbol=symbol)

    def _add_buffer(self, argument: Argument, **keys: str) -> None:
        file = f"{argument.name}.npy"
        self.spec["files"][file] = argument.lanes
        shape = {"type": argument.type, "size": argument.lanes.size, "file": file}
        self.spec["buffers"][argument.name] = keys | shape

    def _require_cuda(self, option: str) -> None:
        if self.language != "cuda":
            raise InputError(f"the option {option} is for CUDA, and this kernel is in OpenCL")


def without_places(error: InputError) -> InputError:
    """An error without the lines of the Spec, which the script's author has never seen."""
    place = r"\S*kt\.\w*\.toml:\d+"
    return InputError(re.sub(rf" at {place}|{place}: ", "", str(error)), error.kind)


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    return [item for each in given for item in _listed(each)]


def _sizes(problem_size: Any) -> list[Any]:
    sizes = _listed(problem_size)
    if not 1 <= len(sizes) <= len(_AXES) or not all(
        isinstance(size, str) or hasattr(size, "__index__") for size in sizes
    ):
        raise InputError(f"problem_size takes 1 to 3 integers or strings, not {problem_size!r:.80}")
    return sizes + [1] * (len(_AXES) - len(sizes))


def _numbered(option: str, number: Any, names: list[str]) -> int:
    if number not in range(len(names)):
        known = ", ".join(f"{index} ({name})" for index, name in enumerate(names))
        raise InputError(f"there is no {option} {number!r}, but only {known}", "unknown_device")
    return int(number)


def _read_source(given: Any) -> tuple[Json, str]:
    """The Spec's key, and the text. The other files of a list are found by their `#include`."""
    source = given[0] if isinstance(given, list | tuple) and given else given
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "ktune cannot honour a kernel_source that is neither text nor a path: it builds each "
            "Config from one source, with the params as macros"
        )
    if isinstance(source, str) and set(source) & set("\n;{"):
        return {"code": source}, source
    code = read_text(Path(source))
    if code is None:
        raise InputError(f"kernel_source: there is no file {source}")
    return {"source": Path(source).absolute()}, code


def _language(lang: str | None, code: str) -> str:
    if lang is not None and lang.lower() not in _LANGUAGES:
        raise InputError(f'ktune cannot honour lang="{lang}": it runs OpenCL and CUDA')
    if lang is None and not re.search(r"__global__|\b(__)?kernel\b", code):
        raise InputError(
            "the source has no kernel of OpenCL or CUDA; if a macro hides it, give lang"
        )
    return _LANGUAGES[(lang or language_of(code)).lower()]


def _block_names(given: Any, params: Params) -> list[str]:
    names = [] if given is None else _listed(given)
    if len(names) > len(_AXES) or not all(isinstance(name, str) for name in names):
        raise InputError(f"block_size_names takes 1 to 3 names, not {given!r:.80}")
    spelled = {name.lower(): name for name in params}
    usual = [f"block_size_{axis}" for axis in _AXES[len(names) :]]
    return names + [spelled.get(name, name) for name in usual]


def _build_keys(compiler_options: Any) -> Json:
    """ktune reads the included files itself, so `-I` becomes `include`."""
    options, folders = [], [Path()]
    words = iter(_listed(compiler_options or []))
    for option in words:
        if not isinstance(option, str):
            raise InputError(f"compiler_options takes strings, not {option!r:.80}")
        if found := re.fullmatch(r"\s*(?:-I|--include-path=)\s*(.*)", option):
            folder = found[1] or next(words, "")
            folders.append(Path(*shlex.split(folder) if folder[:1] in "\"'" else [folder]))
        else:
            options.append(option.replace("{", "{" + literal("compiler_options", "{") + "}"))
    # The toolkit's own headers come with NVRTC.
    own = [folder.absolute() for folder in folders if not (folder / "cuda_runtime.h").exists()]
    return {"options": options, "include": own}


def _macro_text(value: object) -> Function:
    def text(config: Mapping[str, Any]) -> str:
        if callable(value):
            return str(value(config))
        return re.sub(r"\w+", lambda word: str(config.get(word[0], word[0])), str(value))

    return text
