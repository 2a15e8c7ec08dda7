"""The pytest plugin, in real pytest processes."""

import re
import subprocess
import sys

import pytest
from harness import Outcome, case
from samples import SCOPED, UNMEASURED, VARIED, steps, write_all


@pytest.fixture
def run_pytest(project):
    def run(*args, env=UNMEASURED):
        # Other plugins only take time to load. The first test shows that pytest finds this one.
        plugins = [
            "-p",
            "cctr",
            "-p",
            "no:cacheprovider",
            *(["-p", "xdist"] if "-n" in args else []),
        ]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-v", "--assert=plain", *plugins, *args],
            cwd=project.root,
            env=project.environment(
                {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", **env}
            ),
            capture_output=True,
            text=True,
            timeout=120,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


def verdicts(outcome):
    return re.findall(r"(?m)^(\S+::.*?) (PASSED|FAILED|SKIPPED|XFAIL|ERROR)\b", outcome.out)


def noting(word):
    return case(
        f'echo {word} "$(basename "$CCTR_TEST_PATH")" $PYTEST_XDIST_WORKER >> "$HERE/ran"',
        name=word,
    )


def test_without_the_flag_it_collects_and_imports_nothing(project):
    project.write("s/t.txt", case("false"))
    project.write(
        "test_own.py",
        "import sys\ndef test_own():\n"
        "    assert {m for m in sys.modules if 'cctr' in m} == {'cctr', 'cctr._pytest_plugin'}",
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest"],
        cwd=project.root,
        env=project.environment(UNMEASURED),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "1 passed" in done.stdout) == (0, True), done.stdout


def test_each_case_is_an_item_with_the_same_verdict(project, run_pytest):
    write_all(project, {path: text for path, text in VARIED.items() if "broken" not in path})
    project.write("c/a/fixture/test_not_ours.py", "def test_it(): assert False")
    project.write("c/build/test.txt", case("true", name="a::b") * 2 + case("echo '>>> 1'", ">>> 1"))
    outcome = run_pytest("--cctr", "c", "-rs", env={})
    assert outcome.code == 1
    assert verdicts(outcome) == [
        ("c/a/_setup.txt::create", "PASSED"),
        ("c/a/_setup.txt::serve", "PASSED"),
        ("c/a/t.txt::passes", "PASSED"),
        ("c/a/t.txt::differs", "FAILED"),
        ("c/a/t.txt::breaks a rule", "FAILED"),
        ("c/a/t.txt::flaky", "PASSED"),
        ("c/a/t.txt::known", "XFAIL"),
        ("c/a/t.txt::skipped", "SKIPPED"),
        ("c/a/t.txt::blocked", "FAILED"),
        ("c/a/t.txt::conforms", "PASSED"),
        ("c/a/t.txt::row A", "PASSED"),
        ("c/a/t.txt::row B", "FAILED"),
        ("c/a/_teardown.txt::delete", "PASSED"),
        ("c/build/test.txt::a:b", "PASSED"),
        ("c/build/test.txt::a:b (2)", "PASSED"),
        ("c/build/test.txt::a", "PASSED"),
    ]
    for text in ("where n = 5", "blocked: needs $NOT_SET_ANYWHERE", "passed only on attempt 2"):
        assert text in outcome.out
    assert re.search(r"SKIPPED \[1\] c/a/t.txt:\d+: not today", outcome.out)


def test_one_item_brings_what_it_needs_and_a_failure_without_an_item_is_red(project, run_pytest):
    project.write("s/_setup.txt", noting("setup"))
    project.write(
        "s/t.txt", noting("other") + case("echo 1", "<<n>>") + case("echo <<n>>", "1", name="it")
    )
    project.write("s/_teardown.txt", noting("teardown") + case("false", name="leak"))
    outcome = run_pytest("--cctr", "s/t.txt::it", env={})
    assert (outcome.code, verdicts(outcome)) == (
        1,
        [("s/t.txt::it", "PASSED"), ("s/t.txt::it", "ERROR")],
    )
    assert "s/_teardown: leak" in outcome.out
    assert [line.split()[0] for line in (project / "ran").read_text().splitlines()] == [
        "setup",
        "teardown",
    ]


def test_a_service_that_dies_is_red(project, run_pytest):
    service = case("echo up; exec sleep 60", directives=["%service api", "%ready log /up/"])
    project.write("s/t.txt", service + case("kill <<api.pid>>; sleep .2", name="b"))
    outcome = run_pytest("--cctr", "s")
    assert (outcome.code, "the service 'api' was killed" in outcome.out) == (1, True)


def test_a_parse_error_is_a_collection_error(project, run_pytest):
    write_all(project, {"c/a/t.txt": noting("a"), "c/b/t.txt": VARIED["c/broken/t.txt"]})
    outcome = run_pytest("--cctr", "c")
    assert (outcome.code, "c/b/t.txt:3:" in outcome.out, (project / "ran").exists()) == (
        2,
        True,
        False,
    )


def test_strict_fails_a_warning_and_tags_are_keywords(project, run_pytest):
    project.write(
        "c/a/t.txt", case("echo x; exit 3", "x", directives=["%tag picked"]) + case("false")
    )
    project.write("c/b/t.txt", case("true", directives=["%skip", "%tag picked"]))
    outcome = run_pytest("--cctr-strict", "c", "-k", "picked")
    assert verdicts(outcome) == [("c/a/t.txt::a", "FAILED"), ("c/b/t.txt::a", "SKIPPED")]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
@pytest.mark.parametrize(("paths", "code"), [(["c"], 1), (["c", "d"], 0)])
def test_strict_fails_a_session_that_only_skipped(project, cctr, run_pytest, workers, paths, code):
    project.write("c/_setup.txt", "%shared\n" + case("true"))
    project.write("c/a/t.txt", case("true", directives=["%skip"]))
    project.write("c/b/t.txt", case("true", directives=["%skip if: true"]))
    project.write("d/t.txt", case("true"))
    outcome = run_pytest("--cctr-strict", *paths, *workers)
    assert (outcome.code, cctr("--strict", *paths).code) == (code, code)
    assert ("no cctr case was checked" in outcome.out) == bool(code)


def test_sigterm_ends_pytest_after_teardown(project, run_pytest):
    write_all(project, {"s/t.txt": case("kill $PPID; sleep 30"), "s/_teardown.txt": noting("down")})
    outcome = run_pytest("--cctr", "s")
    assert (outcome.code, (project / "ran").read_text()[:4], list(project.tmp.iterdir())) == (
        2,
        "down",
        [],
    )


def test_under_xdist_a_suite_stays_on_one_worker(project, run_pytest):
    words = ["setup", *(f"{file}{number}" for file in "tu" for number in range(4)), "teardown"]
    for suite in "abcd":
        for file in ("_setup", "t", "u", "_teardown"):
            cases = [w for w in words if w == file[1:] or (len(w) == 2 and w[0] == file)]
            project.write(f"c/{suite}/{file}.txt", "".join(map(noting, cases)))
    project.write("c/test_own.py", "def test_own(): pass")
    outcome = run_pytest("--cctr", "c", "-n", "2")
    assert (outcome.code, "41 passed" in outcome.out) == (0, True), outcome.text
    ran = [line.split() for line in (project / "ran").read_text().splitlines()]
    for suite in "abcd":
        assert [word for word, where, _ in ran if where == suite] == words
    assert {worker for _, _, worker in ran} == {"gw0", "gw1"}


def test_ids_hold_no_secret(project, run_pytest):
    table = ["%secret password", "%each", "| password |", "| hunter2one |", "| hunter2two |"]
    project.write("s/t.txt", case("false", name="as <<password>>", directives=table))
    outcome = run_pytest("--cctr", "s")
    assert "hunter2" not in outcome.text
    assert verdicts(outcome) == [
        ("s/t.txt::as [secret password]", "FAILED"),
        ("s/t.txt::as [secret password] (2)", "FAILED"),
    ]


def test_under_xdist_one_interrupt_leaves_teardown_all_the_time_it_needs(project, run_pytest):
    # Ctrl-C reaches the worker and its controller. xdist's own patience is 5 seconds.
    project.write("s/t.txt", case("kill -INT $PPID $(ps -o ppid= -p $PPID); sleep 30"))
    project.write("s/_teardown.txt", case("sleep 6") + noting("down"))
    assert run_pytest("--cctr", "s", "-n", "1").code == 2
    assert ((project / "ran").read_text()[:4], list(project.tmp.glob("cctr*"))) == ("down", [])


def test_a_shared_setup_runs_once_or_once_on_each_worker(project, run_pytest):
    write_all(project, SCOPED)
    for flags, times in (([], 1), (["-n", "2"], 2)):
        outcome = run_pytest("--cctr-strict", "c", *flags)
        assert (outcome.code, "8 passed" in outcome.out) == (0, True), outcome.text
        once = ["x", "y", "z", "makes", "owes", "paid-7"]
        assert sorted(steps(project)) == sorted(once + ["up", "down", "ready"] * times)


def test_a_debt_or_a_shared_teardown_that_fails_is_red(project, run_pytest):
    write_all(project, SCOPED | {"c/_teardown.txt": case("false", name="leak")})
    project.write("c/plain/t.txt", case("true", directives=["%defer exit 9"]))
    outcome = run_pytest("--cctr", "c/plain")
    assert outcome.code == 1
    assert "c/_teardown: leak" in outcome.out and "exit 9" in outcome.out


def test_a_document_is_collected_only_if_it_is_named(project, run_pytest):
    for name in ("named.md", "s/other.md"):
        project.write(name, "```console\n$ echo hi\nho\n```\n")
    assert verdicts(run_pytest("--cctr", "named.md", "s")) == [("named.md::echo hi", "FAILED")]


def test_a_failure_says_that_earlier_cases_were_deselected(project, run_pytest):
    project.write("s/t.txt", case("touch made") + case("rm made", name="removes"))
    assert "may need 1 earlier case" in run_pytest("--cctr", "s", "-k", "removes").out


def test_strict_fails_a_session_without_a_case(project, run_pytest):
    project.write("test_other.py", "def test_it():\n    assert True\n")
    outcome = run_pytest("--cctr-strict")
    assert (outcome.code, "no cctr case was checked" in outcome.out) == (1, True)


def test_a_loop_is_one_test_that_names_its_failing_item(project, run_pytest):
    project.write("s/t.txt", case("test <<n>> != 2", directives=["%for n in [1, 2, 3]"]))
    outcome = run_pytest("--cctr", "s")
    assert verdicts(outcome) == [("s/t.txt::a", "FAILED")]
    assert "item 2 of 3 failed: n = 2" in outcome.out
