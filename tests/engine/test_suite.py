"""The life of a suite: its directory, its order, its setup and its teardown."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import alive, case
from running import CLEAN_UP, assert_passes, failure, verdicts


def noting(word, then="true", **options):
    return case(f'echo {word} >> "$HERE/order"; {then}', name=word, **options)


def order(project):
    return (project / "order").read_text().split()


def test_setup_runs_first_files_in_byte_order_and_teardown_last(project):
    for name in ("_teardown", "b", "a_x", "aa", "B", "_setup"):
        project.write(f"s/{name}.txt", noting(name))
    assert_passes(project.run("s"), 6)
    assert order(project) == ["_setup", "B", "a_x", "aa", "b", "_teardown"]
    (project / "order").unlink()
    assert_passes(project.run("s/aa.txt"), 3)
    assert order(project) == ["_setup", "aa", "_teardown"]
    assert not list(project.tmp.iterdir())


def test_a_failed_setup_skips_the_tests_but_not_the_teardown(project):
    project.write("s/_setup.txt", noting("first", "false") + noting("second"))
    project.write("s/_teardown.txt", noting("down"))
    outcome = project.corpus(noting("test"))
    assert outcome.code == 1
    assert "0 passed, 0 failed, 4 skipped" in outcome.out
    assert order(project) == ["first", "second", "down"]


def test_every_teardown_step_runs_and_its_failure_stands_beside_the_first(project):
    steps = noting("one", "false", directives=["%require"]) + noting("two")
    project.write("s/_teardown.txt", steps)
    outcome = project.corpus(case("echo hi", "bye"), "-v")
    assert outcome.code == 1
    assert verdicts(outcome) == {"a": "failed", "one": "failed", "two": "passed"}
    assert "+hi" in failure(outcome, "a")
    assert "_teardown.txt:1" in failure(outcome, "one")


@pytest.mark.parametrize("victim", ["$CCTR_WORK_DIR", "$TMPDIR/cctr-*"])
def test_teardown_runs_once_after_a_case_removed_the_work_directory(project, victim):
    project.write("s/_teardown.txt", CLEAN_UP)
    cases = case(f"rm -r {victim}") + case("true", name="b")
    outcome = project.corpus(cases + case("true", name="c", directives=["%pty"]), "-v")
    assert verdicts(outcome) == {"a": "passed", "b": "failed", "c": "failed", "clean up": "passed"}
    assert "removed the work directory" in failure(outcome, "b")
    assert "removed the work directory" in failure(outcome, "c")
    assert (project / "cleaned").read_text() == "done\n"
    assert not list(project.tmp.iterdir())


def test_teardown_sees_the_last_value_of_each_name(project):
    project.write("s/_setup.txt", case("echo t0", "<<token>>"))
    project.write("s/a.txt", case("echo first", "<<id>>") + case("echo no", "got <<never>>"))
    project.write("s/b.txt", case("echo <<token>>-9", "t0-<<id>>", where=["id == 0"]))
    steps = noting("gone", "echo <<never>>") + case('echo <<id>> <<token>> >> "$HERE/order"')
    project.write("s/_teardown.txt", steps)
    outcome = project.run("s", "-v")
    assert outcome.code == 1
    assert order(project) == ["9", "t0"]
    assert verdicts(outcome)["gone"] == "skipped"


def test_commands_see_their_own_suite_and_nothing_of_another(project):
    project.write("c/outer/fixture/marker", "")
    project.write(
        "c/outer/t.txt",
        case('test "$PWD" = "$CCTR_WORK_DIR" -a "$PWD" = "$CCTR_FIXTURE_DIR" -a -e marker')
        + case('echo "$CCTR_TEST_PATH"; [[ $PWD == *cctr* ]]', str(project / "c/outer"))
        + case('OUTER=$PWD cctr "$HERE/c/plain"', directives=["%env LEAK="]),
    )
    check = 'test "$PWD" = "$CCTR_WORK_DIR" -a "$PWD" != "${OUTER-}"; ls -A'
    # As in the classic runner, a suite without a fixture passes on the caller's.
    fixture = 'test "${CCTR_FIXTURE_DIR-none}" = "${OUTER-none}"'
    project.write("c/plain/t.txt", case(f"{check}; {fixture}", directives=["%silent"]))
    assert_passes(project.run("c", "--strict"), 4)


def test_suites_run_at_once_unless_told_otherwise(project):
    for own, other in ("ab", "ba"):
        meet = f'touch "$HERE/{own}"; until test -e "$HERE/{other}"; do sleep 0.01; done'
        project.write(f"together/{own}/t.txt", case(meet, directives=["%timeout 60s"]))
    assert_passes(project.run("together"), 2)
    for name in "cba":
        alone = 'mkdir "$HERE/lock"; sleep 0.05; rmdir "$HERE/lock"'
        project.write(f"apart/{name}/t.txt", noting(name, alone))
    assert_passes(project.run("apart", "-j", "1"), 3)
    assert_passes(project.run("apart", "--sequential"), 3)
    assert order(project) == [*"abc", *"abc"]


def test_fail_fast_starts_nothing_more_but_tears_down(project):
    project.write("c/a/t.txt", noting("bad", "false") + noting("later"))
    project.write("c/a/_teardown.txt", noting("down", "false") + noting("further"))
    project.write("c/b/t.txt", noting("other"))
    project.write("c/b/_teardown.txt", noting("unstarted"))
    outcome = project.run("c", "-x", "-s")
    assert outcome.code == 1
    assert order(project) == ["bad", "down", "further"]
    assert "3 not run" in outcome.out


def test_keep_leaves_the_directory_and_the_background_children(project):
    outcome = project.corpus(case("sleep 600 >/dev/null 2>&1 & echo $! > pid"), "--keep")
    kept = Path(re.search(r"s: (/\S+)", outcome.out)[1])
    pid = int((kept / "pid").read_text())
    assert alive(pid)
    os.kill(pid, signal.SIGKILL)
    assert outcome.code == 0


def test_strict_fails_warnings_and_a_run_that_checked_nothing(project):
    project.write("warns/t.txt", case("echo Error; exit 3", "Error"))
    project.write("skips/_setup.txt", case("true"))
    project.write("skips/t.txt", case("true", directives=["%skip"]))
    assert project.run("warns", "skips").code == 0
    for suite, words in (("warns", "exited 3"), ("skips", "every case was skipped")):
        outcome = project.run(suite, "--strict")
        assert outcome.code == 1
        assert words in outcome.out


def test_a_fixture_that_cannot_be_copied_fails_the_run_with_its_cause(project):
    os.mkdir(deep := project.tmp / ("d" * 200))
    (project / "s/fixture" / "/".join(["e" * 99] * 39)).mkdir(parents=True)
    outcome = project.corpus(noting("test"), env={"TMPDIR": str(deep)})
    assert outcome.code == 1
    assert "the work directory could not be made" in outcome.out
    assert not (project / "order").exists()
    assert not list(deep.iterdir())


def test_a_plain_piped_run_imports_no_optional_library(project):
    project.write("s/t.txt", case("echo 1", "<<n>>", where=["n == 1"]) + case("echo <<n>>", "1"))
    command = [sys.executable, "-X", "importtime", "-m", "cctr", "s"]
    run = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "lark" in imported
    assert not imported & {"rich", "httpx", "jinja2", "pexpect"}
