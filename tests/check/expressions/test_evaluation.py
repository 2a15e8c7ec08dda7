"""Loops, the functions of time and text, and comparisons that could not have failed."""

import time
import uuid

import pytest
from harness import case
from inprocess import answered, failures, judged, said

from cctr.model.document import Kind
from cctr.model.observation import JsonText
from cctr.model.plan import Binding

EARLIER = {
    "items": '[{"id": 2, "ok": true}, {"id": 1, "ok": true}, {"id": 3, "ok": false}]',
    "code": Binding("500", Kind.INT),
    "ok": Binding("false", Kind.JSON_BOOL),
    "text": Binding("500", Kind.STRING),
    "digits": "20300131",
    "pw": Binding("Hunter2Hunter2", Kind.WORD),
}


def failure(constraint, **options):
    found = failures("", "", where=[constraint], **{"earlier": EARLIER, **options})
    return found[0] if found else None


TRUE = r"""
not x.ok exists x in items
not (true exists x in [])
x == 2 exists x in {"a": 1, "b": 2}
x > y exists x in [1, 3] forall y in [0, 2]
[x.id for x in items] == [2, 1, 3] and sorted([x.id for x in items if x.ok]) == [1, 2]
[x for x in {"b": 1, "a": 2}] == [2, 1] and [1 / x for x in [0, 1] if x != 0] == [1]
[[y + x for y in [1]] for x in [1, 2]] == [[2], [3]] and [code for code in [1]] == [1]
sorted(["b", "B", "a"]) == ["B", "a", "b"] and sorted([10, 9.5]) == [9.5, 10] and sorted([]) == []
lines("a\n\nb\r\nc\n") == ["a", "", "b", "c"] and lines("") == [] and lines("\n") == [""]
lines(digits) == ["20300131"] and len(lines("a\u2028b\fc")) == 1
time("1970-01-01T01:01:00+01:00") == 60 and time("1970-01-01t00:00:01.25z") == 1.25
time("1970-01-02") == 86400 and time("1970-01-01 00:01:00") == 60
time("1970-01-01T00:00:00.123456789Z") == 0.123456 and time(digits) == time("2030-01-31")
time("Sun, 06 Nov 1994 08:49:37 GMT") == 784111777
time("Sunday, 06-Nov-94 08:49:37 GMT") == 784111777
time("Sun Nov  6 08:49:37 1994") == 784111777
time("Sun, 06-Nov-1994 09:49:37 +0100") == 784111777
base64("a:b") == "YTpi" and base64("é") == "w6k=" and base64(digits) == "MjAzMDAxMzE="
sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
":" + digits + "/" == ":20300131/" and digits + "x" == "20300131x" and digits + 1 == 20300132
uuid() != uuid() and len(unique([uuid() for x in items])) == 3
env("SET", 1) == "yes" and env("UNSET", 1) == 1 and env("UNSET") == null
code != "501" and code != "abc" and ok != "true" and text != 501 and [code] not contains "5"
code == "500" or code == 500
not (code == "500" and false)
x == 500 exists x in ["500", 500]
"""


@pytest.mark.parametrize("constraint", TRUE.strip().split("\n"))
def test_holds(constraint):
    assert failure(constraint) is None


def test_the_clock_and_fresh_ids():
    before = time.time()
    lets = judged("", "", where=[f"now() >= {before - 0.001}"])
    assert not lets.misses
    assert failure(f"now() > {before + 600}")
    assert uuid.UUID(failure("uuid() == 1").details[0].split('"')[1]).version == 4


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ('code != "500"', 'the number 500 and the string "500"'),
        ('ok != "false"', 'the bool false and the string "false"'),
        ("text != 500", 'the string "500" and the number 500'),
        ('null != "null"', 'the null null and the string "null"'),
        ('[] != "[]"', 'the array [] and the string "[]"'),
        ('[1, code] not contains "500"', 'the number 500 and the string "500"'),
        ('{"a": [code]} != {"a": ["500"]}', '{"a": ["500"]}'),
        ('not code == "500"', 'the string "500"'),
        ('not [code] contains "500"', 'the string "500"'),
        ('x.id != "3" forall x in items', 'the string "3"'),
        ('not (x.id == "3" exists x in items)', 'the string "3"'),
        ('len([x for x in items if x.id == "3"]) == 0', 'the string "3"'),
        ('code != "500" or false', 'the string "500"'),
    ],
)
def test_a_difference_in_type_alone_proves_nothing(constraint, cause):
    assert failure(constraint).message.endswith(f"{cause} differ in type alone")


