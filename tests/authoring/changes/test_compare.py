"""Which class an edit falls in, and what is said of it."""

import pytest
from harness import case

from cctr.authoring.changes import Comparison, Files, Tree, contracts_of
from cctr.model.plan import Plan
from cctr.model.source import has_error
from cctr.plan.build import plan_suite
from cctr.plan.discover import Found
from cctr.report.formats.changes import lines

WEAKENED, CHANGED, ADDED, NOTHING = ["weakened"], ["changed"], ["added"], []


NO_FILES = Tree(lambda _: None, lambda _: False)


def contracts(text, name):
    found = Found("s", "s")
    found.files[name] = True
    suite, diagnostics = plan_suite(found, {f"s/{name}": text.encode()})
    assert not has_error(diagnostics), diagnostics
    return contracts_of(Plan((suite,), ()))


def findings(old, new, name="t.txt"):
    sides = contracts(old, name), contracts(new, name)
    return Comparison(*sides, Files(NO_FILES, NO_FILES)).findings()


def classes(old, new):
    return [found.change.impact for found in findings(old, new)]


def told(old, new, name="t.txt"):
    return list(lines(findings(old, new, name), "main"))[:-1]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("total 42", "total <<n>>", WEAKENED),
        ("total 42", "total 4<<n: int>>", WEAKENED),
        ("total 42", "", WEAKENED),
        ("total 42", "total 43", CHANGED),
        ("", "total 42", CHANGED),
        ("total <<n>>", "total 42", CHANGED),
        ("took <<n: int>>", "took <<n: number>>", WEAKENED),
        ("took <<n: word>>", "took <<n>>", WEAKENED),
        ("took <<n: /a+/>>", "took <<n: /.*/>>", WEAKENED),
        ("took <<n: /a+/>>", "took <<n: /b+/>>", CHANGED),
        ("took <<n: line>>", "took <<n: int>>", CHANGED),
        ("<<n: int>>", "<<n: optional int>>", WEAKENED),
        ("<<all>>", "<<n: int>> of <<m: int>>", CHANGED),
        ("error: <<rest>>", "<<rest>>", WEAKENED),
        ("a\nb\n<<_: lines>>", "a\n<<_: lines>>", WEAKENED),
        ("a\nb", "a\n<<_: lines>>\nb", WEAKENED),
        ("a\nb", "b\na", CHANGED * 2),
        ("a b", "a  b", CHANGED),
        ("took <<n: int>>", "took {{ n: int }}", NOTHING),
        ("a", '<<"a">>', NOTHING),
        ('<<"<<n>>">>', "<<n>>", WEAKENED),
    ],
)
def test_a_block(old, new, expected):
    assert classes(case("run", old), case("run", new)) == expected


