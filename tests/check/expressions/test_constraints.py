"""Every value, operator and function of a constraint, and what each says when it fails."""

import pytest
from inprocess import PATH, answered, failures, situation

from cctr.check.verdict import judge
from cctr.model.document import Kind
from cctr.model.observation import Cause
from cctr.model.plan import Binding

EARLIER = {
    "status": "200",
    "zip": "007",
    "name": "Ada",
    "spaced": " 5 ",
    "quoted": '"hi"',
    "yes": "true",
    "nothing": "null",
    "broken": "[1, ",
    "xs": "[3, 1, 2]",
    "page": '{"b": [{"id": "x"}], "a": 1.50, "200": "ok", "in": null}',
    "text": Binding("200", Kind.STRING),
    "count": Binding("12.50", Kind.NUMBER),
    "whole": Binding("-3", Kind.INT),
    "flag": Binding("false", Kind.JSON_BOOL),
    "array": Binding("[1]", Kind.JSON_ARRAY),
    "record": Binding('{"k": 1}', Kind.JSON_OBJECT),
    "absent": Binding(None, Kind.STRING),
}
AS_TEXT = "a capture without a type is typed by its looks; <<name: string>> keeps it text"


def failure(constraint, **options):
    found = failures("", "", where=[constraint], **{"earlier": EARLIER, **options})
    return found[0] if found else None


TRUE = r"""
true
1 == 1.0 and 1e3 == 1000 and 1 != 2
1 < 2 and 2 <= 2 and 3 > 2 and 2 >= 2 and 1 <= 2 and 2 >= 1
"a" < "b" and "b" > "a" and "10" < "9"
null == null and null != false and 0 != false and 1 != true and "" != null
[1, [2]] == [1.0, [2]] and {"a": 1, "b": 2} == {"b": 2, "a": 1} and [] != {} and [1,] == [1]
"a\n\t\"\\\u00e9" == "a\u000a\u0009\u0022\u005cé" and len("\ud83d\ude00") == 1
1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 10 - 3 - 2 == 5 and 12 / 3 / 2 == 2
-2 ^ 2 == 4 and 2 ^ 3 ^ 2 == 512 and 2 * 3 ^ 2 == 18 and 2 ^ -1 == 0.5 and --1 == 1
7 % 3 == 1 and -7 % 3 == -1 and 7 % -3 == 1 and 5.5 % 2 == 1.5
1.1 + 2.2 == 3.3 and 1 / 3 * 3 == 1 and 9007199254740993 != 9007199254740992
9 ^ 0.5 == 3 and 8 ^ (1 / 3) == 2 and 0.25 ^ 0.5 == 0.5 and 2 ^ 0.5 > 1.414 and 4 ^ 1.5 == 8
0 ^ 0.5 == 0 and 0 ^ 0 == 1 and (-2) ^ 3 == -8 and 1 ^ (10 ^ 100) == 1 and (1 / 2) ^ 2 == 0.25
10 ^ 3999 > 0 and 10 ^ -3999 > 0 and 1e3999 + 0 > 0 and 2 ^ 13287 > 0
"a" + "b" == "ab" and [1] + [2] == [1, 2] and name + "!" == "Ada!" and xs + [4] == [3, 1, 2, 4]
"hello" contains "ell" and "hello" not contains "x" and "" contains ""
xs contains 1 and xs not contains 4 and [[1]] contains [1] and [1] not contains true
page contains "a" and page not contains "ok"
name startswith "A" and name not startswith "a" and name endswith "a" and name not endswith "A"
name matches /d/ and name matches /^A.a$/ and name not matches /^d/ and name matches "^A"
"é٣" matches /^\w\d$/ and "a/b" matches /a\/b/ and "a\n" not matches /a$/
"a\nb" matches /(?m)a$/ and "$" matches /[$]/ and "A" matches /(?i)a\z/
not false and not not true and not 1 == 2 and not "a" contains "b"
true or false and false
false or true
true or 1 / 0 == 1
not (false and 1 / 0 == 1)
x > 0 forall x in xs
false forall x in []
x == 1 forall x in record
x > y forall x in [3, 4] forall y in [1, 2]
(name == 1 forall name in [1]) and name == "Ada"
page.a == 1.5 and page["a"] == 1.5 and page.b[0].id == "x" and page.in == null
xs[0] == 3 and xs[-1] == 2 and xs[-3] == 3 and xs[1 + 1] == 2 and xs[1.0] == 1 and name[-1] == "a"
page[status] == "ok" and {"Ada": 1}[name] == 1 and {"hi": 1}[quoted] == 1
len("héé") == 3 and len(xs) == 3 and len(page) == 4
type(1) == number and type("") == string and type(true) == bool and type({}) == object
type([]) == "array" and type(null) == null and type(null) == "null" and type(1 / 3) == number
keys(page) == ["200", "a", "b", "in"] and values({"b": 1, "a": 2}) == [2, 1]
sum(xs) == 6 and sum([]) == 0 and sum([0.1, 0.2]) == 0.3 and min(xs) == 1 and max(xs) == 3
abs(-1.5) == 1.5 and abs(2) == 2
unique([2, 1, 2.0, true, "1", [1], [1.0], [2], null]) == [2, 1, true, "1", [1], [2], null]
unique([{"a": 1}, {"a": 1}, {"a": 2}, {"b": 1}]) == [{"a": 1}, {"a": 2}, {"b": 1}]
unique([status, 200]) == [200]
lower("ÉA") == "éa" and upper("éa") == "ÉA" and strip(" a b\n") == "a b"
env("SET") == "yes" and env("UNSET") == null
json("[1]") == [1] and json(xs) == xs and json(status) == 200 and json("\ufeff{} ") == {}
status == "200" and "200" == status and status == 200 and ["200"] contains status
[status] == ["200"] and status != "200.0" and zip == "007" and zip == 7 and zip != "7"
spaced == 5 and quoted == "hi" and yes and nothing == null and broken == "[1, "
text == "200" and text != 201 and count == 12.5 and count != "12.51" and whole == -3
not flag and array == [1] and record.k == 1 and absent == null
""".strip().splitlines()


