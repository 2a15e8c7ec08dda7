"""Which constraints the audit calls toothless. The cases are judged here, and none is run."""

import json

import pytest
from harness import case
from hypothesis import given, settings
from hypothesis import strategies as st
from inprocess import answered, cases_of

from cctr.authoring.audit import audit
from cctr.authoring.audit.wrong_values import example_of
from cctr.check.context import Context
from cctr.check.verdict import judge
from cctr.model.observation import Observation
from cctr.model.plan import Binding
from cctr.plan.build import plan_suite
from cctr.plan.discover import Found

EARLIER = {"low": "0", "high": "10", "name": "acme", "kind": "free", "empty": ""}
SCHEMAS = {
    "object.json": {"type": "object"},
    "absent.json": {"properties": {"age": {"type": "number"}}},
    "misspelt.json": {"requird": ["id"]},
}
DOCUMENT = '{"id": 7, "role": "user", "tags": ["a", "b"], "none": [], "owner": {"age": 30}}'


def audited(block, output, where=(), directives=()):
    earlier = case("true", " ".join(f"<<{name}>>" for name in EARLIER), name="earlier")
    is_http = "%http" in directives
    command = "GET http://127.0.0.1/" if is_http else "true"
    text = earlier + case(command, block, where=where, directives=directives)
    found = Found("s", "s")
    found.files["t.txt"] = True
    files = {"t.txt": text} | {name: json.dumps(schema) for name, schema in SCHEMAS.items()}
    suite, problems = plan_suite(found, {found.path(n): t.encode() for n, t in files.items()})
    assert not problems
    seen = Observation(output, 0)
    if is_http:
        status, _, body = output.partition("\n")
        seen = answered(int(status), body, {"content-type": "text/plain"})
    bindings = {name: Binding(text) for name, text in EARLIER.items()}
    context = Context(bindings, {"MODE": "test"}, lambda path: files[path.removeprefix("s/")])
    planned = suite.files[0].cases[1]
    assert not judge(planned, seen, context).misses
    return audit(planned, seen, context, (), lambda text: text)


def kinds(*args, **options):
    return [found.kind.removeprefix("audit-") for found in audited(*args, **options)[0]]