@pytest.mark.parametrize(
    ("directive", "old", "new", "expected"),
    [
        ("%json", '{"a": 1, "b": <<n: int>>}', '{\n "b": <<n: int>>,\n "a": 1\n}', NOTHING),
        ("%json", '{"a": 1}', '{"a": "1"}', CHANGED),
        ("%json", '{"a": 1}', '{"a": true}', CHANGED),
        ("%json", '{"a": []}', '{"a": {}}', CHANGED),
        ("%json", '{"a": "<<n>>"}', '{"a": <<n>>}', WEAKENED),
        ("%json", '{"a": 1}', '{"a": <<n: int>>}', WEAKENED),
        ("%json", '{"a": 1, "b": 2}', '{"a": 1}', CHANGED),
        ("%json subset", '{"a": 1, "b": 2}', '{"a": 1}', WEAKENED),
        ("%json subset", '{"a": {"b": 2}}', '{"a": {}}', WEAKENED),
        ("%json subset", '{"a": 1}', '{"a": 2}', CHANGED),
        ("%json", '{"a": <<"1">>}', '{"a": 1}', CHANGED),
        ("%json", '{"a": 1.0}', '{"a": 1}', CHANGED),
        ("%unordered", "a\nb", "b\na", NOTHING),
        ("%http", "200\nfine", "200", WEAKENED),
        ("%http", "200", "500", CHANGED),
    ],
)
def test_a_block_under_a_directive(directive, old, new, expected):
    before, after = (case("GET http://a/", block, directives=[directive]) for block in (old, new))
    assert classes(before, after) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["n < 9", "n > 0"], ["n < 9"], WEAKENED),
        (["n < 9 and n > 0"], ["n < 9"], WEAKENED),
        (["n < 9 and n > 0"], ["n>0", "(n < 9.0)"], NOTHING),
        (["n < 9"], ["n < 10"], WEAKENED),
        (["n < 9"], ["n <= 9"], WEAKENED),
        (["n < 9"], ["n < 8"], CHANGED),
        (["n > -1"], ["-2 < n"], WEAKENED),
        (["n == 9"], ["n >= 9"], WEAKENED),
        (["n == 9"], ["n == 8"], CHANGED),
        (["n >= 9"], ["n == 9"], CHANGED),
        (["not (n > 9)"], ["not (n > 10)"], WEAKENED),
        (["n < 9"], ["n < 9 or true"], WEAKENED + ADDED),
        (['n == "a"'], ['n == "b"'], CHANGED),
        (["n == true"], ["n == 1"], CHANGED),
        (["n.a == 1"], ["n.b == 1"], WEAKENED + ADDED),
        (["x < 9 forall x in n"], ["x < 10 forall x in n"], WEAKENED),
        (["x < 9 forall x in n"], ["x < 9 exists x in n"], WEAKENED),
        (["n < 9"], ["n < 9", "n > 0"], ADDED),
    ],
)
def test_constraints(old, new, expected):
    assert classes(case("run", "<<n>>", where=old), case("run", "<<n>>", where=new)) == expected


def test_a_let_counts_where_it_stands():
    start = case("get", "<<n>>", name="first") + case("run", "x", where=["n < 9"]).rstrip("\n")
    above = start.replace("* n", "let n = 1\n* n")
    assert told(start, above) == [
        "s/t.txt:16: weakened: a judged value is replaced: let n = 1  (a)"
    ]
    assert classes(start, f"{start}\nlet m = 1\n") == CHANGED
    assert classes(f"{start}\nlet n = 1\n", above) == CHANGED


EXCUSES = ["%skip", "%xfail(later)", "%platform linux", "%retry 1", "%exit any", "%json subset"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        *(("", excuse, WEAKENED) for excuse in [*EXCUSES, "%unordered", "%wait 1s"]),
        *((excuse, "", CHANGED) for excuse in EXCUSES),
        *((check, "", WEAKENED) for check in ["%exit 3", "%timeout 1s", "%output raw"]),
        ("%exit 3", "%exit nonzero", WEAKENED),
        ("%exit 3", "%exit 4", CHANGED),
        ("%exit any", "%exit nonzero", CHANGED),
        ("%json", "%json subset", WEAKENED),
        ("", "%output stdout", WEAKENED),
        ("%output stdout", "%output stderr", WEAKENED),
        ("%output interleaved", "%output stdout", WEAKENED),
        ("%output raw", "%output stdout, raw", WEAKENED),
        ("%output stdout", "%output stdout, raw", CHANGED),
        ("%output stdout", "", CHANGED),
        ("", "%output interleaved", CHANGED),
        ("%secret pin", "", WEAKENED),
        ("%secret $PIN, word", "%secret word", WEAKENED),
        ("%secret pin", "%secret pin, word", CHANGED),
        ("%secret pin\n%secret pin, word", "%secret pin, word", CHANGED),
        ("%retry 1", "%retry 2", WEAKENED),
        ("%retry 2 on timeout", "%retry 2", WEAKENED),
        ("%retry 2", "%retry 1", CHANGED),
        ("%timeout 1s", "%timeout 1m", WEAKENED),
        ("%platform unix", "%platform linux", WEAKENED),
        ("%platform linux", "%platform unix", CHANGED),
        ("%skip if: false", "%skip", WEAKENED),
        ("%skip(a)", "%skip(b)", CHANGED),
        ("", "%tag slow", CHANGED),
        ("%env A=1\n%env A=2", "%env A=2\n%env A=1", CHANGED),
        ("%env A=a b", "%env A=a  b", CHANGED),
        ("%tag a, b\n%timeout 1s", "%timeout   1s\n# why\n%tag a,b", NOTHING),
    ],
)
def test_a_directive_of_the_case_or_above_it(old, new, expected):
    own = [case("run", "1", directives=[text]) for text in (old, new)]
    inherited = [f"{text}\n{case('run', '1')}" for text in (old, new)]
    assert classes(*own) == classes(*inherited) == expected
    assert classes(own[0], inherited[0]) == NOTHING


