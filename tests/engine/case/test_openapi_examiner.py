"""`%openapi` in a run, and where it meets the other features."""

import json
import subprocess
import sys

import pytest
from harness import case

API = """\
openapi: 3.0.3
info: {title: Items}
servers: [{url: /v1}]
paths:
  /items:
    post:
      requestBody: {content: {application/json: {schema: {required: [name]}}}}
      responses: {201: {description: made}, 303: {description: see it}}
  /items/{id}:
    get:
      responses: {200: {content: {application/json: {schema: {$ref: item.yaml}}}}}
    delete:
      responses: {204: {description: gone}}
"""
REPLIES = """\
GET /v1/items/1 -> 200
{"id": 1}
GET /v1/items/bad -> 200
{"id": "one"}
GET /v1/items/late -> 200
{"id": "soon"}
GET /v1/items/late -> 200
{"id": 2}
GET /v1/items/down -> 503
GET /v1/items/down -> 200
{"id": 2}
DELETE /v1/items/1 -> 204
DELETE /v1/items/bad -> 200
POST /v1/items -> 303
Location: /v1/items/bad
DELETE /v1/item/1 -> 404
DELETE /v1/items/gone -> 404
GET /v1/items/logo -> 404
Link: </logo.png>; rel=outside, </v1/logo.png>; rel=inside
GET /logo.png -> 200
GET /v1/logo.png -> 200
GET /items/1 -> 200
"""
SHOP = case(REPLIES, name="shop", directives=["%mock shop"])
TOP = "%base <<shop.url>>/v1\n%openapi api.yaml\n"


@pytest.fixture
def run(project, cctr):
    """Runs a file of cases under the description, against a shop that setup starts."""
    project.write("s/api.yaml", API)
    project.write("s/item.yaml", "properties: {id: {type: integer}}")
    project.write("s/_setup.txt", TOP + SHOP)

    def invoke(text, *flags):
        project.write("s/t.txt", text)
        return cctr("s", *flags)

    return invoke


def test_drift_is_told_with_its_place_in_the_body_and_in_the_document(run):
    outcome = run(case("GET /items/bad", "200"))
    assert outcome.code == 1
    assert "the 200 response to GET /items/{id} breaks its description" in outcome.out
    assert 'the response body at $.id: "one" is not of type integer' in outcome.out
    assert "s/item.yaml#/properties/id/type" in outcome.out
    assert "0 of 3 operations" in outcome.out


def test_each_row_of_a_table_is_held_to_it(run):
    table = ["%each", "| id |", "| 1 |", "| bad |"]
    outcome = run(case("GET /items/<<id>>", "200", name="item <<id>>", directives=table), "-v")
    assert "✓ s/t: item 1" in outcome.out
    assert "✗ s/t: item bad" in outcome.out


@pytest.mark.parametrize(
    ("response", "told"),
    [
        ("{content: {application/json: {schema: , required: [a]}}}", "json/schema is empty"),
        ("{content: {application/json: {shema: {required: [a]}}}}", "did you mean 'schema'?"),
        ("{content: {application/json: {$ref: item.yaml}}}", "$ref has no meaning in that place"),
        ("{content: {application/json: {schema: {requried: [a]}}}}", "did you mean 'required'?"),
        ("{content: {'*/*': {schema: {properties: {a: {required: true}}}}}}", "must list names"),
        ("{contents: {text/csv: {}}}", "200/contents has no meaning; did you mean 'content'?"),
        ("{schema: {required: [a]}}", "200/schema has no meaning in that place"),
    ],
)
def test_a_slip_that_switches_a_check_off_is_told_once(project, run, response, told):
    right = "{content: {application/json: {schema: {$ref: item.yaml}}}}"
    project.write("s/api.yaml", API.replace(right, response))
    cases = case("GET /items/1", "200", name="a") + case("GET /items/1", "200", name="b")
    outcome = run(cases, "--strict")
    assert (outcome.code, outcome.text.count(told)) == (1, 1), outcome.text
    assert run(cases).code == 0


def test_an_extension_and_a_field_with_a_keywords_name_are_no_slips(project, run):
    project.write("s/item.yaml", "{x-type: a, example: 1, properties: {shema: {}, content: {}}}")
    outcome = run(case("GET /items/1", "200"), "--strict")
    assert outcome.code == 0, outcome.text


