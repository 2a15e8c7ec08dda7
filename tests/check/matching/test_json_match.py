"""`%json` compares by structure, and names the path of each difference."""

import json

import pytest
from inprocess import answered, failures, judged

from cctr.model.document import Kind
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding

EARLIER = {"id": "7", "also": "7", "page": '{"a": [1]}'}


def differences(block, output, directive="%json"):
    found = failures(block, output, directives=[directive], earlier=EARLIER)
    assert [(f.cause, f.message) for f in found] in ([], [(Cause.TEXT, "the JSON differs")])
    return [detail for failure in found for detail in failure.details]


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ('{"a": 1.0,\n "b": [null, "é"]}', ' {"b":[null,"\\u00e9"],"a":1}', []),
    ('{"a": {"b": [1, 2]}}', '{"a": {"b": [1, 3]}}', ["at a.b[1]: expected 2, got 3"]),
    ('{"a b": "1"}', '{"a b": 1}', ['at ["a b"]: expected "1", got 1']),
    ("true", "1", ["at the top: expected true, got 1"]),
    ("9007199254740993", "9007199254740992",
     ["at the top: expected 9007199254740993, got 9007199254740992"]),
    ("[]", "{}", ["at the top: expected an array, got {}"]),
    ("{}", "[]", ["at the top: expected an object, got []"]),
    ("[1]", "[2, 1]", ["at [0]: not expected, got 2"]),
    ('[1, {"a": <<a>>}, 3, 4]', "[1, 3, 4]",
     ['at [1]: {"a": <<a>>} is missing; expected 4 items, got 3']),
    ('[{"a": 1, "b": 1}, {"a": 2, "b": 2}, {"a": 3, "b": 3}]',
     '[{"a": 2, "b": 2}, {"a": 3, "b": 0}]',
     ['at [0]: {"a": 1, "b": 1} is missing; expected 3 items, got 2',
      "at [1].b: expected 3, got 0"]),
    ("[1, 2, 3]", "[2, 3, 4]", ["at [0]: 1 is missing", "at [2]: not expected, got 4"]),
    ("[1, 2]", "[2, 1]", ["at [0]: expected 1, got 2", "at [1]: expected 2, got 1"]),
    ('{"x": {"a": null}}', '{"x": {"c": 1, "b": 2}}',
     ['at x.a: missing; the keys are ["b", "c"]', "at x.c: not expected, got 1",
      "at x.b: not expected, got 2"]),
    ('{"a": <<x>>}', "{}", ["at a: missing; the keys are []"]),
    ('{"a": <<=id>>}', "{}", ["at a: missing; the keys are []"]),
    ("[<<x: number>>]", '["1"]', ['at [0]: expected <<x: number>>, got "1"']),
    ("[<<x: string>>]", "[1]", ["at [0]: expected <<x: string>>, got 1"]),
    ("[<<x: string>>]", "[null]", ["at [0]: expected <<x: string>>, got null"]),
    ("[<<x: int>>]", "[1.5]", ["at [0]: expected <<x: int>>, got 1.5"]),
    ("[<<x: line>>]", '["a\\nb"]', ['at [0]: expected <<x: line>>, got "a\\nb"']),
    ("[<<x: optional word>>]", '[""]', ['at [0]: expected <<x: optional word>>, got ""']),
    ("[<<x: /a/>>]", '["b"]', ['at [0]: expected <<x: /a/>>, got "b"']),
    ("[<<x: json array>>]", "[{}]", ["at [0]: expected <<x: json array>>, got {}"]),
    ('[<<=id>>, <<=id>>, <<=page.a>>, <<"{{ x }}">>]', '[7, "7", [1], "{{ x }}"]', []),
    ("[<<=id>>]", "[8]", ["at [0]: expected 7, got 8"]),
    ('["c<<=id>>-<<n: int>>"]', '["c7-x"]', ['at [0]: expected "c7-<<n: int>>", got "c7-x"']),
    ('["<<x>>"]', "[1]", ['at [0]: expected "<<x>>", got 1']),
    ('{"k<<=id>>": 1}', '{"k7": 1}', []),
    ("{<<=id>>: 1, <<=also>>: 2}", '{"7": 2}', ['at ["7"]: expected 1, got 2']),
])  # fmt: skip
def test_differences(block, output, wanted):
    assert differences(block, output) == wanted


def test_subset_allows_further_keys_at_any_depth_and_nothing_else():
    output = '{"a": [{"b": 1, "c": 2}], "d": 3}'
    assert differences('{"a": [{"b": 1}]}', output, "%json subset") == []
    assert differences('{"a": []}', output, "%json subset") != []
    assert differences('{"e": 3}', output, "%json subset") != []


def test_a_flood_of_differences_is_cut_and_says_so():
    found = differences(json.dumps([0] * 50), json.dumps([1] * 50))
    assert found[19:] == ["at [19]: expected 0, got 1", "… further differences are not shown"]


