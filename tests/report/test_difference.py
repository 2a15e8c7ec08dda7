"""The first difference in words, on the console and in JUnit's message."""

import pytest
from inprocess import failures
from report import readers
from report.runs import result, run_of, text_of

from cctr.model.result import Attempt
from cctr.report.failure import failure_lines

HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
OTHER = HASH.replace("2fe", "2Xe")
WORDS = "word " * 40


def failed(block, output, **options):
    attempt = Attempt(1, 0, 0, tuple(failures(block, output, **options)), output)
    return result("failed", attempt=attempt)


def message(found):
    return readers.junit(text_of("junit", run_of(found, code=1))).find(".//failure").get("message")


@pytest.mark.parametrize(("block", "output", "told"), [
    ("a\ntotal 132\nb\nc", "a\ntotal 147\nb\nd", "expected 'total 132', got 'total 147'"),
    ("a\nb\nc\nd", "a\nc\ne", "the line 'b' is missing"),
    ("a\nc", "a\nb\nc", "the line 'b' is not expected"),
    ("gone\ntotal 1", "total 2", "the line 'gone' is missing"),
    (HASH, OTHER, "expected '…1884c7d659a2feaa0c55ad015…', got '…1884c7d659a2Xeaa0c55ad015…'"),
    (f"{WORDS}end", f"{WORDS}and", "expected '…d word word end', got '…d word word and'"),
])  # fmt: skip
def test_junit_has_it_in_its_message(block, output, told):
    assert message(failed(block, output)) == f"the output differs: {told}"


def test_that_of_json_is_its_first_path():
    found = failed('{"a": 1, "b": 1}', '{"a": 2, "b": 2}', directives=["%json"])
    assert message(found) == "the JSON differs: at a: expected 1, got 2"


@pytest.mark.parametrize(
    ("block", "output", "is_told"),
    [("total 132", "total 147", False), (HASH, OTHER, True), (f"{WORDS}a", f"{WORDS}b", True)],
)
def test_the_console_names_the_place_only_where_it_is_hard_to_spot(block, output, is_told):
    *_, last = failure_lines(failed(block, output))
    assert last.startswith("  First difference: expected '…" if is_told else "+")
