"""Which places of a diff's lines are marked."""

import pytest
from inprocess import failures

from cctr.check.matching.marks import contrast

HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
FIELDS = ", ".join(f'"key{n}": {n}' for n in range(200))


def marked(block, output, **options):
    """The marked texts of the expected side, and of the actual side."""
    (found,) = failures(block, output, **options)
    texts = [(found.diff[n][0], found.diff[n][1:][a:b]) for n, a, b in found.marks if a < b]
    return tuple([text for sign, text in texts if sign == side] for side in "-+")


@pytest.mark.parametrize(("block", "output", "old", "new"), [
    ("a b c d e f", "a x y d e f", ["b c"], ["x y"]),
    ("one two", "one two three", [], [" three"]),
    ("nothing alike", "403", [], []),
    ("gone\ntotal 1", "total 2", ["1"], ["2"]),
    ("total 132.50 EUR", "total 132.60 EUR", ["132.50"], ["132.60"]),
    ("a " * 4000 + "x", "a " * 4000 + "y", ["x"], ["y"]),
    (HASH, HASH[:20] + "X" + HASH[21:], [HASH[20]], ["X"]),
    (f"{FIELDS} {HASH}", f"{FIELDS} {HASH[::-1]}", [HASH], [HASH[::-1]]),
    ('{"text": "the quick brown fox"}', '{"text": "the quick red fox"}', ["brown"], ["red"]),
])  # fmt: skip
def test_just_what_differs_is_marked(block, output, old, new):
    assert marked(block, output) == (old, new)


@pytest.mark.parametrize(("block", "output", "old", "new"), [
    ("id {{ n: number }} is fine", "id x is fine", ["{{ n: number }}"], ["x"]),
    ("took <<n: int>> ms for 2 files", "took 12 ms for 3 files", ["2"], ["3"]),
    ("took <<n: int>>ms for 2 files", "took 12ms for 3 files", ["2"], ["3"]),
    ("2 in id_<<n: word>> and 4 more", "3 in id_ab7 and 5 more", ["2", "4"], ["3", "5"]),
    ("at <<when>> old", "at 2026-01-05 10:00:01 new", ["old"], ["new"]),
    ("<<a: int>> <<b: int>> <<c: int>> end", "1 x 3 end", ["<<b: int>>"], ["x"]),
    ("ok <<j: json object>> 1", 'ok {"a": [1, 2]} 2', ["1"], ["2"]),
    (f"<<id: word>> {FIELDS} a <<n: int>>", f"x-1 {FIELDS} b 7", ["a"], ["b"]),
])  # fmt: skip
def test_a_placeholder_is_marked_only_if_it_did_not_match(block, output, old, new):
    assert marked(block, output) == (old, new)


def test_where_comparing_would_take_too_long_no_placeholder_is_marked():
    assert marked("a <<x>> b", "a " + "word " * 3000 + "c")[0] in ([], ["b"])
    block = "\n".join(f"row {n} <<x{n}>> and old" for n in range(400))
    old, _ = marked(block, "\n".join(f"row {n} {'w ' * 20}and new" for n in range(400)))
    assert set(old) == {"old"}


def test_two_long_texts_are_cut_around_their_difference():
    assert contrast("a" * 99 + "b" + "c" * 99, "a" * 99 + "X" + "c" * 99, 2) == ("…aabc…", "…aaXc…")
    assert contrast("short", "shirt") == ("short", "shirt")
