"""cctr runs the examples of its own manual, and the manual's links lead somewhere."""

import re

import pytest
from harness import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def has_examples(page):
    return re.search(r"(?m)^`{3,}(console|cctr)$", page.read_text())


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_of_a_page_pass(page, project, unmeasured):
    outcome = project.run(page, "--strict")
    assert outcome.code == 0, outcome.text


def inline_parts(page):
    return [token for token in MarkdownIt().parse(page.read_text()) if token.type == "inline"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    parts = (part for token in inline_parts(page) for part in token.children)
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        if "://" in link:
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
