"""The manual's links lead somewhere."""

import re
from collections import Counter
from pathlib import Path

import pytest
from pages import DOCS, PAGES, ROOT, prose


def anchors(page: Path) -> set[str]:
    """Those that GitHub gives the headings: a second `C`, or a `C++` after it, is `c-1`."""
    seen: Counter[str] = Counter()
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return found


def links(page: Path) -> list[str]:
    without_code = re.sub(r"`[^`]*`", "code", prose(page))
    return [each for each in re.findall(r"\]\(([^)]*)\)", without_code) if "://" not in each]


def leads_somewhere(page: Path, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_a_heading(page: Path) -> None:
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_each_path_that_a_page_names_exists() -> None:
    pattern = r"`((?:tuner|kernels|db|service|clients|tests|\.ci)/[a-z0-9_/.-]*)[` ]"
    paths = {path for page in PAGES for path in re.findall(pattern, prose(page))}
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_index_lists_every_page() -> None:
    listed = {link.partition("#")[0] for link in links(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - listed == {"README.md"}
