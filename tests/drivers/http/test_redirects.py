"""`%follow`."""

from urllib.parse import quote

import pytest
from harness import case
from running import assert_passes, failure

FOLLOW = ["%follow"]


def via(status, location):
    return f"/redirect/{status}/{quote(location, safe='')}"


def test_the_response_tells_the_way(run, server):
    where = [
        f'response.url == "{server.url}/end?a=b%2Fc"',
        "response.redirects[0].status == 301",
        'response.redirects[1] == {"status": 307, "location": "/end?a=b%2Fc"}',
    ]
    request = f"GET <<$API>>{via(301, via(307, '/end?a=b%2Fc'))}"
    stays = case(request, "301", directives=["%follow off"], where=["response.redirects == []"])
    assert_passes(run(case(request, where=where) + stays, top=FOLLOW), 2)


@pytest.mark.parametrize(
    ("status", "method", "then"),
    [(302, "POST", "GET"), (303, "PUT", "GET"), (302, "PUT", "PUT"), (308, "POST", "POST")],
)
def test_the_method_and_body_go_on_as_in_a_browser(run, project, server, status, method, then):
    project.write("s/fixture/b.json", "[1]")
    request = f"{method} <<$API>>{via(status, '/end')}"
    assert_passes(run(case(request, directives=["%follow", "%body b.json"])), 1)
    _, headers, body, _ = server.requests[1]
    assert server.methods == [method, then]
    carried = ("", None) if then == "GET" else ("[1]", "application/json")
    assert (body, headers["Content-Type"]) == carried


def test_credentials_do_not_cross_to_another_origin(run, server, other_server):
    own = "\nAuthorization: a\nX-Odd-Name: b\nCookie: c=d\nAccept: text/x"
    cases = "".join(case(f"GET <<$API>>{via(302, to)}{own}") for to in ["/end", other_server.url])
    assert_passes(run(cases, top=["%follow", "%header X-Default: e"]), 2)
    names = ["Authorization", "X-Odd-Name", "Cookie", "X-Default", "Accept"]
    assert [server.requests[1][1][name] for name in names] == ["a", "b", "c=d", "e", "text/x"]
    assert [other_server.requests[0][1][name] for name in names] == [None] * 4 + ["text/x"]


def test_a_cookie_from_a_redirect_goes_with_the_next_request(run, server):
    server.canned["c"] = 303, b"", {"Location": "/private", "Set_Cookie": "pass=1; Path=/"}
    server.canned["d"] = 303, b"", {"Location": "/canned/c", "Set_Cookie": "first=1"}
    where = ['response.cookies.first.value == "1"']
    assert_passes(run(case("POST <<$API>>/canned/d", "200", directives=FOLLOW, where=where)), 1)


@pytest.mark.parametrize("directives", [[], FOLLOW])
@pytest.mark.parametrize("location", ["mailto:help@example.test", "app://done?code=1"])
def test_a_redirect_to_no_web_address_is_the_response(run, directives, location):
    where = [f'response.headers.location == "{location}"']
    request = f"GET <<$API>>{via(302, location)}"
    assert_passes(run(case(request, "302", directives=directives, where=where)), 1)


def test_a_loop_fails(run, server):
    outcome = run(case("GET <<$API>>/redirect/302", "302", directives=FOLLOW))
    assert "more than 20 redirects" in failure(outcome, "a")
    assert len(server.requests) == 21


def test_credentials_do_not_come_back_from_another_origin(run, server, other_server):
    way = via(302, other_server.url + via(302, server.url + via(302, "/end")))
    own = "\nX-Api-Key: a\nCookie: c=d\nX-Team: blue"
    cases = case("GET <<$API>>/login") + case(f"GET <<$API>>{way}{own}")
    assert_passes(run(cases, top=["%follow", "%auth basic ada pw"]), 2)
    names = ["Authorization", "X-Api-Key", "Cookie", "X-Team"]
    back = [[headers[name] for name in names] for _, headers, *_ in server.requests[2:]]
    assert back == [[None, None, "session=s1", "blue"]] * 2
