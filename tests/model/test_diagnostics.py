"""Every diagnostic has a range and a code, and the edit that its hint spells out mends it."""

import ast
import inspect
import re

import pytest
from harness import ROOT, case

from cctr.model import source
from cctr.plan.build import build_plan
from cctr.plan.drafts import Drafts
from cctr.plan.slips.linting import lint

TOKEN = case("echo 1", "<<token>>", name="login")
TREES = {path: ast.parse(path.read_text()) for path in sorted((ROOT / "cctr").rglob("*.py"))}


def calls(*names):
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names:
                yield f"{path.relative_to(ROOT)}:{node.lineno}", node


def test_no_diagnostic_can_be_made_without_a_code():
    for make in (source.parse_error, source.warning, source.note, source.Invalid):
        assert inspect.signature(make).parameters["code"].default is inspect.Parameter.empty
    codes = [
        (place, code.value)
        for place, call in calls("parse_error", "warning", "note", "Invalid", "unknown_word")
        for code in [word.value for word in call.keywords if word.arg == "code"] or call.args[:1]
        if isinstance(code, ast.Constant)
    ]
    assert len(codes) > 100
    assert [pair for pair in codes if not re.fullmatch(r"[a-z]+(-[a-z]+)*", pair[1])] == []


def test_no_span_is_made_with_a_start_and_no_end():
    """A span is a file, a line, or a stretch that `part` or `rest` has measured."""
    assert [
        place
        for place, call in calls("Span")
        if len(call.args) in (3, 4) and not any(isinstance(word, ast.Starred) for word in call.args)
    ] == []


def found_in(text, path="s/t.txt"):
    return lint(build_plan([path], Drafts({path: text.encode()})))


def offsets(text, span):
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    start = starts[span.line - 1] + span.column - 1
    end = starts[span.end_line - 1] + span.end_column - 1 if span.end_line else None
    return start, text.index("\n", start) if end is None else end


def in_a_list(text):
    """The same cases in a fence that a quotation and a list indent."""
    lines = f"```cctr\n{text}```".split("\n")
    return "> - item\n>\n" + "".join(f">   {line}\n" for line in lines)


MENDED = [
    (case("true", directives=["%tiemout 1s"]), "unknown-directive", "%tiemout"),
    (case("true", directives=["%platform linux, macs"]), "unknown-word", "macs"),
    (case("true", directives=["timeout 1s"]), "stray-text", "timeout 1s"),
    (TOKEN + case("true", directives=["%env T=é<<tokn>>"]), "undefined-name", "tokn"),
    (TOKEN + case("true\necho 😀 <<tokn>>"), "unknown-reference", "<<tokn>>"),
    (TOKEN + case("true", "a\n😀 <<=tokn>>"), "undefined-name", "tokn"),
    (TOKEN + case("true", directives=["%defer echo <<tokn>>"]), "undefined-name", "tokn"),
    (TOKEN + case("true", directives=["%let b = 1 + tokn"]), "undefined-name", "tokn"),
    (TOKEN + case("true", where=["1 < tokn"]), "undefined-name", "tokn"),
    (TOKEN + case("true", where=["token == pear"]), "undefined-name", "pear"),
    (TOKEN + case("true", where=["lenn(token) > 0"]), "unknown-function", "lenn"),
    (case("true", where=["let _n = 1"]), "bad-expression", "_n"),
    (TOKEN + case("true", where=["token = 1"]), "bad-expression", "="),
    (TOKEN + case("true", where=["token>0&&token<9"]), "bad-expression", "&&"),
    (TOKEN + case("true", where=["<<token>> > 0"]), "bad-expression", "<<token>>"),
    (TOKEN + case("true", where=["token == /^a/"]), "regex-as-text", "/^a/"),
    (TOKEN + case("echo {{ token }}"), "braces-in-command", "{{ token }}"),
    (case("echo 1", "x <<int: itn>>"), "unknown-type", "<<int: itn>>"),
    (case("echo 1", "<<n>>\n---\n* n > 0"), "no-where", "* n > 0"),
    (case("echo 1", "<<n>>\n---\nwher"), "stray-text", "wher"),
    (case("echo 1", "<<n>>\nwhere\n* n > 0"), "where-in-block", "where"),
    (case("echo 1", "1\n\n# Boundaries") + TOKEN, "comment-in-block", "# Boundaries"),
    (TOKEN + case("echo 2", "2").replace("===", "===="), "delimiter-length", "===="),
    (case("true", directives=["\uff05silent"]), "look-alike", "\uff05"),
    (TOKEN + case("true", where=["token == 'a'"]), "bad-expression", "'a'"),
    (TOKEN + case("true", where=["!(token == 1)"]), "bad-expression", "!"),
    (
        TOKEN + case("echo <<a>>", directives=["%each", "| a |", "| <<tokn>> |"]),
        "unknown-reference",
        "<<tokn>>",
    ),
    (
        case("echo 1", "<<Total>>", directives=["%each", "| total |", "| 1 |"]),
        "unknown-column",
        "%each",
    ),
    (case("true", "TODO", directives=["%skip"]), "todo", "TODO"),
]


@pytest.mark.parametrize(("text", "code", "covered"), MENDED)
@pytest.mark.parametrize("path", ["s/t.txt", "s/t.md"])
def test_the_range_is_exact_and_the_edit_mends(text, code, covered, path):
    text = in_a_list(text) if path.endswith(".md") else text
    (found,) = found_in(text, path)
    assert (found.code, text[slice(*offsets(text, found.span))]) == (code, covered)
    span, new = found.fixes[0]
    start, end = offsets(text, span)
    mended = text[:start] + new + text[end:]
    assert found_in(mended, path) == []
    assert path.endswith(".txt") or all(line[0] == ">" for line in mended.splitlines())


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        (
            "```console\n$ echo 1\n<<token>>\n$ echo \\\n  <<=tokn>> \\\n> <<=tokn>>\n```\n",
            "<<=tokn>>",
        ),
        ("Text <!-- cctr %tiemout 1s -->\n\n```console\n$ true\n```\n", "%tiemout"),
        ("  <!-- cctr\n  %timeout\n  -->\n```console\n$ true\n```\n", "%timeout"),
    ],
)
def test_ranges_behind_prompts_and_in_comments(text, covered):
    spans = [found.span for found in found_in(text, "s/t.md")]
    assert {text[slice(*offsets(text, span))] for span in spans} == {covered}


def test_a_comment_that_lacks_the_word_cctr_gets_it():
    text = "  <!-- %skip -->\n```console\n$ true\n```\n"
    ((span, new),) = found_in(text, "s/t.md")[0].fixes
    start, end = offsets(text, span)
    assert text[:start] + new + text[end:] == text.replace("%", "cctr %")


def test_a_failing_case_names_the_line_that_was_not_meant_as_output(project, cctr):
    project.write("s/t.txt", TOKEN + case("echo 1", "1\n\n# Boundaries") + case("true", name="b"))
    project.write("s/u.txt", case("echo 1", "1") + case("true").replace("===", "===="))
    said = cctr("s").text
    assert "s/t.txt:15:1: this line looks like a comment" in said
    assert "s/u.txt:8:1: this header is expected output" in said
