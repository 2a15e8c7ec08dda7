"""Kept connections, proxies and bodies that do not come whole."""

import gzip

import pytest
from harness import case
from running import assert_passes, failure, verdicts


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
