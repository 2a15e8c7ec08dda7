"""The console ends with what is left behind, and the page and the job summary begin with it."""

import html

import pytest
from harness import case

REPORTS = ["--html", "r.html", "--markdown", "r.md"]


def test_every_report_has_the_step_its_values_the_directory_and_the_way_out(project, cctr):
    project.write("my suite/_setup.txt", case("echo '<b>7'", "<<id: word>>"))
    project.write("my suite/t.txt", case("false", name="a red test") * 3)
    project.write("my suite/_teardown.txt", case('test "$UP" # <<id>>', name="destroy"))
    outcome = cctr("my suite", *REPORTS)
    page, summary = ((project / name).read_text() for name in ("r.html", "r.md"))
    page = page.partition("<body>")[2]
    assert "<b>7" not in page
    wanted = ['test "$UP"', "<b>7", str(next(project.tmp.iterdir())), "cctr 'my suite' --recover"]
    for text in (
        outcome.out.partition("Summary:")[2],
        html.unescape(page.partition("a red test")[0]),
        summary.partition("a red test")[0],
    ):
        assert [word for word in ("Left behind", "destroy", *wanted) if word not in text] == []
    assert cctr("my suite", "--recover", *REPORTS, env={"UP": "1"}).code == 0
    assert "<h1>Recovered</h1>" in (project / "r.html").read_text()
    assert "Passed" not in (project / "r.md").read_text()


def test_a_debt_that_a_known_bug_may_have_lost_is_listed_and_warned_of(project, cctr, journals):
    lossy = ["%xfail", "%defer rm <<id>>"]
    project.write("s/t.txt", case("echo c1 pending", "<<id: word>> active", directives=lossy))
    project.write("s/u.txt", case("true"))
    outcome = cctr("s")
    left = outcome.out.partition("Left behind:")[2]
    assert (outcome.code, "rm <<id>>" in left, "--recover" in left) == (0, True, False)
    assert cctr("s", "--strict").code == 1
    assert [*project.tmp.iterdir(), *journals.iterdir()] == []


@pytest.mark.parametrize("has_started", [True, False])
def test_only_a_case_that_started_may_have_lost_a_step(project, cctr, has_started):
    own = ["%defer rm <<id>>", *([] if has_started else ["%env A=<<$UNSET>>"])]
    project.write("s/t.txt", case("true", "made <<id: word>>", directives=own))
    project.write("s/_teardown.txt", case("rmdir <<id>>"))
    assert cctr("s").out.count("(may be lost: ") == 2 * has_started


def test_the_replay_of_a_killed_run_says_what_it_owes(project, cctr):
    project.write("s/_setup.txt", case("echo b7", "<<id: word>>", directives=["%defer rm <<id>>"]))
    project.write("s/t.txt", case("kill -KILL $PPID"))
    project.write("s/_teardown.txt", case("rmdir <<id>>"))
    project.run("s", "--events", "log")
    left = cctr("--replay", "log").out.partition("Left behind:")[2]
    assert (left.count("<<id>> = b7"), "To recover: cctr s --recover log" in left) == (2, True)


def test_the_python_api_says_how_to_recover(run):
    [note] = run({"s/t.txt": case("true"), "s/_teardown.txt": case("false")}).problems
    assert "teardown is not finished" in note.message
