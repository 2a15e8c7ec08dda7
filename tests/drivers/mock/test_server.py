import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from harness import eventually

from cctr.drivers.mock import server


def connect(mock):
    return socket.create_connection(("127.0.0.1", httpx.URL(mock.url).port), timeout=30)


def requests(mock):
    return json.loads(mock.value())["requests"]


def test_callers_that_wait_hold_up_neither_others_nor_the_end(mocking):
    mock = mocking("GET /slow -> 200 after 1h\nGET /quick -> 204")
    waiting = [connect(mock) for _ in range(100)]
    for connection in waiting:
        connection.sendall(b"GET /slow HTTP/1.1\r\nHost: x\r\n\r\n")
    eventually(lambda: len(requests(mock)) == 100)
    assert mock.client.get("/quick").status_code == 204
    mock.stop()
    for connection in waiting:
        with connection:
            assert connection.recv(100) == b""
    assert mock.complaints() == []


def test_callers_at_once_each_get_one_turn(mocking):
    mock = mocking("\n".join(f"GET /a -> {status}" for status in range(400, 440)))
    with ThreadPoolExecutor(8) as pool:
        given = pool.map(lambda _: mock.client.get("/a").status_code, range(40))
    assert sorted(given) == list(range(400, 440))


def test_a_connection_is_kept_alive(mocking):
    mock = mocking("GET /a -> 200\n\nhello\nHEAD /a -> 200\n\nhello\nPUT /a -> 204")
    answers = [mock.client.request(method, "/a") for method in ("GET", "HEAD", "PUT", "GET")]
    assert [answer.text for answer in answers] == ["hello", "", "", "hello"]
    assert len({id(answer.extensions["network_stream"]) for answer in answers}) == 1


def test_a_reply_is_delayed(mocking):
    mock, started = mocking("GET /a -> 200 after 100ms"), time.monotonic()
    assert mock.client.get("/a").status_code == 200
    assert time.monotonic() - started >= 0.1


def test_drop_closes_the_connection(mocking):
    mock = mocking("GET /a -> drop\nGET /a -> 200")
    with pytest.raises(httpx.RemoteProtocolError):
        mock.client.get("/a")
    assert mock.client.get("/a").status_code == 200
    assert mock.logged() == "GET /a -> drop\nGET /a -> 200"
    assert mock.complaints() == []


def test_chunked_packed_and_announced_bodies_are_read(mocking):
    mock = mocking("POST /a -> 204")
    mock.client.post("/a", content=iter([b"in ", b"chunks"]))
    mock.client.post("/a", content=gzip.compress(b"packed"), headers={"Content-Encoding": "gzip"})
    with connect(mock) as connection:
        connection.sendall(
            b"POST /a HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"late")
        assert connection.recv(100).startswith(b"HTTP/1.1 204")
    assert [request["text"] for request in requests(mock)] == ["in chunks", "packed", "late"]


def test_what_is_not_http_is_complained_of(mocking, capfd):
    mock = mocking("GET /a -> 200")
    with connect(mock) as connection:
        connection.sendall(b"\x16\x03\x01 hello\r\n\r\n")
        connection.recv(100)
    assert mock.complaints() == [
        ("the mock 'pay' got something that is not a plain HTTP request", "")
    ]
    assert capfd.readouterr().err == ""


def test_a_body_has_a_limit(mocking, monkeypatch):
    monkeypatch.setattr(server, "BODY_BYTES", 10)
    mock = mocking("POST /a -> 204")
    assert mock.client.post("/a", content=b"x" * 11).status_code == 413
    assert "past the limit of 10 bytes" in mock.complaints()[0][0]


def test_a_target_may_hold_unencoded_letters(mocking):
    mock = mocking("GET /caf%C3%A9?q=é -> 204")
    with connect(mock) as connection:
        connection.sendall("GET /café?q=é HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 204")
    assert [(each["path"], each["query"]) for each in requests(mock)] == [("/café", {"q": "é"})]


def test_a_caller_that_speaks_tls_is_refused_at_once(mocking):
    mock = mocking("GET /a -> 200")
    with pytest.raises(httpx.ConnectError):
        mock.client.get(mock.url.replace("http", "https"))
    assert "not a plain HTTP request" in mock.complaints()[0][0]


@pytest.mark.parametrize(("method", "body"), [("GET", "hello"), ("GET", ""), ("HEAD", "hello")])
def test_pasted_framing_headers_leave_the_reply_whole(mocking, method, body):
    mock = mocking(f"{method} /a -> 200\nTransfer-Encoding: chunked\nContent-Length: 9\n\n{body}")
    answers = [mock.client.request(method, "/a").text for _ in range(2)]
    assert answers == [body * (method == "GET")] * 2


@pytest.mark.parametrize(
    ("kind", "content"),
    [("text/event-stream", "data: é\n\n".encode()), ("text/plain; charset=latin1", b"data: \xe9")],
)
def test_a_body_is_written_as_its_type_demands(mocking, kind, content):
    mock = mocking(f"GET /a -> 200\nContent-Type: {kind}\n\ndata: é\n")
    assert mock.client.get("/a").content == content
