"""What a kernel's source says of its arguments, as far as that needs no compiler."""

import re
from collections.abc import Collection

_NUMBER_TYPE = re.compile(r"\b(u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?\b")


def word_of(kernel: str) -> str:
    """`sum` of `ns::sum<float>`."""
    return kernel.partition("<")[0].rpartition(":")[2].strip()


def declarations(kernel: str, code: str, count: int) -> list[str]:
    """Empty ones, unless the source defines the kernel once, with a plain list of that length."""
    code = re.sub(r"//[^\n]*|/\*.*?\*/", " ", code, flags=re.DOTALL)
    lists = re.findall(rf"\b{re.escape(word_of(kernel))}\s*\(([^(){{}};]*)\)\s*{{", code)
    found = lists[0].split(",") if len(lists) == 1 and not set(lists[0]) & set("#<") else []
    return found if len(found) == count else [""] * count


def declared_type(declaration: str, choices: Collection[str] = ()) -> str | None:
    """The name of one of `choices`, or of OpenCL's type for a lane. None for any other type."""
    words: list[str] = re.findall(r"\w+", declaration)[:-1]
    if chosen := [word for word in words if word in choices]:
        return chosen[0]
    found = _NUMBER_TYPE.search(" ".join(words))
    return None if found is None else ("u" if "unsigned" in words else "") + found[1]
