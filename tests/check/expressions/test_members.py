"""What a `let` binds, also when its case fails."""

import json

import pytest
from inprocess import answered, situation

from cctr.check.context import Context
from cctr.check.expressions.bindings import reads_earlier_members, with_members
from cctr.check.expressions.constraints import evaluate
from cctr.check.verdict import judge, salvaged
from cctr.model.document import Kind
from cctr.model.observation import Refused
from cctr.model.plan import Binding
from cctr.model.source import Invalid, Span
from cctr.syntax.expression import parse_constraint, parse_let

SPAN = Span("s/t.txt", 9)
KNOWN = {
    "cell": Binding("/a b", constant=True),
    "zip": Binding("00420", constant=True),
    "pin": Binding("007"),
    "price": Binding("1.50"),
    "all": Binding('{"a":1}', Kind.JSON_OBJECT),
}


def value(text):
    return evaluate(parse_let(text, SPAN), Context(KNOWN, {"EMPTY": ""}, str))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('x = "1"', Binding("1", Kind.STRING)),
        ("x=1 + 0.5", Binding("1.5", Kind.NUMBER)),
        ("x = 1 / 3", Binding("0." + "3" * 40, Kind.NUMBER)),
        ("x = 1 / 10 ^ 9", Binding("0.000000001", Kind.NUMBER)),
        ("x = 1 == 1", Binding("true", Kind.JSON_BOOL)),
        ("x = null", Binding(None)),
        ("x = cell", Binding("/a b", Kind.STRING)),
        ("x = zip", Binding("00420", Kind.STRING)),
        ("x = pin", Binding("007")),
        ("x = [pin, price, 1 / 2, 007]", Binding('["007",1.50,0.5,7]', Kind.JSON_ARRAY)),
        ('x = env("EMPTY", "d")', Binding("d", Kind.STRING)),
        ('x = env("UNSET", null)', Binding(None)),
        ('x = env("UNSET") == null', Binding("true", Kind.JSON_BOOL)),
        ('x["a=]"] = 1', Binding('{"a=]":1}', Kind.JSON_OBJECT)),
        ("all[pin] = pin", Binding('{"a":1,"007":"007"}', Kind.JSON_OBJECT)),
        ('all["a"] = all.a + 1', Binding('{"a":2}', Kind.JSON_OBJECT)),
        ("pin[1 + 1] = null", Binding('{"2":null}', Kind.JSON_OBJECT)),
    ],
)
def test_the_value_keeps_its_type_and_is_never_a_constant(text, wanted):
    assert value(text) == wanted


@pytest.mark.parametrize("text", ['x = env("UNSET")', 'x = {"a": [env("UNSET")]}'])
def test_a_variable_that_is_not_set_is_no_value_to_keep(text):
    with pytest.raises(Refused, match="the variable UNSET is not set"):
        value(text)


def test_a_kept_time_is_whole_seconds():
    assert value("t = now()").text.isdigit()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x = all.b", "let 'x = all.b' failed: key not found: b"), ("x[[]] = 1", "got array")],
)
def test_a_let_without_a_value(text, cause):
    with pytest.raises(Refused, match=cause):
        value(text)


@pytest.mark.parametrize(
    ("text", "offset"),
    [("x == 1", 0), ("x.a = 1", 0), ("null = 1", 0), ("x = 1 +", 7), ("x[a b] = 1", 4), ("x =", 3)],
)
def test_a_let_that_does_not_parse(text, offset):
    with pytest.raises(Invalid) as invalid:
        parse_let(text, SPAN)
    assert invalid.value.offset == offset


def test_a_let_reads_the_names_of_its_key_too():
    assert parse_let("a[b[c]] = d", SPAN).names == (("b", 2), ("c", 4), ("d", 10))


@pytest.mark.parametrize("old", ["{}", '{"é": 0}', '{"\\u00e9": 0}', ' {"a":"é"} ', '{"b":{}}'])
def test_a_member_is_added_or_replaced_and_never_doubled(old):
    new = with_members(Binding(old), {"é": Binding("1")}).text
    assert json.loads(new, object_pairs_hook=list) == json.loads(
        json.dumps(json.loads(old) | {"é": 1}), object_pairs_hook=list
    )


def parsed(lines):
    return [
        parse_let(line[4:], SPAN) if line.startswith("let ") else parse_constraint(line, SPAN)
        for line in lines
    ]


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("let all[k] = 1", False),
        ("let all[k] = 1; len(all[k].x) == other[j]", False),
        ("all[k] == 1; let all[k] = 1", True),
        ("let all[k] = all[k] + 1", True),
        ("let all[k] = 1; all[j] == 1", True),
        ("let all[k] = 1; len(all) == 1", True),
        ("let all[k] = 1; let copy = all", True),
        ("let all[k] = 1; let k = 2; all[k] == 1", True),
        ("let all[k] = 1; all[k] == x forall x in xs", True),
    ],
)
def test_whether_a_row_needs_what_earlier_rows_added(lines, wanted):
    assert reads_earlier_members(parsed(lines.split("; ")), "all") == wanted


def ruled(block, seen, *lines, **options):
    case, observation, context = situation(block, seen, **options)
    where = parsed(lines)
    case = case._replace(text=case.text._replace(constraints=tuple(where)), channels={"response"})
    return salvaged(case, observation, context, judge(case, observation, context))


def texts(bindings):
    return {name: binding.text for name, binding in bindings.items()}


