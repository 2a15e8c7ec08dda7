"""Event streams, WebSockets and `%until`."""

import json

import pytest
from harness import case, eventually
from running import assert_passes, failure, verdicts

EVENTS = "GET <<$API>>/events"
BRIEF = "%timeout 500ms"


def socket(server, *messages):
    return f"GET ws://127.0.0.1:{server.server_port}/socket\n\n" + "\n".join(messages)


def test_until_stops_at_the_end_of_its_event(run):
    where = [
        "len(response.events) == 2",
        'response.events[1] == {"event": "done", "id": "1", "json": {"n": 1},'
        ' "data": "{\\"n\\": 1}"}',
    ]
    until = ["%until /event: <<$KIND>>/"]
    assert_passes(run(case(EVENTS, "200", directives=until, where=where), env={"KIND": "done"}), 1)


def test_until_stops_any_body_at_the_end_of_its_line(run):
    request = case("GET <<$API>>/flood", "200\ny", directives=["%until /y/"])
    assert_passes(run(request), 1)


def test_an_endless_stream_is_read_only_if_something_checks_it(run, server):
    outcome = run(
        case(EVENTS, "200", name="status")
        + case(EVENTS, name="head", where=['response.headers["content-type"] contains "event"'])
        + case(socket(server, "hello"), "101", name="socket")
        + case(socket(server), name="blank")
        + case(EVENTS, "200", name="events", directives=[BRIEF], where=["response.events == []"])
        + case(EVENTS, "200", name="whole", directives=[BRIEF], where=["len(response) > 0"])
        + case(EVENTS, "200", name="silent", directives=[BRIEF, "%silent"])
    )
    passed = [name for name, verdict in verdicts(outcome).items() if verdict == "passed"]
    assert passed == ["status", "head", "socket", "blank"]
    assert "%until" in failure(outcome, "events")
    eventually(lambda: server.messages == ["hello"])


def test_a_stream_that_does_not_match_fails_and_shows_what_came(run, server):
    until = "%until /never/"
    table = {
        "late": (EVENTS, "200", [BRIEF, until], "event: late"),
        "ended": ("GET <<$API>>/status/200", "200", [until], "some"),
        "closed": (socket(server, "hello", "bye"), "101", [until], "code 1000 as asked"),
    }
    outcome = run("".join(case(c, e, name=n, directives=d) for n, (c, e, d, _) in table.items()))
    assert verdicts(outcome) == dict.fromkeys(table, "failed")
    for name, (*_, shown) in table.items():
        assert "before %until /never/ matched" in failure(outcome, name)
        assert shown in failure(outcome, name)


def test_each_line_is_a_message_and_a_value_stays_in_its_own(run, server):
    request = socket(server, "<<$V>>", "", '{"v": "<<$V>>"}', "<<$J>>", "bye")
    block = '101\na"\\nb\n{"v": "a\\"\\nb"}\n[ 1 ]'
    where = ['response.messages[0].text == env("V")', 'response.messages[1].json.v == env("V")']
    outcome = run(case(request, block, where=where), env={"V": 'a"\nb', "J": "[\n  1\n]\n"})
    assert_passes(outcome, 1)
    assert server.messages == ['a"\nb', '{"v": "a\\"\\nb"}', "[\n  1\n]\n", "bye"]


def test_a_websocket_has_the_headers_and_cookies_and_answers_a_ping(run, server):
    until = ["%until /ponged/"]
    outcome = run(
        case("GET <<$API>>/login")
        + case(socket(server, "ping"), "101\nponged", directives=until)
        + case("GET <<$API>>/socket\nUpgrade: websocket\n\nping", "101\nponged", directives=until),
        top=["%header X-Team: blue"],
    )
    assert_passes(outcome, 3)
    sent = [(headers["X-Team"], headers["Cookie"]) for _, headers, *_ in server.requests[1:]]
    assert sent == [("blue", "session=s1")] * 2


def test_many_messages_are_sent_while_their_answers_come(run, server):
    request = socket(server, *["<<$V>>"] * 100, "bye")
    where = ["len(response.messages) == 100"]
    assert_passes(run(case(request, "101", where=where), env={"V": "x" * 100_000}), 1)


def test_a_refused_handshake_is_an_ordinary_response(run, server):
    address = f"GET ws://127.0.0.1:{server.server_port}"
    outcome = run(
        case(f"{address}/status/403\n\nhello", "403\nsome\nbody", directives=["%until /x/"])
        + case(f"{address}/status/403", "101", name="refused")
        + case(f"{address}/a", name="ignored")
    )
    assert verdicts(outcome) == {"a": "passed", "refused": "failed", "ignored": "failed"}
    assert "403 Forbidden" in failure(outcome, "refused")
    assert "did not open a WebSocket" in failure(outcome, "ignored")


