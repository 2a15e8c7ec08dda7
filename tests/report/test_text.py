"""A user's text changes no report's structure, and reads back as it was."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from report import readers
from report.runs import saying, text_of

from cctr.report.wording import printable

SYNTAX = [
    *"\n\r\t\0\x1b\x85\u2028\ud800\udcff\uffff#%,:|\\`\"'<>&*_[]$@ ",
    *("]]>", "<!--", "</pre>", "<script>", "</title>", "&amp;", "```", "~~~", "\n```\n", "\\|"),
    *(
        "# SKIP",
        "# TODO",
        "\nok 9",
        "\nBail out!",
        "\n  ...",
        "\n::error::",
        "::",
        "%0A",
        "{{ x }}",
    ),
]
PIECES = st.one_of(st.sampled_from(SYNTAX), st.characters())
TEXTS = st.lists(PIECES, max_size=8).map(lambda pieces: f"x{''.join(pieces)}x")
HOSTILE = f"x{''.join(SYNTAX)}x"
PLAIN = saying("x")


def for_any_text(examples=60):
    seeded = settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    return lambda test: seeded(example(HOSTILE)(given(TEXTS)(test)))


def on_one_line(text):
    return printable(text).replace("\n", " ")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\tb\nü 😀", "a\tb\nü 😀"),
        ("\0\r\x1b\x7f\x85", r"\x00\x0d\x1b\x7f\x85"),
        (b"\xff".decode(errors="surrogateescape"), r"\xff"),
        ("\ud800\uffff\u2028\u202e", r"\ud800\uffff\u2028\u202e"),
    ],
)
def test_what_no_file_can_hold_is_spelled_out(text, shown):
    assert printable(text) == shown


@for_any_text()
def test_junit(text):
    root = readers.junit(text_of("junit", saying(text)))
    plain = readers.junit(text_of("junit", PLAIN))
    assert [element.tag for element in root.iter()] == [element.tag for element in plain.iter()]
    failed = root.find(".//testcase[failure]")
    assert failed.get("name") == on_one_line(text)
    assert failed.findtext("system-out") == printable(text)


def test_output_cannot_attach_a_file_to_junit():
    assert "[[ATTACHMENT|" not in "".join(
        readers.junit(text_of("junit", saying("[[ATTACHMENT|.env]]"))).itertext()
    )


@for_any_text()
def test_tap(text):
    points = readers.tap(text_of("tap", saying(text)))
    assert [(point.ok, point.directive) for point in points] == [
        (False, ""),
        (False, ""),
        (True, ""),
        (True, "SKIP"),
        (False, ""),
    ]
    assert points[2].description == on_one_line(f"{text}/t: {text}")


@for_any_text()
def test_annotations(text):
    found = readers.annotations(text_of("github", saying(text)))
    assert [item["level"] for item in found] == ["error", "error", "error", "warning", "notice"]
    assert (found[1]["line"], found[2]["message"]) == ("7", printable(text))
    assert found[1]["file"] == on_one_line(text)


@for_any_text()
def test_markdown(text):
    summary = readers.markdown(text_of("markdown", saying(text)).encode().decode())
    assert summary.tags == readers.markdown(text_of("markdown", PLAIN)).tags
    assert on_one_line(text) in summary.texts["code"]


def test_markdown_fences_stay_within_what_github_counts():
    summary = text_of("markdown", saying("`" * 290))
    assert "`" * 255 not in summary
    assert readers.markdown(summary).tags == readers.markdown(text_of("markdown", PLAIN)).tags


@for_any_text(examples=15)
def test_the_page(text):
    page = readers.Elements(text_of("html", saying(text)).encode().decode())
    # A message of several lines gets a row of its own.
    plain = readers.Elements(text_of("html", saying(re.sub(".", "x", text))))
    assert page.tags == plain.tags
    assert [name for name, _ in page.attributes] == [name for name, _ in plain.attributes]
    assert printable(text) in page.texts["pre"]
