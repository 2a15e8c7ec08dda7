import pytest


def statuses(mock, *targets):
    return [mock.client.get(target).status_code for target in targets]


def test_replies_are_given_in_turn_and_the_last_repeats(mocking):
    mock = mocking("GET /a -> 503\nGET /b -> 204\nGET /a -> 200")
    assert statuses(mock, "/a", "/b", "/a?x=1", "/a") == [503, 204, 200, 200]


def test_each_captured_value_has_its_own_turns(mocking):
    mock = mocking("GET /jobs/<<id>> -> 202\nGET /jobs/<<job>> -> 200")
    assert statuses(mock, "/jobs/1", "/jobs/2", "/jobs/1") == [202, 202, 200]


def test_the_most_concrete_line_is_taken(mocking):
    mock = mocking(
        "GET /a/<<id>> -> 200\nGET /a/x -> 201\nGET /a/x?p=<<p>> -> 202\nGET /a/x?p=1&q=a+b -> 203"
    )
    targets = "/a/y", "/a/x", "/a/x?p=2", "/a/x?q=a%20b&p=1", "/a/x?p=1&q=c"
    assert statuses(mock, *targets) == [200, 201, 202, 203, 201]
    assert mock.complaints() == []


@pytest.mark.parametrize("target", ["/a", "/a/", "/a/1/2", "/q", "/q?p=2", "/q?p=1&r=1"])
def test_a_request_that_no_line_matches_is_complained_of_once(mocking, target):
    mock = mocking("GET /a/<<id>> -> 200\nGET /q?p=1 -> 200\nPOST /a -> 200")
    assert statuses(mock, target, target) == [501, 501]
    ((message, hint),) = mock.complaints()
    assert message == f"the mock 'pay' got GET {target}, which no line matches"
    assert hint.startswith("the nearest is ")
    assert mock.complaints() == []


def test_a_captured_value_stays_data(mocking):
    mock = mocking(
        'GET /a/<<id>> -> 200\n{"text": "<<id>>", "bare": <<id>>, "as is": "<<"<<id>>">>"}'
    )
    odd = mock.client.get("/a/x%22%2F%5C%20é")
    assert odd.json() == {"text": 'x"/\\ é', "bare": 'x"/\\ é', "as is": "<<id>>"}
    assert odd.headers["content-type"] == "application/json"
    assert mock.client.get("/a/7").json()["bare"] == 7


def test_a_captured_line_break_makes_no_header(mocking):
    mock = mocking("GET /a/<<id>> -> 302\nLocation: /b/<<id>>")
    assert mock.client.get("/a/1").headers["location"] == "/b/1"
    assert statuses(mock, "/a/1%0d%0aX:%20y") == [500]
    assert "holds a line break" in mock.complaints()[0][0]
