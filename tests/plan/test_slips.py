"""Slips that would let a wrong program pass, and the ways to say that the text is meant."""

import pytest
from harness import case
from inprocess import said

TOKEN = case("echo t", "<<token: word>> <<id: word>>", name="first")
TABLE = ["%each", "| status |", "| 200 |", "| 404 |"]


def request(text):
    return case(text, "404", directives=["%http"])


def row_of(expected, **options):
    return case("echo <<status>>", expected, directives=TABLE, **options)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (request("GET http://h/<<invoice>>"), "12:14: nothing defines 'invoice'"),
        (request("GET http://h/\nKey: <<other.key>>"), "nothing defines 'other'"),
        (request("POST http://h/\n\n<<tokn>>"), "did you mean 'token'?"),
        (request("GET http://h/{{ id }}"), "did you mean '<<id>>'?"),
        (request("GET http://h/<<id: word>>"), "did you mean '<<id>>'?"),
        (request("GET http://h/<< id >>"), "did you mean '<<id>>'?"),
        (request("GET http://h/<<id>/x"), "did you mean '<<id>>'?"),
        (request("GET http://h/<<\u200bid>>"), "did you mean '<<id>>'?"),
        (case("true", directives=["%skip if: test '<<other>>'"]), "nothing defines 'other'"),
        (case("true", directives=["%env A={{token}}"]), "did you mean '<<token>>'?"),
        (case('true\necho "<<tokn>>"'), "12:7: nothing defines 'tokn'"),
        (case("echo '<<di>>'"), "did you mean 'id'?"),
        (case("echo <<Token.id>>"), "did you mean 'token'?"),
        (case("echo <<prot>>", directives=["%port port"]), "did you mean 'port'?"),
        (case("echo <<late>>") + case("a", "<<late>>"), "t.txt:14, but a case sees only"),
        (case("a <<id>>\n! grep -q <<id>> log\nb"), "12:1: 'set -e' passes over"),
        (case("GET /<<tokn>> -> 200", directives=["%mock pay"]), "this path takes any value"),
        (case("echo '<<a_tokens>>'"), "did you mean 'token'?"),
        (case("a <<n>>", "<<token>>", directives=["%each", "|n|tokne|", "|1|2|"]), "mean 'tokne'?"),
        (request("GET http://h/\n\nAuthorization: x"), "14:1: 'Authorization' is sent as the body"),
        (request("GET http://h/\nA: b\n \n\nrole: x"), "16:1: 'role' is sent as the body"),
        (request("PUT http://h/\nContent-Type: application/json\n\nIf-Match: 1\n\n{}"), "body"),
        (case("%output stderr\necho hi"), "11:1: '%output' is part of the command"),
        (case("# why\n  %skip(later)\ntrue"), "12:3: '%skip' is part of the command"),
        (case("a", "TODO", directives=["%xfail"]), "is expected to fail, so nothing will ever"),
        (case("a", "TODO", directives=["%skip"]), "is skipped, so nothing will ever"),
        (case("GET http://h/", "200\nTODO", directives=["%http", "%xfail"]), "block is TODO"),
        (row_of("<<stauts>>"), "did you mean 'status'?"),
        (row_of("{{ Status }}"), "did you mean 'status'?"),
        (case("true", "<<tokne>>"), "<<=token>> expects its earlier value"),
        (case("true", "<<tokne: word>>", where=['token == "t"']), "did you mean 'token'?"),
        (case("get <<id>>", "<<id>>"), "<<=id>> expects the value that was sent"),
        (case("get <<id>>", "{{ id }}", where=["len(id) > 0"]), "<<=id>> expects"),
        (case("true", directives=["%secret tokn"]), "did you mean 'token'?"),
        (
            case("a <<p>>", directives=["%each", "| p |", "| /<<di>> |"]),
            "12:4: nothing defines 'di'",
        ),
    ],
)
def test_a_slip_draws_one_warning(text, says):
    (found,) = said(TOKEN + text)
    assert found.startswith("warning ")
    assert says in found


def test_a_slip_above_the_first_case():
    (found,) = said("%skip if: test -z '<<tokn>>'\n" + TOKEN)
    assert found.startswith("warning 1:20: nothing defines 'tokn'")
    assert said("%bbase <<$API>>\n" + TOKEN)[0].startswith("1:1: there is no directive")


