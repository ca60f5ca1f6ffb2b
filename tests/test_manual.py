"""The manual's reference is the code's, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from docs.write_reference import PAGES

PROJECT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    assert (PROJECT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "Run docs/write_reference.py"


def test_every_link_leads_to_a_file_and_heading():
    broken = []
    for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
