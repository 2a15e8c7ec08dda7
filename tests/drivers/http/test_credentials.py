"""Cookies and credentials are secret without anyone asking."""

from base64 import b64encode

import pytest
from harness import case

from cctr.syntax.credentials import credentials_in

BASIC = b64encode(b"ann:long-password").decode()


@pytest.mark.parametrize(
    ("header", "text", "secrets"),
    [
        ("Authorization", "Bearer 12345678", {"12345678"}),
        ("Authorization", "Bearer 1234567", set()),
        ("Authorization", "bare-credential", {"bare-credential"}),
        ("Proxy-Authorization", f"Basic {BASIC}", {BASIC, "long-password"}),
        ("X-API-Key", "12345678", {"12345678"}),
        ("PRIVATE-TOKEN", "12345678", {"12345678"}),
        (
            "Cookie",
            'a=short; b="12345678"; c=12345%2F678',
            {"12345678", "12345%2F678", "12345/678"},
        ),
        ("Set-Cookie", "a=12345678; Path=/some/long/path", {"12345678"}),
        ("Idempotency-Key", "12345678", set()),
        ("WWW-Authenticate", "Bearer realm=example", set()),
    ],
)
def test_what_counts_as_a_credential(header, text, secrets):
    assert {value for _, value in credentials_in([(header, text)])} == secrets


def test_no_report_shows_one(run, project, server):
    server.canned["c"] = 200, b"s3ssion-value", {"Set_Cookie": "id=s3ssion-value; Path=/"}
    address = server.url.replace("//", "//ann:<<$P>>@")
    reports = ["--events", "e", "--junit", "j", "--markdown", "m", "--html", "h", "--tap", "t"]
    outcome = run(
        case("GET <<$API>>/canned/c", where=["len(response) == 0"])
        + case("POST /a\n\n[<<$K>>]", "500", directives=["%header X-Api-Key: <<$K>>"])
        + case(f"GET {address}/a", "500"),
        *("-v", *reports),
        env={"K": "k3y'va\"lue", "P": "pa55word!"},
    )
    assert "0 passed, 3 failed" in outcome.out
    assert server.requests[2][1]["Authorization"] == f"Basic {b64encode(b'ann:pa55word!').decode()}"
    for text in [outcome.text, *((project / name).read_text() for name in reports[1::2])]:
        assert not [part for part in ("s3ssion", "k3y", "pa55word") if part in text]
