"""A secret in pieces is hidden, and what it shares with ordinary text is not."""

import pytest

from cctr.redact import Redactor

TOKEN = "Zq8hunter2Xy77abcdefghij"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVP7mB92K27"


def hidden(secret, text):
    redactor = Redactor()
    redactor.add_environment({"S": secret}, ["S"])
    once = redactor.hide(text)
    assert redactor.hide(once) == once
    return once.replace("[secret S]", "#")


@pytest.mark.parametrize("secret", [TOKEN, "correcthorsebattery"])
def test_a_secret_wrapped_anywhere_between_line_numbers(secret):
    for cut in range(1, len(secret)):
        assert hidden(secret, f"  1 <{secret[:cut]}\n  1 {secret[cut:]}>") == "  1 <#\n#>"


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        (TOKEN, "P> Zq8hunter2Xy77abc ddefghij", "P> #"),
        (TOKEN, "│Zq8hunte│\n│r2Xy77ab│\n│cdefghij│", "│#\n#\n#│"),
        (TOKEN, "key Zq8hunter2X>", "key #>"),
        (TOKEN, "r2Xy77ab", "#"),
        (JWT, f"{JWT[:41]}other", f"{JWT[:41]}other"),
        (JWT, JWT[:-5], "#"),
        ("https://me:a8Kd92mQx7@db2host1.test/app", "https://db2host1.test/app", None),
        ("https://me:a8Kd92mQx7@db2host1.test/app", "me a8Kd92mQx7", "me #"),
        ("production-password-1", "production-password-2 of 1", None),
    ],
)
def test_parts(secret, text, shown):
    assert hidden(secret, text) == (shown or text)


def test_an_id_inside_a_cookie_is_no_secret():
    redactor = Redactor()
    redactor.add("session", "550e8400e29b:9f86d081884c")
    assert redactor.hide("user 550e8400e29b") == "user 550e8400e29b"
