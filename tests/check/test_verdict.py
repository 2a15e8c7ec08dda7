"""Exactly when a case passes, and when a run does."""

import pytest
from inprocess import PATH, answered, failures, judged, situation

from cctr.check.matching.salvage import salvage
from cctr.check.verdict import judge, why_too_early
from cctr.directives.families.shells import ONE_SHELL
from cctr.drivers.http import noting_if_gone
from cctr.model.events import CaseFinished, Problem
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, CaseInfo, Role
from cctr.model.result import CaseResult, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally

NOT_FOUND = "a command was not found (exit status 127)"


def verdict(expected, seen, *directives, **options):
    found = failures(expected, seen, directives=directives, **options)
    return [(failure.cause, failure.message) for failure in found]


@pytest.mark.parametrize(
    ("expected", "directive", "status", "message"),
    [
        ("", "", 0, None),
        ("", "", 1, ""),
        ("out", "", 0, None),
        ("out", "", 3, None),
        ("out", "", 125, None),
        ("out", "", 128, None),
        ("out", "", 126, "a command could not be executed (exit status 126)"),
        ("<<x>>", "", 127, NOT_FOUND),
        ("out", "%exit any", 127, NOT_FOUND),
        ("out", "%exit nonzero", 127, NOT_FOUND),
        ("out", "%exit 126", 127, NOT_FOUND),
        ("out", "%exit 127", 127, None),
        ("", "%exit 3", 3, None),
        ("", "%exit 3", 0, "expected exit status 3, got 0"),
        ("out", "%exit 0", 1, "expected exit status 0, got 1"),
        ("", "%exit any", 0, None),
        ("", "%exit any", 9, None),
        ("", "%exit nonzero", 1, None),
        ("out", "%exit nonzero", 0, "expected exit status nonzero, got 0"),
    ],
)
def test_exit_status(expected, directive, status, message):
    wanted = [] if message is None else [(Cause.EXIT, message)]
    assert verdict(expected, Observation("out", status), directive) == wanted


@pytest.mark.parametrize("cause", [Cause.TIMEOUT, Cause.SIGNAL, Cause.ERROR, Cause.LIMIT])
def test_a_command_that_was_cut_short_never_passes_but_teardown_gets_its_captures(cause):
    seen = Observation("made 7", None, cause, "why")
    assert verdict("made <<id>>", seen, "%exit any") == [(cause, "why")]
    assert judged("made <<id>>", seen).captures == {"id": Binding("7")}


@pytest.mark.parametrize(
    ("expected", "output", "passes"),
    [
        ("a", "a", True),
        ("a", "", False),
        ("a", "a\nb", False),
        ("a", "a ", False),
        ("a ", "a", False),
        ("a", "\na", False),
        ("\na", "\na", True),
        ("a\n \n", "a\n \n ", True),
        ("a ", "a \n ", True),
        ("a", "a \n ", False),
        ("a\nb", "a\nb\n ", True),
        ("a\tb", "a\tb", True),
        ("a b", "a\tb", False),
        ("a\tb", "ab", False),
    ],
)
def test_the_whole_output_must_match(expected, output, passes):
    judgement = judged(expected, output)
    assert [miss.cause for miss in judgement.misses] == ([] if passes else [Cause.TEXT])
    assert (judgement.warnings, judgement.captures) == ((), {})


def test_a_wrong_status_and_wrong_text_are_both_told_and_constraints_wait():
    found = verdict("a", Observation("b", 1), "%exit 0", where=["false"])
    assert found == [(Cause.EXIT, "expected exit status 0, got 1"), (Cause.TEXT, "")]


def test_a_block_that_cannot_be_judged_is_an_error():
    (miss,) = judged("<<=xs[1]>>", "", earlier={"xs": "[]"}).misses
    assert miss.cause is Cause.ERROR


def test_constraints_are_checked_under_a_blank_block_and_keep_the_captures():
    assert [miss.cause for miss in judged("", "", where=["false"]).misses] == [Cause.CONSTRAINT]
    assert judged("<<id>>", "7", where=["false"]).captures == {"id": Binding("7")}


def test_silent():
    assert verdict("", "", "%silent") == []
    assert verdict("", " ", "%silent") == [(Cause.TEXT, "expected no output")]
    assert verdict("204", answered(204), "%http", "%silent") == []
    assert verdict("200", answered(200, "x"), "%http", "%silent") != []


def warnings(*args, **options):
    return [found[1:5] for found in judged(*args, **options).warnings]


def test_a_matching_text_with_an_unexplained_status_draws_a_warning():
    message = "the output matched, but the command exited 3"
    hint = "if that is intended, say so with %exit"
    assert warnings("a", Observation("a", 3)) == [
        ("nonzero-exit", message, (PATH, 1, 1, 0, 0), hint)
    ]
    assert warnings("a", Observation("a", 3), directives=["%exit any"]) == []
    assert warnings("b", Observation("a", 3)) == []


def test_a_block_without_the_outputs_tabs_draws_a_warning():
    message, hint = (
        "the output matches only once its tabs are deleted",
        "put the tabs into the block",
    )
    for output in ("a\tb", "a\tb\n\t"):
        assert warnings("ab", output) == [("tabs", message, (PATH, 1, 1, 0, 0), hint)]
    assert warnings("a<<x>>", "a\tb") == []
    assert judged("ab<<x>>", "a\tb\tc\n\t").captures == {"x": Binding("c")}