@pytest.mark.parametrize("constraint", TRUE)
def test_holds(constraint):
    assert failure(constraint) is None


@pytest.mark.parametrize(
    ("constraint", "left", "right"),
    [
        ('status != "200"', "200", '"200"'),
        ("1 < 1", "1", "1"),
        ("1 > 1", "1", "1"),
        ("2 <= 1", "2", "1"),
        ("1 >= 2", "1", "2"),
        ("1 + 2 + 3 == count", "6", "12.50"),
        ("1 == 1 == false", "true", "false"),
        ("1 / 3 == 1 / 8", "0.33333333333333333333…", "0.125"),
        ("1 / 2 ^ 40 == 0", "0.0000000000009094947017729282379150390625", "0"),
        ("2 ^ 0.5 == 4 / 2", "1.4142135623730950488…", "2"),
        ("[1, 2] == [1]", "[1, 2]", "[1]"),
        ("[1, 2] == [1, 3]", "[1, 2]", "[1, 3]"),
        ('{"b": 1, "a": "é"} == {"b": 1}', '{"a": "é", "b": 1}', '{"b": 1}'),
        ('{"a": 1} == {"a": 1e1}', '{"a": 1}', '{"a": 1e1}'),
        ('name contains "x"', '"Ada"', '"x"'),
        ("xs not contains 1", "[3, 1, 2]", "1"),
        ("name matches /^d/", '"Ada"', '"^d"'),
        ("true and (1 == 2) and 3 == 4", "1", "2"),
    ],
)
def test_a_false_comparison_shows_both_sides(constraint, left, right):
    found = failure(constraint)
    assert found.message == f"constraint '{constraint}' not satisfied"
    assert found.details == (f"left:  {left}", f"right: {right}")