def test_off_exempts_a_case(run):
    outcome = run(case("GET /items/bad", "200", directives=["%openapi off"]), "--strict")
    assert outcome.code == 0, outcome.text
    assert "0 of 3 operations" in outcome.out


def test_another_origin_is_left_alone(run, server):
    assert run(case(f"GET {server.url}/echo", "200")).code == 0
    assert run(case("GET <<shop.url>>/v1/items/bad", "200")).code == 1


def test_a_note_tells_that_a_cases_own_description_checks_nothing(run, server):
    elsewhere, own = f"GET {server.url}/echo", ["%openapi api.yaml"]
    outcome = run(case(elsewhere, "200", directives=own), "--strict")
    assert (outcome.code, "t.txt:3:1: this %openapi checks nothing" in outcome.out) == (0, True)
    quiet = case(elsewhere, "200") + case("GET /items/1", "200", name="b", directives=own)
    assert "checks nothing" not in run(quiet).out


def test_each_hop_of_a_redirect_is_held_to_it(run):
    assert run(case("POST /items", "303")).code == 0
    outcome = run(case("POST /items", "200", directives=["%follow"]))
    assert outcome.code == 1
    assert "is not of type integer" in outcome.out


@pytest.mark.parametrize("again", ["%wait 30s", "%retry 2"])
def test_a_later_answer_does_not_undo_drift(run, again):
    assert run(case("GET /items/late", "200", directives=[again])).code == 1
    assert run(case("GET /items/down", "200", directives=[again])).code == 0


def test_a_known_bug_may_be_drift_and_covers_nothing(run):
    outcome = run(case("GET /items/bad", "200", directives=["%xfail(ids are text)"]))
    assert outcome.code == 0, outcome.text
    assert "0 of 3 operations" in outcome.out


def test_a_known_bug_does_not_cover_a_description_that_cannot_be_read(run, project):
    project.write("s/item.yaml", "type: thing")
    outcome = run(case("GET /items/1", "404", directives=["%xfail(known)"]))
    assert outcome.code == 1
    assert "uses 'thing', which is no type" in outcome.out


def test_what_is_no_description_fails_the_run_though_no_request_needs_it(run, project):
    project.write("s/api.yaml", "name: not a description")
    outcome = run(case("GET /items/1", directives=["%skip"]))
    assert outcome.code == 1
    assert "s/api.yaml is not an API description" in outcome.text


def test_a_missing_file_is_an_error_before_anything_runs(run):
    outcome = run("%openapi nothing.yaml\n" + case("GET /items/1", "200"))
    assert outcome.code == 1
    assert "cannot read s/nothing.yaml" in outcome.text


def test_drift_does_not_quote_a_secret_that_was_not_captured(run):
    outcome = run(case("GET /items/late", '200\n{"key": "<<key>>"}', directives=["%secret key"]))
    assert "breaks its description" in outcome.out
    assert "soon" not in outcome.text


def test_a_description_over_nothing_but_commands_shows_that_it_held_nothing(run):
    assert "0 of 3 operations" in run(case("true")).out


def test_suites_under_a_shared_setup_add_up_their_coverage(project, cctr):
    project.write("s/api.yaml", API)
    project.write("s/item.yaml", "{}")
    project.write("s/_setup.txt", "%shared\n" + TOP + SHOP)
    project.write("s/a/t.txt", case("GET /items/1"))
    project.write("s/b/t.txt", "%independent cases\n" + case("DELETE /items/1"))
    outcome = cctr("s", "--strict", "--audit")
    assert outcome.code == 0, outcome.text
    assert "2 of 3 operations" in outcome.out


def test_update_records_no_drift(run, project):
    text = case("GET /items/bad", '200\n{"id": 1}')
    assert run(text, "-u").code == 1
    assert (project / "s/t.txt").read_text() == text


def test_cleanup_is_held_to_it_too(run, project):
    outcome = run(case("GET /items/1", "200", directives=["%defer DELETE /items/1"]))
    assert outcome.code == 0, outcome.text
    assert "2 of 3 operations" in outcome.out
    assert run(case("true", directives=["%defer DELETE /items/bad"])).code == 1
    project.write("s/_teardown.txt", case("DELETE /items/bad"))
    assert "the status 200 is not among those described (204)" in run(case("true")).out


