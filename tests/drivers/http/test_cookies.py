"""Who gets which cookies, and what a constraint sees of them."""

from urllib.parse import quote

import httpx
import pytest
from harness import case
from running import assert_passes

from cctr.drivers.http.cookies import Jar

MATRIX = ["%each", "| key | status |", "| good | 200 |", "| bad | 401 |", "| | 401 |"]


def setting(cookie, host="<<$API>>", **options):
    return case(f"GET {host}/set/{quote(cookie, safe='')}", **options)


def cookies_at(server, path="/v1/a"):
    return [headers["Cookie"] for sent, headers, *_ in server.requests if sent == path]


def test_a_row_is_not_let_in_on_the_cookie_of_another_caller(run):
    own = case("GET <<$API>>/private\nAuthorization: <<key>>", "<<status>>", directives=MATRIX)
    default = case(
        "GET <<$API>>/private", "<<status>>", directives=["%header Authorization: <<key>>", *MATRIX]
    )
    assert_passes(run(own + default + case("GET <<$API>>/private", "401"), "--strict"), 7)


def test_each_caller_has_the_cookies_of_the_file_and_its_own(run, server):
    rows = ["| who | path |", "| x | /set/x=1;Path=%2F |", "| y | /v1/a |", "| x | /v1/a |"]
    table = case("GET <<$API>><<path>>\nX-Who: <<who>>", directives=["%each", *rows])
    assert_passes(run(setting("file=1; Path=/") + table + case("GET /a")), 5)
    assert cookies_at(server) == ["file=1", "file=1; x=1", "file=1"]


def test_a_table_of_one_caller_hands_its_cookies_on(run, server):
    table = case("GET <<$API>>/set/<<n>>=1;Path=%2F", directives=["%each", "|n|", "|a|", "|b|"])
    assert_passes(run(table + case("GET /a")), 3)
    assert cookies_at(server) == ["a=1; b=1"]


@pytest.mark.parametrize("attribute", ["Secure", "Domain=localhost", "Domain=.localhost; Secure"])
def test_this_machine_gets_its_cookies_back(run, server, attribute):
    host = f"http://localhost:{server.server_port}"
    cases = setting(f"a=1; Path=/; {attribute}", host) + case(f"GET {host}/v1/a") + case("GET /a")
    assert_passes(run(cases), 3)
    assert cookies_at(server) == ["a=1", None]


def test_a_secure_cookie_does_not_go_to_another_machine_in_the_clear(run, server):
    server.canned["c"] = 200, b"", {"Set_Cookie": "a=1; Secure; Path=/"}
    cases = case("GET http://api.invalid/canned/c") + case("GET http://api.invalid/a")
    assert_passes(run(cases, top=["%env http_proxy=<<$API>>", "%env no_proxy="]), 2)
    assert cookies_at(server, "http://api.invalid/a") == [None]


def test_cookies_can_be_turned_off_or_overridden(run, server):
    off = ["%cookies off"]
    outcome = run(
        setting("kept=1; Path=/")
        + setting("lost=1; Path=/", directives=off, where=['response.cookies.lost.value == "1"'])
        + case("GET /a", directives=off)
        + case("GET /a\nCookie:")
        + case("GET /a\nCookie: own=1")
        + case("GET /a")
    )
    assert_passes(outcome, 6)
    assert cookies_at(server) == [None, None, "own=1", "kept=1"]


def test_a_constraint_sees_the_attributes_of_a_cookie(run):
    cookie = "id=a=b; HttpOnly; SameSite=Lax; Expires=Wed, 01 Jan 2070 00:00:00 GMT; Priority=High"
    seen = (
        '{"value": "a=b", "httponly": true, "secure": false, "samesite": "Lax",'
        ' "expires": "Wed, 01 Jan 2070 00:00:00 GMT", "priority": "High"}'
    )
    assert_passes(run(setting(cookie, where=[f"response.cookies.id == {seen}"])), 1)


