"""`%unordered`, the type `lines`, `<<_>>`, and variables in a block."""

import itertools
import json
import random

import pytest
from harness import case
from inprocess import answered, failures, judged, said

from cctr.model.observation import Observation

ANY = {"directives": ["%unordered"]}
JSON = {"directives": ["%json", "%unordered"]}


def captured(block, output, **options):
    judgement = judged(block, output, **options)
    return None if judgement.misses else {n: v.text for n, v in judgement.captures.items()}


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("a\nb\na", "a\na\nb", {}),
    ("a\nb\na", "a\nb\nb", None),
    ("a\nb", "a\nb\na", None),
    ("a\n\nb", "b\na", None),
    ("a\n\nb", "\nb\na\n ", {}),
    ("a\n \nb", "b\na\n ", {}),
    ("<<x: optional>>", "", {"x": None}),
    ("<<x>>", "", None),
    ("<<x>>\nb <<n: int>>", "b 1\nb c", {"x": "b c", "n": "1"}),
    ("<<x>>\na", "a\nb\nc", None),
    ("<<a: int>>\n<<b: int>>", "2\n1", {"a": "2", "b": "1"}),
    ("<<o: optional>>\n<<n: int>>", "1", {"o": None, "n": "1"}),
    ("<<o: optional int>>\n<<w: word>>", "1\nx", {"o": "1", "w": "x"}),
    ("<<rest: lines>>\nb", "c\nb\na", {"rest": "c\na"}),
    ("<<rest: lines>>\nb", "c", None),
    ("id<<n: int>>x", "id7x", {"n": "7"}),
    ('c\n<<"a\\nb">>', "b\nc\na", {}),
])  # fmt: skip
def test_lines_in_any_order(block, output, wanted):
    assert captured(block, output, **ANY) == wanted


def test_the_status_of_a_response_stays_first():
    options = {"directives": ["%http", "%unordered"]}
    assert captured("200\na\n404", answered(200, "404\na"), **options) == {}
    assert captured("200\na\n404", answered(404, "200\na"), **options) is None
    assert captured("200", answered(200, "x"), **options) == {}
    assert captured("200\n\na", answered(200, "a"), **options) is None


def test_a_block_passes_exactly_if_some_order_of_it_does():
    chance = random.Random(2)
    rows = ["a 1", "b 1", "a <<_: int>>", "<<_: word>> 1", "<<_: word>> <<_: word>>", "<<_: line>>"]
    lines, verdicts = ["a 1", "a 2", "b 1", "b x", "c"], set()
    for _ in range(150):
        block, output = "\n".join(chance.choices(rows, k=3)), chance.choices(lines, k=3)
        orders = set(itertools.permutations(output))
        wanted = any(captured(block, "\n".join(order)) is not None for order in orders)
        assert (captured(block, "\n".join(output), **ANY) is not None) == wanted, (block, output)
        verdicts.add(wanted)
    assert verdicts == {True, False}


def test_a_failure_shows_only_what_found_no_partner():
    (found,) = failures("a\nb\nn <<_: int>>\nb", "c\nn 1\nb\na", **ANY)
    assert found.diff == ("-b", "+c")
    assert found.details == ('"b" came 1 time, not 2',)


def test_a_failure_shows_the_near_miss_that_lines_would_have_taken():
    (found,) = failures("2 files\n<<_: lines>>", "a\n3 files\nb", **ANY)
    assert found.diff == ("-2 files", "+3 files")


def test_a_secret_of_several_lines_stays_hidden_when_they_are_parted():
    (found,) = failures("x\nk2", "k1\nk2", hide=lambda text: text.replace("k1\nk2", "*\n*"), **ANY)
    assert found.diff == ("-x", "+*")