def test_a_positive_comparison_names_that_cause_too():
    found = failure('code == "500"')
    assert found.message.endswith("not satisfied")
    assert found.details[-1].endswith("differ in type alone")


@pytest.mark.parametrize(
    ("constraint", "said"),
    [
        ("x.id > 5 exists x in items", "no element fits"),
        ("[x.no for x in items] == []", "first failing element: [0]"),
        ("[x for x in items if x.id] == []", "expected bool, got number"),
        ('sorted([1, "a"]) == []', "expected number, got string"),
        ('time("Fri Dec 25 15:38:08 CET 2026") > 0', "is not an ISO 8601 or HTTP date"),
        ('time("2030-02-30") > 0', "is not an ISO 8601 or HTTP date"),
        ('time("1701011200000") > 0', "is not an ISO 8601 or HTTP date"),
        ("time(null) > 0", "expected string, got null"),
        ("base64(code) == 1", "expected string, got number"),
    ],
)
def test_fails_with_its_cause(constraint, said):
    found = failure(constraint)
    assert said in "\n".join([found.message, *found.details])


@pytest.mark.parametrize(
    "name", ["let", "for", "if", "exists", "lines", "time", "now", "uuid", "sorted", "seconds"]
)
def test_a_capture_may_be_called_like_a_new_word(name):
    where = [
        f"{name} == [1] and {name}[0] == 1",
        f"[{name} for {name} in {name} if {name} == 1] == {name}",
        f"{name} == 1 exists {name} in {name}",
    ]
    assert failures(f"<<{name}>>", "[1]", where=where) == []
    assert failures(f"<<{name}>>", "[2]", where=where)


def test_a_let_is_no_constraint():
    assert "a let has no '*'" in said(case("a", where=["let x = 1"]))[0]


def test_the_number_of_arguments_is_checked():
    assert "env() takes 1 or 2 arguments, not 0" in said(case("a", where=["env() == 1"]))[0]
    assert "now() takes 0 arguments, not 1" in said(case("a", where=["now(1) == 1"]))[0]


@pytest.mark.parametrize(
    ("block", "output", "constraint", "warns"),
    [
        ("<<out>>", '{"status": "fatal error"}', 'out not contains "error"', True),
        ("<<out>>", '["an error"]', 'not out contains "error"', True),
        ("<<out>>", '{"code": 500}', 'out not contains "500"', True),
        ("<<out>>", '{"status": "fine"}', 'out not contains "error"', False),
        ("<<out>>", '{"a": "error"}', 'out contains "error" or out contains "a"', False),
        ("<<out: json object>>", '{"a": "error"}', 'out not contains "error"', False),
    ],
)
def test_text_that_happens_to_be_json(block, output, constraint, warns):
    judgement = judged(block, output, where=[constraint])
    assert not judgement.misses
    assert [found.kind for found in judgement.warnings] == ["contains-in-json"] * warns


@pytest.mark.parametrize(
    ("block", "output", "constraint", "holds"),
    [
        ("<<n: int>>", "420", "n == zip", False),
        ("<<n>>", "420", "n == zip", False),
        ("<<n: int>>", "420", "n != zip and len(zip) == 5", True),
        ("<<n>>", "00420", 'n == zip and zip == "00420"', True),
        ("<<n: int>>", "00420", "n == zip", True),
        ("<<n: number>>", "0.5", "n == half and zero == 0", True),
    ],
)
def test_a_cell_with_a_leading_zero_is_text(block, output, constraint, holds):
    table = ["%each", "| zip | half | zero |", "| 00420 | 0.50 | 0 |"]
    assert (not failures(block, output, where=[constraint], directives=table)) == holds


