import os
from pathlib import Path


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old text or the new, and a link stays one. Raises OSError."""
    target = path.resolve()
    staged = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        staged.write_text(text, encoding="utf-8")
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
