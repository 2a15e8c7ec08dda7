"""The page marks the words that changed, and loses none."""

import pytest

from cctr.report.html.diff import marked


@pytest.mark.parametrize(
    ("diff", "changed"),
    [
        (("-total 132 EUR", "+total 147 EUR"), ["132", "147"]),
        (("-a a", "+a a a"), ["", " a"]),
        (("-yes", "+no"), ["", ""]),
        ((" same 1", "-a 1", "+a 2", "+a 3", "@..."), [""] * 5),
        (("-a 1", "-b 1", "+a 2", "+c 1"), ["1", "b", "2", "c"]),
    ],
)
def test_what_is_marked(diff, changed):
    lines = list(marked(diff))
    assert [line.changed for line in lines] == changed
    assert tuple(map("".join, lines)) == diff