def test_thousands_of_placeholders_are_matched_within_the_limit():
    block = "\n".join(f"file{n} <<_: int>>\n<<_: word>> ok" for n in range(1500))
    output = "\n".join(f"w{n} ok\nfile{n} 7" for n in reversed(range(1500)))
    assert len(captured(block, output, **ANY)) == 3000


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ('{"a": [[1, 2], [3]]}', '{"a": [[3], [2, 1.0]]}', {}),
    ("[1, 1, 2]", "[1, 2, 2]", None),
    ("[1, true]", "[1, 1]", None),
    ("[[], {}]", "[{}, {}]", None),
    ("[1]", "[1, 1]", None),
    ("[[1, 2]]", "[[1, 1]]", None),
    ("[<<x>>, <<n: int>>]", '[1, "a"]', {"x": "a", "n": "1"}),
    ('[{"k": "a", "v": <<a>>}, {"k": "b", "v": <<b>>}]',
     '[{"k": "b", "v": 1}, {"k": "a", "v": 2}]', {"a": "2", "b": "1"}),
    ('["<<_>>", "v<<n: int>>"]', '["v1", "w"]', {"_": "w", "n": "1"}),
    ("<<=xs>>", "[2, [4, 3]]", {}),
    ("<<=xs>>", "[2, [4, 4]]", None),
])  # fmt: skip
def test_arrays_in_any_order(block, output, wanted):
    assert captured(block, output, earlier={"xs": "[[3, 4], 2]"}, **JSON) == wanted


def test_under_subset_each_element_still_needs_its_own():
    options = {"directives": ["%json subset", "%unordered"]}
    assert captured('[{}, {"a": 1}]', '[{"a": 1, "b": 2}, {"a": 2}]', **options) == {}
    assert captured('[{"a": 1}, {"a": 1}]', '[{"a": 1, "b": 2}, {"a": 2}]', **options) is None


def test_a_large_array_is_matched_within_the_limit():
    block = ", ".join(f'{{"id": {n}, "at": <<_: int>>}}' for n in range(3000))
    output = json.dumps([{"id": n, "at": 1} for n in reversed(range(3000))])
    assert len(captured(f"[{block}]", output, **JSON)) == 3000


def test_an_element_that_nearly_matches_is_told_by_its_difference_and_captures_nothing():
    block, output = '[1, {"k": "a", "id": <<id>>}]', '[{"k": "b", "id": 7}, 1]'
    assert failures(block, output, **JSON)[0].details == ('at [0].k: expected "a", got "b"',)
    assert judged(block, output, **JSON).captures == {}


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("1\n<<x: lines>>\n5", "1\n2\n\n4\n5", {"x": "2\n\n4"}),
    ("1\n<<x: lines>>\n5", "1\n5", {"x": ""}),
    ("1\n<<x: lines>>\n5", "1\n2\n45", None),
    ("1\n<<x: lines>>\n5", "15", None),
    ("1\n<<x: lines>>", "1", {"x": ""}),
    ("1\n<<x: lines>>", "12", None),
    ("<<x: lines>>\n5", "5\n5", {"x": "5"}),
    ("<<x: lines>>", "", {"x": ""}),
    ("[\n  <<x: lines>> \n]", "[\n1\n]", {"x": "1"}),
    ("1\n<<x: optional lines>>", "1", {"x": None}),
    ("<<x: lines>>\n<<n: int>>\n<<y: lines>>", "a1\n22\nb", {"x": "a1", "n": "22", "y": "b"}),
    ("<<x: lines>>\n<<o: optional int>>\nz", "a\n1\nz", {"x": "a", "o": "1"}),
    ("<<_: lines>>\nb\n<<_: lines>>", "a\nb", {"_#1": "a", "_#2": ""}),
])  # fmt: skip
def test_any_number_of_whole_lines(block, output, wanted):
    assert captured(block, output) == wanted


def test_lines_that_took_nothing_are_no_difference():
    assert failures("a\n<<_: lines>>\nb\nc", "a\nb\nd")[0].diff == (" a", " b", "-c", "+d")


def test_many_stretches_of_lines_fail_without_a_long_search():
    block = "<<_: lines>>\na\n" * 30 + "<<_: lines>>\nb\n<<_: lines>>"
    assert judged(block, "a\n" * 20_000).misses[0].cause == "text"


def test_lines_beside_other_text_is_a_warning():
    assert "'lines' stands alone on a line" in said(case("a", "a <<x: lines>>"))[0]


def test_one_underscore_is_still_a_name_and_several_are_none():
    assert captured("<<_: int>>", "1", where=["_ == 1"]) == {"_": "1"}
    assert "nothing defines '_'" in said(case("a", "<<_>> <<_>>", where=["_ == 1"]))[0]


def test_a_variable_in_a_block():
    assert captured("a <<=$SET>>", "a yes") == {}
    assert captured("a <<=$SET>>", "a no") is None
    assert captured("a <<$SET>>", "a <<$SET>>") == {}
    assert captured('[<<=$SET>>, "<<=$SET>>!"]', '["yes", "yes!"]', directives=["%json"]) == {}
    assert "the variable is not set" in failures("<<=$UNSET>>", "")[0].message


