"""The corpora and the manual's examples of each release are still green under `--strict`."""

import re
import subprocess
import sys

import pytest
from harness import ROOT
from running import IS_SOAK

from cctr.model.source import Severity
from cctr.plan.build import build_plan

pytestmark = pytest.mark.usefixtures("unmeasured")
soak = pytest.mark.skipif(not IS_SOAK, reason="it takes minutes; set CCTR_SOAK=1")

COMMITS = {"1.0": "21881c2", "1.1": "6acbffe"}
# The pages that pin words of cctr's which have since been improved, each with its command.
REWORDED = {
    "1.0": {
        # The audit no longer asks for a check on a duration.
        "authoring.md": "cctr loose --audit",
        # The starter has more than seven cases.
        "tutorial.md": "cctr contracts",
    },
    "1.1": {},
}


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """The tree of each release, without its runner."""
    trees = {}
    for version, commit in COMMITS.items():
        command = ["git", "archive", commit, "README.md", "corpus", "docs", "fixture", "tests"]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this checkout's history lacks release {version}")
        trees[version] = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=trees[version], check=True)
    return trees


def pages(tree):
    found = [tree / "README.md", *sorted(tree.glob("docs/*.md"))]
    return [page for page in found if re.search(r"(?m)^`{3,}(console|cctr)$", page.read_text())]


def complaints(*paths):
    """The errors and warnings that a run gives before its first command."""
    plan = build_plan(map(str, paths))
    assert plan.suites or plan.broken
    cases = [case for suite in plan.suites for case in suite.cases()]
    found = [*plan.diagnostics, *(item for case in cases for item in case.warnings)]
    return [item for item in found if item.severity is not Severity.NOTE]


@pytest.mark.parametrize("version", COMMITS)
def test_its_corpora_draw_no_warning(releases, version):
    assert complaints(releases[version] / "corpus") == []


def test_the_manual_of_1_1_and_its_real_suites_draw_no_warning(releases):
    tree = releases["1.1"]
    assert complaints(*pages(tree), tree / "tests/real") == []


def test_the_corpora_in_the_manual_of_1_0_draw_no_warning(releases, project):
    texts = "".join(page.read_text() for page in pages(releases["1.0"]))
    for number, text in enumerate(re.findall(r"(?ms)^```cctr\n(.*?)^```$", texts)):
        project.write(f"examples/{number}/t.txt", text)
    assert complaints(project / "examples") == []


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("1.0", "corpus/business-rules/pricing.txt"),
        ("1.1", "docs/format.md"),
        ("1.1", "docs/verdicts.md"),
        *(pytest.param(version, "corpus", marks=soak) for version in COMMITS),
    ],
)
def test_it_passes(releases, project, version, path):
    outcome = project.run(releases[version] / path, "--strict")
    assert outcome.code == 0, outcome.text


@soak
def test_each_page_of_1_1_passes_unless_it_pins_old_words(releases, project):
    outcomes = {page.name: project.run(page, "--strict") for page in pages(releases["1.1"])}
    failed = {name: outcome.text for name, outcome in outcomes.items() if outcome.code}
    assert_only_reworded(failed, "1.1")


@soak
def test_each_page_of_1_0_passes_unless_it_pins_old_words(releases):
    """Its manual was run by a test of its own, which starts whichever cctr is installed."""
    tests = ["tests/docs/test_examples.py", "-k", "passes or followed", "-o", "pythonpath=tests"]
    command = [sys.executable, "-m", "pytest", "--tb=short", "-p", "no:cacheprovider", *tests]
    done = subprocess.run(command, cwd=releases["1.0"], capture_output=True, text=True)
    assert re.search(r"\d+ passed", done.stdout) and " error" not in done.stdout.splitlines()[-1]
    _, *parts = re.split(r"(?m)^_+ test_\w+\[(.*)\] _+$", done.stdout)
    assert_only_reworded(dict(zip(parts[::2], parts[1::2], strict=True)), "1.0")


def assert_only_reworded(failed, version):
    assert failed.keys() == REWORDED[version].keys(), "\n".join(failed.values())
    for name, words in REWORDED[version].items():
        assert words in failed[name]
