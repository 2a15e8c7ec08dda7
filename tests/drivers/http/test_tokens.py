"""The credentials in a response's JSON are hidden, and the rest of it stays readable."""

import json

import pytest
from harness import case

from cctr.syntax.credentials import credentials_in_json

TOKEN = "hYwKqzPLmRtGdVbn.42"
LOGIN = json.dumps({"token": TOKEN, "token_type": "bearer", "next_page_token": "page-0002"})


@pytest.mark.parametrize(
    ("name", "value", "is_error", "is_secret"),
    [
        ("token", TOKEN, False, True),
        ("accessToken", TOKEN, True, True),
        ("client_secret", 'a"b/c\\d-é', False, True),
        ("API-Key", TOKEN, False, True),
        ("password", "violet tractor mango", False, True),
        ("pin", "7395", False, True),
        ("pin", "7", False, False),
        ("token", "short", False, False),
        ("token_type", "urn:bearer", False, False),
        ("nextPageToken", TOKEN, False, False),
        ("key", TOKEN, False, False),
        ("password", "********", False, False),
        ("password", "must have 8 characters", True, False),
        ("token", "required", True, False),
    ],
)
def test_which_fields_hold_a_credential(name, value, is_error, is_secret):
    text = json.dumps([{"a": {name: value}}], indent=1)
    assert list(credentials_in_json(text, ["pin"], is_error)) == [(name, value)] * is_secret


def test_a_body_that_is_cut_off_inside_a_token():
    assert list(credentials_in_json(LOGIN[:21], [], False)) == [("token", TOKEN[:10])]


@pytest.mark.parametrize("flags", [(), ("-vv",)])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_login_that_should_have_been_refused(run, project, server, flags, ending):
    server.canned["c"] = 200, (LOGIN + ending).encode(), {}
    reports = ["--events", "e", "--junit", "j", "--markdown", "m", "--html", "h", "--tap", "t"]
    outcome = run(case("GET <<$API>>/canned/c", "401"), *flags, *reports)
    assert LOGIN.replace(TOKEN, "[secret token]") in outcome.out
    for text in [outcome.text, *((project / name).read_text() for name in reports[1::2])]:
        assert TOKEN[:8] not in text


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_passing_login_streams_no_token(run, server, ending):
    server.canned["c"] = 200, (LOGIN + ending).encode(), {}
    outcome = run(case("GET <<$API>>/canned/c", "200"), "-vv")
    assert outcome.code == 0
    assert LOGIN.replace(TOKEN, "[secret token]") in outcome.out


def test_a_field_that_is_declared(run, server):
    server.canned["c"] = 200, json.dumps({"ticket": TOKEN}).encode(), {}
    outcome = run(case("GET <<$API>>/canned/c", "401"), top=["%secret ticket"])
    assert '{"ticket": "[secret ticket]"}' in outcome.out


def test_what_the_case_spells_out_is_shown(run, server):
    server.canned["c"] = 200, LOGIN.encode(), {}
    assert "[secret" not in run(case("GET <<$API>>/canned/c", f"201\n{LOGIN}")).out


@pytest.mark.parametrize("how", [[], ["%json"]])
def test_update_writes_neither_the_token_nor_its_mask(run, project, server, how):
    server.canned["c"] = 200, LOGIN.encode(), {}
    new = case("GET <<$API>>/canned/c", "TODO", directives=how)
    assert "not updated: the output holds a secret" in run(new, "-u").out
    assert (project / "s/t.txt").read_text().endswith(new)

    block = "200\n" + LOGIN.replace(TOKEN, "<<_: word>>")
    run(case("GET <<$API>>/canned/c", block.replace("bearer", "mac"), directives=how), "-u")
    written = (project / "s/t.txt").read_text()
    assert "bearer" in written
    assert TOKEN not in written
    assert "[secret" not in written
