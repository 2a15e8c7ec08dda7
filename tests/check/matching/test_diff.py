"""What the diff of a failed case shows."""

import pytest
from inprocess import failures


def diff(block, output, **options):
    (found,) = failures(block, output, **options)
    return list(found.diff)


def lines(numbers):
    return "\n".join(map(str, numbers))


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("bye", "hi", ["-bye", "+hi"]),
    ("bye", "", ["-bye"]),
    ("took <<n: int>>\nold", "took 5\nnew", [" took 5", "-old", "+new"]),
    ("took <<n: int>>\nend", "took x\nend", ["-took <<n: int>>", "+took x", " end"]),
    ("a\n<<x>>\nb\nold", "a\n1\n2\nb\nnew", [" 1", " 2", " b", "-old", "+new"]),
    ("<<j: json array>>\nold", "[\n1]\nnew", [" [", " 1]", "-old", "+new"]),
    ("<<x: line>>\nid <<n: int>>\nold", "id 1\nnew", ["-<<x: line>>", " id 1", "-old", "+new"]),
    ("a\n<<x: optional int>>\nold", "a\nnew", [" a", "-old", "+new"]),
    ("id <<=id>>", "id 8", ["-id 7", "+id 8"]),
    ("a", "a  ", ["-a", "+a··"]),
    ("a b", "a\u00a0b", ["-a b", "+a<U+00A0>b"]),
    ("a  b", "a\tb", ["-a··b", "+a→b"]),
    ("ab", "a\u200bb", ["-ab", "+a<U+200B>b"]),
    ("é", "e\u0301", ["-é", "+e<U+0301>"]),
    ("a\nb", "a\n\nb", [" a", "+", " b"]),
])  # fmt: skip
def test_diff(block, output, wanted):
    assert diff(block, output, earlier={"id": "7"}) == wanted


def test_three_lines_of_context_surround_each_change():
    found = diff(lines(range(20)), lines(["x", *range(1, 15), "y", *range(16, 20)]))
    assert found == [
        *("-0", "+x", " 1", " 2", " 3", "@..."),
        *(" 12", " 13", " 14", "-15", "+y", " 16", " 17", " 18"),
    ]


def test_a_long_line_is_cut_around_its_difference():
    removed, added = diff("a" * 5000 + "b" + "c" * 5000, "a" * 5000 + "X" + "c" * 5000)
    assert (removed[:2], removed[60:64], added[60:64], added[-1]) == ("-…", "aabc", "aaXc", "…")


def test_a_huge_mismatch_is_cut_short_and_counts_what_it_leaves_out():
    found = diff("a", lines(range(200_000)))
    assert (len(found), found[-1]) == (502, "@… 199,500 more lines")
    block = lines(f"{n}\nold" for n in range(3000))
    assert len(diff(block, block.replace("old", "new"))) < 3100


def test_secrets_are_hidden_on_both_sides():
    found = diff("a <<=t>>", "b s3", earlier={"t": "s3"}, hide=lambda s: s.replace("s3", "#"))
    assert found == ["-a #", "+b #"]
