"""Where a request goes, under `%base` and without."""

import pytest
from harness import case
from running import assert_passes, failure, verdicts

from cctr.drivers.http.compose import resolve
from cctr.model.observation import Data, Refused

BASE = "http://h/api/v1/"


def value(text):
    return Data(text, "<<v>>")


def cell(*parts):
    return Data(
        "".join(p if isinstance(p, str) else p.text for p in parts), "<<c>>", True
    )._replace(parts=parts if any(isinstance(part, Data) for part in parts) else ())


@pytest.mark.parametrize(
    ("target", "url"),
    [
        (("/a?b=", value("c&d")), "http://h/api/v1/a?b=c%26d"),
        (("/", value("/x")), "http://h/api/v1/%2Fx"),
        (("/", value("..")), "http://h/api/v1/%2E%2E"),
        (("https://other/a",), "https://other/a"),
        ((value("/a?b=c%2Fd"),), "http://h/a?b=c%2Fd"),
        ((value("a/b"),), "http://h/api/v1/a/b"),
        ((value("../a"),), "http://h/api/a"),
        ((value("?page=2"),), "http://h/api/v1/?page=2"),
        ((value("//other/a"),), "http://other/a"),
        ((value("/a"), "/", value("b/c")), "http://h/a/b%2Fc"),
        (("http://o:1", value("/a?b=%2F")), "http://o:1/a?b=%2F"),
        ((value("http://o"), value("/a?b")), "http://o/a?b"),
        (("http://o", value("@evil/a")), "http://o%40evil%2Fa"),
        ((cell("/a?b=c"),), "http://h/api/v1/a?b=c"),
        ((cell("/a/", value("b/c?")),), "http://h/api/v1/a/b%2Fc%3F"),
        ((cell(value("/a?b")),), "http://h/a?b"),
    ],
)
def test_a_path_is_appended_and_a_link_is_resolved(target, url):
    assert resolve(target, BASE) == url


@pytest.mark.parametrize("target", [(value(""),), (value(" "), "/a"), (cell(""),)])
def test_an_empty_link_does_not_name_the_base(target):
    with pytest.raises(Refused, match="empty"):
        resolve(target, BASE)


def test_a_base_claims_only_what_begins_with_a_method(run, server):
    outcome = run(
        case("GET /a", "200")
        + case("echo GET /a", "GET /a")
        + case("<<m>> <<p>>", "200", directives=["%each", "| m | p |", "| POST | /b |"])
        + case("<<tool>> /c", "/c", directives=["%each", "| tool |", "| echo |"]),
        "--strict",
    )
    assert_passes(outcome, 4)
    assert list(server.visits) == ["/v1/a", "/v1/b"]


@pytest.mark.parametrize(
    ("base", "words"),
    [("", "protocol"), ("api.test", "protocol"), ("http://", "no host"), ("http://h?a", "query")],
)
def test_a_bad_base_fails_at_its_line(run, base, words):
    outcome = run(case("GET /a", directives=["%base <<$B>>"]), env={"B": base})
    assert verdicts(outcome) == {"a": "failed"}
    assert words in failure(outcome, "a")
    assert "s/t.txt:5" in failure(outcome, "a")


@pytest.mark.parametrize(
    ("directives", "command", "words"),
    [
        (["%http"], "GET /a", "give a '%base URL'"),
        (["%base api.test"], "GET /a", "does not begin with http://"),
        (["%base http://h"], "GET users", "a path that begins with /"),
        (["%base http://h", "%form a=b"], "POST /a\n\nbody", "cannot have a body"),
        (["%base http://h", "%form a=b", "%body c"], "POST /a", "does not go with"),
        (["%base http://h", "%header no colon"], "GET /a", "%header Name: value"),
        (["%base http://h", "%until /(/"], "GET /a", "not a regular expression"),
        (["%follow"], "echo", "does not go with a shell command; it needs '%http' or '%base'"),
    ],
)
def test_a_slip_is_a_parse_error(cctr, project, directives, command, words):
    project.write("s/t.txt", case(command, directives=directives))
    outcome = cctr("s", "--check")
    assert outcome.code != 0
    assert words in outcome.text


def test_a_reference_in_a_cell_or_a_let_is_encoded_for_its_place(run, server):
    table = ["%each", "| path | body |", '| /a/<<v>>?q=<<v>> | {"v": "<<v>>"} |']
    outcome = run(
        case("POST <<path>>\n\n<<body>>", directives=table) + case("GET /b/<<v>>"),
        "--strict",
        top=['%let v = env("V")'],
        env={"V": 'x/"?&'},
    )
    assert_passes(outcome, 2)
    encoded = "x%2F%22%3F%26"
    assert list(server.visits) == [f"/v1/a/{encoded}?q={encoded}", f"/v1/b/{encoded}"]
    assert server.requests[0][2] == '{"v": "x/\\"?&"}'