def test_a_debt_to_an_operation_that_does_not_exist_fails_though_it_gets_404(run):
    outcome = run(case("true", directives=["%defer DELETE /item/1"]))
    assert outcome.code == 1
    assert "the nearest is DELETE /v1/items/{id}" in outcome.out
    exempt = case("true", directives=["%defer DELETE /item/1", "%openapi off"])
    assert run(exempt).code == 0


def test_a_debt_whose_thing_is_gone_covers_nothing(run):
    outcome = run(case("true", directives=["%defer DELETE /items/gone"]))
    assert outcome.code == 0, outcome.text
    assert "0 of 3 operations" in outcome.out


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("<<links.outside>>", 0),
        ("<<shop.url>><<path>>", 0),
        ("<<links.inside>>", 1),
        ("<<shop.url>>/logo.png", 1),
    ],
)
def test_only_a_link_may_lead_out_of_the_api(run, target, code):
    learn = '404\n---\nwhere\nlet links = response.links\nlet path = "/logo.png"'
    outcome = run(case("GET /items/logo", learn) + case(f"GET {target}", "200", name="follow"))
    assert outcome.code == code, outcome.text
    assert ("no such operation" in outcome.out) == bool(code)


def test_a_mistyped_base_is_told(run):
    outcome = run(case("GET /items/1", "200", directives=["%base <<shop.url>>"]))
    assert outcome.code == 1
    assert "its paths lie below /v1; the nearest is GET /v1/items/{id}" in outcome.out


def test_cleanup_is_sent_even_if_the_description_is_broken(project, cctr, server):
    project.write("s/api.yaml", "{")
    project.write("s/_setup.txt", f"%base {server.url}\n%openapi api.yaml\n")
    project.write("s/t.txt", case("true"))
    project.write("s/_teardown.txt", case("DELETE /echo"))
    assert cctr("s").code == 1
    assert server.visits["/echo"] == 1


def test_a_url_is_read_once_with_the_default_headers(project, cctr, server):
    document = {"swagger": "2.0", "paths": {"/echo": {"get": {"responses": {"200": {}}}}}}
    server.canned["api"] = 200, json.dumps(document).encode(), {}
    top = (
        f"%base {server.url}\n%header X-Team: a\n%openapi <<$AT>>/canned/api\n%independent cases\n"
    )
    project.write("s/t.txt", top + "".join(case("GET /echo", name=f"n{n}") for n in range(6)))
    outcome = cctr("s", "--min-coverage", "100", env={"AT": server.url})
    assert outcome.code == 0, outcome.text
    assert [sent["X-Team"] for path, sent, *_ in server.requests if "api" in path] == ["a"]


def test_a_url_that_redirects_is_not_followed(project, cctr, server):
    top = f"%base {server.url}\n%openapi {server.url}/status/302\n"
    project.write("s/t.txt", top + case("GET /login"))
    outcome = cctr("s")
    assert outcome.code == 1
    assert "could not be read: the server answers 302" in outcome.out
    assert server.visits["/echo"] == 0


def test_a_description_counts_though_all_its_cases_are_skipped(run):
    outcome = run(case("true") + case("GET /items/1", directives=["%skip"]), "--min-coverage", "1")
    assert outcome.code == 1
    assert "0 of 3 operations" in outcome.out


def test_coverage_is_replayed_and_merged(run, cctr):
    text = case("GET /items/1", name="read") + case("DELETE /items/1", name="delete")
    for name in ("read", "delete"):
        assert "1 of 3 operations" in run(text, "-p", name, "--events", f"{name}.jsonl").out
    assert "1 of 3 operations" in cctr("--replay", "read.jsonl").out
    verify = "s", "--verify", "read.jsonl", "--verify", "delete.jsonl", "--min-coverage"
    assert [cctr(*verify, share).code for share in ("66", "67")] == [0, 1]


