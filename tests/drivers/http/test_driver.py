"""`%http`, against a real server."""

import json
import signal
import socket
from urllib.parse import parse_qs, unquote
from xml.etree import ElementTree

import pytest
from harness import case, eventually
from running import assert_passes, failure, finish, memory_cap, verdicts

NASTY = 'a&b=/"c\\ <é>#?%41+'


def http(request, expected="", *, directives=(), **options):
    return case(request, expected, directives=["%http", *directives], **options)


def test_what_a_block_asks_of_a_response(project, server):
    url = server.url
    about = [
        "response.status == 200",
        'response.headers["content-type"] == "application/json"',
        'response.json.path == "/x"',
        'response.text contains "cookie"',
        "response.ms >= 0",
    ]
    good = (
        http(f"GET {url}/x", where=about)
        + http(f"DELETE {url}/status/404", "404")
        + http(f"GET {url}/status/500", "500\nsome\nbody")
        + http(f"GET {url}/latin", "200\ncafé")
        + http(f"HEAD {url}/x", directives=["%silent"])
        + http(f"GET {url}/x", '200\n{"path": <<path>>}', directives=["%json subset"])
        + http(f"GET {url}/status/302", "302", where=['response.headers.location == "/echo"'])
    )
    assert_passes(project.corpus(good, "--strict"), 7)
    assert "/echo" not in server.visits
    assert len({address for *_, address in server.requests}) == 1