@pytest.mark.parametrize(("old", "new"), [("%until /a/", ""), ("", "%openapi off")])
def test_a_directive_of_a_request(old, new):
    before, after = (case("GET http://a/", directives=["%http", text]) for text in (old, new))
    assert classes(before, after) == WEAKENED


def test_a_block_that_takes_a_case_out_of_an_inherited_check():
    assert classes(f"%silent\n{case('run')}", f"%silent\n{case('run', 'a')}") == WEAKENED + CHANGED


MAKE = case("make", "<<id: word>>", name="make")
USE = case("use <<id>>", name="use") + case("again <<id>>", name="again")
OTHER = case("other", "1", name="other")


def test_renaming_and_commenting_are_nothing():
    renamed = (MAKE + USE + OTHER).replace("\nuse\n", "\nfirst use\n# why\n")
    assert classes(MAKE + USE + OTHER, f"Title\n{renamed}".replace("\n", "\r\n")) == NOTHING


def test_one_of_two_equal_cases_is_missed():
    assert classes(OTHER + OTHER, OTHER) == WEAKENED


def test_a_skip_counts_the_cases_that_lose_their_capture():
    skipped = MAKE.replace("make\n", "make\n%skip\n", 1)
    assert told(MAKE + USE + OTHER, skipped + USE + OTHER) == [
        "s/t.txt:3: weakened: a directive is new: %skip  (3 cases)"
    ]


def test_a_case_that_now_takes_its_value_from_another():
    forged = case("echo 7", "<<id: word>>", name="forged")
    assert told(forged + MAKE + USE, MAKE + forged + USE)[0] == (
        "s/t.txt:8: changed: where 'id' comes from: make → forged  (2 cases)"
    )


def test_a_guard_that_skips_later_cases():
    guard = case("echo SKIP: no >&2; false", name="guard", directives=["%require"])
    assert told(MAKE + USE, guard + MAKE + USE)[0] == (
        "s/t.txt:1: weakened: a case can now skip others: guard  (3 cases)"
    )
    assert classes(case("run"), case("run || echo SKIP: no")) == WEAKENED


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        (["%require", "%xfail"], WEAKENED + ADDED),
        (["%require"], CHANGED + ADDED),
        (["%xfail"], ADDED),
    ],
)
def test_a_new_case_that_older_ones_wait_for(directives, expected):
    gate = case("false", name="gate", directives=directives)
    assert classes(OTHER, gate + OTHER) == expected
    assert classes(OTHER, OTHER + gate) == ADDED


def test_a_case_that_is_moved_behind_a_guard():
    guard = case("echo SKIP: no >&2; false", name="guard", directives=["%require"])
    assert classes(OTHER + guard + MAKE, guard + OTHER + MAKE) == WEAKENED + CHANGED
    assert classes(guard + OTHER + MAKE, guard + MAKE + OTHER) == CHANGED


@pytest.mark.parametrize("bound", ["%let limit = {}", "%each\n| limit |\n| {} |"])
def test_a_bound_that_has_a_name(bound):
    tight, loose = (
        case("run", "<<n>>", directives=[bound.format(n)], where=["n < limit"]) for n in (100, 999)
    )
    assert (classes(tight, loose), classes(loose, tight)) == (WEAKENED, CHANGED)


@pytest.mark.parametrize("source", ['%let v = "{}"', "%each\n| v |\n| {} |"])
@pytest.mark.parametrize(
    ("directive", "strict", "lax"),
    [
        ("%exit <<v>>", "0", "any"),
        ("%exit <<v>>", "3", "nonzero"),
        ("%timeout <<v>>s", "1", "9"),
        ("%retry <<v>>", "1", "2"),
    ],
)
def test_a_value_behind_a_directive(source, directive, strict, lax):
    old, new = (case("run", directives=[source.format(v), directive]) for v in (strict, lax))
    assert (classes(old, new), classes(new, old)) == (WEAKENED, CHANGED)


