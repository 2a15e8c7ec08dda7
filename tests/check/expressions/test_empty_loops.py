"""Under `%explicit`, a `forall` that had nothing to check says so."""

import pytest
from inprocess import cases_of

from cctr.check.context import Context
from cctr.check.verdict import judge
from cctr.model.observation import Observation


def warnings(output, rule, top="%explicit\n"):
    (case,) = cases_of(f"{top}===\na\n===\nrun\n---\n{{{{ all }}}}\n---\nwhere\n* {rule}\n")
    judgement = judge(case, Observation(output, 0), Context({}, {}, str))
    assert judgement.misses == ()
    return judgement.warnings


@pytest.mark.parametrize(
    ("output", "rule", "count"),
    [
        ("[]", "n > 0 forall n in all", 1),
        ("[1]", "n > 0 forall n in all", 0),
        ("[[], []]", "(n > 0 forall n in row) forall row in all", 1),
        ("[[], [1], []]", "(n > 0 forall n in row) forall row in all", 0),
        ("[]", "len(all) == 0 or (n > 0 forall n in all)", 0),
        ("[]", "not (n > 0 exists n in all)", 0),
    ],
)
def test_only_a_body_that_was_never_evaluated_is_warned_of(output, rule, count):
    assert len(warnings(output, rule)) == count
    assert warnings(output, rule, top="") == ()


def test_the_warning_names_the_items_and_a_way_out():
    (found,) = warnings("[]", "n > 0 forall n in all")
    assert (found.code, found.span.line, found.span.column) == ("empty-forall", 10, 21)
    assert found.message == "this forall checked nothing, since all is empty"
    assert found.hint == "if it may be empty, write: len(all) == 0 or (... forall ...)"