@pytest.mark.parametrize("name", ["api.yaml", "item.yaml"])
def test_a_log_is_stale_once_a_file_of_the_description_has_changed(run, cctr, project, name):
    run(case("GET /items/1"), "--events", "log.jsonl")
    assert cctr("s", "--verify", "log.jsonl").code == 0
    project.write(f"s/{name}", (project / f"s/{name}").read_text() + "\ntype: array\n")
    assert cctr("s", "--verify", "log.jsonl").code == 1


def provider(replies):
    return case(replies, name="provider", directives=["%mock up", "%openapi api.yaml"])


@pytest.mark.parametrize(
    ("replies", "wrong"),
    [
        ('GET /v1/items/<<n>> -> 200\n{"id": "one"}', "is not of type integer"),
        ("GET /v1/items/1 -> 200\n\none", "the content type text/plain"),
        ("DELETE /v1/items/1 -> 200", "the status 200 is not among"),
        ("GET /v2/items/<<n>> -> 200", "no such operation"),
        ("GET /v1/things -> drop", "no such operation"),
    ],
)
def test_a_stale_reply_fails_though_nothing_asks_for_it(run, replies, wrong):
    outcome = run(provider(replies))
    assert outcome.code == 1
    assert wrong in outcome.out


@pytest.mark.parametrize(
    ("replies", "call", "code"),
    [
        ('GET /v1/items/<<n>> -> 200\n{"id": <<n>>}', "/v1/items/1", 0),
        ('GET /v1/items/<<n>> -> 200\n{"id": <<n>>}', "/v1/items/one", 1),
        ("POST /v1/<<kind>> -> 201", "/v1/items --json '{\"name\": 1}'", 0),
        ("POST /v1/items -> 201", "/v1/items --json {}", 1),
        ("POST /v1/items -> 503", "/v1/items --json {}", 1),
        ("POST /v1/items -> 400", "/v1/items --json {}", 0),
        ("DELETE /v1/items/1 -> drop", "/v1/items/1 -X DELETE", 0),
    ],
)
def test_what_a_mock_gets_and_gives_is_held_to_its_description(run, replies, call, code):
    outcome = run(provider(replies) + case(f"curl -s --noproxy '*' <<up.url>>{call} || true"))
    assert outcome.code == code, outcome.text
    assert ("that exchange breaks its description" in outcome.text) == bool(code)
    assert "1 of 3 operations" not in outcome.out


def test_a_run_without_these_directives_imports_none_of_their_libraries(project, server):
    project.write("s/t.txt", case(f"GET {server.url}/echo", "200", directives=["%http"]))
    libraries = {"aiohttp", "jsonschema", "yaml", "regress", "jsonpath_rfc9535"}
    script = f"import sys, cctr; assert cctr.run('s'); assert not {libraries} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=project.root, check=True)


KNOWN = """\
overlay: 1.0.0
info: {title: Known flaws, version: '1'}
actions:
  - target: $.paths['/items/{id}'].delete.responses
    update: {200: {description: gone too}}
"""
WITH = ["%openapi api.yaml with known.yaml"]
DRIFT = case("DELETE /items/bad", "200", directives=WITH)


def test_an_overlay_excuses_only_the_cases_that_name_it(run, project):
    project.write("s/known.yaml", KNOWN)
    outcome = run(DRIFT + case("DELETE /items/1", "204", name="plain"), "--strict")
    assert (outcome.code, "1 of 3 operations" in outcome.out) == (0, True), outcome.text
    assert run(DRIFT + case("DELETE /items/bad", "200", name="plain")).code == 1


def test_an_overlay_excuses_a_mock(run, project):
    project.write("s/known.yaml", KNOWN)
    text = case("DELETE /v1/items/1 -> 200", directives=["%mock up", *WITH])
    assert run(text, "--strict").code == 0


def test_the_name_of_a_description_may_have_the_word_with(run, project):
    project.write("s/api with items.yaml", API)
    project.write("s/known.yaml", KNOWN)
    assert run("%openapi api with items.yaml\n" + case("GET /items/1", "200")).code == 0
    text = '%openapi "api with items.yaml" with known.yaml\n' + case("DELETE /items/bad", "200")
    assert run(text).code == 0