@pytest.mark.parametrize(
    ("constraint", "details"),
    [
        ("false", []),
        ("not true", []),
        ('json("false")', []),
        ("1 == 2 or 3 == 4", ["left:  1", "right: 2", "left:  3", "right: 4"]),
        ("x > 2 forall x in xs", ["first failing element: [1] is 1", "left:  1", "right: 2"]),
        ('x forall x in {"b": false, "a": false}', ['first failing element: ["a"] is false']),
    ],
)
def test_other_reasons(constraint, details):
    found = failure(constraint)
    assert found.message.endswith("' not satisfied")
    assert list(found.details) == details


TOO_LARGE = "the number is past the limit of 4,000 digits"


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ("1", ["type error: expected bool, got number"]),
        ("name", ["type error: expected bool, got string"]),
        ("not 0", ["type error: expected bool, got number"]),
        ("null or true", ["type error: expected bool, got null"]),
        ("true and []", ["type error: expected bool, got array"]),
        ('1 < "2"', ["type error: expected number, got string"]),
        ('"1" < 2', ["type error: expected number, got string"]),
        ("true > false", ["type error: expected number, got bool"]),
        ("1 < 2 < 3", ["type error: expected number, got bool"]),
        ('"a" + 1 == 1', ["type error: expected string, got number"]),
        ("[] + {} == 1", ["type error: expected array, got object"]),
        ('"a" - "a" == 1', ["type error: expected number, got string"]),
        ("-name == 1", ["type error: expected number, got string"]),
        ("1 not contains 1", ["type error: expected string, array, or object, got number"]),
        ('"1" not contains 1', ["type error: expected string, got number"]),
        ('status startswith "2"', ["type error: expected string, got number", AS_TEXT]),
        ('"a" not endswith null', ["type error: expected string, got null"]),
        ("absent not matches /a/", ["type error: expected string, got null"]),
        ('"a" matches 1', ["type error: expected string, got number"]),
        ('"a" not matches "("', ["/(/ is not a regular expression: missing )"]),
        ("true forall x in name", ["type error: expected array or object, got string"]),
        ("len(1) == 1", ["type error: expected string, array, or object, got number"]),
        ("keys(xs) == 1", ["type error: expected object, got array"]),
        ("values(xs) == 1", ["type error: expected object, got array"]),
        ('sum(["1"]) == 1', ["type error: expected number, got string"]),
        ("sum(1) == 1", ["type error: expected array, got number"]),
        ('max(["a"]) == 1', ["type error: expected number, got string"]),
        ("min([]) == 1", ["an empty array has no minimum or maximum"]),
        ("unique(name) == 1", ["type error: expected array, got string"]),
        ("lower(1) == 1", ["type error: expected string, got number"]),
        ("env(1) == null", ["type error: expected string, got number"]),
        ("json(1) == 1", ["type error: expected string, got number"]),
        ('json("NaN") == 1', ["the text is not JSON: NaN is not JSON"]),
        ('json("1 2") == 1', ["the text is not JSON: Extra data: line 1 column 2 (char 1)"]),
        ("record.x != 1", ["key not found: x", 'keys that exist: ["k"]']),
        ("xs.k != 1", ["type error: expected object, got array"]),
        ("record[0] != 1", ["type error: expected string, got number"]),
        ("whole[0] != 1", ["type error: expected array, string, or object, got number"]),
        ("xs[true] != 1", ["type error: expected number, got bool"]),
        ("xs[3] != 1", ["index out of bounds: 3 (len: 3)"]),
        ("xs[-4] != 1", ["index out of bounds: -4 (len: 3)"]),
        ("xs[0.5] != 1", ["type error: expected a whole number as index, got 0.5"]),
        (
            "x.id != 1 forall x in [record]",
            [
                "key not found: id",
                'first failing element: [0] is {"k": 1}',
                'keys that exist: ["k"]',
            ],
        ),
        ("1 / 0 != 1", ["division by zero"]),
        ("1 % 0 != 1", ["division by zero"]),
        ("0 ^ -1 != 1", ["division by zero"]),
        ("(-8) ^ 0.5 != 1", ["a negative number has no fractional power"]),
        ("10 ^ 4000 > 0", [TOO_LARGE]),
        ("10 ^ -4000 > 0", [TOO_LARGE]),
        ("-10 * 10 ^ 3999 < 0", [TOO_LARGE]),
        ("9 ^ 9 ^ 9 > 0", [TOO_LARGE]),
        ("0.5 ^ 9 ^ 9 > 0", [TOO_LARGE]),
        ("1e999999999 + 1 > 0", [TOO_LARGE]),
        ("1e-999999999 * 0 == 0", [TOO_LARGE]),
        ("1e99999999999999999999 > 0", ["a number is past the limit of 4,000 digits"]),
    ],
)
def test_an_error_fails_the_case_with_its_cause(constraint, cause):
    found = failure(constraint)
    assert found.message == f"constraint '{constraint}' failed: {cause[0]}"
    assert list(found.details) == cause[1:]


