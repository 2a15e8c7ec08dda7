"""What excuses a case and what does not, and the variables that it is given."""

import pytest
from harness import case
from running import journal, note, statuses


@pytest.mark.parametrize(
    ("command", "expected", "more", "status"),
    [
        ("echo no", "yes", [], "xfailed"),
        ("kill -SEGV $$", "yes", [], "xfailed"),
        ("no-such-program", "yes", [], "failed"),
        ("true", "yes", ["%env A=<<$NO_SUCH>>"], "failed"),
        ("echo yes", "<<=$NO_SUCH>>", [], "failed"),
        ("GET <<$NO_SUCH>>/", "200", ["%http"], "failed"),
        ("GET http://127.0.0.1:<<p>>/", "200", ["%http", "%port p"], "failed"),
    ],
)
def test_xfail_covers_a_wrong_answer_and_no_case_that_could_not_run(
    run, command, expected, more, status
):
    assert statuses(run(case(command, expected, directives=["%xfail", *more]))) == [("a", status)]


def test_setup_and_teardown_do_not_inherit_xfail(run):
    files = {"s/_setup.txt": "%xfail\n" + case("true"), "s/_teardown.txt": case("false")}
    result = run({**files, "s/t.txt": case("false")})
    assert [found.status for found in result.cases] == ["passed", "xfailed", "failed"]


@pytest.mark.parametrize("again", ["%wait 30s every 1ms", "%retry 1"])
def test_a_guard_on_a_later_attempt_hides_nothing(run, again):
    command = 'if [ -e f ]; then echo "SKIP: down" >&2; exit 1; fi; touch f; echo wrong'
    assert statuses(run(case(command, "right", directives=[again]))) == [("a", "failed")]


def test_a_value_that_comes_late_obeys_the_same_rules(run):
    text = "%exit <<code>>\n" + case("echo 3", "<<code: int>>")
    assert run(text + case("sleep 60", directives=["%service api", "%ready if: true"]), strict=True)


def test_no_step_of_teardown_sees_a_variable_without_a_value_as_empty(project, run, monkeypatch):
    monkeypatch.setenv("ID", "the-callers")
    steps = case(note("IDs are gone")) + case('sh "$CCTR_TEST_PATH/clean"') + case("rm -r /x/${ID}")
    files = {
        "s/_setup.txt": "%env ID=<<id>>\n" + case("false", "<<id: word>>"),
        "s/t.txt": case("true"),
    }
    result = run({**files, "s/_teardown.txt": steps, "s/clean": note("/items/$ID")})
    assert [found.status for found in result.cases[2:]] == ["passed", "passed", "skipped"]
    assert journal(project) == ["IDs are gone", "/items/cctr-this-variable-has-no-value"]


def test_an_env_file_keeps_single_quotes_and_expands_what_the_case_sees(run, monkeypatch):
    monkeypatch.setenv("HIDDEN", "the-callers")
    dotenv = "A='pa${ss}word'\nB=\"${HOME}\"\nC=${HIDDEN}|${GIVEN}|${A}\nexport D = '${A}' # why\n"
    top = "%isolate\n%env GIVEN=g\n%env-file a.env\n%env LATE=<<$D>>\n"
    text = case('test "$B" = "$HOME"; echo "$A $C $LATE"', "pa${ss}word |g|pa${ss}word ${A}")
    assert run({"s/a.env": dotenv, "s/t.txt": top + text}, strict=True)