def test_failures_name_their_cause(project, server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        table = {
            "redirect": (f"GET {server.url}/status/302", "", "expected a 2xx status, got 302"),
            "body": (f"GET {server.url}/status/200", "200\nother", "+some"),
            "refused": (f"GET http://127.0.0.1:{closed.getsockname()[1]}/", "<<x>>", "refused"),
            "dropped": (f"GET {server.url}/drop", "200", "without sending complete message"),
            "unset": (f"GET {server.url}/<<$UNSET>>", "", "the variable is not set"),
            "no scheme": ("GET <<$WORD>>/x", "", "protocol"),
            "bad port": ("GET http://127.0.0.1:<<$WORD>>/x", "", "Invalid port"),
            "method": (f"<<$LINES>> {server.url}/", "", "is not an HTTP method"),
            "header": (f"GET {server.url}/sent\nA: <<$LINES>>", "", "holds a line break"),
        }
        cases = "".join(http(sent, want, name=name) for name, (sent, want, _) in table.items())
        outcome = project.corpus(cases, "-v", env={"WORD": "word", "LINES": "a\r\nB: c"})
    assert verdicts(outcome) == dict.fromkeys(table, "failed")
    for name, (*_, words) in table.items():
        assert words in failure(outcome, name)
    assert "/sent" not in server.visits


def test_values_are_escaped_for_their_place(project, server):
    project.write("s/fixture/value", NASTY)
    post = "POST <<$BASE>>/"
    outcome = project.corpus(
        case("cat value", "<<v>>")
        + case("""echo '.. 007 12 12 {"a": [1]}'""", "<<up>> <<z>> <<n>> <<s: string>> <<o>>")
        + http(post + "p/<<v>>/<<up>>?q=<<v>>\nX-Value: <<v>>")
        + http(post + '\n\n{"in": "\\"<<v>>", "bare": [<<v>>, <<z>>, <<n>>, <<s>>, <<o>>]}')
        + http(post + "\nContent-Type: application/x-www-form-urlencoded\n\nv=<<v>>&n=1")
        + http(post + "\ncontent-type: text/xml\n\n<a b='<<v>>'><<v>></a>")
        + http(post + "\nContent-Type: text/plain\n\n{<<v>>")
        + http(post + "\n\n<<o>>"),
        env={"BASE": server.url},
    )
    assert_passes(outcome, 8)
    paths, headers, bodies, _ = zip(*server.requests, strict=True)
    path, query = paths[0].split("?")
    assert [unquote(segment) for segment in path.split("/")] == ["", "p", NASTY, ".."]
    assert parse_qs(query) == {"q": [NASTY]}
    assert headers[0]["X-Value"].encode("latin-1").decode() == NASTY
    assert json.loads(bodies[1]) == {
        "in": f'"{NASTY}',
        "bare": [NASTY, "007", 12, "12", {"a": [1]}],
    }
    assert parse_qs(bodies[2]) == {"v": [NASTY], "n": ["1"]}
    element = ElementTree.fromstring(bodies[3])
    assert element.text == element.get("b") == NASTY
    assert bodies[4:] == ("{" + NASTY, '{"a": [1]}')
    kinds = [headers[number].get_all("Content-Type") for number in (0, 1, 4, 5)]
    assert kinds == [None, ["application/json"], ["text/plain"], ["application/json"]]


def test_cookies_last_for_the_file_and_connections_for_the_suite(project, server):
    def expecting(cookie):
        return http(f"GET {server.url}/x", where=[f"response.json.cookie == {cookie}"])

    project.write("s/u.txt", expecting("null"))
    assert_passes(project.corpus(http(f"POST {server.url}/login") + expecting('"session=s1"')), 3)
    assert len({address for *_, address in server.requests}) == 1


def test_certificates_are_checked(project, secure_server):
    request = f"GET {secure_server.url}/x"
    outcome = project.corpus(
        http(request, name="unknown")
        + http(request, name="trusted", directives=["%env SSL_CERT_FILE=ca.pem"])
        + http(request, name="misspelt", directives=["%env SSL_CERT_FILE=ca.pen"])
        + http(request, name="again"),
        "-v",
    )
    failed = dict.fromkeys(["unknown", "misspelt", "again"], "failed")
    assert verdicts(outcome) == {"trusted": "passed", **failed}
    assert "CERTIFICATE_VERIFY_FAILED" in failure(outcome, "unknown")
    assert "ca.pen cannot be used" in failure(outcome, "misspelt")


def test_a_proxy_is_for_other_machines(project, server):
    proxies = {"http_proxy": server.url, "all_proxy": "", "no_proxy": ""}
    local = http(f"GET http://localhost:{server.server_port}/near")
    assert_passes(project.corpus(local + http("GET http://api.invalid/far"), env=proxies), 2)
    assert list(server.visits) == ["/near", "http://api.invalid/far"]
    outcome = project.run("s", env=proxies | {"http_proxy": "ftp://127.0.0.1"})
    assert "1 passed, 1 failed" in outcome.out
    assert "the proxy in the environment cannot be used" in outcome.out


def test_timeouts_and_the_output_limit(project, server):
    outcome = project.corpus(
        http(f"GET {server.url}/x", name="before")
        + http(f"GET {server.url}/silent", name="silent", directives=["%timeout 100ms"])
        + http(f"GET {server.url}/drip", "200", name="drip", directives=["%timeout 1s"])
        + http(f"GET {server.url}/flood", "200", name="flood")
        + http(f"GET {server.url}/packed", "200", name="packed")
        + http(f"GET {server.url}/x", '200\n{"path": "/x", "cookie": null}', name="after"),
        *("-v", "--max-output", "1M"),
        **memory_cap(300),
    )
    assert "2 passed, 4 failed" in outcome.out
    assert "timed out after 100ms" in failure(outcome, "silent")
    assert "timed out after 1s" in failure(outcome, "drip")
    assert "so far" in failure(outcome, "drip")
    for name in ("flood", "packed"):
        assert "limit of 1 MiB" in failure(outcome, name)


@pytest.mark.parametrize("path", ["/silent", "/drip"])
def test_an_interrupt_cuts_a_request_short_and_teardown_sends_its_own(project, server, path):
    project.write("s/t.txt", http(f"GET {server.url}{path}"))
    project.write("s/_teardown.txt", http(f"DELETE {server.url}/bye", name="down"))
    process = project.start("s", "-vv")
    eventually(lambda: path in server.visits)
    process.send_signal(signal.SIGTERM)
    outcome = finish(process)
    assert outcome.code == 143
    assert verdicts(outcome) == {"a": "interrupted", "down": "passed"}
    assert '[s/_teardown:down] {"path": "/bye"' in outcome.out


def waiting_table(server):
    rows = ["%each", "| name | path |", "| db | /third/db |", "| cache | /third/cache |"]
    request, expected = f"GET {server.url}<<path>>", "200\n<<name>> is up"
    return http(request, expected, name="<<name>> starts", directives=["%wait 5m", *rows])


def test_a_table_of_requests_that_wait(project, server):
    assert_passes(project.corpus(waiting_table(server), "--strict"), 2)
    assert server.visits == {"/third/db": 3, "/third/cache": 3}


def test_a_pattern_selects_one_row(project, server):
    outcome = project.corpus(waiting_table(server), "-v", "-p", "^cache")
    assert verdicts(outcome) == {"cache starts": "passed"}
    assert list(server.visits) == ["/third/cache"]


def test_update_rewrites_a_response_and_a_cell_that_holds_its_status(project, server):
    request = f"GET {server.url}/status/201"
    table = http(request, "<<code>>", directives=["%each", "| code |", "| 200 |"])
    mended = table.replace("| 200 |", "| 201 |")
    outcome = project.corpus(http(request, "200\nold") + http(request, "200") + table, "-u")
    assert "not updated" not in outcome.out
    wanted = http(request, "201\nsome\nbody") + http(request, "201") + mended
    assert (project / "s/t.txt").read_text() == wanted
    assert project.run("s", "--strict").code == 0
