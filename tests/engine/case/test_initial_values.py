"""`%let`, `let` and the references in a table's cells, as a run gives them their values."""

import pytest
from harness import case
from running import journal, note, statuses

ROWS = ["%each", "| n |", "| 1 |", "| 2 |"]


@pytest.mark.parametrize("independent", ["", "%independent cases\n"])
def test_each_is_evaluated_once_for_its_own_scope(project, run, independent):
    text = f"{independent}%let file = uuid()\n" + case(
        note("<<suite>> <<file>> <<row>> <<n>>"), directives=["%let row = uuid()", *ROWS]
    )
    files = {"s/_setup.txt": "%let suite = uuid()\n", "s/a.txt": text, "s/b.txt": text}
    assert run({**files, "s/_teardown.txt": case(note("<<suite>>"))}, strict=True)
    *cases, last = map(str.split, journal(project))
    assert [len(set(column)) for column in zip(*cases, strict=True)] == [1, 2, 4, 2]
    assert last == cases[0][:1]


def test_it_sees_cells_variables_and_the_lets_above_and_stands_for_its_value(run):
    lets = ["%env BASE=10", '%let sum = n + json(env("BASE"))', "%let twice = 2 * sum"]
    result = run(case("echo 22", "<<twice>>", name="<<n>>", directives=[*lets, *ROWS]))
    assert statuses(result) == [("1", "passed"), ("2", "failed")]


def test_one_that_fails_fails_only_the_cases_that_need_it(run):
    text = "%let bad = 1 / 0\n" + case("true") + case("echo <<bad>>", name="b")
    result = run({"s/t.txt": text + case(": <<bad>>", name="c", directives=["%skip if: true"])})
    assert statuses(result) == [("a", "passed"), ("b", "failed"), ("c", "skipped")]
    assert "division by zero" in result.cases[1].message


def test_what_it_lacks_blocks_before_it_can_fail(run):
    result = run('%needs $NO_SUCH\n%let host = lower(env("NO_SUCH"))\n' + case("echo <<host>>"))
    assert statuses(result) == [("a", "blocked")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%let a = token\n" + case("echo t", "<<token>>"), "nothing defines 'token'"),
        (case("true", directives=["%let a = a"]), "nothing defines 'a'"),
        (case("true", directives=["%let a[1] = 2"]), "only a let under 'where'"),
        (case("true", directives=["%let a"]), "a let needs a name"),
    ],
)
def test_a_wrong_one_is_a_parse_error(run, text, message):
    result = run(text)
    assert result.cases == () and message in result.problems[0].message


def test_secret_covers_it(run):
    text = '%secret key\n%let key = "sw0rd" + "f1sh"\n' + case("echo <<key>>", "x")
    result = run(text)
    assert "[secret key]" in result.cases[0].details and "sw0rdf1sh" not in repr(result)


def test_a_failed_row_takes_nothing_from_what_the_others_added(run):
    adding = case(
        "echo k<<n>>", "<<k: word>>\n---\nwhere\nlet all[n] = k\n* n == 1", directives=ROWS
    )
    result = run(adding + case("echo <<all>>", '{"1":"k1"}', name="later"))
    assert [found.status for found in result.cases] == ["passed", "failed", "passed"]


def test_a_cell_is_filled_from_captures_lets_and_its_own_row(run):
    table = ["%each", "| role | path |", "| admin | /<<role>>/<<id>>/<<v>> |"]
    text = "%let v = 1 + 1\n" + case("echo 7", "<<id: int>>")
    assert run(text + case("echo <<path>>", "/admin/7/2", directives=table), strict=True)
