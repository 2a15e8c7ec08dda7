"""Kept connections, proxies and bodies that do not come whole."""

import gzip
import os
import socket
import threading
from http.server import HTTPServer

import pytest
from harness import case
from running import assert_passes, failure, verdicts
from servers import serving


@pytest.mark.parametrize(("status", "method"), [(500, "GET"), (500, "POST"), (200, "GET")])
def test_a_request_gets_through_after_the_server_hung_up(run, server, status, method):
    assert_passes(run(case(f"GET <<$API>>/hangup/{status}", str(status)) + case(f"{method} /a")), 2)
    assert server.visits["/v1/a"] == 1
    assert not [line for line in server.lost if line.startswith("POST")]


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_an_unsafe_request_is_never_sent_twice(run, server, method):
    outcome = run(case("GET /a", name="first") + case(f"{method} <<$API>>/vanish"))
    assert verdicts(outcome) == {"first": "passed", "a": "failed"}
    assert server.visits["/vanish"] == 1


def test_a_new_connection_that_is_dropped_is_not_tried_again(run, server):
    assert "without sending a response" in failure(run(case("GET <<$API>>/vanish")), "a")
    assert server.visits["/vanish"] == 1


def test_a_case_has_its_own_proxy(run, server, other_server):
    proxies = {"http_proxy": server.url, "no_proxy": ""}
    own = f"%env http_proxy={other_server.url.removeprefix('http://')}"
    outcome = run(
        case("GET http://api.invalid/own", directives=[own]) + case("GET http://api.invalid/run"),
        env=proxies,
    )
    assert_passes(outcome, 2)
    assert list(other_server.visits) == ["http://api.invalid/own"]
    assert list(server.visits) == ["http://api.invalid/run"]


def test_a_packed_body_that_is_cut_short_fails_a_check_of_the_status(run, server):
    server.canned["c"] = 200, gzip.compress(b"all of it")[:-8], {"Content_Encoding": "gzip"}
    outcome = run(case("GET <<$API>>/canned/c", "200") + case("HEAD <<$API>>/canned/c", name="b"))
    assert verdicts(outcome) == {"a": "failed", "b": "passed"}
    assert "the gzip body is cut short" in failure(outcome, "a")


def test_tls_goes_through_a_proxy_that_is_itself_reached_by_tls(run, secure_server):
    top = [f"%env https_proxy={secure_server.url}", "%env no_proxy=", "%env SSL_CERT_FILE=ca.pem"]
    assert_passes(run(case("POST https://api.invalid/a\n\ntext"), top=top), 1)
    assert list(secure_server.visits) == ["api.invalid:443", "/a"]
    assert secure_server.requests[0][2] == "text"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_server_that_never_reads_meets_the_timeout(run, project, scheme):
    os.truncate(project.write("big", ""), 100 << 20)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        request = f"PUT {scheme}://127.0.0.1:{deaf.getsockname()[1]}/"
        outcome = run(case(request, directives=[f"%body {project / 'big'}", "%timeout 300ms"]))
    assert "timed out after 300ms" in failure(outcome, "a")


def test_a_known_bug_does_not_excuse_a_server_that_is_down(run):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        request = f"GET http://127.0.0.1:{closed.getsockname()[1]}/"
        cases = case(request, name="down") + case("GET <<$API>>/vanish", name="dropped")
        outcome = run(cases, top=["%xfail(bug 1)"])
    assert verdicts(outcome) == {"down": "failed", "dropped": "failed as expected"}


def test_independent_requests_go_at_once_on_connections_that_are_kept(run, server):
    server.barrier = threading.Barrier(6)
    rows = ["%independent cases", "%each", "| n |", *(f"| {n} |" for n in range(18))]
    assert_passes(run(case("GET <<$API>>/together/<<n>>", directives=rows), "-j", "6"), 18)
    assert len({address for *_, address in server.requests}) == 6


def test_an_idle_connection_does_not_hold_a_server_of_one_thread_for_ever(run):
    with serving(kind=HTTPServer) as single:
        port = single.server_port
        script = (
            f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET /b HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
        )
        assert_passes(run(case(f"GET {single.url}/a") + case(script), top=["%timeout 30s"]), 2)
    assert list(single.visits) == ["/a", "/b"]
