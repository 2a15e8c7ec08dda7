"""`%defer`: what is owed, and when and where it is paid."""

import pytest
from harness import case
from running import journal, note, statuses

UNDO = f"%defer {note('undo <<id>>')}"


def test_debts_are_paid_last_first_before_services_stop_and_setups_after_teardown(project, run):
    def serving(name):
        return case("exec sleep 60", directives=[f"%service {name}", "%ready if: true"])

    def owing(text, service="api"):
        return case("true", directives=[f"%defer kill -0 <<{service}.pid>>; {note(text)}"])

    files = {
        "s/_setup.txt": serving("api") + owing("setup 1") + owing("setup 2"),
        "s/a.txt": owing("a 1") + serving("own") + owing("a 2", "own"),
        "s/b.txt": case(note("b")),
        "s/_teardown.txt": owing("of teardown") + case(note("teardown")),
    }
    result = run(files, strict=True)
    assert result
    assert journal(project) == ["a 2", "a 1", "b", "teardown", "of teardown", "setup 2", "setup 1"]
    assert {c.role for c in result.cases if c.name == "clean up after a"} == {"teardown"}


@pytest.mark.parametrize(
    ("command", "expected", "more"),
    [
        ("echo made b7", "made <<id: word>>", ["%exit 3"]),
        ("echo made b7", 'made <<id: word>>\n---\nwhere\n* id == "x"', []),
        ("echo made b7; echo oops", "made <<id: word>>\nfine", []),
        ("echo made b7; sleep 60", "made <<id: word>>", ["%timeout 2s"]),
        ("""echo '{"id": "b7", "ok": false}'""", '{"id": <<id>>, "ok": true}', ["%json"]),
        ("echo 7", '<<n: int>>\n---\nwhere\n* n == 0\nlet id = "b" + "7"', []),
    ],
)
def test_it_is_owed_even_if_the_case_fails(project, run, command, expected, more):
    result = run(case(command, expected, directives=[UNDO, *more]))
    assert statuses(result) == [("a", "failed"), ("clean up after a", "passed")]
    assert journal(project) == ["undo b7"]


def test_each_attempt_with_new_values_owes_again(project, run):
    count = "echo . >> n; n=$(grep -c . n); echo id$(( n / 2 )) $n"
    text = case(
        count, "<<id: word>> <<n: int>>", where=["n == 4"], directives=[UNDO, "%wait 1m every 1ms"]
    )
    assert run(text)
    assert journal(project) == ["undo id2", "undo id1", "undo id0"]


def test_an_earlier_value_of_its_capture_is_never_used(project, run):
    result = run(
        case("echo old", "<<id: word>>") + case("true", "made <<id: word>>", directives=[UNDO])
    )
    assert (result.exit_code, journal(project)) == (1, [])
    assert "this %defer did not run" in result.problems[0].message


def test_a_case_that_does_not_run_owes_nothing(project, run):
    undo = f"%defer {note('undo')}"
    skipped = case("true", directives=[undo, "%skip if: true"])
    assert run(skipped + case("true", directives=[undo, "%needs no-such-program"])).exit_code == 2
    assert journal(project) == []


def test_a_case_whose_cleanup_lacks_an_earlier_value_does_not_run(project, run):
    result = run(case("false", "<<id: word>>") + case(note("made"), name="b", directives=[UNDO]))
    assert (statuses(result)[1], journal(project)) == (("b", "skipped"), [])


def test_a_passing_case_whose_cleanup_cannot_be_filled_fails_the_run(run):
    text = case("echo {}", "<<reply: json object>>", directives=["%defer rm <<reply.id>>"])
    result = run(text)
    assert result.exit_code == 1 and "<<reply.id>> has no value" in result.problems[0].message


def test_it_works_where_its_case_did_but_is_judged_as_teardown(project, run):
    own = ["%env WHO=<<n>>", "%exit 3", "%timeout 5s", "%independent cases"]
    undo = f"%defer sleep 0.01; {note('$(cat mine) $WHO $(f)')}"
    text = "%source lib.sh\n%silent\n%xfail\n" + case(
        "echo <<n>> > mine", directives=[undo, *own, "%each", "| n |", "| 1 |", "| 2 |"]
    )
    assert run({"s/t.txt": text, "s/lib.sh": "f() { echo sourced; }"})
    assert journal(project) == ["2 2 sourced", "1 1 sourced"]
    assert not list(project.tmp.iterdir())


def test_it_is_paid_in_the_work_directory_wherever_a_shared_shell_has_gone(project, run):
    owing = case("touch mine", directives=[f"%defer rm mine && {note('paid')}"])
    assert run("%one-shell\n" + owing + case("mkdir d; cd d; set -u; exec >&-"))
    assert journal(project) == ["paid"]


@pytest.mark.parametrize(
    ("above", "command", "defer", "is_refused"),
    [
        ("", "dir=$(mktemp -d)", 'ls "$dir/"', True),
        ("", "true && export DIR=x", "ls ${DIR}", True),
        ("%one-shell\n" + case("dir=x"), "true", "ls $dir", True),
        (case("dir=x"), "true", "echo $dir", False),
        ("%env dir=.\n", "dir=. true", "ls $dir", False),
        ("", "dir=x", "dir=.; ls $dir", False),
        ("", "dir=x", "for dir in . ..; do ls $dir; done", False),
        ("", "dir=x", "echo '$dir'", False),
        ("", ": dir=x", "echo $dir", False),
        ("", "export dir=x", "sh -c 'ls $dir'", True),
        ("", "read dir <<< x", "ls $dir", True),
        ("%env PATH=<<$PATH>>\n", "PATH=x true", "echo $PATH", False),
    ],
)
def test_it_cannot_read_a_variable_of_its_commands_shell(run, above, command, defer, is_refused):
    result = run(above + case(command, directives=[f"%defer {defer}"]))
    assert (result.exit_code, bool(result.cases)) == (int(is_refused), not is_refused)


