"""Whatever became of a run, all five reports give the same verdict as its exit code."""

import signal

import pytest
from harness import case, eventually
from report import readers
from report.runs import RENDERERS, problem, result, run_of, text_of

from cctr.model.plan import Role, Selection
from cctr.report.run_record import Run

FILES = {"junit": "r.xml", "tap": "r.tap", "markdown": "r.md", "html": "r.html"}
FLAGS = ["--github", *(f"--{name}={path}" for name, path in FILES.items())]
SETUP = result()._replace(case=result().case._replace(role=Role.SETUP))


def assert_verdict(texts, verdict):
    root = readers.junit(texts["junit"])
    red = {
        "junit": root.get("failures") != "0" or root.get("errors") != "0",
        "tap": any(not p.ok and not p.directive for p in readers.tap(texts["tap"])),
        "github": any(found["level"] == "error" for found in readers.annotations(texts["github"])),
    }
    assert red == dict.fromkeys(red, verdict not in ("Passed", "Nothing checked"))
    mark, title = readers.markdown(texts["markdown"]).texts["h2"][0].split(" ", 1)
    assert (title.partition(":")[0], mark == "✅") == (verdict, verdict == "Passed")
    assert readers.Elements(texts["html"]).texts["h1"] == [verdict]
    assert ('<header class="passed">' in texts["html"]) == (verdict == "Passed")


def written(project, out):
    texts = {name: (project / path).read_text() for name, path in FILES.items()}
    commands = [line for line in out.splitlines() if line.startswith(("::error", "::warning"))]
    return {**texts, "github": "\n".join(commands)}


RUNS = {
    "passed": (run_of(result(), result("skipped", 1), result("xfailed", 2)), "Passed"),
    "flaky": (run_of(result("flaky"), problem("warning")), "Passed"),
    "strict with a note": (run_of(result(), problem("note"), strict=True), "Passed"),
    "an empty shard": (run_of(), "Nothing checked"),
    "only setup ran": (run_of(SETUP, result("skipped", 1)), "Nothing checked"),
    "failed": (run_of(result(), result("failed", 1), code=1), "Failed"),
    "blocked": (run_of(result(), result("blocked", 1), code=2), "Blocked"),
    "blocked and failed": (run_of(result("blocked"), result("failed", 1), code=1), "Failed"),
    "blocked and unparsable": (run_of(result("blocked"), problem(), code=1), "Failed"),
    "an error of no case": (run_of(result(), problem(), code=1), "Failed"),
    "strict": (run_of(result(), problem("warning"), strict=True, code=1), "Failed"),
    "only not run": (run_of(result(), result("not-run", 1), code=1), "Failed"),
    "red for no stated cause": (run_of(result(), code=1), "Failed"),
    "an exit code that lies": (run_of(result("failed"), code=0), "Failed"),
    "interrupted between cases": (run_of(result(), code=130, interrupt="SIGINT"), "Interrupted"),
    "cut short": (run_of(result(), code=None), "Incomplete"),
    "cut short and closed": (run_of(result(), problem(), code=1, planned=2), "Incomplete"),
    "cut before its first event": (Run(), "Incomplete"),
}


@pytest.mark.parametrize(("run", "verdict"), RUNS.values(), ids=RUNS)
def test_the_verdict_of_a_recorded_run(run, verdict):
    assert_verdict({name: text_of(name, run) for name in RENDERERS}, verdict)


@pytest.mark.parametrize(
    ("corpus", "flags", "code", "verdict"),
    [
        (case("true"), [], 0, "Passed"),
        (case("true", directives=["%needs $NO_SUCH_VARIABLE"]), [], 2, "Blocked"),
        (case("true", directives=["%tmeout 1s"]), [], 1, "Failed"),
        (case("true"), ["-p", "no such case"], 1, "Failed"),
        (case("true", directives=["%skip"]), ["--strict"], 1, "Failed"),
    ],
    ids=["passed", "blocked", "unparsable", "nothing selected", "strict and all skipped"],
)
def test_the_verdict_of_a_real_run(project, corpus, flags, code, verdict):
    outcome = project.corpus(corpus, *FLAGS, *flags)
    assert outcome.code == code
    assert_verdict(written(project, outcome.out), verdict)


def test_an_interrupted_run(project):
    project.write("s/t.txt", case('touch "$HERE/started"; sleep 60') + case("true", name="b"))
    with project.start("s", *FLAGS) as process:
        eventually((project / "started").exists)
        process.send_signal(signal.SIGTERM)
        out, _ = process.communicate(timeout=60)
    texts = written(project, out)
    assert_verdict(texts, "Interrupted")
    assert all("interrupted by SIGTERM" in text for text in texts.values())


def test_a_merged_report_is_red_while_a_log_is_missing(project):
    for suite in "ab":
        project.write(f"c/{suite}/t.txt", case("true"))
    for suite, code, verdict in [("a", 1, "Failed"), ("b", 0, "Passed")]:
        shard = f"{'ab'.index(suite) + 1}/2"
        assert project.run("c", "--shard", shard, "--events", f"logs/{suite}.jsonl").code == 0
        outcome = project.run("c", "--verify", "logs", *FLAGS)
        assert outcome.code == code
        assert_verdict(written(project, outcome.out), verdict)


@pytest.mark.parametrize("name", RENDERERS)
def test_a_record_that_stops_early_says_how_much_is_missing(name):
    assert "no result for 4 cases" in text_of(name, run_of(result(), code=None, planned=5))


@pytest.mark.parametrize(
    ("name", "words"), [("markdown", "unfinished"), ("html", "did not finish")]
)
def test_a_suite_that_never_ended_says_so(name, words):
    assert words in text_of(name, run_of(result(), code=None))
    assert words not in text_of(name, run_of(result()))


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_a_part_of_the_corpus_is_not_taken_for_the_whole(name):
    selection = Selection(("c",), "login", ("fast",), ("cloud",), "2/5", True)
    scope = "cctr c --pattern login --tag fast --skip-tag cloud --shard 2/5 --last-failed"
    assert scope in text_of(name, run_of(result(), selection=selection))
