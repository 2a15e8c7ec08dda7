"""A column, a `let` or a built-in that a case seems to check, and does not."""

import pytest
from harness import case
from inprocess import said


def table(heading, row, expected, *more, command="get <<path>>", **options):
    header = ["%each", f"| {heading} |", f"| {row} |", *more]
    return case(command, expected, directives=header, **options)


def grid(heading, row, command="get <<path>> <<role>>", expected="<<status>>", **options):
    spread = "%grid status by role: A, B"
    return table(heading, row, expected, spread, command=command, **options)


def let(line, expected="x"):
    return case("a", expected).rstrip() + f"\n---\nwhere\nlet {line}\n\n"


def warning(text, beside=None):
    (found,) = said(text, beside)
    assert found.startswith("warning ")
    return found


EARLIER_STATUS = case("a", "<<status: int>>") + case("b <<status>>")


@pytest.mark.parametrize(
    "text",
    [
        table("path | answer", "/a | 200", "<<status>>"),
        table("path | answer", "/a | 200", "code: {{ status }}"),
        table("path | answer", "/a | 200", "<<status: int>>"),
        table("path | n | answer", "/a | 1 | 200", "<<n>> <<status>>"),
        table("path | n | answer code", "/a | 1 | 200", "<<n>> <<code: int>>"),
        table("path | n | answer expected", "/a | 1 | 200", "<<n>> <<code: /[0-9]+/>>"),
        table("path | answer_code", "/a | 200", "<<code>>", name="gives <<answer_code>>"),
        EARLIER_STATUS + table("path | answer", "/a | 200", "<<status>>"),
    ],
)
def test_a_heading_that_differs_from_the_block(text):
    assert "is no column, and nothing checks it or the column 'answer" in warning(text)


@pytest.mark.parametrize(
    "text",
    [
        table("path | answer", "/a | 200", "<<_status>>"),
        table("path | _answer", "/a | 200", "<<status>>"),
        table("path | Notes | #", "/a | slow | 1", "<<status>>"),
        table("path | owner", "/a | Ann", "200"),
        table("path | owner", "/a | Ann", "<<ms: int>>"),
        table("path | owner", "/a | Ann", "<<id>>", name="<<owner>>"),
        table("path | n | ticket", "/a | 1 | 77", "<<n>> in <<ms: int>>"),
        table("path | owner", "/a | Ann", "<<id>>", where=["id > 0"]),
        table("path | owner", "/a | Ann", "<<id>>", "%defer drop <<id>>"),
        table("path | owner", "/a | Ann", "<<id>>", "%secret id"),
        table("path | owner", "/a | Ann", "<<id>>") + case("get <<id>>"),
    ],
)
def test_a_note_or_a_capture_with_a_use_draws_no_warning(text):
    assert said(text) == []


@pytest.mark.parametrize("expected", ["<<expected>>", "sum: <<expected>>", "sum: <<output: int>>"])
def test_a_wrong_sum_is_not_green_under_another_heading(project, cctr, expected):
    project.write("s/t.csv", "Sum,Expected output\n1+1,3\n")
    project.write(
        "s/t.txt", case("echo sum: $((2)); : <<sum>>", expected, directives=["%each t.csv"])
    )
    assert [cctr("s", *strict).code for strict in ([], ["--strict"])] == [0, 1]


def test_a_column_that_is_called_like_a_note_may_be_the_one_that_is_meant():
    assert "the column 'Description'" in warning(table("path | Description", "a | b", "<<desc>>"))


def test_cases_may_each_use_a_part_of_one_file():
    def part(columns):
        header = ["%each t.csv", f"%grid status by role: {columns}"]
        return case("get <<path>> <<role>>", "<<status>> <<body>>", directives=header)

    beside = {"t.csv": "Path,A,B,C\n/a,200,200,401\n"}
    assert said(part("A, B") + part("C"), beside) == []


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (grid("path | A | B | C", "/a | 200 | 200 | 401"), "does not name the column 'C'"),
        (grid("path | C | A | B", "/a | no | yes | yes"), "does not name the column 'C'"),
        (grid("path | A | B | b", "/a | 1 | 1 | 2"), "nothing uses the column 'b'"),
        (grid("C | A | B", "1 | 1 | 2", "get <<role>>"), "does not name the column 'C'"),
        (grid("path | A | B", "/a | 1 | 1", "get <<path>>", name="<<role>>"), "uses 'role'"),
        (grid("path | A | B", "/a | 1 | 1", expected="1", name="<<status>>"), "uses 'status'"),
        (table("A | B", "0 | 0", "", "%grid n by m: A, B", "%exit <<n>>", command="a"), "uses 'm'"),
    ],
)
def test_a_grid_that_checks_less_than_it_shows(text, says):
    assert says in warning(text)