def test_an_independent_case_has_its_own_copy_of_the_cookies(run, server):
    alone = ["%independent cases"]
    cases = (
        setting("file=1; Path=/")
        + setting("own=1; Path=/", directives=alone)
        + case("GET /a", directives=alone)
        + case("GET /a")
    )
    assert_passes(run(cases, "--sequential"), 4)
    assert cookies_at(server) == ["file=1", "file=1"]


def test_independent_files_share_no_cookies(run, project, server):
    project.write("s/_setup.txt", f"%independent files\n%base {server.url}/v1\n")
    project.write("s/u.txt", setting("u=1; Path=/") + case("GET /u"))
    assert_passes(run(setting("t=1; Path=/") + case("GET /t"), "-j", "2"), 4)
    assert (cookies_at(server, "/v1/t"), cookies_at(server, "/v1/u")) == (["t=1"], ["u=1"])


def test_a_debt_is_paid_with_the_cookies_and_defaults_of_its_case(run, project, server):
    def owing(name, *directives):
        own = [f"%defer DELETE /{name}", f"%header X-Who: {name}", *directives]
        return setting(f"{name}=1; Path=/", directives=own)

    project.write("s/_setup.txt", f"%base {server.url}/v1\n\n{owing('setup')}")
    assert_passes(run(owing("file") + owing("alone", "%independent cases")), 6)
    paid = [(path, sent["X-Who"], sent["Cookie"]) for path, sent, *_ in server.requests[3:]]
    assert paid == [
        ("/v1/alone", "alone", "file=1; alone=1"),
        ("/v1/file", "file", "file=1"),
        ("/v1/setup", "setup", "setup=1"),
    ]


@pytest.mark.parametrize(
    ("cookies", "url", "sent"),
    [
        (["a=1"], "http://api.test/d/x", "a=1"),
        (["a=1"], "http://sub.api.test/d/x", ""),
        (["a=1; Domain=.API.test"], "http://sub.api.test:8/d", "a=1"),
        (["a=1; Domain=api.test"], "http://myapi.test/d", ""),
        (["a=1; Domain=test", "b=1; Domain=sub.api.test"], "http://sub.api.test/d", ""),
        (["a=1", "b=1; Path=x"], "http://api.test/dx", ""),
        (
            ["a=1; Path=/", "b=2", "c=3; Path=/", "a=4; Path=/"],
            "http://api.test/d",
            "b=2; a=4; c=3",
        ),
        (["a=1", "a=; Expires=Wed, 31 Dec 1969 23:59:59 GMT"], "http://api.test/d", ""),
        (["a=1; Expires=Mon, 01-Jan-1601 00:00:00 GMT"], "http://api.test/d", ""),
        (["a=1; Expires=Mon, 01 Jan 0001 00:00:00 GMT"], "http://api.test/d", ""),
        (["a=1; expires=Sunday, 06-Nov-94 08:49:37 GMT"], "http://api.test/d", ""),
        (["a=1; Expires=Sun Nov  6 08:49:37 1994"], "http://api.test/d", ""),
        (["a=1; Expires=31 Feb 1994 00:00:00", "b=2; Expires=0"], "http://api.test/d", "a=1; b=2"),
        (
            ["a=1; Max-Age=99; Expires=1 Jan 1999 0:0:0", "b=1; Max-Age=0"],
            "http://api.test/d",
            "a=1",
        ),
        (["a=1; Max-Age=x", "nameless", "=2"], "http://api.test/d", "a=1"),
        ([' ü = "Zoë à" ', "b=\udce9"], "http://api.test/d", 'ü="Zoë à"; b=\udce9'),
    ],
)
def test_the_rules_of_rfc_6265(cookies, url, sent):
    jar = Jar()
    headers = [(b"Set-Cookie", cookie.encode(errors="surrogateescape")) for cookie in cookies]
    jar.keep(httpx.URL("http://api.test/d/login?next=/a/b"), httpx.Headers(headers))
    assert jar.header_for(httpx.URL(url)) == sent.encode(errors="surrogateescape")


def test_a_cookie_goes_back_as_the_bytes_that_came(run, server):
    assert_passes(run(setting("who=Zoë; Path=/") + case("GET /a\nX-Name: é")), 2)
    assert cookies_at(server) == ["who=Zoë"]
