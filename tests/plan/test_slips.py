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
        (row_of("<<stauts>>"), "did you mean 'status'?"),
        (row_of("{{ Status }}"), "did you mean 'status'?"),
        (case("true", "<<tokne>>"), "<<=token>> expects its earlier value"),
        (case("true", "<<tokne: word>>", where=['token == "t"']), "did you mean 'token'?"),
        (case("get <<id>>", "<<id>>"), "<<=id>> expects the value that was sent"),
        (case("get <<id>>", "{{ id }}", where=["len(id) > 0"]), "<<=id>> expects"),
        (case("true", directives=["%secret tokn"]), "did you mean 'token'?"),
        (
            case("a <<p>>", directives=["%each", "| p |", "| /<<di>> |"]),
            "12:1: nothing defines 'di'",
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
