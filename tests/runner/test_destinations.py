"""Where reports go, and that they are written however a run ends."""

import os
import signal

import pytest
from harness import case, eventually
from samples import REPORTS, junit_is_red, records, report_flags

MARKING = case('touch "$HERE/ran"')


@pytest.mark.parametrize("flag", [*REPORTS, "--events", "--artifacts"])
def test_an_unwritable_destination_is_refused_before_anything_runs(project, cctr, flag):
    project.write("s/t.txt", MARKING)
    project.write("file", "")
    outcome = cctr("s", flag, "file/below")
    assert outcome.code == 2
    assert f"{flag}: cannot write 'file/below': Not a directory" in outcome.err
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("s", "it is a directory"),
        ("", "the name is empty"),
        ("-", "/dev/stdout"),
        ("s/t.txt", "this command reads it"),
        ("link", "this command reads it"),
        ("s/lib.sh", "this command reads it"),
        ("s/vars", "this command reads it"),
        ("s/fixture/new.xml", "it lies in a fixture"),
        ("other/t.txt", "it holds test cases"),
        ("./old.tap", "it is given for --junit too"),
    ],
)
def test_a_refusal_destroys_nothing(project, cctr, path, cause):
    files = {
        "s/t.txt": "%source lib.sh\n%env-file vars\n\n" + MARKING,
        "s/lib.sh": "true",
        "s/vars": "A=1",
        "s/fixture/data": "data",
        "other/t.txt": MARKING,
        "old.tap": "old",
    }
    for name, text in files.items():
        project.write(name, text)
    (project / "link").symlink_to("s/t.txt")
    outcome = cctr("s", "--junit", "old.tap", "--tap", path)
    assert (outcome.code, cause in outcome.err) == (2, True), outcome.text
    assert {name: (project / name).read_text() for name in files} == files
    assert not (project / "ran").exists()


def test_missing_directories_are_made_and_devices_may_be_shared(project, cctr):
    project.write("s/t.txt", case('rm -r "$HERE/out"'))
    outcome = cctr("s", "--junit", "out/x/r.xml", "--tap", os.devnull, "--markdown", os.devnull)
    assert outcome.code == 0, outcome.text
    assert not junit_is_red(project / "out/x/r.xml")


@pytest.mark.parametrize(
    ("text", "code"),
    [(case("false"), 1), (case("true", directives=["%needs $NOT_SET"]), 2), ("===\nhalf\n", 1)],
    ids=["failed", "blocked", "unparsable"],
)
def test_every_file_is_written_for_a_run_that_is_not_green(project, cctr, text, code):
    project.write("s/t.txt", text)
    assert cctr("s", "--events", "r.jsonl", *report_flags("r")).code == code
    assert all((project / f"r.{suffix}").stat().st_size for suffix in REPORTS.values())
    assert junit_is_red(project / "r.xml")
    assert records(project / "r.jsonl")[-2]["exit_code"] == code


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_earlier_report_outlives_a_run_that_is_stopped(project, cctr, number):
    project.write("s/t.txt", case('touch "$HERE/ran"; while kill -0 $PPID; do sleep .05; done'))
    for suffix in REPORTS.values():
        project.write(f"r.{suffix}", "all green")
    with project.start("s", "--events", "r.jsonl", *report_flags("r")) as process:
        eventually((project / "ran").exists)
        process.send_signal(number)
        process.communicate()
    texts = [(project / f"r.{suffix}").read_text() for suffix in REPORTS.values()]
    replay = cctr("--replay", "r.jsonl", *report_flags("again"))
    again = [(project / f"again.{suffix}").read_text() for suffix in REPORTS.values()]
    assert junit_is_red(project / "again.xml")
    if number == signal.SIGKILL:
        assert (texts, replay.code) == ([""] * 4, 1)
        assert "1 interrupted" in replay.out
    else:
        assert (texts, replay.code, process.returncode) == (again, 143, 143)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(("flag", "starts"), [("--junit", True), ("--events", False)])
def test_a_full_disk_fails_the_run_and_what_started_is_torn_down(project, cctr, flag, starts):
    project.write("s/t.txt", case('touch "$HERE/made"'))
    project.write("s/_teardown.txt", MARKING)
    outcome = cctr("s", flag, "/dev/full")
    assert (outcome.code, "No space left" in outcome.text) == (1, True)
    assert ((project / "made").exists(), (project / "ran").exists()) == (starts, starts)


def test_a_log_that_a_case_removed_fails_the_run(project, cctr):
    project.write("s/t.txt", case('rm "$HERE/r.jsonl"'))
    outcome = cctr("s", "--events", "r.jsonl")
    assert (outcome.code, "removed during the run" in outcome.err) == (1, True)


def test_annotations_begin_their_lines_and_the_closing_line_is_last(project, cctr):
    project.write("s/t.txt", case("false"))
    lines = cctr("s", "--github").out.splitlines()
    assert any(line.startswith("::error ") and "file=s/t.txt" in line for line in lines)
    assert lines[-1].startswith("Summary: ")


def test_the_page_links_to_artifacts_from_its_own_place(project, cctr):
    project.write("s/t.txt", case("echo x > a.log; false", directives=["%artifact a.log"]))
    cctr("s", "--html", "pages/r.html", "--artifacts", "kept")
    (artifact,) = (project / "kept").rglob("a.log")
    assert f'"../{artifact.relative_to(project.root)}"' in (project / "pages/r.html").read_text()


def test_the_job_summary_keeps_an_earlier_run(project, cctr):
    project.write("red/t.txt", case("false"))
    project.write("green/t.txt", case("true"))
    for suite in ("red", "green"):
        cctr(suite, "--markdown", "summary", env={"GITHUB_STEP_SUMMARY": str(project / "summary")})
    text = (project / "summary").read_text()
    assert 0 <= text.find("Failed") < text.find("Passed")


@pytest.mark.parametrize(("mode", "kept"), [("a", "earlier\n"), ("w", "")])
def test_a_report_to_standard_output_overwrites_nothing(project, mode, kept):
    project.write("s/t.txt", case("true"))
    with open(project.write("log", "earlier\n"), mode) as log:
        assert project.start("s", "--tap", "/dev/stdout", stdout=log, stderr=None).wait() == 0
    text = (project / "log").read_text()
    assert text.startswith(f"{kept}.")
    assert 0 < text.find("TAP version") < text.find("\nok 1") < text.find("All 1 tests passed")
