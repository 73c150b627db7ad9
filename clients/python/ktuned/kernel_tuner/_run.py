import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._daemon import own_daemon, run_ktune
from .._errors import InputError
from .._tuning.spec_dict import WrittenSpec
from ._launch import Launch, Options, refuse, without_places
from ._space import RESULT_FIELDS


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Any,
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Any = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Any = None,
    quiet: bool = False,
    log: Any = None,
) -> list[Any]:
    """Runs one Config once, and returns what each argument then holds.

    `params` may be a result of `tune_kernel`. A write outside an array raises `ktuned.Error`.
    """
    refuse(texmem_args=texmem_args, compiler=compiler, log=log)
    config = {
        name: value
        for name, value in params.items()
        if name.isidentifier() and name not in RESULT_FIELDS
    }
    launch = Launch(
        Options(
            kernel_name,
            kernel_source(dict(params)) if callable(kernel_source) else kernel_source,
            problem_size,
            arguments,
            {name: [value] for name, value in config.items()},
            (grid_div_x, grid_div_y, grid_div_z),
            lang,
            smem_args,
            cmem_args,
            compiler_options,
            defines,
            block_size_names,
        )
    )
    with contextlib.closing(own_daemon()) as channel:
        row = launch.find_device(channel, device, platform)
    if not quiet:
        print(f"Using: {row['name']}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            run_ktune("run", *_write(launch, folder), f"--device={row['index']}", f"--out={folder}")
        except InputError as error:
            raise without_places(error) from None
        return [
            each.given if each.is_scalar else each.restored(np.load(folder / f"{each.name}.npy"))
            for each in launch.arguments
        ]


def _write(launch: Launch, folder: Path) -> list[str]:
    """The words for `ktune run`. As `--in`, the arrays are not left with the daemon."""
    inputs = []
    for name, buffer in launch.spec["buffers"].items():
        file = buffer.pop("file")
        np.save(folder / file, launch.spec["files"].pop(file))
        inputs.append(f"--in={name}={folder / file}")
    written = WrittenSpec(launch.spec)
    for file, text in written.files.items():
        (folder / file).write_text(text, encoding="utf-8")
    return [str(folder / written.main), *inputs]