# For each placeholder and its value: constraints that can fail, and constraints that cannot.
# fmt: off
CONSTRAINTS = {
    ("{{ n: number }}", "42"): (
        ["n == 42", "n < 5000", "n > -5000", "n != 77", "n != 6 * 13", "n * 3 + 1 != 1000",
         "n * 2 != n + 5000", "n / 8 != 0.3", "n < 10 ^ 40", "abs(n - 40) < 5", "n % 7 != 3",
         "n * n != 169", "n <= 0 or n >= 1", "n <= 0.001 or n >= 0.002", "-n != 313",
         "n % 100 != 37 or n < 1000", "not (n > 100 and n < 102)", "[3, 900] not contains n",
         "[41, 42, 43, 0] contains n", "type(n) == number", "n != high * 1000", "n >= low",
         "n == 0 or n == 1 or n == 41 or n == 42 or n == 43 or n < 0 or n > 50",
         "n != x forall x in [7, 8]", "x < 99 forall x in [1, n]", "(n > 5) == true",
         'kind != "paid" or n > 0', "max([n, 3]) != 500"],
        ["n > 0 or n <= 0", "n > 0 or n < 1", "n == n", "n + 1 > n", "n * 0 == 0", "abs(n) >= 0",
         "n * n >= 0", "n != 1 or n != 2", "not (n > 5 and n < 3)", 'n != "abc"', "n != null",
         "n > low or n < high", "n == 42 or true", 'type(n) != "integer"', "true", "1 < 2",
         "n > 0 or n == 0 or n < 0", "n - n == 0"],
    ),
    ("{{ n: int }}", "42"): (["n <= 0 or n >= 2"], ["n <= 0 or n >= 1", "n != 0.5"]),
    ("{{ n }}", "42"): (
        ["type(n) == number", 'n != "abc"', "n != null", 'n == "42"', "type(n) != array"],
        ["n > 0 or n <= 0", "n >= 0 or n < 0", "type(n) == number or type(n) != number"],
    ),
    ("{{ s }}", "all is well"): (
        ['s not contains "panic"', 's != ""', "len(s) > 0", "len(s) < 5000", "len(s) < 9999999",
         "len(s) != 77", r"s not matches /^\d{4}-[A-F]+(x|y)$/", "s not matches /(?i)fatal|oops/",
         'lower(s) not contains "err"', 'upper(s) != "NO"', "s == lower(s)", "s == strip(s)",
         's not startswith "E:"', 's not endswith "!"', 's[2] != "q"', 's < "zzz"', "s != name",
         "s not contains name", 's not contains "a1" or s not contains "b2"', "s contains empty",
         's + "!" != "no!"', "s not matches /^[0-9]+$/",
         's not contains env("MODE")', r"s not matches /(a)\1\1/"],
        ['s contains ""', "len(s) >= 0", "s matches /.*/", 's startswith ""', "s == s",
         's contains "a" or s not contains "a"', "s matches /a/ or s not matches /a/",
         "len(s) > -1", 's >= ""'],
    ),
    ("{{ w: word }}", "abc"): (["w matches /[a-z]/", "len(w) > 1"], ["len(w) > 0", 'w != ""']),
    ("{{ w: /v[0-9]+/ }}", "v12"): (['w == "v12"', 'w != "v7"', "len(w) < 9"], ['w[0] == "v"']),
    ("{{ s: json string }}", '"ok"'): (['s != "no"'], ["len(s) >= 0"]),
    ("{{ b: json bool }}", "true"): (["b", "b != false"], ["b or not b"]),
    ("{{ s: string }}", '{"a": 1}'): (["json(s).a < 9"], ["json(s).a < 9 or json(s).a > 0"]),
    ("{{ xs: json array }}", "[1, 2, 3]"): (
        ["len(xs) < 1000", "sum(xs) != 99", "min(xs) > -50", "len(unique(xs)) == len(xs)",
         "xs not contains 9", 'xs not contains {"a": [1]}', "x < 100 forall x in xs",
         "xs[0] < xs[-1]", "len(unique(xs)) < 40", "type(x) == number forall x in xs",
         "xs == [] or (x != 77 forall x in xs)", "not (x > 2 forall x in xs)",
         "(x > 0 forall x in xs) or (x < 0 forall x in xs)", "x != sum(xs) / 5 forall x in xs"],
        ["len(xs) >= 0", "x > 0 or x <= 0 forall x in xs", "min(xs) <= max(xs)", "xs == xs",
         "len(unique(xs)) <= len(xs)", "true forall x in xs"],
    ),
    ("{{ o: json object }}", DOCUMENT): (
        ["o.owner.age < 150", 'o not contains "password"', 'keys(o) not contains "password"',
         'o.role != "admin"', 'o.tags not contains "x"', "o.id != null", "len(keys(o)) < 50",
         'u.role != "admin" forall u in o.none', "u.a * u.b == u.c forall u in o.none",
         "v != 12345 forall v in o", 'k != "secret" forall k in keys(o)', "o.id != o.owner.age",
         "(y > 0 forall y in x) forall x in o.none", "values(o) not contains 55",
         'conforms(o, "object.json")', 'conforms(o, "absent.json")', "type(o.id) == number",
         'o not contains "cost" or o.cost > 0', "o.id > 0 or o.owner.age > 0"],
        ["o.id > 0 or o.id < 1", "len(o.tags) >= 0", "len(keys(o)) >= 0",
         "u.a > 0 or u.a <= 0 forall u in o.none", 'conforms(o, "misspelt.json")'],
    ),
    ("{{ a: int }} {{ b: int }} {{ c: int }}", "1 2 3"): (
        ["a == 1 or b == 2 or c == 3", "a + b != c * 100", "a < b or b < c", "a - b != 700",
         "a * 5 != 5 or b * a < a / c or a + b <= b + b"],
        ["a < b or a >= b", "a + b == b + a"],
    ),
    ("x\n{{ w: optional string }}", "x"): (
        ["w == null", 'w == null or w startswith "warning"', 'w != "fatal"'],
        ["w == null or w != null", "w == null or len(w) >= 0"],
    ),
    ("x\n{{ n: optional number }}", "x\n5"): (["n != null", "n == null or n < 9"], ["n == n"]),
    ("x", "x"): (
        ['name == "acme"', "low < high", 'env("MODE") == "test"', 'env("UNSET") == null'],
        ["high > 0 or high < 1", "type(1) == number"],
    ),
}
RESPONSES = (
    ["response.ms < 5000", "response.status != 404", 'response.text not contains "panic"',
     'response.headers["content-type"] startswith "text/"', "response.json.id == 7",
     'response.headers not contains "x-powered-by"', 'conforms(response.json, "object.json")'],
    ["response.ms >= 0", "response.status > 0", "len(response.text) >= 0",
     "response.status != 200 or response.status != 201"],
)
# fmt: on