@pytest.mark.parametrize(
    "text",
    [
        request('POST http://h/<<"<<invoice>>">>\n\n<<"{{ id }}">> {{ other }} <a><id>1</id></a>'),
        request("GET <<$API>>/<<id>>"),
        case("true", directives=["%skip if: echo '<<\"<<other>>\">>' <<token>>"]),
        case("cat <<TOKEN>>log\nx\nTOKEN"),
        case("echo '<<unrelated>> {{ token }}' $((1<<n>>2))", "<<m: int>>"),
        case("get <<id>>", "<<id: word>>"),
        case("get <<id>>", "<<=id>>"),
        request("POST http://h/\n\nname: x\nhost: y"),
        request("POST http://h/\nContent-Type: message/rfc822\n\nReply-To: x"),
        case("'%output' x") + case("%env% x") + case("%1") + case("cat <<E\n%skip\nE"),
        case("a", '<<"TODO">>', directives=["%xfail"]) + case("a", "TODO"),
        case("a", "TODO", directives=["%skip if: false"]),
        case("a", "<<pid>>", directives=["%port api"]),
        case("GET /<<id>>/<<page>> -> 200", directives=["%mock pay"]),
        case("! a || false\n! b || true\necho 'done!'\n! c"),
        case("true", "{{ tokens }} <<token2>> <<_tokn>> <<tokem: word>> <<token>>"),
        case("true", "<<tokens>>", where=["len(tokens) > 0"]),
        case("true", "<<tokens>>") + case("echo <<tokens>>"),
        row_of("<<state: word>> <<_stauts>> <<output>>"),
        case("true", directives=["%secret TOKN, password"]),
    ],
)
def test_what_is_meant_draws_none(text):
    assert said(TOKEN + text) == []


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (row_of("<<stauts>>"), []),
        (row_of("<<stauts>>"), ["--check"]),
        (TOKEN.replace("echo t", "echo t 7") + case("echo 8; : <<id>>", "<<id>>"), []),
    ],
)
def test_a_slip_fails_only_under_strict(project, cctr, text, arguments):
    project.write("s/t.txt", text)
    assert [cctr("s", *arguments, *strict).code for strict in ([], ["--strict"])] == [0, 1]


def with_lets(expected, *lets, directives=()):
    lines = "".join(f"let {let}\n" for let in lets)
    return case("a <<n>>", expected, directives=directives).rstrip() + f"\n---\nwhere\n{lines}"


@pytest.mark.parametrize(
    "text",
    [
        with_lets("<<ms: int>>", "ms = 1"),
        with_lets("<<ms: int>>", "ms[1] = 1"),
        with_lets("x", "ms = 1", "ms = 2"),
        with_lets("x", "ms[1] = 1", "ms = 2"),
        with_lets("x", "ms = 1", directives=["%let ms = 2"]),
        with_lets("x", "n = 1", directives=["%each", "| n |", "| 2 |"]),
        case("a <<n>>", directives=["%let n = 1", "%each", "| n |", "| 2 |"]),
        case("a", directives=["%let n = 1", "%let n = 2"]),
        "%port n\n%let n = 1\n" + case("a"),
    ],
)
def test_a_name_is_bound_once_in_a_case(text):
    (found,) = said(text)
    assert "cannot get a new" in found
    assert not found.startswith("warning")


def test_a_let_may_add_to_an_object_or_replace_an_earlier_value():
    assert said(TOKEN + with_lets("<<o: json object>>", "o[1] = 1", "o[2] = 2", "id = 3")) == []


def test_a_let_that_does_not_parse_draws_its_error_alone():
    (found,) = said('%let key = "a" +\n' + case("echo <<key>>", "<<key>>"))
    assert found.startswith("1:")


def test_two_kinds_of_output_belong_on_one_line():
    (found,) = said(case("a", directives=["%output stdout", "%output raw"]))
    assert "on one line: %output stdout raw" in found


@pytest.mark.parametrize(
    ("step", "code"),
    [(": res-<<id>>", 1), (": $((1<<n>>2)) '<''<id>>'; cat <<E>>log\nE", 0)],
)
def test_teardown_doubts_every_name_that_nothing_defines(project, cctr, step, code):
    project.write("s/_setup.txt", "%shared\n" + case("true"))
    project.write("s/_teardown.txt", case(step))
    project.write("s/below/t.txt", case("echo 7", "<<id: int>>"))
    outcome = cctr("s", "--check", "--strict")
    assert (outcome.code, "nothing defines 'id'" in outcome.text) == (code, bool(code))


def test_a_column_that_only_a_let_reads_is_used():
    text = case("a <<total>>", directives=["%each d.csv", "%let total = unit_price * 2"])
    assert said(text, {"d.csv": "Unit price\n1.50\n"}) == []