def test_the_lines_below_see_a_let():
    lines = ["n == 1", "let n = n + 1", "n == 2", 'let all["b"] = n', "all.b == 2 and all.a == 1"]
    lines += ['all == {"a": 1, "b": 2}', 'all.b == 5 forall all in [{"b": 5}]', "let own = {}"]
    lines += ["let own[n] = true", "own[n]"]
    judgement = ruled("<<n: int>>", "1", *lines, earlier=KNOWN)
    assert judgement.misses == ()
    assert texts(judgement.captures) == {"n": "2", "own": '{"2":true}'}
    assert judgement.members == {"all": {"b": Binding("2", Kind.NUMBER)}}


def test_a_row_reads_its_own_member_without_the_others():
    earlier = {"all": Binding("never parsed", Kind.JSON_OBJECT)}
    assert not ruled("", "", 'let all["k"] = 1', 'all["k"] == 1', earlier=earlier).misses


def test_lets_are_bound_after_a_failure_and_the_first_failure_is_shown():
    judgement = ruled("<<n: int>>", "1", "n == 2", "let a = n.x", "let b = a", "let c = n", "false")
    assert [miss.explain(str).message for miss in judgement.misses] == [
        "constraint 'n == 2' not satisfied"
    ]
    assert (texts(judgement.captures), judgement.unbound) == ({"n": "1", "c": "1"}, {"a", "b"})


def test_a_let_that_fails_fails_its_case():
    assert ruled("", "", "let a = 1 / 0").misses[0].explain(str).span == SPAN


def test_an_earlier_value_never_stands_in_for_a_capture_that_is_lacking():
    judgement = ruled("id <<id: int>>", "error", "let mine = id", earlier={"id": "7"})
    assert (judgement.captures, judgement.unbound) == ({}, {"mine"})


@pytest.mark.parametrize(("block", "seen", "directives", "wanted"), [
    ("made <<id: word>>\nok", "made r1\nwarning", [], "r1"),
    ("made <<id: word>> in eu", "made r1 in us", [], "r1"),
    ("made <<id>> in <<_: int>> s", "made r1 in no time", [], "r1"),
    ("made <<id: word>> in eu", "made nothing at all", [], None),
    ("made <<id: word>> in eu", "found r0 in eu", [], None),
    ("made <<id: word>> in eu", "made r1 in us\nmade r2 in us", [], None),
    ("ok\nmade <<id: word>>", "made r1\nwarning", ["%unordered"], "r1"),
    ('{"id": <<id>>, "a": 1}', '{"id": "r1", "a": 2}', ["%json"], "r1"),
    ('201\n{"id": <<id>>}', answered(200, '{"id": "r1"}'), ["%http", "%json"], "r1"),
    ("201\nid <<id: word>>", answered(200, "id r1"), ["%http"], "r1"),
    ("201\nid <<id: word>>", answered(409, "id r0"), ["%http"], None),
    ('201\n{"id": <<id>>}', answered(409, '{"id": "r0"}'), ["%http", "%json"], None),
])  # fmt: skip
def test_what_is_salvaged_for_cleanup(block, seen, directives, wanted):
    judgement = ruled(block, seen, "let mine = id", directives=directives)
    assert judgement.misses
    assert texts(judgement.captures).get("mine") == wanted


def test_a_let_reads_the_response_of_a_failed_case():
    seen = answered(200, "", {"location": "/a"})
    judgement = ruled("201", seen, "let link = response.headers.location", directives=["%http"])
    assert judgement.misses
    assert texts(judgement.captures) == {"link": "/a"}


def after(lines, **earlier):
    """The judgement of a case that has only these lines under `where`."""
    return judge(*situation("\n".join(["<<_>>", "---", "where", *lines]), "", earlier=earlier))


def test_a_let_that_fails_takes_the_earlier_value_of_its_name_away():
    judgement = after(["* a == 1", "let a = 1 / 0", "let b = a", "let c = 2"], a="1")
    assert (judgement.unbound, judgement.captures["c"].text) == ({"a", "b"}, "2")
    assert judgement.misses[0].explain(str).message == "let 'a = 1 / 0' failed: division by zero"


def test_a_let_of_a_variable_that_is_not_set_says_how_to_give_a_default():
    with pytest.raises(Refused) as refused:
        evaluate(parse_let('a = env("GONE")', SPAN), Context({}, {}, str))
    assert str(refused.value) == (
        "let 'a = env(\"GONE\")' failed: the variable GONE is not set; "
        'if it may be unset, give a default: env("GONE", null)'
    )
    assert after(['let a = env("GONE") != null']).captures["a"].text == "false"


def test_a_let_keeps_the_spelling_of_a_number_and_makes_json_of_an_object():
    captures = after(["let a = price", 'let b = {"pin": pin}'], price="+1.50", pin="007").captures
    assert (captures["a"].text, captures["b"].text) == ("+1.50", '{"pin":"007"}')


def test_a_key_of_a_let_may_read_the_earlier_members():
    assert reads_earlier_members([parse_let("other[len(all)] = 1", SPAN)], "all")
    assert not reads_earlier_members([parse_constraint('"all" == "x"', SPAN)], "all")


def test_a_new_member_is_appended_without_reading_the_object_anew():
    owner = Binding('{"a": 1}', Kind.JSON_OBJECT)
    assert with_members(owner, {"é": Binding("2")}).text == '{"a": 1,"é":2}'