@pytest.mark.parametrize(
    ("block", "output", "constraint", "is_toothless"),
    [
        (block, output, constraint, bool(side))
        for (block, output), sides in CONSTRAINTS.items()
        for side in (0, 1)
        for constraint in sides[side]
    ],
)
def test_a_constraint_is_toothless_only_if_nothing_makes_it_false(
    block, output, constraint, is_toothless
):
    found = kinds(f"is {block}", f"is {output}", [constraint])
    assert ("cannot-fail" in found) == is_toothless


@pytest.mark.parametrize(
    ("constraint", "side"), [(text, side) for side in (0, 1) for text in RESPONSES[side]]
)
def test_constraints_on_a_response(constraint, side):
    assert kinds("200", f"200\n{DOCUMENT}", [constraint], ["%http"]) == ["cannot-fail"] * side


@pytest.mark.parametrize(
    ("block", "output", "constraint", "directives", "example"),
    [
        ('{"a": <<a>>, "b": <<b>>}', '{"a":1,"b":2}', "b == b", ["%json"], '{"a":1,"b":-3}'),
        ("<<o: json object>>", '{"a": 1, "b": 2}', "o.b == o.b", [], '{"a": 1, "b": -3}'),
        ("<<o: json array>>", "[1, 2, 3]", "o[1] == o[1]", [], "in which o[1] is -1"),
        ("200", "200\nhi", "response.ms >= 0", ["%http"], "in which response.ms is 0"),
        ("<<_x: word>> <<n: int>>", "x" * 999 + " 7", "n == n", [], f"'…{'x' * 77} -8'"),
    ],
)
def test_the_example_is_wrong_in_what_the_constraint_reads(
    block, output, constraint, directives, example
):
    assert example in audited(block, output, [constraint], directives)[0][0].message


def test_a_sharp_constraint_does_not_cover_for_its_neighbour():
    (found,), _ = audited("is {{ n: int }}", "is 42", ["n == 42", "n > 0 or n < 1"])
    assert "'n > 0 or n < 1'" in found.message


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9), st.integers(-2, 2))
def test_two_bounds_are_toothless_exactly_when_they_leave_no_gap(value, low, gap):
    constraint = f"n <= {low} or n > {low + gap}"
    if not low < value <= low + gap:
        assert kinds("is {{ n: int }}", f"is {value}", [constraint]) == ["cannot-fail"] * (gap <= 0)