@pytest.mark.parametrize("derived", ["upper(pw)", 'lower(upper("a" + pw))', "[lower(pw)]"])
def test_a_secret_stays_hidden_in_another_case(derived):
    found = failure(f"{derived} == 1", hide=lambda text: text.replace("Hunter2Hunter2", "***"))
    assert "***" in found.details[0]
    assert "hunter2" not in repr(found).lower()


SAME_TYPE = "write both sides in one type, so that the comparison can come out either way"
DATES = "it reads dates like 2030-01-31T12:00:00Z and Thu, 31 Jan 2030 12:00:00 GMT"
ALIKE = 'the number 500 and the string "500" differ in type alone'


@pytest.mark.parametrize(("line", "outcome", "details"), [
    ("code == text", "not satisfied", ("left:  500", 'right: "500"', ALIKE)),
    ("code != text", f"failed: {ALIKE}", (SAME_TYPE,)),
    ("1 + 499 + 0 != text", f"failed: {ALIKE}", (SAME_TYPE,)),
    ("x > 3 exists x in [1, 2]", "not satisfied", ("no element fits: [1, 2]",)),
    ("code == text and 1 == 2", "not satisfied", ("left:  1", "right: 2")),
    ('time("soon") > 0', 'failed: "soon" is not an ISO 8601 or HTTP date', (DATES,)),
    ('base64(half) == ""',
     "failed: the text holds half of a surrogate pair, so it has no UTF-8 form", ()),
])  # fmt: skip
def test_what_a_constraint_says_when_it_does_not_hold(line, outcome, details):
    found = failure(line, earlier=EARLIER | {"half": Binding("\ud800", Kind.STRING)})
    assert (found.message, found.details) == (f"constraint '{line}' {outcome}", details)


@pytest.mark.parametrize(
    "line",
    [
        "time(quoted_date) == 86400",
        'quoted + "!" == "hi!"',
        '["500", 500] contains code',
        'base64(undecoded) == "/w=="',
        'falsehood == false and {"1.0": 1}[key] == 1',
        "0 ^ 0.5 == 0 and 1 ^ 0.5 == 1",
    ],
)
def test_a_value_is_read_by_its_content(line):
    earlier = {
        "quoted": '"hi"',
        "quoted_date": '"1970-01-02"',
        "undecoded": Binding("\udcff", Kind.STRING),
        "falsehood": "false",
        "key": "1.0",
    }
    assert failure(line, earlier=EARLIER | earlier) is None


@pytest.mark.parametrize(
    ("value", "kind", "sought"),
    [('["abc"]', "array", "an element"), ('{"abc": 1}', "object", "a key")],
)
def test_the_warning_of_text_that_is_json_says_what_was_sought(value, kind, sought):
    earlier = {"out": value, "part": "b"}
    (found,) = judged("", "", where=["out not contains part"], earlier=earlier).warnings
    assert found.message == f"'out' holds this text, but is JSON, so 'contains' looked for {sought}"
    assert found.hint == (
        f"capture it as 'string' to search its text, or as 'json {kind}' to seek {sought}"
    )


def test_no_such_warning_comes_if_the_text_was_found_or_is_a_string():
    earlier = {"out": '["abc"]', "quoted": r'"a\n"'}
    lines = ['out contains "abc" and not false', 'quoted not contains "n"']
    judgement = judged("", "", where=lines, earlier=earlier)
    assert (judgement.misses, judgement.warnings) == ((), ())


def test_what_a_channel_holds_is_read_at_any_depth():
    content = {"ms": 0.1234567, "events": [{"json": JsonText("[1]")}]}
    seen = answered(200)._replace(channels={"response": lambda _: content})
    lines = ["response.ms == 0.123457", "response.events[0].json == [1]"]
    assert failures("", seen, directives=["%http"], where=lines) == []