def test_a_faulty_or_endless_message_fails(run, server):
    where = ["response.messages == []"]
    cases = [
        case(socket(server, word), "101", name=word, where=where) for word in ("garble", "flood")
    ]
    outcome = run("".join(cases), "--max-output", "1M")
    assert "a frame is not valid" in failure(outcome, "garble")
    assert "limit of 1 MiB" in failure(outcome, "flood")


def test_a_charset_that_makes_no_text_is_passed_over(run, server):
    server.canned["c"] = 200, "é".encode(), {"Content_Type": "text/plain; charset=base64"}
    assert_passes(run(case("GET <<$API>>/canned/c", "200\né")), 1)


def test_a_pattern_is_shown_without_its_values(run):
    until = ["%secret V", "%until /<<$V>>/"]
    outcome = run(case("GET /a", directives=until), env={"V": "pass.word-1"})
    assert "before %until /<<$V>>/ matched" in failure(outcome, "a")


@pytest.mark.parametrize(
    ("order", "code", "is_fault"),
    [
        ("bye", 1000, 0),
        ("close 1001", 1001, 0),
        ("close 1011", 1011, 1),
        ("close 4000", 4000, 1),
        ("drop", 1006, 1),
    ],
)
def test_a_faulty_closing_fails_unless_the_case_reads_it(run, server, order, code, is_fault):
    request, reason = socket(server, "hi", order), "" if order == "drop" else "as asked"
    read = [f'response.close == {{"code": {code}, "reason": "{reason}"}}']
    outcome = run(
        case(request, "101\nhi", name="unread")
        + case(request, "101\nhi", name="read", where=read)
        + case(request, "101\nhi", name="after the match", directives=["%until /hi/"])
        + case(request, "101", name="status only") * (order != "drop")
    )
    red = [name for name, verdict in verdicts(outcome).items() if verdict != "passed"]
    assert red == ["unread", "status only"][: 1 if order == "drop" else 2] * is_fault
    assert ("check response.close.code" in outcome.out) == is_fault


@pytest.mark.parametrize(
    ("headers", "fault"),
    [
        ({"Upgrade": "WebSocket", "Connection": "keep-alive, upgrade"}, None),
        ({"Sec_WebSocket_Protocol": "v2"}, None),
        ({"Upgrade": "h2c"}, "Upgrade"),
        ({"Connection": "keep-alive"}, "Connection"),
        ({"Sec_WebSocket_Accept": "x"}, "Sec-WebSocket-Accept"),
        ({"Sec_WebSocket_Protocol": "v3"}, "Sec-WebSocket-Protocol"),
        ({"Sec_WebSocket_Protocol": "v1, v2"}, "Sec-WebSocket-Protocol"),
        ({"Sec_WebSocket_Extensions": "permessage-deflate"}, "Sec-WebSocket-Extensions"),
    ],
)
def test_the_handshake_is_checked(run, server, headers, fault):
    server.canned["c"] = headers
    request = "GET <<$API>>/socket/c\nUpgrade: websocket\nSec-WebSocket-Protocol: v1, v2\n\nbye"
    outcome = run(case(request, "101"))
    assert f"a wrong {fault}" in failure(outcome, "a") if fault else outcome.code == 0


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        ("event: a\n\nid: 1\n\n: c\n\nretry: 5\n\ndata: x\n\n", [["message", "1", "x"]]),
        ("data\n\ndata\ndata\n\ndata:", [["message", "", ""], ["message", "", "\n"]]),
        (
            "\ufeffevent:a\rdata:  é\u2028\r\rid:\0\r\ndata: b\r\n\r\n",
            [["a", "", " é\u2028"], ["message", "", "b"]],
        ),
        ("data: unfinished\n", []),
    ],
)
def test_events_are_those_that_a_browser_dispatches(run, server, stream, events):
    server.canned["c"] = 200, stream.encode(), {"Content_Type": "text/event-stream; charset=latin1"}
    where = ['[[e.event, e.id, e.data] for e in response.events] == json(env("EVENTS"))']
    outcome = run(case("GET <<$API>>/canned/c", where=where), env={"EVENTS": json.dumps(events)})
    assert_passes(outcome, 1)


def test_a_link_may_hold_any_character(run, server):
    link = '</a?q=x==y;z,w>; title="1, <b>; rel=no"; REL = "next  Last"; rel=no, <../p>;rel=prev'
    server.canned["c"] = 200, b"", {"Link": link}
    far = f"{server.url}/a?q=x==y;z,w"
    links = json.dumps({"next": far, "last": far, "prev": f"{server.url}/p"})
    assert_passes(run(case("GET <<$API>>/canned/c", where=[f"response.links == {links}"])), 1)


def test_a_range_is_asked_for_and_read_as_it_is_stored(run, server):
    headers = {"Content_Encoding": "gzip", "Content_Range": "bytes 0-1/30"}
    server.canned["c"] = 206, b"\x1f\x8b", headers
    request = "GET <<$API>>/canned/c\nRange: bytes=0-1"
    assert_passes(run(case(request, "206", where=["response.size == 2"])), 1)
    assert server.requests[0][1]["Accept-Encoding"] == "identity"
