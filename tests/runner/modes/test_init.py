"""--init."""

import re
import subprocess

import pytest


def test_every_next_step_works_as_printed_whatever_the_directory_is_called(project):
    outcome = project.run("--init=-my {{ x }} '$HOME'/suite/")
    assert outcome.code == 0, outcome.text
    steps = re.findall(r"(?m)^ +(cctr .*)", outcome.out)
    assert len(steps) == 3
    options = {"cwd": project.root, "env": project.environment(), "capture_output": True}
    last = [subprocess.run(["sh", "-c", step], check=True, **options) for step in steps][-1]
    assert re.search(rb"All 12 tests passed", last.stdout)


def test_the_suite_is_sharp_and_what_its_comments_promise_is_true(project):
    project.run("--init", "s")
    outcome = project.run("s", "--audit", "--strict")
    assert outcome.code == 0
    assert "Notes" not in outcome.out
    assert project.run("s", "--check", "--strict").code == 0
    captures = project / "s/captures.txt"
    captures.write_text(captures.read_text().replace("* id > 0", "* id > 0 or id < 1"))
    assert project.run("s", "--audit", "--strict").code == 1


@pytest.mark.parametrize("existing", ["s/captures.txt", "s/fixture/mine", "s"])
def test_nothing_is_overwritten_or_half_made(project, existing):
    project.write(existing, "mine")
    before = sorted(project.root.rglob("*"))
    outcome = project.run("--init", "s")
    assert outcome.code == 1
    assert outcome.err.startswith("Error: ")
    assert (project / existing).read_text() == "mine"
    assert sorted(project.root.rglob("*")) == before


def test_a_second_directory_is_wrong_usage(project):
    assert project.run("--init", "a", "b").code == 2
