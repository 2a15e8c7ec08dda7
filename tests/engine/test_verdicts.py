"""Cascades, guards and the endings that never pass."""

import signal

import pytest
from harness import case
from running import CLEAN_UP, failure, verdicts

GUARD = 'echo "SKIP: no cloud" >&2; exit 1'


def test_require_cascades_within_its_file(project):
    required = ["%require"]
    project.write("s/a.txt", case("false", name="gate", directives=required) + case("true"))
    project.write("s/b.txt", "%require\n" + case("false", name="b1") + case("true", name="b2"))
    skipped = case("false", name="c1", directives=["%require", "%skip(<<why>>)"])
    project.write("s/c.txt", skipped + case("true", name="c2"))
    starved = case("echo <<id>>", name="d2", directives=required)
    source = case("echo 1", "<<id>>", name="d1", directives=["%skip"])
    project.write("s/d.txt", source + starved + case("true", name="d3"))
    outcome = project.run("s", "-v")
    assert outcome.code == 1
    assert verdicts(outcome) == {
        **dict.fromkeys(["gate", "b1"], "failed"),
        **dict.fromkeys(["a", "b2", "c1", "d1", "d2", "d3"], "skipped"),
        "c2": "passed",
    }
    assert "required test 'gate' failed" in outcome.out
    assert "<<id>> has no value: 'd1' was skipped" in outcome.out


def test_a_failed_case_takes_the_earlier_value_of_its_name_with_it(project):
    outcome = project.corpus(
        case("echo id=1", "id=<<id>>")
        + case("echo oops", "id=<<id>>", name="again")
        + case('touch "$HERE/ran<<id>>"', name="use"),
        "-v",
    )
    assert verdicts(outcome) == {"a": "passed", "again": "failed", "use": "skipped"}
    assert not list(project.root.glob("ran*"))


def test_skip_conditions(project):
    once = '%skip(cloud only) if: echo >> "$HERE/asked"\n'
    project.write("s/u.txt", once + case("echo 1", "<<id>>") + case("echo <<id>>", name="b"))
    project.write("s/v.txt", "%platform windows\n" + case("false", name="elsewhere"))
    outcome = project.corpus(
        case("true", name="runs", directives=["%skip if: false"])
        + case("true", name="hangs", directives=["%timeout 50ms", "%skip if: sleep 600"]),
        "-v",
    )
    assert verdicts(outcome) == {
        **dict.fromkeys(["a", "b", "elsewhere"], "skipped"),
        "runs": "passed",
        "hangs": "failed",
    }
    assert "b (cloud only)" in outcome.out
    assert (project / "asked").read_text() == "\n"
    assert "the command after 'if:' did not finish" in failure(outcome, "hangs")


def test_only_a_true_guard_skips(project):
    table = {
        "guard": (GUARD, [], "skipped"),
        "on a terminal": (GUARD, ["%pty"], "skipped"),
        "of a service": (GUARD, ["%service a", "%ready log /never/"], "skipped"),
        "in a wait": (GUARD, ["%wait 10m"], "skipped"),
        "as written": (GUARD, ["%exit 1"], "passed"),
        "with output": (f"echo hi; {GUARD}", [], "failed"),
        "on stdout": ("echo SKIP: no; exit 1", [], "failed"),
        "in a line": ("echo a SKIP: no >&2; exit 1", [], "failed"),
        "among errors": ("printf 'SKIP: one\\nFAIL: two\\n' >&2; exit 1", [], "failed"),
        "killed": ("echo SKIP: no >&2; kill -KILL $$", [], "failed"),
        "service ends well": ("echo SKIP: no >&2", ["%service b", "%ready log /x/"], "failed"),
    }
    cases = (case(command, name=name, directives=how) for name, (command, how, _) in table.items())
    outcome = project.corpus("".join(cases), "-v")
    assert verdicts(outcome) == {name: row[2] for name, row in table.items()}
    assert "guard (no cloud)" in outcome.out


@pytest.mark.parametrize("directives", [["%require"], []])
def test_a_guard_in_setup_skips_the_suite_and_fails_nothing(project, directives):
    project.write("s/_setup.txt", case(GUARD, name="guard", directives=directives))
    project.write("s/_teardown.txt", CLEAN_UP)
    outcome = project.corpus(case("false"), "-v")
    assert outcome.code == 0
    assert verdicts(outcome) == {"guard": "skipped", "a": "skipped", "clean up": "passed"}


def test_endings(project):
    table = {
        "killed": ("echo hi; kill -KILL $$", "hi", ["%exit any"], "SIGKILL"),
        "killed on a terminal": ("echo hi; kill -KILL $$", "hi", ["%pty"], "SIGKILL"),
        "not found": ("no-such-program", "<<out>>", ["%exit nonzero"], "127"),
        "not executable": ("touch f; ./f", "<<out>>", [], "126"),
        "early error": ("false; true", "", [], ""),
        "error in a pipe": ("false | true", "", [], ""),
        "other status": ("exit 4", "", ["%exit 3"], "got 4"),
        "loud": ("echo noise >&2", "", ["%silent"], "noise"),
        "fixed": ("true", "", ["%xfail(rounding)"], "remove %xfail"),
        "no shell": ("true", "", ["%shell cmd"], "'cmd' is not on the PATH"),
    }
    cases = (case(c, want, name=name, directives=how) for name, (c, want, how, _) in table.items())
    good = case("no-such-program", name="expected", directives=["%exit 127"])
    known = case("false", name="known", directives=["%xfail(rounding)"])
    outcome = project.corpus("".join(cases) + good + known, "-v")
    assert outcome.code == 1
    others = {"expected": "passed", "known": "failed as expected"}
    assert verdicts(outcome) == dict.fromkeys(table, "failed") | others
    for name, row in table.items():
        assert row[3] in failure(outcome, name)


def test_exit_statuses_survive_a_caller_that_ignores_sigchld(project):
    outcome = project.corpus(
        case("exit 3"), preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )
    assert outcome.code == 1
    assert "Exit status: 3" in outcome.out