@pytest.mark.parametrize(
    ("block", "written", "holds"),
    [
        ('["ab"]', '["a\x7fb"]', False),
        ('["ab"]', '["a\x01b"]', False),
        ('["ab"]', '\x1b[1m["a\x85b"]\x1b[0m', False),
        ('["a\\u007fb"]', '\x1b[1m["a\x7fb"]\x1b[0m', True),
        ('["ab"]', '\x1b]0;title\x07["ab"]\r', True),
    ],
)
def test_json_is_compared_as_it_was_written(block, written, holds):
    seen = Observation('["ab"]', 0, styled=written)
    assert (not failures(block, seen, directives=["%json"])) == holds


def test_a_failure_counts_both_sides_and_shows_placeholders_as_written():
    (found,) = failures("a\nid <<n: int>> ok", "x\ny\nz", **ANY)
    assert (
        found.message == "the lines differ, whatever their order: 2 lines missing, 3 not expected"
    )
    assert found.diff == ("-a", "-id <<n: int>> ok", "+x", "+y", "+z")


def test_only_the_first_few_repeated_lines_are_told():
    (found,) = failures("\n".join("aabbccddeeff"), "\n".join("abcdef"), **ANY)
    assert found.details == tuple(f'"{letter}" came 1 time, not 2' for letter in "abcde")


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("a\n \nb", "b\nc\na\n ", None),
    ("a\n \nb", "b\na\n \n  ", {}),
    ("a\nid <<x: optional>>", "a", None),
    ("a\n<<x: optional>> ms", "a", None),
    ("a\n<<x: optional>><<y: optional>>", "a", None),
    ("a\n<<rest: lines>>", "a", {"rest": ""}),
    ("a\n<<rest: optional lines>>", "a", {"rest": None}),
    ("a\n<<rest: optional lines>>", "b\na", {"rest": "b"}),
])  # fmt: skip
def test_only_a_placeholder_that_is_alone_may_lack_its_line(block, output, wanted):
    assert captured(block, output, **ANY) == wanted


@pytest.mark.parametrize(("block", "output", "passes"), [
    ('[{"a": [1, 2]}, {"a": [3]}]', '[{"a": [3]}, {"a": [2, 1]}]', True),
    ('[{"a": [<<_>>, 2]}]', '[{"a": [2, 1]}]', True),
    ('[{"a": [<<_>>, 2]}]', '[{"a": [3, 1]}]', False),
    ('[[<<_>>], [<<_>>, 2]]', "[[2, 1], [1]]", True),
    ('[{"a": <<x: optional>>}, {"b": 1}]', '[{"b": 1}, {}]', True),
    ('[{"a": <<x>>}, {"b": 1}]', '[{"b": 1}, {}]', False),
    ('[{"<<=key>>": 1}, {"b": <<_>>}]', '[{"b": 2}, {"k": 1}]', True),
    ('[<<_: int>>, <<_: string>>, "<<=key>>", "<<=other>>"]', '["o", "k", "s", 1]', True),
    ("[<<=record>>, <<_>>]", '[1, {"a": [2, 1]}]', True),
])  # fmt: skip
def test_nested_values_in_any_order(block, output, passes):
    earlier = {"key": "k", "other": "o", "record": '{"a": [1, 2]}'}
    assert (captured(block, output, earlier=earlier, **JSON) is not None) is passes


@pytest.mark.parametrize(("output", "wanted"), [
    ('[{"a": 9, "b": 9, "c": 3}, {"a": 1, "b": 2, "c": 9}]',
     ["at [1].c: expected 3, got 9", 'at [0]: not expected, got {"a": 9, "b": 9, "c": 3}']),
    ('[{"a": 9, "b": 9, "c": 9}]',
     ['at [0]: {"a": 1, "b": 2, "c": 3} is missing',
      'at [0]: not expected, got {"a": 9, "b": 9, "c": 9}']),
    ("[7]", ['at [0]: {"a": 1, "b": 2, "c": 3} is missing', "at [0]: not expected, got 7"]),
])  # fmt: skip
def test_an_object_without_a_partner_is_shown_beside_the_nearest_that_shares_a_member(
    output, wanted
):
    (found,) = failures('[{"a": 1, "b": 2, "c": 3}]', output, **JSON)
    assert list(found.details) == wanted