@pytest.mark.parametrize(
    ("hole", "value", "binding"),
    [
        ("<<x>>", '"200"', Binding("200", Kind.JSON_STRING)),
        ("<<x>>", '{"b": 1.50, "a": 2}', Binding('{"b":1.50,"a":2}')),
        ("<<x>>", "null", Binding(None)),
        ("<<x: optional number>>", "null", Binding(None)),
        ("<<x: optional number>>", "1e3", Binding("1e3", Kind.NUMBER)),
        ("<<x: int>>", "3", Binding("3", Kind.NUMBER)),
        ("<<x: word>>", '"a"', Binding("a", Kind.JSON_STRING)),
        ("<<x: json bool>>", "true", Binding("true", Kind.JSON_BOOL)),
        ("<<x: json object>>", "{}", Binding("{}", Kind.JSON_OBJECT)),
        ('"\\"id <<x: int>>"', '"\\"id 5"', Binding("5", Kind.INT)),
    ],
)
def test_captures(hole, value, binding):
    judgement = judged(f'["<<first>>", {hole}]', f'["a", {value}]', directives=["%json"])
    assert (judgement.misses, judgement.captures) == ((), {"first": Binding("a"), "x": binding})


def test_an_optional_key_may_be_absent():
    judgement = judged('{"a": <<x: optional>>}', "{}", directives=["%json"])
    assert (judgement.misses, judgement.captures) == ((), {"x": Binding(None)})


def test_teardown_gets_the_captures_of_a_document_that_differs_elsewhere():
    judgement = judged('{"id": <<id>>, "a": 1}', '{"id": 5, "a": 2}', directives=["%json"])
    assert judgement.misses
    assert judgement.captures == {"id": Binding("5")}


@pytest.mark.parametrize("block", ["", "<<x>>"])
@pytest.mark.parametrize("output", ["", "oops", "{} {}", "NaN"])
def test_the_output_must_be_json(block, output):
    (found,) = failures(block, output, directives=["%json"])
    assert found.cause is Cause.TEXT
    assert found.message.startswith("the output is not JSON: ")
    assert judged(block, output, directives=["%json"]).captures == {}


@pytest.mark.parametrize(
    ("block", "seen", "passes"),
    [
        ("", answered(200, "<html>"), True),
        ("", answered(500, "{}"), False),
        ("201", answered(201, "<html>"), True),
        ('201\n{"a": 1}', answered(201, '{"a":1}'), True),
        ('201\n{"a": 1}', answered(200, '{"a":1}'), False),
        ('201\n{"a": 1}', answered(201, '{"a":2}'), False),
        ("<<=id>>\n{}", answered(7, "{}"), True),
    ],
)
def test_over_http_the_status_line_comes_first(block, seen, passes):
    found = failures(block, seen, directives=["%http", "%json"], earlier=EARLIER)
    assert (not found) is passes


def test_the_status_and_the_body_both_capture():
    judgement = judged("<<s>>\n[<<x>>]", answered(200, "[1]"), directives=["%http", "%json"])
    assert judgement.captures == {"s": Binding("200"), "x": Binding("1")}


def test_long_strings_are_cut_around_their_difference_once_secrets_are_hidden():
    start, secret = "x" * 200, "s" * 50
    (found,) = failures(
        f'["{start}{secret}a"]',
        f'["{start}{secret}\x7f"]',
        hide=lambda text: text.replace(secret, "***"),
        directives=["%json"],
    )
    shown = "…" + "x" * 27 + "***"
    assert found.details == (f'at [0]: expected "{shown}a", got "{shown}\\u007f"',)


def test_elements_that_are_missing_far_apart_are_one_difference_each():
    block = list(range(500))
    output = [number for number in block if number not in (5, 400)]
    found = differences(str(block), str(output))
    assert [line.partition(";")[0] for line in found] == [
        "at [5]: 5 is missing",
        "at [400]: 400 is missing",
    ]


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("[[1, <<x>>], 5]", "[5]", ["at [0]: [1, <<x>>] is missing; expected 2 items, got 1"]),
    ("[[1, 2], [3, 4]]", "[[3, 4]]", ["at [0]: [1, 2] is missing; expected 2 items, got 1"]),
    ("[[1, 2], [2, 1]]", "[[1, 2]]", ["at [1]: [2, 1] is missing; expected 2 items, got 1"]),
    ("[[1], [1, 2]]", "[[1]]", ["at [1]: [1, 2] is missing; expected 2 items, got 1"]),
    ("[[1], 5]", "[[1], 5, [1]]", ["at [2]: not expected, got [1]"]),
    ("[[<<_>>]]", "[7]", ["at [0]: expected an array, got 7"]),
    ('[{"a": <<x: optional>>}, {"b": 1}]', "[{}]",
     ['at [1]: {"b": 1} is missing; expected 2 items, got 1']),
    ("<<x: json array>>", "[1]", []),
])  # fmt: skip
def test_elements_are_paired_by_their_whole_content(block, output, wanted):
    assert differences(block, output) == wanted


def test_colour_is_no_part_of_a_commands_json_but_a_string_counts_as_written():
    def passes(seen):
        return not failures('["a", "b"]', seen, directives=["%json"])

    assert passes(Observation('["a", "b"]', 0, styled='\x1b[1m["a", "b"]\x1b[0m'))
    assert passes(Observation('["a", "b"]', 0, styled='\r\x1b[2J["a", "b"]'))
    assert not passes(Observation('["a", "b"]', 0, styled='["a", "b\x07"]'))
    assert failures("200\n[]", answered(200, "\x1b[1m[]"), directives=["%http", "%json"])


@pytest.mark.parametrize(("status", "captured"), [(299, {"id": Binding("7")}), (300, {})])
def test_only_another_success_still_captures_from_its_body(status, captured):
    judgement = judged("201\n[<<id>>]", answered(status, "[7]"), directives=["%http", "%json"])
    assert (len(judgement.misses), judgement.captures) == (1, captured)
