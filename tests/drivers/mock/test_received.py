import json

import pytest

from cctr.check.expressions.values import parse_json, show
from cctr.drivers.mock import received


def test_the_fields_of_a_request(mocking):
    mock = mocking("POST /<<name>> -> 204")
    mock.client.post("/a%20b?x=1&y=2&y=3&z", content=b'{"n": 1.10}', headers={"X-Name": "v"})
    (request,) = parse_json(mock.value())["requests"]
    assert request.pop("headers")["x-name"] == "v"
    assert show(request.pop("json")) == '{"n": 1.10}'
    query = {"x": "1", "y": ["2", "3"], "z": ""}
    assert request == {"method": "POST", "path": "/a b", "query": query, "text": '{"n": 1.10}'}


@pytest.mark.parametrize(
    "body", [b"", b"\xff", b"NaN", b'1, "url": 2', b"[" * 99 + b"]" * 99, b"[" * 9999], ids=range(6)
)
def test_no_body_spoils_the_list(mocking, body):
    mock = mocking("POST /a -> 204")
    mock.client.post("/a", content=body)
    assert parse_json(mock.value())["requests"][0]["json"] is None


@pytest.mark.parametrize(("limit", "value"), [("KEPT_REQUESTS", 2), ("KEPT_BYTES", 2500)])
def test_past_its_limit_it_still_answers_and_fails_the_run(mocking, monkeypatch, limit, value):
    monkeypatch.setattr(received, limit, value)
    mock = mocking("POST /a -> 204")
    assert [mock.client.post("/a", content=b"x" * 1000).status_code for _ in range(4)] == [204] * 4
    assert len(json.loads(mock.value())["requests"]) == 2
    ((message, _),) = mock.complaints()
    assert "got more than it keeps" in message
