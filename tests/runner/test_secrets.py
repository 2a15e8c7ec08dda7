"""Modes that run nothing, or only a part, show no secret."""

import pytest
from harness import case

SECRET = "hunter2hunter2"
TABLE = ["%each", "| user | password |", f"| ann | {SECRET} |"]


@pytest.mark.parametrize("directive", ["%secret Password", "%env API_TOKEN=<<password>>"])
@pytest.mark.parametrize("mode", [["-l"], ["-v"], ["--verify", "tmp", "--junit", "r.xml"]])
def test_a_cell_in_a_name(project, cctr, directive, mode):
    project.write("s/t.txt", case("true", name="as <<password>>", directives=[*TABLE, directive]))
    report = project.write("r.xml", "")
    text = cctr("s", *mode).text + report.read_text()
    assert "as [secret " in text
    assert SECRET not in text


@pytest.mark.parametrize("mode", [["-l"], ["--check"], [], ["--record", "true"]])
def test_a_line_that_does_not_parse(project, cctr, mode):
    project.write("s/_setup.txt", case("true", directives=[f"%timeout {SECRET}"]))
    project.write("s/t.txt", case("true"))
    outcome = cctr("s/t.txt", *mode, env={"API_TOKEN": SECRET})
    assert (outcome.code, SECRET in outcome.text) == (1, False)


def test_what_a_case_declares_stays_secret_when_it_is_left_out(project, cctr):
    project.write("s/a.txt", case("true", directives=[*TABLE, "%secret password, PIN, key"]))
    command = "echo $PIN hunter2$(echo hunter2); echo k$((6 * 7))z"
    project.write("s/b.txt", case(command, "no\n<<key: word>>", name="shown"))
    outcome = cctr("s", "-p", "shown", env={"PIN": "90210"})
    assert outcome.code == 1
    assert not [value for value in ("90210", SECRET, "k42z") if value in outcome.text]


@pytest.mark.parametrize(
    "lines",
    [
        [*TABLE, f"| bob | {SECRET}x | more |"],
        [*TABLE[:2], f"| {SECRET}"],
        ["%each ragged.csv"],
        [f'%let password = "{SECRET}" +'],
        [f'%let password = "{SECRET}', *TABLE[:2], "| ragged |"],
        [f"%let password = {SECRET}"],
        [f"%evn API_TOKEN={SECRET}"],
        [f"%haeder Authorization: Bearer {SECRET}"],
    ],
)
def test_the_line_that_an_error_quotes(project, cctr, lines):
    project.write("s/ragged.csv", f"user,password\nann,{SECRET},more\n")
    project.write("s/t.txt", case(": <<user>>", directives=["%secret password", *lines]))
    report = project.write("r.xml", "")
    outcome = cctr("s", "--junit", "r.xml")
    assert (outcome.code, SECRET in outcome.text + report.read_text()) == (1, False)


def test_a_header_that_slipped_into_the_body(project, cctr):
    request = f"GET http://127.0.0.1/\n\nAuthorization: token {SECRET}"
    project.write("s/t.txt", case(request, directives=["%http", "%skip"]))
    text = cctr("s").text
    assert ("is sent as the body" in text, SECRET in text) == (True, False)


def test_a_misspelt_reference_is_no_credential(project, cctr):
    request = "GET http://127.0.0.1/\nAuthorization: Bearer <<tokn>>"
    project.write("s/t.txt", case(request, directives=["%http"]))
    assert "so <<tokn>> stays as it is" in cctr("s", "--check").text


def test_a_file_whose_lines_end_in_cr_is_not_quoted_whole(project, cctr):
    project.write("s/t.txt", case("true", directives=TABLE).replace("\n", "\r"))
    outcome = cctr("s")
    assert (outcome.code, SECRET in outcome.text) == (1, False)
