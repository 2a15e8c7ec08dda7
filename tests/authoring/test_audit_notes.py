"""What the audit notes, and how it sees through lets and other ways to compare."""

import pytest
from inprocess import situation

from cctr.authoring.audit import audit
from cctr.check.verdict import judge


def audited(block, output, *where, directives=(), hide=str):
    """A line of `where` that begins with `let` has no star."""
    lines = [line if line.startswith("let ") else f"* {line}" for line in where]
    block += "\n---\nwhere\n" + "\n".join(lines) if lines else ""
    planned, seen, context = situation(block, output, directives=directives)
    assert not judge(planned, seen, context).misses
    return audit(planned, seen, context, (), hide)


def kinds(*args, **options):
    return [found.kind.removeprefix("audit-") for found in audited(*args, **options)[0]]


@pytest.mark.parametrize("value", [
    "2026-01-05T10:00:00Z", "2026-01-05 10:00:00", "10:00:01", "Thu, 01 Jan 1970 00:00:09 GMT",
    "1767607200", "12ms", "1m 30s", "/tmp/x/.db", "./out", "src/main.c", "9f86d08", "ch_1a2",
    "123e4567-e89b-12d3-a456-426614174000",
])  # fmt: skip
def test_a_time_a_duration_a_path_or_an_id_is_not_noted(value):
    assert kinds("is <<v: line>>", f"is {value}") == []


@pytest.mark.parametrize(
    "value", ["42", "12.50", "denied", "3 files", "1.2.3", "yes/no", "1234567"]
)
def test_any_other_value_is(value):
    assert kinds("is <<v: line>>", f"is {value}") == ["unchecked"]


def test_a_number_is_known_by_its_unit_or_its_name():
    assert kinds("<<n: int>> ms as <<pid: int>>", "12 ms as 7") == []
    assert kinds("<<n: int>> seats as <<paid: int>>", "12 seats as 7") == ["unchecked"] * 2


@pytest.mark.parametrize(("block", "output", "where", "advice"), [
    ("made {{ path }}", "made /x/.db", ['path contains ".db"'], "{{ path: word }}"),
    ("hello <<who: string>>", "hello a b", [], "<<who: line>>"),
    ("n <<_>>\nm <<_>>\nend", "n 1\nm 2\nend", [], "<<_: int>>"),
    ("is <<j>>", 'is {"a": 1}', [], "<<j: json object>>"),
    ("made <<_p>> at last", "made x at last", [], None),
    ("made <<p>>", "made x", ['p == "x"'], None),
    ("made <<_p>>", "made x\ny", [], None),
    ("made\n<<_: lines>>", "made\nx", [], None),
])  # fmt: skip
def test_a_placeholder_that_would_swallow_an_error(block, output, where, advice):
    hints = {found.hint for found in audited(block, output, *where)[0]}
    assert hints == ({f"give it a narrower type: {advice}"} if advice else set())


@pytest.mark.parametrize(("output", "constraint", "empty"), [
    ("[]", "i.price > 0 forall i in items", "items"),
    ('[{"price": 1}]', "i.price > 0 forall i in items", None),
    ('[{"tags": []}]', "(t != 5 forall t in i.tags) forall i in items", "i.tags"),
    ('[{"tags": []}, {"tags": [1]}]', "(t != 5 forall t in i.tags) forall i in items", None),
    ("[1]", "n < 9 forall n in [i for i in items if i > 5]", "[i for i in items if i > 5]"),
    ("[]", "not (i == 5 exists i in items)", None),
])  # fmt: skip
def test_a_forall_that_ran_over_nothing(output, constraint, empty):
    told = [found.message for found in audited("<<items: json array>>", output, constraint)[0]]
    assert told == ([f"in 'a', a forall checked nothing, since {empty} is empty"] if empty else [])


@pytest.mark.parametrize(("where", "can_fail"), [
    (["let m = n * 2"], True),
    (["let m = n * 2", "m == 84"], True),
    (["let m = n * 2", "m != 5000"], True),
    (["let m = n * 2", "m > 0 or m <= 0"], False),
    (["let m = abs(n)", "let k = m + 1", "k > 0"], False),
    (["let m = 5", "m == 5 and n == n"], False),
    (["let m = n - n", "m == 0"], False),
    (['let all["a"] = n', "all.a == 42"], True),
    (["let m = n", "m == n forall n in [42]"], True),
    (["x == 42 exists x in [n, 1]"], True),
    (["x == 1 exists x in [n, 1]"], False),
    (["[x for x in [n] if x == 777] == []"], True),
    (['sha256(at) != "00" and n == n'], True),
    (["time(at) > 1000 * n"], True),
    (["time(at) < now() + n"], True),
    (['lines(at) not contains "panic" and n == n'], True),
])  # fmt: skip
def test_lets_and_loops_are_seen_through(where, can_fail):
    found = kinds("<<n: int>> <<at: word>>", "42 2020-01-05T10:00:00Z", *where)
    assert found == ([] if can_fail else ["cannot-fail"])


def test_lines_in_any_order_are_altered_at_their_own_place():
    where = "a == 1", "b > 0"
    found, score = audited(
        "a <<a: int>>\nb <<b: int>>", "b 1\na 1", *where, directives=["%unordered"]
    )
    assert not found
    assert score.survivors == ("b is 1000000000000000, not 1", "b is 2, not 1")


def test_a_survivor_shows_nothing_that_is_near_a_secret():
    _, score = audited(
        "<<pin: int>> <<key: word>>",
        "12345678 sk_Zq7",
        hide=lambda text: text.replace("12345678", "[secret pin]"),
    )
    assert score.survivors == (
        "pin is another value",
        "key is another text",
        "key ends differently",
    )
