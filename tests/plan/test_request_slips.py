"""Text that would be sent, compared or run otherwise than it seems, and how to say it is meant."""

import pytest
from harness import case
from inprocess import cases_of, said

from cctr.model.document import source_of

NAMES = "%base http://h\n" + case("echo", "<<id: word>> <<count: int>> <<user: json object>>")


def where(constraint):
    return case("a", "<<out: line>>", where=[constraint])


def deferring(request):
    return case("POST /a", "201\n<<made: word>>", directives=[f"%defer {request}"])


def under(directive):
    return case("GET /a", directives=[directive])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (where('out not contains "<<id>>"'), "17:21: <<id>> is left as it is in a string"),
        (where('out != "<<id>>"'), "(write id\nif the text is meant, write <\\<id>>)"),
        (where('out != "a/<<user.name>>/b"'), 'write "a/" + user.name + "/b"'),
        (where('"<<out>>" != ""'), "write out\n"),
        (where('out != "{{ id }}"'), "write {\\{ id }}"),
        (where('out != "<<$HOME>>"'), 'write env("HOME")'),
        (where(r"out not matches /\d<<id>>/"), r'write "\\d" + id'),
        (where("true").rstrip() + '\nlet all["<<id>>"] = 1\n', "write id\n"),
        (under('%let name = "job-<<id>>"'), "11:18: <<id>> is left as it is in a string"),
        (under('%let name = "job-{{ id }}"'), 'write "job-" + id'),
        (case("GET /a/{id}"), "12:8: {id} is left as it is here"),
        (case("GET /a/b-$id"), "did you mean '<<id>>'?"),
        (case("GET /a?b=${count}"), 'if the text is meant, put it between <<" and ">>'),
        (case("GET /a/$KEY"), "write a variable as <<$NAME>>"),
        (case("GET /a/{{id}}"), "did you mean '<<id>>'?"),
        (case("GET /a\nKey: {{API_KEY}}"), "write a variable as <<$NAME>>"),
        (case("GET /a\nKey: v${API_KEY}"), "13:7: ${API_KEY} is left"),
        (under("%header Authorization: Bearer $API_TOKEN"), "write a variable as <<$NAME>>"),
        (under("%form owner=$id"), "did you mean '<<id>>'?"),
        (under("%base http://h/{id}"), "did you mean '<<id>>'?"),
        (deferring("DELETE /a/{made}"), "did you mean '<<made>>'?"),
        (deferring("DELETE /a/{{ made }}"), "did you mean '<<made>>'?"),
        (deferring("DELETE /a/b-$id"), "did you mean '<<id>>'?"),
        (deferring('POST /drop {"key": "$made"}'), "did you mean '<<made>>'?"),
        (case('POST /a {"key": 1}'), "12:9: this text is taken as a part of the URL"),
        (case('POST /a?b=c [{"key": 1}]'), "a part of the URL"),
        (case("POST /a name=ada"), "a part of the URL"),
        (case("GET /a Accept: text/html"), "a part of the URL"),
        (case("GET /a?b=c # it is gone"), "a part of the URL"),
        (case("GET /a -H 'A: b'"), "a part of the URL"),
        (case("GET /a HTTP/2"), "a part of the URL"),
        (case("GET /a\n\nGET /b"), "14:1: this request is sent as the body"),
        (case("POST /a\nContent-Type: application/json\n\n{}\n\nGET <<id>>"), "17:1: this request"),
        (case("GET /a\n\n# and then\nDELETE http://h/b"), "15:1: this request"),
        (case("# why\nGET /a"), "13:1: a request must be the first line"),
        (case("# why\nPOST /a\n\nit's (not) shell"), "13:1: a request must be the first line"),
        (case("sleep 1\nGET /a/<<id>>"), "13:1: a request must be the first line"),
        (case("cat >f <<EOF\na\n EOF\nmake"), "12:10: this here-document never ends"),
        (case("cat >f <<-'END'\n<<id>>\n  END\nmake"), "exactly 'END'"),
        (case("a=$(cat <<EOF\nb\nEOT\n)"), "never ends"),
        (case("cat <<E\na\nE \nmake\ncat <<E\nb\nE"), "14:1: this line does not end"),
    ],
)
def test_a_slip_draws_one_warning(text, says):
    (found,) = said(NAMES + text)
    assert found.startswith("warning ")
    assert says in found


