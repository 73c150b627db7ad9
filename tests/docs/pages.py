"""Reads the Markdown of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def blocks(page: Path, *languages: str) -> list[str]:
    """The text of each fenced block in one of these languages."""
    return [text for language, text in FENCED.findall(page.read_text()) if language in languages]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())