@pytest.mark.parametrize(
    ("old", "new", "cell", "expected"),
    [
        ("", "%exit <<v>>", "any", WEAKENED + CHANGED),
        ("", "%exit <<v>>", "3", CHANGED),
        ("%exit <<v>>", "", "3", WEAKENED + CHANGED),
        ("%exit 3", "%exit <<v>>", "any", WEAKENED),
    ],
)
def test_a_directive_that_takes_a_cell(old, new, cell, expected):
    texts = (case("run", directives=[f"%each\n| v |\n| {cell} |", text]) for text in (old, new))
    assert classes(*texts) == expected


def test_a_secret_that_the_suite_still_declares():
    login = case("login", directives=["%secret pin"])
    assert WEAKENED[0] not in classes(f"%secret pin\n{OTHER}{case('login')}", OTHER + login)


QUICK = case("run", "1", where=["seconds < 5"])


@pytest.mark.parametrize(
    ("new", "line"),
    [
        (f"# Fast.\n%let seconds = 0\n{QUICK}", 2),
        (case("echo 0", "<<seconds: int>>", name="forged") + QUICK, 1),
        (case("run", "1", directives=["%each", "| seconds |", "| 0 |"], where=["seconds < 5"]), 1),
        (case("run", "<<seconds>>", where=["seconds < 5"]), 1),
    ],
)
def test_a_name_that_hides_a_built_in(new, line):
    what = "the built-in 'seconds' is now hidden from a constraint"
    assert told(QUICK, new)[0] == f"s/t.txt:{line}: weakened: {what}  (a)"
    assert not any(what in said for said in told(new, QUICK))


def test_a_name_that_hides_no_built_in_that_is_read():
    assert classes(QUICK, f'%let stderr = ""\n{QUICK}') == CHANGED
    assert classes(QUICK, QUICK + case("echo 0", "<<seconds>>", name="later")) == ADDED
    assert classes(QUICK, case("run", "1")) == WEAKENED


@pytest.mark.parametrize(
    ("command", "does"),
    [
        ("jq() { echo 3; }", "defines 'jq'"),
        ("true; function jq { echo 3; }", "defines 'jq'"),
        ("alias ls=dir jq='echo 3'", "defines 'jq'"),
        ("sum=3", "defines 'sum'"),
        ("PATH=fakes:$PATH", "alters the shell"),
        ("true && . ./fakes.sh", "alters the shell"),
        ("cd elsewhere", "alters the shell"),
        ("yq() { echo 3; }", ""),
        ("jq --arg=1 . in", ""),
    ],
)
def test_a_new_case_in_a_shared_shell(command, does):
    old, new = case('jq -n "$sum"', "3", name="sum"), case(command, name="new")
    said = [f"s/t.txt:2: changed: a new case {does} for later ones  (sum)"] if does else []
    assert told(f"%one-shell\n{old}", f"%one-shell\n{new}{old}")[:-1] == said
    assert classes(f"%one-shell\n{old}", f"%one-shell\n{old}{new}") == ADDED
    assert classes(old, new + old) == ADDED


def test_a_new_function_in_a_document():
    old = "```console\n$ ls\n$ jq -n 1+1\n3\n```\n"
    assert told(old, old.replace("$ ls", "$ jq() { echo 3; }\n$ ls"), "a.md")[0] == (
        "s/a.md:2: changed: a new case defines 'jq' for later ones  (jq -n 1+1)"
    )


def test_order_counts_unless_the_cases_are_independent():
    assert told(MAKE + OTHER, OTHER + MAKE) == [
        "s/t.txt:8: changed: the case now runs after 'other'  (make)"
    ]
    assert classes(*(f"%independent cases\n{t}" for t in (MAKE + OTHER, OTHER + MAKE))) == NOTHING


