"""Each form of a secret is hidden, however the text around it is cut."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from leaks import FORMS, SECRETS, assert_unreadable
from running import examples

from cctr.engine.case.stream import LineStream
from cctr.process.control import Alarm
from cctr.redact import Redactor, StreamRedactor

AROUND = st.text(" .\n", max_size=9)


def redactor_of(*values):
    redactor = Redactor()
    for value in values:
        redactor.add("S", value)
    return redactor


def pieces(data, text):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@examples(quick=150, soak=2000)
@given(SECRETS, st.sampled_from(list(FORMS)), AROUND, AROUND, st.data())
def test_a_secret_is_hidden_whole_streamed_or_in_pieces(secret, form, before, after, data):
    redactor, written = redactor_of(secret), FORMS[form](secret)
    text = f"{before}{written}{after}"
    whole = redactor.hide(text)
    assert "[secret S]" in whole
    assert whole.count("\n") == text.count("\n")
    assert redactor.hide(whole) == whole
    assert_unreadable(whole)

    sent = []
    stream = LineStream(redactor, sent.append, Alarm(), hold=False)
    for piece in pieces(data, text.encode()):
        stream.feed(0, piece)
    stream.finish(is_cut=False, release=True)
    assert_unreadable("\n".join(sent))
    assert "\n".join(sent).count("\n") == text.removesuffix("\n").count("\n")

    sieve, margin = StreamRedactor(redactor), "." * redactor.reach
    copied = "".join(map(sieve.feed, pieces(data, text + margin))) + sieve.finish()
    assert re.sub(r"(\[secret S\])+", r"\1", copied) == re.sub(
        r"(\[secret S\])+", r"\1", whole + margin
    )


@pytest.mark.parametrize("length", range(2, 40, 2))
def test_an_excerpt_shows_no_part_of_a_secret(length):
    secret = "QWZXJVKYQZ"
    shown = redactor_of(secret).excerpt(f"..{secret}.{secret}..{secret}.", length)
    assert not set(shown.replace("[secret S]", "")) & set(secret)


def test_a_text_that_was_cut_off_does_not_end_in_half_a_secret():
    redactor = redactor_of("sw0rdf1sh-77")
    assert redactor.excerpt("a sw0rdf1s", 99, is_cut=True) == "a [secret S]"
    assert redactor.excerpt("a sw", 99, is_cut=True) == "a sw"


@pytest.mark.parametrize(
    ("values", "text", "hidden"),
    [
        (["abcdefgh", "efghijkl"], "<abcdefghijkl>", "<[secret S]>"),
        (["secret"], "a secret", "a [secret S]"),
        (["hunter22\n"], "hunter22\nnext", "[secret S]\nnext"),
        (["-----\nline one of it\nline two of it"], "> line two of it", "> [secret S]"),
        (
            ['{"user": "me", "password": "hunter22"}'],
            "me password hunter22",
            "me password [secret S]",
        ),
        (["caf\udce9-1234"], "caf\\xe9-1234", "[secret S]"),
        (["", " \n"], "a \n", "a \n"),
    ],
)
def test_particular_values(values, text, hidden):
    redactor = redactor_of(*values)
    assert redactor.hide(redactor.hide(text)) == hidden


def test_which_variables_are_secret_undeclared():
    redactor = Redactor()
    names = ["A_TOKEN", "SECRET", "DBPASSWORD", "api_key", "MONKEY", "TOKEN_URL"]
    values = {name: f"value-{number}." for number, name in enumerate(names)}
    redactor.add_environment(values | {"B_TOKEN": "1234567", "PIN": "987"}, ["PIN"])
    shown = redactor.hide(" ".join([*values.values(), "1234567", "987"]))
    masks = " ".join(f"[secret {name}]" for name in names[:4])
    assert shown == f"{masks} value-4. value-5. 1234567 [secret PIN]"


@pytest.mark.parametrize(
    "text",
    [
        "open ses\x1b[01;31m\x1b[Kam\x1b[m\x1b[Ke-42",
        r"open ses\x1b[01;31mam\x1b[me-42",
        "open\nsesame-42",
        "open ses\\x0d\n   ame-42",
    ],
    ids=["colour", "colour spelt out", "wrapped at a space", "wrapped and indented"],
)
def test_a_secret_with_something_inside_it(text):
    hidden = redactor_of("open sesame-42").hide(f"<{text}>")
    assert hidden.replace("[secret S]\n", "") == "<[secret S]>"


def test_a_short_secret_may_be_split_by_colour_but_not_by_lines():
    text = "1\n2\n3\n4 \x1b[1m12\x1b[m34"
    assert redactor_of("1234").hide(text) == "1\n2\n3\n4 \x1b[1m[secret S]"


def test_each_of_many_secrets_is_found():
    values = [f"password-{number:04}" for number in range(300)] + ["9z"]
    redactor = redactor_of(*values)
    assert redactor.hide(" ".join(values)) == " ".join(["[secret S]"] * 301)
    assert redactor.hide("password-0300 password-\n0007") == "password-0300 [secret S]\n[secret S]"
    assert redactor.excerpt("a password-02", 99, is_cut=True) == "a [secret S]"
