"""What a driver supplies for a failure reaches every report."""

import pytest
from report import readers
from report.runs import result, run_of, text_of

from cctr.model.observation import Cause, Exhibit
from cctr.model.result import Attempt, Failure
from cctr.report.failure import failure_lines

CURL = "curl -d " + "x" * 3000
EXHIBITS = (
    Exhibit("request", "POST /items\n\n" + "\n".join(["y" * 900] * 20)),
    Exhibit("response", "422 Unprocessable\n\nthe reason"),
    Exhibit("to repeat it", CURL),
)
REFUSED = Failure(Cause.EXIT, "expected a 2xx status, got 422")
FAILED = result(
    "failed", attempt=Attempt(1, 0, None, (REFUSED,), "422\nthe reason", (), (), EXHIBITS)
)


def test_the_console_shows_the_body_once_and_the_command_whole():
    lines = failure_lines(FAILED)
    assert lines.count("  | the reason") == 1
    assert lines[-3:] == ["", "  To repeat it:", f"  | {CURL}"]


@pytest.mark.parametrize("name", ["junit", "tap", "markdown", "html"])
def test_every_report_has_each_exhibit(name):
    text = text_of(name, run_of(FAILED, code=1))
    for wanted in ("POST /items", "422 Unprocessable", "the reason", "To repeat it", CURL):
        assert wanted in text


def test_in_the_job_summary_the_command_can_be_copied():
    assert CURL in readers.markdown(text_of("markdown", run_of(FAILED, code=1))).texts["code"]