@pytest.mark.parametrize(
    ("expected", "status", "wanted"),
    [
        ("", 200, []),
        ("", 299, []),
        ("", 101, []),
        ("", 199, [(Cause.EXIT, "expected a 2xx status, got 199")]),
        ("", 300, [(Cause.EXIT, "expected a 2xx status, got 300")]),
        ("404", 404, []),
        ("200", 404, [(Cause.TEXT, "")]),
        ("404\nbody", 404, []),
        ("404\nother", 404, [(Cause.TEXT, "")]),
    ],
)
def test_http(expected, status, wanted):
    assert verdict(expected, answered(status, "body"), "%http") == wanted


def test_the_lines_that_match_can_be_salvaged_from_an_output_that_does_not():
    seen = situation(
        "token <<t>>\nid <<=id>>\nlost <<x>>", "hi\ntoken 7\nid 1", earlier={"id": "1"}
    )
    assert salvage(*seen) == {"t": Binding("7")}


def tally(*statuses, role=Role.TEST, problem=None, remark=None, into=None):
    counted = into or Tally()
    remarks = (Diagnostic(remark, "", "", Span("")),) if remark else ()
    for status in statuses:
        result = CaseResult(CaseInfo("s", PATH, 0, 1, "a", role), status, diagnostics=remarks)
        counted.add(CaseFinished(result))
    if problem:
        counted.add(Problem(Diagnostic(problem, "", "", Span(""))))
    return counted


@pytest.mark.parametrize(
    ("statuses", "options", "codes"),
    [
        ("passed flaky xfailed skipped", {}, (0, 0)),
        ("passed blocked", {}, (2, 2)),
        ("failed blocked", {}, (1, 1)),
        ("failed", {"role": Role.TEARDOWN}, (1, 1)),
        ("passed interrupted", {}, (1, 1)),
        ("passed not-run", {}, (1, 1)),
        ("passed", {"problem": Severity.ERROR}, (1, 1)),
        ("blocked", {"problem": Severity.ERROR}, (1, 1)),
        ("passed", {"problem": Severity.WARNING}, (0, 1)),
        ("passed", {"remark": Severity.WARNING}, (0, 1)),
        ("passed", {"problem": Severity.NOTE}, (0, 0)),
    ],
)
def test_exit_code_without_and_with_strict(statuses, options, codes):
    counted = tally(*map(Status, statuses.split()), **options)
    assert (counted.exit_code(False), counted.exit_code(True)) == codes


def test_only_tests_count_towards_having_checked_something():
    assert tally(Status.SKIPPED, into=tally(Status.PASSED, role=Role.SETUP)).skipped_everything()
    assert tally(Status.SKIPPED, role=Role.SETUP).skipped_everything()
    assert not tally(Status.PASSED, role=Role.SETUP).skipped_everything()
    assert tally(Status.SKIPPED, Status.XFAILED).skipped_everything()
    assert not tally(Status.SKIPPED, Status.PASSED).skipped_everything()


def test_cases_are_counted_by_status():
    counted = tally(Status.PASSED, Status.FAILED, Status.PASSED, problem=Severity.ERROR)
    assert counted.statuses == {Status.PASSED: 2, Status.FAILED: 1}


@pytest.mark.parametrize("expected", ["", "other"])
def test_a_closed_pipe_is_explained_and_never_proposed(expected):
    assert "pipefail" in verdict(expected, Observation("1", 141))[-1][1]
    (found,) = judged("1", Observation("1", 141)).warnings
    assert "pipefail" in found.hint
    assert "%exit" not in found.hint


def test_a_status_that_an_earlier_line_gave_draws_a_warning():
    place = Span(PATH, 5)
    seen = Observation("a", 3, stopped_early=place)
    message = (
        "'set -e' stopped the command at line 5, before its end, "
        "so %exit checks that line and not the last"
    )
    hint = "mend that line\nif it is meant to end the command, add '|| {}' to it"
    assert warnings("a", seen, directives=["%exit 3"]) == [
        ("early-exit", message, place, hint.format("exit"))
    ]
    case, _, context = situation("a", seen, directives=["%exit 3"])
    shared = case._replace(settings=case.settings.changed(ONE_SHELL, True))
    assert judge(shared, seen, context).warnings[0].hint == hint.format("(exit 3)")
    assert why_too_early(Observation("a", 3)) == ""


def test_the_warning_of_an_unexplained_status_names_its_cause():
    causes = tuple(Diagnostic(Severity.NOTE, "", text, Span("")) for text in ("first", "second"))
    (found,) = judged("a", Observation("a", 3, causes=causes)).warnings
    assert found.message == "the output matched, but first"


def test_a_failed_constraint_leaves_no_warning():
    assert judged("a", Observation("a", 3), where=["false"]).warnings == ()


def test_silence_is_that_of_the_output_as_it_is_shown():
    assert verdict("", Observation("", 0, styled="\x1b[0m"), "%silent") == []


@pytest.mark.parametrize(("status", "is_paid"), [(404, True), (410, True), (405, False)])
def test_only_a_debt_may_find_its_object_gone(status, is_paid):
    case, seen, context = situation("", answered(status), directives=["%http"])
    debt = case._replace(info=case.info._replace(debt=1))
    assert (not judge(debt, noting_if_gone(debt, seen), context).misses) is is_paid
    assert judge(case, noting_if_gone(case, seen), context).misses
