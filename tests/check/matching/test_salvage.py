"""What cleanup still learns from an output that does not match its block."""

import pytest
from inprocess import answered, situation

from cctr.check.verdict import judge, salvaged
from cctr.model.observation import Observation


def kept(expected, seen, **options):
    """The judgement of a case once all that can be is captured."""
    judging = situation(expected, seen, **options)
    return salvaged(*judging, judge(*judging))


def texts(expected, seen, **options):
    return {name: value.text for name, value in kept(expected, seen, **options).captures.items()}


@pytest.mark.parametrize(
    ("expected", "output", "captured"),
    [
        ("token <<t>>\nlost <<x>>", "hi\ntoken 7", {"t": "7"}),
        ("a\nid <<id>>\nb", "a\nid 7\nc", {"id": "7"}),
        ("made <<id>> in eu", "made 7 in us", {"id": "7"}),
        ("made <<id>>, fine", "made 7, late", {"id": "7"}),
        ("made <<a>> and <<b>> in eu", "made 1 and 2 in us", {"a": "1", "b": "2"}),
        ("made <<a>> and <<b>> in eu", "made 1 and 2 at us", {"a": "1"}),
        # Without text of its own on both sides, a placeholder could take anything.
        ("<<id>> is active", "7 is pending", {}),
        (" <<id>> is active", " 7 is pending", {}),
        ("made <<id: int>>", "made 7 late", {}),
        ("made <<a: int>><<b: word>> in eu", "made 7x in us", {"a": "7", "b": "x"}),
        # Either line could be the one that is meant.
        ("made <<id>> in eu", "made 7 in us\nmade 8 in us", {}),
        ("made <<a>> and <<b>> in eu", "made 1 and 2 in us\nmade 3 and 4 at us", {}),
        ("made <<id>> in eu", "", {}),
    ],
)
def test_lines_that_match_and_beginnings_that_do_are_captured(expected, output, captured):
    assert texts(expected, output) == captured
    assert kept(expected, output).misses


def test_in_any_order_each_line_is_tried():
    block, options = "made <<id>> in eu\nuser <<name>>\nplain", {"directives": ["%unordered"]}
    assert texts(block, "user ann\nmade 7 in us", **options) == {"id": "7", "name": "ann"}
    assert texts("made <<id>> in eu\n<<rest: lines>>", "x\nmade 7 in us", **options)["id"] == "7"


@pytest.mark.parametrize(
    ("expected", "status", "captured"),
    [
        ("201\nid <<id>>", 200, {"id": "7"}),
        ("201\nid <<id>>", 399, {"id": "7"}),
        ("201\nid <<id>>", 400, {}),
        ("409\nid <<id>>\nmore", 409, {"id": "7"}),
    ],
)
def test_what_an_unexpected_refusal_names_was_not_made_here(expected, status, captured):
    assert texts(expected, answered(status, "id 7"), directives=["%http"]) == captured


@pytest.mark.parametrize(("lines", "captured"), [(2000, {"id": "7"}), (2001, {})])
def test_the_search_for_beginnings_is_bounded(lines, captured):
    assert texts("made <<id>> in eu", "x\n" * (lines - 1) + "made 7 in us") == captured


def test_lets_are_made_of_what_was_salvaged():
    source = "id <<id: int>>\nlost <<x>>\n---\nwhere\nlet next = id + 1\nlet gone = x"
    judgement = kept(source, "id 7", earlier={"x": "an earlier one"})
    assert (judgement.captures["next"].text, judgement.unbound) == ("8", {"gone"})


@pytest.mark.parametrize(
    ("expected", "seen", "directives"),
    [
        ("id <<id>>", "id 7", []),
        ("id <<id>>", Observation("id 7", 1), ["%exit 0"]),
        ('{"id": <<id>>}', 'oops\n{"id": 7}', ["%json"]),
    ],
    ids=["passed", "nothing is lacking", "JSON is not read by lines"],
)
def test_otherwise_the_judgement_stands(expected, seen, directives):
    judging = situation(expected, seen, directives=directives)
    judgement = judge(*judging)
    assert salvaged(*judging, judgement) is judgement


def test_a_block_that_cannot_be_filled_gives_nothing():
    assert texts("id <<id>>\n<<=xs[1]>>", "id 7\n1", earlier={"xs": "[]"}) == {}
