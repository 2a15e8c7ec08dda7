"""`%wait`, `%abort`, `%retry`, and what is said of a case that takes long."""

import re
import signal

import pytest
from harness import case, eventually
from running import assert_passes, failure, finish, verdicts

from cctr.model.events import CaseFinished, CaseStarted, RunFinished, RunStarted
from cctr.model.plan import CaseInfo, Selection
from cctr.model.result import CaseResult, Status
from cctr.report.classic import StuckNotice, time_left


def counting(file):
    return f"echo >> {file}; echo $(($(wc -l < {file})))"


def test_a_late_pass_of_a_wait_is_a_plain_pass(project):
    outcome = project.corpus(
        case(counting("a"), "3", directives=["%wait 5m"])
        + case(counting("b"), "<<n>>", directives=["%wait 5m every 1ms"], where=["n == 9"])
        + case("echo <<n>>", "9")
        + case("test -e c || { touch c; sleep 600; }", directives=["%wait 5m", "%timeout 300ms"])
        + case("true", directives=["%wait 5m", "%abort if: true"]),
        "--strict",
    )
    assert_passes(outcome, 5)


def test_a_wait_ends_at_its_deadline_or_when_it_is_hopeless(project):
    abort = ["%wait 10m", "%abort if: test $(wc -l < c) = 2 && echo disk $((1 + 1)) full"]
    outcome = project.corpus(
        case("echo starting", "ready", name="late", directives=["%wait 1s"])
        + case("sleep 600", name="cut", directives=["%wait 100ms"])
        + case(counting("c"), "ready", name="aborted", directives=abort)
        + case("echo {}", "<<it: json object>>")
        + case("echo <<it.id>>", name="hopeless", directives=["%wait 10m"]),
        "-v",
    )
    assert outcome.code == 1
    assert re.search(r"still failing after 1s and \d+ attempt", failure(outcome, "late"))
    assert "+starting" in failure(outcome, "late")
    assert "after 100ms and 1 attempt" in failure(outcome, "cut")
    for words in ("gave up after 2 attempts", "+2", "Condition: test", "disk 2 full"):
        assert words in failure(outcome, "aborted")
    assert "<<it.id>> has no value" in failure(outcome, "hopeless")


def test_retry(project):
    on_timeout = ["%retry 2 on timeout", "%timeout 500ms"]
    outcome = project.corpus(
        case(counting("a"), "3", name="third", directives=["%retry 2"])
        + case(counting("b"), "4", name="fourth", directives=["%retry 2"])
        + case("true", name="first", directives=["%retry 2"])
        + case(counting("c"), "2", name="not slow", directives=["%retry 2 on timeout"])
        + case("test -e d || { touch d; sleep 600; }", name="slow", directives=on_timeout),
        "-v",
    )
    assert verdicts(outcome) == {
        "third": "flaky",
        "fourth": "failed",
        "first": "passed",
        "not slow": "failed",
        "slow": "flaky",
    }
    assert "Attempts: 3" in failure(outcome, "fourth")


def test_a_flaky_case_is_green_unless_strict(project):
    outcome = project.corpus(case(counting("a"), "2", directives=["%retry 1"]))
    assert outcome.code == 0
    assert "flaky" in outcome.out
    assert project.run("s", "--strict").code == 1


def test_verbose_says_what_a_wait_is_for_even_during_an_attempt(project):
    project.write("c/a/t.txt", case("sleep 600", "running", directives=["%wait 10m"]))
    project.write("c/b/t.txt", case("echo 1", "<<n>>", directives=["%wait 1h"], where=["n > 1"]))
    service = ["%service api", "%ready log /up/ within 10m"]
    project.write("c/c/t.txt", case("sleep 600", directives=service))
    process = project.start("c", "-v")
    news = {}
    for line in process.stdout:
        if found := re.fullmatch(r"waiting (.)/t: a: for (.*), \d+m \d\ds left\n", line):
            news[found[1]] = found[2]
        if len(news) == 3:
            break
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    assert news == {"a": "running", "b": "n > 1", "c": "the service 'api' to be ready"}


def test_time_left():
    assert [time_left(s) for s in (-1, 59.4, 61)] == ["0s left", "59s left", "1m 01s left"]


def test_a_case_that_runs_long_is_told_of_once():
    said = []
    notice = StuckNotice(said.append, seconds=0.05)
    quick, slow, later = (CaseInfo(suite, "s/t.txt", 0, 7, "a") for suite in "qsl")
    notice(CaseStarted(quick))
    notice(CaseFinished(CaseResult(quick, Status.PASSED)))
    notice(CaseStarted(slow))
    notice(RunStarted("1", 0, Selection(), False, (), None))
    eventually(lambda: said)
    notice(CaseStarted(later))
    eventually(lambda: len(said) > 1)
    notice(RunFinished(0, 0))
    assert said == [f"still running after 50ms: {suite}/t: a (s/t.txt:7)" for suite in "sl"]


@pytest.mark.parametrize("again", ["%wait 1s", "%retry 1"])
def test_a_failure_shows_what_a_service_logged_at_any_attempt(project, cctr, again):
    logging = "until [ -f go ]; do sleep .02; done; echo EARLY; touch said; exec sleep 60"
    asking = "touch go; until [ -f said ]; do sleep .02; done; false"
    serving = case(logging, directives=["%service api", "%ready if: true"])
    project.write("s/t.txt", serving + case(asking, directives=[again]))
    assert "| EARLY" in cctr("s").out