@pytest.mark.parametrize(("capture", "code"), [("<<id>>", 1), ("<<id: optional string>>", 0)])
def test_a_passing_case_that_names_nothing_to_clean_up_is_warned_of(project, run, capture, code):
    block = f'{{"id": "{capture}"}}' if code else f"id:\n{capture}"
    command = """echo '{"id": ""}'""" if code else "echo id:"
    assert run(case(command, block, directives=[UNDO]), strict=True).exit_code == code
    assert journal(project) == []


def test_a_request_carries_the_credentials_of_its_case_to_the_same_server(run):
    routes = "POST /items -> 201\nDELETE /items/1 -> 404"
    mocks = case(routes, directives=["%mock api"])
    making = case(
        "POST /items\nAuthorization: Bearer <<who>>\nIdempotency-Key: 7",
        directives=["%defer DELETE /items/1", "%each", "| who |", "| ada |", "| bob |"],
    )
    sent = [
        'api.requests[2].headers.authorization == "Bearer bob"',
        'api.requests[3].headers.authorization == "Bearer ada"',
        'api.requests[3].headers not contains "idempotency-key"',
    ]
    files = {"s/_setup.txt": mocks, "s/_teardown.txt": case("true", where=sent)}
    result = run({**files, "s/t.txt": "%base <<api.url>>\n" + making})
    assert result


def test_a_shell_case_may_have_directives_for_its_deferred_request(run):
    mock = case("DELETE /x -> 204", directives=["%mock api"])
    owing = case("true", directives=["%base <<api.url>>", "%header X-A: b", "%defer DELETE /x"])
    sent = case("true", where=['api.requests[0].headers["x-a"] == "b"'])
    assert run({"s/_setup.txt": mock, "s/t.txt": owing, "s/_teardown.txt": sent}, strict=True)


def test_a_request_that_found_nothing_says_so(project, cctr):
    project.write("s/_setup.txt", case("DELETE /x -> 410", directives=["%mock api"]))
    project.write("s/t.txt", case("true", directives=["%defer DELETE <<api.url>>/x"]))
    assert "(it was not there: 410)" in cctr("s", "-v").out


def test_a_request_to_another_server_carries_none(run):
    mocks = case("POST /items -> 201", directives=["%mock api"])
    mocks += case("DELETE /x -> 204", directives=["%mock other"])
    making = case(
        "POST <<api.url>>/items\nAuthorization: Bearer ada",
        directives=["%http", "%defer DELETE <<other.url>>/x"],
    )
    sent = ['other.requests[0].headers not contains "authorization"']
    assert run(
        {"s/_setup.txt": mocks, "s/t.txt": making, "s/_teardown.txt": case("true", where=sent)}
    )


def test_a_failed_one_fails_the_run_and_stops_no_other(project, run):
    text = case("false", directives=[f"%defer {note('first')}", "%defer false"])
    result = run(text + case(note("never")), fail_fast=True)
    assert [found.status for found in result.cases] == ["failed", "not-run", "failed", "passed"]
    assert journal(project) == ["first"]


def test_a_value_stays_data(project, run):
    assert run(case("echo '$(touch pwned) *'", "<<id: line>>", directives=[UNDO]))
    assert journal(project) == ["undo $(touch pwned) *"]


@pytest.mark.parametrize(("status", "code"), [(204, 0), (404, 0), (410, 0), (403, 1), (500, 1)])
def test_a_request_is_sent_under_the_defaults_and_may_find_its_job_done(run, status, code):
    mock = case(f"DELETE /items/b7 -> {status}", directives=["%mock api"])
    text = "%base <<api.url>>\n%header X-Key: k\n"
    text += case("echo b7", "<<id: word>>", directives=["%defer DELETE /items/<<id>>"])
    sent = ['api.requests[0].headers["x-key"] == "k"', "len(api.requests) == 1"]
    files = {"s/_setup.txt": mock, "s/_teardown.txt": case("true", name="sent", where=sent)}
    result = run({**files, "s/t.txt": text})
    assert (result.exit_code, statuses(result)[-1]) == (code, ("sent", "passed"))


def test_a_misspelt_name_in_it_is_a_parse_error(run):
    result = run(case("echo 7", "<<bucket: int>>", directives=["%defer rm <<bukcet>>"]))
    assert result.cases == () and result.problems[0].message == "nothing defines 'bukcet'"


def test_a_script_gets_the_variable_that_its_own_case_captured_and_never_an_empty_one(project, run):
    rows = ["%each", "| n |", "| 1 |", "| 2 |", "| 3 |"]
    text = "%env ID=<<id>>\n" + case(
        "test <<n>> != 2; echo id<<n>>", "<<id: word>>", directives=["%defer sh $HERE/undo", *rows]
    )
    run({"s/t.txt": text, "undo": note("undo $ID")})
    assert journal(project) == ["undo id3", "undo cctr-this-variable-has-no-value", "undo id1"]
