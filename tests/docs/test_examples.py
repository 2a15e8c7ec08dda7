"""Every example in the manual runs, and prints what the manual says it does.

A `cctr` block is a corpus that passes under --strict, with the billing program as its fixture.
A block with a title is saved under that path. Each `$` line of a `console` block is run, and
followed by its output. A `python` block is run as a script.
"""

import re
import subprocess
import sys
from pathlib import PurePosixPath
from typing import NamedTuple

import pytest
from harness import ROOT

pytestmark = pytest.mark.usefixtures("unmeasured")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r'^(`{3,})(\w*)(?: title="([^"]+)")?\n(.*?)^\1$', re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    title: str
    text: str


def blocks_of(page):
    return [Block(*found[1:]) for found in FENCED.findall(page.read_text())]


def as_pattern(expected):
    def line_pattern(line):
        if line == "...":
            return r"(?:.*\n)*?"
        return re.sub(r"\d+\\\.\d\ds", r"\\d+\\.\\d\\ds", re.escape(line.rstrip())) + r" *\n"

    return "".join(map(line_pattern, expected.splitlines()))


def run_console(block, project):
    for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=project.root,
            env=project.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        printed = done.stdout.rstrip("\n") + "\n" if done.stdout.strip() else ""
        assert re.fullmatch(as_pattern(expected.rstrip("\n")), printed), f"{command}\n{printed}"


def run_corpus(directory, project):
    (project / directory / "fixture").symlink_to(ROOT / "fixture")
    outcome = project.run(directory, "--strict")
    assert outcome.code == 0, outcome.text


CORPORA = [
    pytest.param(block.text, id=f"{page.name}-{number}")
    for page in PAGES
    for number, block in enumerate(blocks_of(page))
    if block.language == "cctr" and not block.title
]
WALKTHROUGHS = [
    pytest.param(blocks_of(page), id=page.name)
    for page in PAGES
    if any(
        block.language in ("console", "python") or (block.language == "cctr" and block.title)
        for block in blocks_of(page)
    )
]


@pytest.mark.parametrize("corpus", CORPORA)
def test_a_corpus_passes(corpus, project):
    project.write("example/t.txt", corpus)
    run_corpus("example", project)


@pytest.mark.parametrize("blocks", WALKTHROUGHS)
def test_a_page_can_be_followed(blocks, project):
    is_one_suite = not any(block.language in ("console", "python") for block in blocks)
    folder = "example" if is_one_suite else ""
    titles = [block.title for block in blocks]
    # A file that the page shows twice changes on the way. Any other is there from the start.
    for block in blocks:
        if block.title and titles.count(block.title) == 1:
            project.write(PurePosixPath(folder, block.title), block.text)
    for block in blocks:
        if block.title and titles.count(block.title) > 1:
            project.write(PurePosixPath(folder, block.title), block.text)
        elif block.language == "console":
            run_console(block, project)
        elif block.language == "python" and not block.title:
            script = [sys.executable, "-c", block.text]
            subprocess.run(script, cwd=project.root, env=project.environment(), check=True)
    if is_one_suite:
        run_corpus(folder, project)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", FENCED.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