@pytest.mark.parametrize(
    "text",
    [
        where(r'out != "<\<id>> {\{ id }} <<other>>" + id and out not matches /<\<id>>/'),
        under(r'%let name = "<\<id>>"'),
        case("GET /a/$count?$filter=b eq 'c d'&$id=1&e[$id]=2&f=$other"),
        case("GET /a/$ref/{other}/$everything?query={user{id}}&q={ user {id} }"),
        case('GET /a/<<"$id">>/<<"{id}">>/<<$KEY>>\nKey: <<"${KEY}">> pa$SWORD <<"{{KEY}}">>'),
        case('POST /a\n\n{"query": "query($id: ID) {id}", "run": "echo $HOME"}'),
        deferring('POST /graphql {"query": "mutation($id: ID) {id}", "$id": "<<made>>"}'),
        deferring("DELETE /a/<<made>>%20b HTTP/1.1") + deferring("rm $HOME/{id} a"),
        case("GET /my file (1) - copy.txt") + case("GET /a HTTP/1.1") + case("GET /a [1].txt"),
        case('GET /a?f={"b": {"c": 1}}') + case("GET /a?q=b -c d:e f=g"),
        case("POST /a\nContent-Type: application/http\n\nGET /b"),
        case("POST /a\n\nGET /b", directives=["%header Content-Type: text/plain"]),
        case("POST /a\n\nGET well soon"),
        case("# why\n'GET' /a") + case("cat <<E\nGET /a\nE") + case("GET() { :; }\nGET /a"),
        case("cat <<E\na\nE") + case("cat <<-E\n\ta\n\tE\nb") + case("a=$(cat <<E\nb\nE)"),
        case("cat <<E\n  cat <<E\n  a\n  E\n  cat <<E\n  E\nE") + case("cat <<E\n E\nE"),
        case("echo $((1<<2)) $[1<<2] '<<E' <<<E # <<E\ntrue"),
    ],
)
def test_what_is_meant_draws_none(text):
    assert said(NAMES + text) == []


def test_without_a_base_a_method_is_a_program():
    assert said(case("# why\nGET http://h/")) == []


def test_a_base_reaches_from_setup(project, cctr):
    project.write("s/_setup.txt", "%base http://h\n" + case("true"))
    project.write("s/t.txt", case("# why\nGET /a"))
    assert "a request must be the first line" in cctr("s", "--check").text


def test_the_ways_out_keep_the_text(project):
    (request,) = cases_of(case('GET http://h/<<"$id">>/<<"{id}">>', directives=["%http"]))
    assert source_of(request.parsed.url) == "http://h/$id/{id}"
    constraints = [r'out == "<\<id>>"', r"out matches /^<\<id>>$/"]
    text = "%let id = 1\n" + case("echo '<''<id>>'", "<<out: line>>", where=constraints)
    assert project.corpus(text, "--strict").code == 0


@pytest.mark.parametrize("rest", ["name=ada", "b.txt", "-H 'A: b'", "{} # why", "<<made>>"])
def test_only_json_follows_the_url_of_a_debt(rest):
    (found,) = said(NAMES + deferring(f"POST /drop {rest}"))
    assert found.startswith("11:19: only a JSON object or array can follow the URL")


def test_the_url_of_a_debt_is_not_cut_within_brackets():
    (found,) = said(NAMES + deferring('DELETE /a?f={"b": {"c": 1}}'))
    assert "write a space in a URL as %20" in found


def test_a_debt_sends_its_json_as_the_body(project):
    mock = case("POST /drop -> 204", directives=["%mock api"])
    debt = '%defer POST <<api.url>>/drop {"key": "<<key>>"}'
    owing = case("""echo 'a "b"'""", "<<key: line>>", directives=[debt])
    sent = [
        "api.requests[0].json.key == key",
        'api.requests[0].headers["content-type"] == "application/json"',
    ]
    project.write("s/_setup.txt", mock)
    project.write("s/_teardown.txt", case("true", where=sent))
    assert project.corpus(owing, "--strict").code == 0


def test_the_hint_outlasts_the_hiding_of_a_credential(project):
    text = NAMES + under("%header Authorization: Bearer $API_TOKEN")
    assert "write a variable as <<$NAME>>" in project.corpus(text, "--check").text