@pytest.mark.parametrize(("digits", "holds"), [(4000, True), (4001, False), (5000, False)])
def test_long_numbers_compare_but_only_those_within_the_limit_compute(digits, holds):
    earlier = {"n": "9" * digits}
    assert failure("n > 9 and n == n", earlier=earlier) is None
    assert (failure("n * 0 == 0", earlier=earlier) is None) is holds


@pytest.mark.parametrize(
    ("text", "kind"),
    {
        "+1": "number",
        ".5": "number",
        "1.": "number",
        "-1E+3": "number",
        "12e4567": "string",
        "٣": "string",
        "NaN": "string",
        "1,5": "string",
        "": "string",
        "True": "string",
        " false ": "bool",
        '{"a": 1} x': "string",
        "{}": "object",
        "\n[]": "array",
    }.items(),
)
def test_an_untyped_capture_is_the_first_type_that_fits(text, kind):
    assert failure(f'type(v) == "{kind}"', earlier={"v": text}) is None


@pytest.mark.parametrize("pair", [("[", "]"), ('{"k":', "}")])
def test_captured_json_nests_up_to_the_limit(pair):
    def nested(levels):
        return {"v": pair[0] * levels + "1" + pair[1] * levels}

    assert failure("len(v) == 1", earlier=nested(100)) is None
    for levels in (101, 100_000):
        message = failure("len(v) == 1", earlier=nested(levels)).message
        assert message.endswith("failed: the JSON nests deeper than the limit of 100 levels")


def test_length_is_not_depth():
    assert failure(" + ".join(["1"] * 3000) + " == 3000") is None
    assert failure("(" * 100 + "1" + ")" * 100 + " == 1") is None
    assert failure("(false or true and 1 == 1 and " * 99 + "true" + ")" * 99) is None


def test_the_first_false_constraint_is_shown_with_its_place_and_only_its_variables():
    where = ["n == 1", "n + m == 2 and other == 1", "false"]
    (found,) = failures("<<n>> <<m>> <<other>> <<unused>>", "1 x2 3 4", where=where)
    assert (found.cause, found.span) == (Cause.CONSTRAINT, (PATH, 10, 3, 10, 28))
    assert found.variables == (("m", '"x2"'), ("n", "1"))


@pytest.mark.parametrize(
    ("constraint", "shown"),
    [
        ('m.list[0].text == "b"', {"m.list[0].text": '"a"'}),
        ("m.list[-1].none == m.n", {"m.list[-1]": '{"text": "a"}', "m.n": "1"}),
        ('m.list[i].text == "b" forall i in [0]', {"m.list": '[{"text": "a"}]'}),
        ("m.n == 2 forall m in [m.list[0]]", {"m.list[0]": '{"text": "a"}'}),
    ],
)
def test_of_a_long_value_only_what_is_read_is_shown(constraint, shown):
    value = '{"list": [{"text": "a"}], "n": 1, "rest": "%s"}' % ("x" * 400)
    assert dict(failure(constraint, earlier={"m": value}).variables) == shown
    assert list(dict(failure("len(m) == m.n", earlier={"m": value}).variables)) == ["m"]


def test_a_value_is_not_cut_to_save_a_few_characters():
    found = failure('v == ""', earlier={"v": "a" * 20_010})
    assert "…" not in found.variables[0][1]