def test_an_action_that_selects_nothing_is_a_warning(run, project):
    project.write("s/known.yaml", KNOWN + "  - target: $.paths.none\n    remove: true\n")
    assert run(DRIFT).code == 0
    outcome = run(DRIFT, "--strict")
    assert (outcome.code, outcome.text.count("selects nothing")) == (1, 1)
    assert "s/known.yaml:6" in outcome.text


@pytest.mark.parametrize("location", ["api.yaml", "<<shop.url>>/api.yaml"])
def test_what_is_no_overlay_is_an_error_though_no_request_needs_it(run, project, location):
    project.write("s/known.yaml", KNOWN.replace("update", "updte"))
    outcome = run(f"%openapi {location} with known.yaml\n" + case("true"))
    assert outcome.code == 1
    assert "s/known.yaml:5" in outcome.text
    assert "did you mean 'update'?" in outcome.text


@pytest.mark.parametrize(
    ("file", "text", "told"),
    [
        ("known.yaml", KNOWN, ""),
        ("known.yaml", KNOWN.replace("update", "updte"), "c/known.yaml:5:1: error: the overlay"),
        ("known.yaml", KNOWN.replace("delete", "put"), "c/known.yaml:4:1: warning: this action"),
        ("api.yaml", "[]", "c/t.txt:1:1: error: the description cannot be used"),
    ],
)
def test_check_reads_a_description_and_its_overlay(cctr, project, file, text, told):
    for name, content in {"api.yaml": API, "known.yaml": KNOWN, file: text}.items():
        project.write(f"c/{name}", content)
    project.write("c/t.txt", "%openapi api.yaml with known.yaml\n" + case("true"))
    outcome = cctr("c", "--check", "--strict")
    assert (outcome.code, len(outcome.out.splitlines())) == (bool(told), bool(told))
    assert outcome.out.startswith(told)


def test_a_log_is_stale_once_the_overlay_has_changed(run, cctr, project):
    project.write("s/known.yaml", KNOWN)
    run(DRIFT, "--events", "log.jsonl")
    assert cctr("s", "--verify", "log.jsonl").code == 0
    project.write("s/known.yaml", KNOWN.replace("200", "202"))
    assert cctr("s", "--verify", "log.jsonl").code == 1


def test_a_flaw_is_told_once_and_its_overlay_can_be_saved_as_it_is(run, project):
    cases = "".join(case("DELETE /items/bad", "200", name=f"n{n}") for n in range(5))
    cases += case("GET /logo.png", "200", name="logo")
    out = run(cases).out
    assert (out.count("is not among those described"), out.count("- target:")) == (1, 2)
    assert all(f"s/t: n{n}" in out for n in range(5))
    assert "# fails 5 cases" in out
    project.write("s/known.yaml", out.split("would excuse this:")[1].split("\n\n")[0])
    assert run(f"{WITH[0]}\n{cases}", "--strict").code == 0


def test_a_case_with_a_further_failure_is_shown_without_the_flaw(run):
    outcome = run(case("DELETE /items/bad", "200") + case("DELETE /items/bad", "204", name="b"))
    assert "✗ s/t: b" in outcome.out
    assert outcome.out.count("is not among those described") == 1


def test_no_action_is_offered_that_would_hold_a_secret(run, project):
    project.write("s/api.yaml", API.replace("$ref: item.yaml", "properties: {id: {enum: [1]}}"))
    assert "update: {enum: [soon]}" in run(case("GET /items/late", "200")).out
    outcome = run(case("GET /items/late", '200\n{"id": "<<key>>"}', directives=["%secret key"]))
    assert (outcome.code, "soon" in outcome.text, "update:" in outcome.text) == (1, False, False)


def test_no_action_is_offered_for_a_file_that_an_overlay_cannot_change(run, project):
    project.write("s/known.yaml", KNOWN)
    outcome = run(case("GET /items/bad", "200", directives=WITH))
    assert "an overlay changes only s/api.yaml" in outcome.out
    assert "target:" not in outcome.out


def test_what_is_not_checked_is_a_note_and_fails_no_strict_run(run, project):
    project.write("s/item.yaml", "properties: {id: {const: 2}}")
    outcome = run(case("GET /items/1", "200") + case("GET /items/1", "200", name="b"), "--strict")
    assert (outcome.code, outcome.text.count("id/const is not checked")) == (0, 1)
