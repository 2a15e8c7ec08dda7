import pytest
from harness import case
from inprocess import cases_of, said

from cctr.model.document import source_of


def mock(replies):
    return case("echo 1", "<<known>>") + case(replies, directives=["%mock pay"])


def test_where_headers_and_bodies_begin_and_end():
    text = "POST /a -> 503\nPOST /a -> 201\nA: b\n\n\n one\n\ntwo -> 2\n\nGET /b -> 200\n[1]\n\n"
    replies = cases_of(mock(text))[-1].parsed
    assert [(r.line, len(r.headers), source_of(r.body)) for r in replies] == [
        (0, 0, ""),
        (1, 1, " one\n\ntwo -> 2"),
        (9, 0, "[1]"),
    ]


def test_only_a_name_that_nothing_defines_is_a_capture():
    (reply,) = cases_of(mock("GET /<<known>>/<<id>>?p=<<page>> -> 200"))[-1].parsed
    assert reply.captures == {"id", "page"}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("GET /b => 200", "does not begin a reply"),
        ("get /b -> 200", "does not begin a reply"),
        ("GET /b 200", "does not begin a reply"),
        ("GET /b", "does not begin a reply"),
        ("GET b -> 200", "does not begin a reply"),
        ("\u200bGET /b -> 200", "does not begin a reply"),
        ("GET /b -> 200 OK", "does not begin a reply"),
        ("GET /b -> 2000", "'2000' is not a status"),
        ("GET /b -> dorp", "'dorp' is not a status"),
        ("GET /b -> 200 after soon", "'soon' is not a duration"),
        ("GET /b -> drop\n{}", "takes no headers and no body"),
        ("GET /<<n>> -> <<n>>", "nothing defines <<n>>"),
        ('{"id": "<<id>>"}', "nothing defines <<id>>"),
    ],
)
def test_a_slip_does_not_become_the_body_of_the_reply_above(second, message):
    (error,) = said(mock(f"GET /a -> 200\n\n{second}"))
    assert error.startswith(f"14:{second.index('<<') + 1 if 'defines' in message else 1}: ")
    assert message in error


def test_text_after_the_first_line_must_be_a_header():
    assert said(mock("GET /a -> 200\nhello"))[0].startswith("13:1: this is not a header")