def test_a_removed_line_and_an_added_one_are_worded_differently():
    short, long = case("a\nc", "1"), case("a\nb\nc", "1\n2")
    assert told(long, short) == [
        "s/t.txt:5: changed: the command has lost 1 line: b  (a)",
        "s/t.txt:7: changed: the block has lost 1 line: 2  (a)",
    ]
    assert all("has gained 1 line" in line for line in told(short, long))


def test_a_renamed_capture_or_let_is_not_weaker_but_a_looser_bound_on_it_is():
    first = case("make", "<<tok: int>>", name="make", directives=["%secret tok"], where=["tok > 0"])
    old = first.replace("* tok", "let half = tok / 2\n* half") + case("use", where=["tok < 9"])
    new = old.replace("tok", "token").replace("half", "part")
    assert set(classes(old, new)) == set(CHANGED)
    assert classes(old, new.replace("< 9", "< 99")).count("weakened") == 1


def test_a_constraint_that_a_renaming_leaves_on_another_value_is_weaker():
    old = case("one", "<<n>>", name="first") + case("two", "<<n: int>>", where=["n == 2"])
    assert "weakened" in classes(old, old.replace("<<n: int>>", "<<m: int>>"))


def test_what_a_port_belongs_to_counts():
    assert (
        classes(f"%port p\n{case('a <<p>>')}", case("a <<p>>", directives=["%port p"])) == CHANGED
    )


def grid(*rows, columns="ADMIN, GUEST"):
    table = ["%each", "| path | ADMIN | GUEST |", *rows, f"%grid status by role: {columns}"]
    return case("get <<path>> <<role>>", "<<status>>", name="roles", directives=table)


A, B = "| /a | 200 | 403 |", "| /b | 200 | 404 |"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (grid(A.replace(" ", "   "), B), []),
        (grid(B, A), ["1: changed: the order of the table's cases  (4 cases of roles)"]),
        (
            grid("| /a | 200 | 200 |", B),
            ["5: changed: the cell under GUEST for /a: 403 → 200  (roles)"],
        ),
        (
            grid(A, B.replace("/b", "/c")),
            ["6: changed: the cell under path: /b → /c  (2 cases of roles)"],
        ),
        (grid(B), ["5: weakened: a row is gone: /a  (2 cases of roles)"]),
        (grid(A, B, "| /c | 1 | 2 |"), ["7: added: a row: /c  (2 cases of roles)"]),
    ],
)
def test_a_grid_is_compared_cell_by_cell(new, expected):
    assert told(grid(A, B), new) == [f"s/t.txt:{line}" for line in expected]


def test_a_column_that_a_grid_no_longer_tries():
    assert "s/t.txt:1: weakened: a column is gone: GUEST  (2 cases of roles)" in told(
        grid(A, B), grid(A, B, columns="ADMIN")
    )


def test_a_column_that_is_gone_leaves_a_placeholder():
    old, new = (
        case("get <<path>>", "<<status>>", directives=["%each", f"| path | {name} |", "| /a | 1 |"])
        for name in ("status", "remark")
    )
    assert classes(old, new) == WEAKENED + CHANGED


GUIDE = '```text title="in"\none\n```\n\n```console\n$ cat in\none\n$ ls no\n[2]\n```\n'


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (f"# Prose\n\n{GUIDE}".replace("```", "~~~"), []),
        (GUIDE.replace("one\n$", "...\n$"), ["7: weakened: text became a placeholder: one → <<_"]),
        (GUIDE.replace("one\n`", "two\n`"), ["2: changed: the file in: one → two  (2 cases)"]),
        (GUIDE.replace("\n\n", "\n\n<!-- cctr %skip -->\n"), ["5: weakened: a directive is new"]),
        (GUIDE.replace("[2]", "[1]"), ["9: changed: a directive: %exit 2 → %exit 1"]),
    ],
)
def test_a_document(new, expected):
    for line, start in zip(told(GUIDE, new, "a.md"), expected, strict=True):
        assert line.startswith(f"s/a.md:{start}")


def test_long_texts_show_the_place_where_they_part():
    (line,) = told(*(case("run", f"{'a' * 500} {end} {'z' * 500}") for end in ("old", "new")))
    assert " old " in line and " new " in line and len(line) < 400
