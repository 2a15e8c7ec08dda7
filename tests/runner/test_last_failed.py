"""`--last-failed` runs what failed the last time it ran."""

import os
import threading

import pytest
from harness import case

from cctr.cache import failures_path
from cctr.runner.last_failed import change_failures, forget_old_failures, stored_failures


def step(name, *directives, mark=None):
    """A case that leaves its mark, and fails while the variable BAD names it."""
    mark = mark or name
    command = f'echo {mark} >> "$HERE/ran"; [[ " $BAD " != *" {mark} "* ]]'
    return case(command, name=name, directives=directives)


@pytest.fixture
def run(project):
    """What ran, given the cases that are to fail."""

    def run(*args, bad=""):
        project.write("ran", "")
        outcome = project.run(*args, env={"BAD": bad})
        ran = sorted((project / "ran").read_text().split())
        assert outcome.code == (0 if ran and not bad else 1), outcome.text
        return " ".join(ran)

    return run


def test_failures_run_until_they_pass(project, run):
    project.write("c/one/t.txt", step("a") + step("b"))
    project.write("c/two/t.txt", step("c") + step("d"))
    (project / "link").symlink_to("c/one")
    run("c", bad="b c")
    project.write("c/one/t.txt", step("new") + step("a") + step("b"))
    assert run("link", "--last-failed") == "b"
    assert run("c", "--last-failed") == "c"
    outcome = project.run("c", "--last-failed")
    assert outcome.code == 1
    assert "failed the last time it ran, so nothing was run" in outcome.out
    assert not os.path.exists(failures_path(str(project / "c/one")))


def test_a_partial_run_forgets_only_what_it_ran(project, run):
    project.write("s/t.txt", step("a") + step("b") + step("c"))
    project.write("s/u.txt", step("twin", mark="d") + step("twin", mark="e"))
    run("s", bad="a b c e")
    assert run("s/t.txt:1", "s/u.txt:1") == "a d"
    assert run("s", "--last-failed", "-x", bad="b") == "b"
    assert run("s", "--last-failed") == "b c d e"
    assert stored_failures(str(project / "s")) == {}


def test_cases_that_were_kept_from_running_count_as_failed(project, run):
    project.write("c/one/_setup.txt", step("setup"))
    project.write("c/one/t.txt", step("a"))
    project.write("c/two/t.txt", step("b") + step("needed", "%require") + step("c"))
    project.write("c/two/u.txt", step("d", "%skip") + step("e"))
    run("c", bad="setup needed")
    assert run("c", "--last-failed") == "a c needed setup"


def test_a_suite_runs_again_if_no_one_case_is_to_blame(project, run):
    project.write("c/one/_teardown.txt", step("down"))
    project.write("c/one/t.txt", step("a"))
    project.write("c/two/t.txt", step("b").encode("utf-16"))
    project.write("c/two/requirements.txt", "click\n")
    project.write("c/two/u.txt", step("c"))
    project.write("c/three/_setup.txt", step("up"))
    project.write("c/three/t.txt", step("d"))
    run("c/one", "c/two", "c/three/_setup.txt", bad="down up")
    project.write("c/two/t.txt", step("b"))
    assert run("c", "--last-failed") == "a b c d down up"
    assert not [suite for suite in (project / "c").iterdir() if stored_failures(str(suite))]


def test_a_renamed_case_brings_its_file(project, run):
    project.write("s/t.txt", step("a") + step("b"))
    project.write("s/u.txt", step("c"))
    run("s", bad="b")
    project.write("s/t.txt", step("a") + step("renamed"))
    assert run("s/t.txt:1") == "a"
    assert run("s", "--last-failed") == "a renamed"
    assert stored_failures(str(project / "s")) == {}


def test_standard_input_leaves_no_trace(project):
    assert project.run("-", stdin=case("false")).code == 1
    assert not os.path.exists(failures_path(str(project.root)))


def test_a_cache_that_cannot_be_written_changes_nothing(project):
    env = {"XDG_CACHE_HOME": str(project.write("a-file", ""))}
    outcome = project.corpus(case("false"), env=env)
    assert (outcome.code, outcome.err) == (1, "")


@pytest.mark.parametrize("junk", [b"", b"\xff{", b"[1]", b'{"a": 1}', b'{"a": {"b": 1}}'])
def test_a_corrupt_cache_is_replaced(tmp_path, junk):
    suite = str(tmp_path)
    change_failures(suite, lambda _: {"t.txt": {"a"}})
    with open(failures_path(suite), "wb") as file:
        file.write(junk)
    assert stored_failures(suite) == {}
    change_failures(suite, lambda old: old | {"t.txt": {"b"}})
    assert stored_failures(suite) == {"t.txt": {"b"}}


def test_concurrent_changes_all_count(tmp_path):
    def add(name):
        change_failures(str(tmp_path), lambda old: old | {name: {"a"}})

    threads = [threading.Thread(target=add, args=(f"{n}.txt",)) for n in range(30)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(stored_failures(str(tmp_path))) == 30


def test_old_failures_are_dropped(tmp_path):
    old, new = str(tmp_path / "old"), str(tmp_path / "new")
    change_failures(old, lambda _: {"t.txt": {"a"}})
    os.utime(failures_path(old), (0, 0))
    change_failures(new, lambda _: {"t.txt": {"a"}})
    forget_old_failures()
    assert (stored_failures(old), stored_failures(new)) == ({}, {"t.txt": {"a"}})


def test_an_update_runs_the_cases_above_the_one_that_failed(project, cctr):
    text = case("echo a >> list", name="add") + case("cat list 2>&1 || true", "old", name="show")
    path = project.write("s/t.txt", text + case('echo >> "$HERE/later"', name="later"))
    cctr("s")
    alone = cctr("s", "--last-failed").out
    assert "may need 1 earlier case that the run left out" in alone
    assert "s/t.txt:1-7 selects" in alone
    cctr("s", "--last-failed", "-u")
    assert "---\na\n" in path.read_text()
    assert (project / "later").read_text() == "\n"