def test_secrets_are_hidden_before_long_values_are_cut():
    def hide(text):
        return text.replace("hunter2", "#")

    found = failure('v == "hunter2"', earlier={"v": "hunter2" * 30_000}, hide=hide)
    assert found.message == "constraint 'v == \"#\"' not satisfied"
    assert found.variables == (("v", f'"{"#" * 9999}[… 10,002 characters …]{"#" * 9999}"'),)
    assert found.details[0].startswith('left:  "###')
    assert "[… 10,009 characters …]" in found.details[0]


def test_the_block_rebinds_an_earlier_name():
    assert not failures("<<n>>", "2", where=["n == 2"], earlier={"n": "1"})


def test_a_name_without_a_value_is_not_taken_for_its_own_spelling():
    case, observation, context = situation("", "", where=["n != 1"], earlier={"n": "2"})
    (miss,) = judge(case, observation, context._replace(bindings={})).misses
    assert miss.explain(str).message == "constraint 'n != 1' failed: 'n' has no value"


def test_an_http_case_sees_its_response():
    where = [
        'response.status == 201 and response.headers["x-id"] == "1" and response.ms == 7',
        'response.json.a == 1 and response.text == "{\\"a\\": 1}" and n == 1',
    ]
    seen = answered(201, '{"a": 1}', {"x-id": "1"})
    earlier = {"n": "1", "response": "old"}
    assert not failures("201", seen, directives=["%http"], where=where, earlier=earlier)
    where = ["response.json == null"]
    assert not failures("", answered(200, "<html>"), directives=["%http"], where=where)


def test_a_case_that_names_something_response_means_that():
    seen, where = answered(200, '{"status": "error"}'), ['response.status != "error"']
    assert failures("200\n<<response>>", seen, directives=["%http"], where=where)
    table = ["%http", "%each", "| response |", "| 5 |"]
    assert not failures("200", seen, directives=table, where=["response == 5"])


def test_a_regular_expression_that_would_never_end_is_stopped(monkeypatch):
    monkeypatch.setattr("cctr.check.expressions.operators.REGEX_SECONDS", 0.02)
    found = failure("v not matches /^(a|a)+$/", earlier={"v": "a" * 60 + "b"})
    assert found.message.endswith("failed: the regular expression ran past the limit of 20ms")


@pytest.mark.parametrize("constraint", ["true forall x in xs", "1 == 1"])
def test_judging_has_a_time_limit(monkeypatch, constraint):
    monkeypatch.setattr("cctr.check.context.Deadline.has_passed", lambda _: True)
    found = failure(constraint)
    assert found.message.endswith("failed: judging the output ran past the limit of 20s")
    assert found.details == ()


SCHEMA = """{
  "$schema": "http://json-schema.org/draft-07/schema#",
  "required": ["id"],
  "properties": {"id": {"pattern": "^c"}, "seats": {"items": {"type": "integer", "maximum": 9.5}}}
}"""


@pytest.mark.parametrize(
    ("value", "details"),
    [
        ('{"id": "c1", "seats": [1, 2.0, 4 / 2]}', None),
        ("{}", ("at $: 'id' is a required property",)),
        ('{"id": "x"}', ("at $.id: 'x' does not match '^c'",)),
        ('{"id": "c", "seats": [1, 3 / 2]}', ("at $.seats[1]: 1.5 is not of type 'integer'",)),
        ('{"id": "c", "seats": [10]}', ("at $.seats[0]: 10 is greater than the maximum of 9.5",)),
    ],
)
def test_conforms_names_the_failing_path(value, details):
    found = failure(f'conforms({value}, "c.json")', beside={"c.json": SCHEMA})
    assert (found and found.details) == details


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("{", "c.json is not a JSON Schema: Expecting property name"),
        ('{"type": "nubmer"}', "c.json is not a JSON Schema: 'nubmer' is not valid"),
        ('{"$ref": "urn:x:y"}', 'c.json refers to "urn:x:y", which cannot be read'),
        ('{"$ref": "#"}', "it nests too deeply"),
    ],
)
def test_a_broken_schema_passes_nothing(schema, cause):
    for constraint in ('conforms(1, "c.json")', 'not conforms(1, "c.json")'):
        assert f"' failed: {cause}" in failure(constraint, beside={"c.json": schema}).message
