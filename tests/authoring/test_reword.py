"""Where the placeholders of a line go when the text around them changes."""

import pytest

from cctr.authoring.update.reword import Slot, reword
from cctr.check.context import Deadline
from cctr.model.document import Capture
from cctr.model.source import Span
from cctr.syntax.block import parse_block


def reworded(old, new, seconds=20, hide=str):
    block, _ = parse_block(old, Span("t", 1), (), ())
    parts = [
        part
        if isinstance(part, str)
        else Slot(part.source, part if isinstance(part, Capture) else "ab-7")
        for part in block
    ]
    found = reword(parts, new, Deadline(seconds), hide)
    return found and "".join(part if isinstance(part, str) else part.source for part in found.parts)


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("took <<t: int>> ms for 2", "took 12 ms for 3", "took <<t: int>> ms for 3"),
        ("took <<t: int>> ms", "finished in 12 ms", "finished in <<t: int>> ms"),
        ("took <<t: int>> ms", "took about 12 ms", "took about <<t: int>> ms"),
        ("took <<t: number>>ms", "took 1.5s", "took <<t: number>>s"),
        ("took <<t: int>> s", "took 5 ms in /a/b-7/c", "took <<t: int>> ms in /a/b-7/c"),
        ("2 in <<t: int>> s", "3 in 3 s", "3 in <<t: int>> s"),
        ("<<n: int>>", "3 files", "<<n: int>> files"),
        ("Hello, <<who: word>>!", "Hi, Bob!", "Hi, <<who: word>>!"),
        ("user <<who>> logged in", "user Bob signed in", "user <<who>> signed in"),
        ("user <<who>> logged in", "user Bob Ray logged on", "user <<who>> logged on"),
        ("user <<who>> logged in", "user Bob Ray signed in", None),
        ("took <<_>> ms", "took 3 ms, 2 errors", "took <<_>> ms, 2 errors"),
        ("took <<_: line>>ms", "took 3ms,2errors", None),
        ("took <<_>> ms", "took 3 s, 2 errors", None),
        ("took <<_>> ms.", "took 3 ms, 2 errors in 4 ms!", None),
        ("job [<<_>>]", "job [3] (2 errors)", None),
        ("took <<_>>", "FATAL: it took 3", "FATAL: it took <<_>>"),
        ("created <<id: word>>", "Created ab-cd", "Created <<id: word>>"),
        ("created <<id: word>>", "made a1-b2", "made <<id: word>>"),
        ("got <<=id>> once", "fetched ab-7 twice", "fetched <<=id>> twice"),
        ("v1 <<d: json object>>", 'v2 {"a": [1]}', "v2 <<d: json object>>"),
        ("<<a: word>> to <<b: word>>.", "x into y.", None),
        ("<<a: int>> to <<b: int>>.", "1 into 2.", "<<a: int>> into <<b: int>>."),
        ("a <<h: /[0-9a-f]{4}/>> b", "c 0f3e d", "c <<h: /[0-9a-f]{4}/>> d"),
        ("took <<t: int>> ms", "took 1.5 ms", None),
        ("id <<n: int>>", "id abc123", None),
        ("id <<n: int>>", "id ab-12", None),
        ("id <<n: int>> for 2 files", "id none for 3 files", None),
        ("<<n: int>>", "3 of 5", None),
        ("id: <<id>>", "error: boom", None),
        ("created <<id: word>>", "permission denied", None),
        ("got <<=id>>", "got ab-78", None),
        ("got <<=id>>", "", None),
    ],
)
def test_a_placeholder_is_kept_only_where_it_still_matches(old, new, wanted):
    assert reworded(old, new) == wanted


def test_a_placeholder_may_hold_a_whole_secret_but_no_part_of_one():
    def hide(text):
        return text.replace("sec.ret", "***")

    assert reworded("key <<k>>.", "key sec.ret!", hide=hide) is None
    assert reworded("key <<k>> a", "key sec.ret b", hide=hide) == "key <<k>> b"


def test_the_search_gives_up_in_time():
    assert reworded("a <<n: int>>", "b 1", seconds=-1) is None
