"""The messages that docs/troubleshooting.md quotes are the product's."""

import re

from pages import DOCS, ROOT, prose


def text_of_the_sources() -> str:
    """With string literals that follow one another joined, as the compiler joins them."""
    files = [
        file
        for room in ("tuner", "db", "service", "clients")
        for file in (ROOT / room).rglob("*")
        if file.suffix in (".cpp", ".hpp", ".py")
    ]
    return re.sub(r'"\s*\+?\n\s*f?"', "", "\n".join(file.read_text() for file in files))


def test_each_quoted_message_is_in_the_sources() -> None:
    quoted = re.findall(r"^(?:###|\|) `(.*?)`(?: \||$)", prose(DOCS / "troubleshooting.md"), re.M)
    parts = [part for message in quoted for part in message.split(" .. ")]
    sources = text_of_the_sources()
    assert len(quoted) > 20
    assert [part for part in parts if part not in sources] == []