@pytest.mark.parametrize(
    ("block", "output", "where", "directives", "accepts"),
    [
        ("{{ out }}", "42", [], [], True),
        ("<<_out>>", "42", [], [], True),
        ("{{ out: line }}", "42", [], [], True),
        ("{{ a }} {{ b }}", "4 2", [], [], True),
        ("{{ a }}\n{{ b }}", "4\n2", [], [], True),
        ("{{ out: optional }}", "", [], [], True),
        ("{{ out }}", "hi", ["len(out) > 0"], [], True),
        ("{{ out }}", "hi", ['out != "bye"'], [], True),
        ("{{ out }}", "hi", [], ["%pty"], True),
        ("{{ out }}", "hi", [], ["%service api"], True),
        ("<<status>>", "200\nhi", [], ["%http"], True),
        ("<<status>>", "200\nhi", ["status != 403"], ["%http"], True),
        ("<<all>>", "[1]", [], ["%json"], True),
        ("{}", '{"a": 1}', [], ["%json subset"], True),
        ("", "hi", [], [], False),
        ("{{ n: number }}", "42", [], [], False),
        ("{{ out }}", "42", ["out > 0"], [], False),
        ("{{ out }}", "hi", ['out not contains "panic"'], [], False),
        ("{{ out }}", "hi", ["out not matches /^E[0-9]{3}/"], [], False),
        ("{{ out }}", "hi", ["out not contains name"], [], False),
        ("{{ out }}", "hi", ['out not contains env("MODE")'], [], False),
        ("{{ out }}", "error: no", ['out contains "error"'], [], False),
        ("error: {{ why }}", "error: no", [], [], False),
        ("{{ out }}", "Name: a", [], ["%pty", '%answer "Name:" "a"'], False),
        ("{{ out }}", "up", [], ["%service api", "%ready log /up/"], False),
        ("", "200\nhi", [], ["%http"], False),
        ("200", "200\nhi", [], ["%http"], False),
        ("500", "500\nhi", [], ["%http"], False),
        ("200\n<<_body>>", "200\nhi", [], ["%http"], False),
        ("<<status>>", "200\nhi", ["status < 300"], ["%http"], False),
        ('{"error": <<why>>}', '{"error": "no"}', [], ["%json"], False),
    ],
)
def test_an_error_message_in_place_of_the_output(block, output, where, directives, accepts):
    assert ("accepts-error" in kinds(block, output, where, directives)) == accepts


@pytest.mark.parametrize(
    ("placeholder", "where", "notes"),
    [
        ("<<n: int>>", [], 1),
        ("<<_n: int>>", [], 0),
        ("<<n: /4./>>", [], 0),
        ("<<n>>", ["n > 1"], 0),
    ],
)
def test_a_capture_that_nothing_checks_is_noted(placeholder, where, notes):
    assert kinds(f"is {placeholder}", "is 42", where) == ["unchecked"] * notes


def test_the_score_counts_the_wrong_outputs_that_were_caught():
    def score(*where):
        return audited("is {{ n: int }}", "is 42", where)[1][:2]

    assert score("n == 42") == (7, 7)
    assert score("n > 0") == (4, 7)
    assert score() == (2, 7)
    assert audited("", "hi")[1] is None


def test_the_score_of_a_subset_shows_the_fields_that_it_leaves_out():
    whole = audited('{"a": 1, "b": 2}', '{"a": 1, "b": 2}', directives=["%json"])[1]
    subset = audited('{"a": 1}', '{"a": 1, "b": 2}', directives=["%json subset"])[1]
    assert subset.survivors == ("b is missing", "b is -3, not 2", "b is 1000000000000000, not 2")
    assert (whole[:2], subset[:2]) == ((8, 8), (5, 8))


def test_a_large_output_is_still_judged_and_its_finding_stays_short():
    output = json.dumps([{"id": number} for number in range(20_000)])
    where = ["row.id >= 0 forall row in rows", "len(rows) >= 0", "rows[15000].id == 15000"]
    (found,), score = audited("{{ rows: json array }}", output, where)
    assert "'len(rows) >= 0'" in found.message
    assert len(found.message) < 250
    assert score == (1, 1, ())


@pytest.mark.parametrize(
    ("pattern", "example"),
    [
        (r"^\d{4}-\d\d$", "0000-00"),
        (r"(?i)(?:fatal|oops)+:\s*\w?", "fatal:"),
        (r"(?P<a>[^a-z0]{2,})\.\p{Cyrillic}\b", "XX.ж"),
        (r"a(?!b)|c", "a"),
        (r"(a)\1", None),
    ],
)
def test_examples_of_patterns(pattern, example):
    assert example_of(pattern) == example


def test_a_measured_time_is_given_a_limit_and_not_pinned():
    (timed,) = cases_of(case("true", "ok", where=["seconds >= 0"]))
    seen = Observation("ok", 0, channels={"seconds": lambda _: 0.008})
    (request,) = cases_of(
        case("GET http://h/", "200", directives=["%http"], where=["response.ms >= 0"])
    )
    hints = [
        found.hint.partition("* ")[2]
        for item, observation in ((timed, seen), (request, answered(200)))
        for found in audit(item, observation, Context({}, {}, str), (), str)[0]
    ]
    assert hints == ["seconds < 1", "response.ms < 1000"]
