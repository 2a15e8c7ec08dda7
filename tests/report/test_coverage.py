"""The coverage of operations on the console and in the job summary."""

from report import readers
from report.runs import covered, result, run_of, text_of

from cctr.model.coverage import Api, Call, Operation
from cctr.model.events import Described
from cctr.report.summary import summary_lines


def console(run, verbose=False):
    return list(map(str, summary_lines(run, verbose, 0)))


def test_the_console_has_one_line_and_verbose_lists_what_is_not_covered():
    assert console(covered())[-4:-1] == ["", "Coverage: 2 of 3 operations", ""]
    assert console(covered(), verbose=True)[-4:-2] == [
        "Coverage: 2 of 3 operations",
        "  called only by failing cases: DELETE /items/{id}",
    ]


def test_verbose_lists_only_the_first_of_many_and_the_page_lists_all():
    api = Api("key", "Items", tuple(Operation(f"GET /{n}", ()) for n in range(451)))
    run = run_of(Described(api), result())
    listed = [line for line in console(run, verbose=True) if "never called" in line]
    assert listed[19:] == [
        "  never called: GET /19",
        "  never called: … and 431 more; --html lists them all",
    ]
    assert "GET /450" in text_of("html", run)


def test_without_a_description_nothing_is_said():
    run = run_of(result())
    assert "Coverage" not in "".join([*console(run), text_of("markdown", run)])


def test_the_summary_puts_first_what_is_left_to_do():
    assert text_of("markdown", covered()).split("### Coverage")[1].splitlines()[:7] == [
        ": 2 of 3 operations",
        "",
        "| Operation | Seen | Never seen | Not described |",
        "| :-- | :-- | :-- | :-- |",
        "| `DELETE /items/{id}` | called only by failing cases | `204` |  |",
        "| `GET /items/{id}` | `200` | `404` | `403` |",
        "| `POST /items` | `201` |  |  |",
    ]


def test_a_description_is_text_in_every_report():
    hostile = covered("GET /a|b<img>`")
    for name, read in (("markdown", readers.markdown), ("html", readers.Elements)):
        assert read(text_of(name, hostile)).tags == read(text_of(name, covered())).tags


def test_an_operation_that_was_only_refused_is_marked_in_every_report():
    api = Api("key", "Items", (Operation("GET /a", ("200",)), Operation("GET /b", ("200", "401"))))
    run = run_of(Described(api), result(calls=(Call("key", 0, 200), Call("key", 1, 401))))
    assert console(run, verbose=True)[-4:-2] == [
        "Coverage: 2 of 2 operations",
        "  never succeeded: GET /b",
    ]
    assert "| `GET /b` | `401` never succeeded | `200` |" in text_of("markdown", run)
    assert text_of("html", run).count("never succeeded") == 1
