"""cctr runs the examples of its own manual, and the manual's links lead somewhere."""

import re
import shlex
from pathlib import PurePath

import pytest
from harness import ROOT, require
from markdown_it import MarkdownIt

from cctr.sources.markdown.fences import Fence, fences_and_comments

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# A page shows the output of one real run. These are the parts that differ in the next.
VARYING = {
    r"(?<= )\d+\.\d\d(?=s\b)": "<<_: number>>",
    r"(?<=127\.0\.0\.1:)\d+": "<<_: int>>",
    r"(?<![\w.])/(?:tmp|home)/[\w./-]+": "<<_: word>>",
}
# Fences that cctr cannot run, by page and language, each with the test that reads it.
READ_ELSEWHERE = {
    ("ci.md", "yaml"): "docs/test_ci_examples.py",
    ("command-line.md", "bash"): "cli/test_command.py",
    ("command-line.md", "zsh"): "cli/test_command.py",
    ("editors-and-python.md", "lua"): "_lsp/test_neovim.py",
}
# Settings for a program that the tests do not have.
NOT_INSTALLED = {("editors-and-python.md", "toml")}
PROGRAMS = {
    "api.md": ["curl"],
    "ci.md": ["git"],
    "cloud.md": ["tofu"],
    "command-line-tools.md": ["git", "less"],
}
RUN_NOTHING = {"--check", "--diff", "--init", "--list", "-l", "--replay", "--verify"}


def fences(text):
    return [part for part in fences_and_comments(text) if isinstance(part, Fence)]


def output_lines(text):
    """The index of each line that a `console` fence shows as output."""
    for fence in fences(text):
        if fence.runs and fence.language == "console":
            lines = enumerate(fence.text.splitlines(), fence.line)
            yield from (index for index, line in lines if not line.startswith(("$ ", "> ")))


def runnable(text):
    """The page with its output made literal, but for the parts that vary."""
    lines = text.split("\n")
    for index in output_lines(text):
        lines[index] = re.sub(r"<<|\{\{", r'<<"\g<0>">>', lines[index])
        for pattern, placeholder in VARYING.items():
            lines[index] = re.sub(pattern, placeholder, lines[index])
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(fence.runs for fence in fences(page.read_text()))],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_pass(page, project, unmeasured):
    for program in PROGRAMS.get(page.name, []):
        require(program)
    copy = project.write(f"manual/{page.name}", runnable(page.read_text()))
    if (page.parent / "fixture").exists():
        (copy.parent / "fixture").symlink_to(page.parent / "fixture")
    outcome = project.run(copy, "--strict", env={"CLONE": str(ROOT)})
    assert outcome.code == 0, outcome.text
    assert re.fullmatch(r"All \d+ tests passed in \S+", outcome.out.splitlines()[-1])
    assert "skipped" not in outcome.out


def test_only_what_varies_is_left_open():
    shown = "```console\n$ echo <<a>> 1.25s\n{{ a }} took 1.25s of 3s in /tmp/cctr-x/work\n```"
    expected = '<<"{{">> a }} took <<_: number>>s of 3s in <<_: word>>'
    assert runnable(shown).splitlines()[1:3] == ["$ echo <<a>> 1.25s", expected]


def is_run_by(command, path):
    """Whether the command runs this file of cases, or this script."""
    words = shlex.split(command)
    named = {PurePath(word) for word in words} & {path, *path.parents}
    return bool(named) and bool({"cctr", "python"} & set(words)) and not RUN_NOTHING & set(words)


def never_run(name, text):
    """The lines of the fences that hold an example which no test runs."""
    waiting = []
    lost = []
    for fence in fences(text):
        has_cases = re.search(r"(?m)^(={3,}$| *\$ )", fence.text)
        if fence.runs:
            for command in re.findall(r"(?m)^\$ (.*[^\\\n])$", fence.text):
                waiting = [item for item in waiting if not is_run_by(command, PurePath(item.title))]
        elif fence.title:
            lost += [item for item in waiting if item.title == fence.title]
            waiting += [fence] if has_cases or fence.language == "python" else []
        elif has_cases or fence.language != "text":
            lost += [] if (name, fence.language) in {*READ_ELSEWHERE, *NOT_INSTALLED} else [fence]
    return sorted({fence.line for fence in lost + waiting})


@EACH_PAGE
def test_every_example_is_run(page):
    assert never_run(page.name, page.read_text()) == []


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ncctr contracts\n```",
        "```text\n$ cctr contracts\n```",
        "```console,ignore\n$ cctr contracts\n```",
        '```cctr title="a/t.txt"\n===\n```\n```console\n$ cctr b\n$ cctr a --check\n```',
        '```cctr title="t.txt"\n===\n```\n' * 2 + "```console\n$ cctr t.txt\n```",
    ],
)
def test_an_example_that_nothing_runs_is_found(text):
    assert never_run("page.md", text) == [1]


def test_the_other_fences_are_read_by_their_tests():
    for (name, _), test in READ_ELSEWHERE.items():
        assert f"docs/{name}" in (ROOT / "tests" / test).read_text()


def inline_parts(page):
    return [token for token in MarkdownIt().parse(page.read_text()) if token.type == "inline"]


@EACH_PAGE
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
