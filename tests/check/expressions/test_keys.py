"""A test that misses a key by its case alone does not pass in silence."""

import pytest
from inprocess import answered, failures, judged

from cctr.model.plan import Binding

SEEN = answered(200, '{"id": 1, "refs": ["ID"]}', {"cache-control": "no-store", "x-id": "1"})
MOCK = {"pay": '{"requests": [{"headers": {"x-key": "1"}}]}'}


def options(*where):
    return {"directives": ["%http"], "where": where, "earlier": MOCK}


@pytest.mark.parametrize(
    "constraint",
    [
        'response.headers not contains "Cache-Control"',
        'not (response["headers"] contains "Cache-Control")',
        '(response.headers contains "X-Id") == false',
        'keys(response.headers) not contains "Cache-Control"',
        'name != "X-Id" forall name in keys(response.headers)',
        'name not startswith "X-" forall name in keys(response.headers)',
        "name not matches /^X-/ forall name in keys(response.headers)",
        '["X-Id"] not contains name forall name in keys(response.headers)',
        'response.headers not contains name forall name in ["Server", "X-Id"]',
        'sent.headers not contains "X-Key" forall sent in pay.requests',
    ],
)
def test_a_header_that_is_there_fails_its_denial(constraint):
    (found,) = failures("200\n<<_>>", SEEN, **options(constraint))
    assert "in lower case" in " ".join([found.message, *found.details])


@pytest.mark.parametrize(
    ("where", "kinds"),
    [
        (['response.json not contains "ID"'], ["key-case"]),
        (['keys(response.json) not contains "Id"'], ["key-case"]),
        (['response.json not contains "ID"', 'response.json contains "id"'], []),
        (["response.json not contains ref forall ref in response.json.refs"], []),
        (['response.json contains "ID" or true', 'response.json.refs not contains "id"'], []),
        (['response.headers not contains "Server"'], []),
        (['name != "Server" forall name in keys(response.headers)'], []),
    ],
)
def test_any_other_key_draws_a_warning_unless_the_case_knows_of_it(where, kinds):
    judgement = judged("200\n<<_>>", SEEN, **options(*where))
    assert (judgement.misses, [found.kind for found in judgement.warnings]) == ((), kinds)


def test_the_warning_names_the_key_that_is_there():
    (found,) = judged("200\n<<_>>", SEEN, **options('response.json not contains "ID"')).warnings
    assert found.message == 'the key "id" is there, and differs from this one in case alone'
    assert found.hint == 'if that is meant, also check that the object contains "id"'


@pytest.mark.parametrize(
    ("where", "kinds"),
    [
        (["response.json not contains cell"], ["key-case"]),
        (["response.json not contains captured"], []),
        (['response.json not contains "ID"', "response.json.id == 1"], []),
    ],
)
def test_a_key_that_the_author_wrote_is_doubted_and_one_from_the_output_is_not(where, kinds):
    earlier = {"cell": Binding("ID", constant=True), "captured": "ID"}
    judgement = judged("200\n<<_>>", SEEN, **options(*where) | {"earlier": earlier})
    assert (judgement.misses, [found.kind for found in judgement.warnings]) == ((), kinds)