@pytest.mark.parametrize(
    "text",
    [
        grid("path | A | B | _C", "/a | 200 | 200 | 401"),
        grid("No | path | A | B | owner | Notes", "1 | /a | 200 | 200 | Ann | 200"),
        grid("path | A | B | limit", "/a | 1 | 2 | 3", where=["status < limit"]),
        grid("path | A | B", "/a | 1 | 2", "get <<path>> <<status>>", "ok"),
        table("path | A | B", "/a | 1 | 1", "<<n>>", "%grid n by _role: A, B"),
    ],
)
def test_a_grid_with_notes_and_labels(text):
    assert said(text) == []


def test_two_headings_that_differ_in_case_alone():
    text = case("echo <<n>>", "<<out>>", directives=["%each t.csv"])
    assert "nothing uses the column 'Out'" in warning(text, {"t.csv": "n,out,Out\n1,1,2\n"})
    assert said(text, {"t.csv": "n,out,_Out\n1,1,2\n"}) == []
    assert said(table("path | out | Out", "a | 1 | 2", "<<out>> <<Out>>")) == []


SECONDS = case("a", "<<seconds: int>>")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (table("path | stderr", "a | ", "", where=['stderr == ""']), "'stderr' is a column"),
        ("%let exit_status = 0\n" + case("a", where=["exit_status == 0"]), "is a '%let'"),
        (SECONDS + case("a", where=["seconds < 1"]), "is the value from s/t.txt:1,"),
        (SECONDS + case("a", "<<n>>", where=["n > 0 and not (seconds > 1)"]), "'seconds'"),
        (SECONDS + let("took = seconds"), "'seconds'"),
        (let("stdout = 1") + case("a", where=["stdout == 1"]), "'stdout'"),
        (
            "%let response = 1\n"
            + case("GET http://h/", "200", directives=["%http"], where=["response == 1"]),
            "'response'",
        ),
    ],
)
def test_a_constraint_reads_a_hidden_built_in(text, says):
    assert says in warning(text)
    assert "hides the built-in" in warning(text)


@pytest.mark.parametrize(
    "text",
    [
        case("a", "<<seconds: int>>", where=["seconds < 1"]) * 2,
        case("a", where=["seconds < 1", "seconds > 0 forall seconds in [1]"]),
        SECONDS + case("a", "<<later: int>>", where=["later > seconds"]),
        table("path | stdout", "a | 1", "<<stdout>>", where=['stderr == ""']),
        let("seconds = ms / 1000\n* seconds < 1", "<<ms: int>>"),
        case("a", "<<response>>") + case("a", where=["response == 1"]),
    ],
)
def test_a_name_like_a_built_in_that_is_plainly_meant(text):
    assert said(text) == []


def test_a_capture_where_a_let_was_meant():
    assert "did you mean <<=v>>?" in warning(let("v = 1") + case("a", "is <<v>>"))
    assert "<<=v>>" in warning(let("v = 1") + case("a <<v>>") + case("a", "<<v>>"))


@pytest.mark.parametrize(
    "later",
    [
        case("a", "<<=v>>"),
        case("a", "{{ v }}"),
        case("a", "<<v: int>>") + case("a", "<<v>>"),
        case("a", "<<v>>", where=["v > 0"]),
        case("a", "<<v>>") + case("a <<v>>"),
    ],
)
def test_a_new_value_for_the_name_of_a_let(later):
    assert said(let("v = 1") + later) == []


def test_teardown_uses_the_last_value(project, cctr):
    project.write("s/t.txt", let("v = 1") + case("a", "<<v>>", name="again"))
    project.write("s/_teardown.txt", case("drop <<v>>"))
    assert cctr("s", "--check", "--strict").code == 0


def test_a_suite_uses_the_last_value_of_a_shared_setup(project, cctr):
    project.write("s/_setup.txt", "%shared\n" + let("v = 1") + case("a", "<<v>>", name="again"))
    project.write("s/below/t.txt", case("get <<v>>"))
    assert cctr("s", "--check", "--strict").code == 0
