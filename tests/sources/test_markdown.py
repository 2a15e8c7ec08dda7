"""The examples of a Markdown document, read, run and updated."""

import textwrap

import pytest
from harness import case

from cctr.model.plan import CaseInfo
from cctr.model.result import Revision
from cctr.sources.markdown import parse, revised
from cctr.syntax.decoding import decode


def fence(text, info="console", marker="```"):
    return f"{marker}{info}\n{text}\n{marker}\n"


def read(text):
    return parse(decode(text.encode(), "d.md"), "d.md")


def examples(text, notes=()):
    document = read(text)
    assert [(d.severity.value, d.code) for d in document.diagnostics] == [
        ("note", n) for n in notes
    ]
    return [
        (found.command, found.expected, *(item.arguments for item in found.directives))
        for found in document.cases
    ]


def said(text):
    return [
        f"{found.severity} {found.span.line}: {found.message}" for found in read(text).diagnostics
    ]


SESSION = "$ one \\\n> two\n  out\n\nmore\n[3]\n\n$ seq 9\n1\n..."
SAVED = {
    "clean": fence(SESSION),
    "windows": "\ufeff" + fence(SESSION).replace("\n", "\r\n"),
    "no last line end": fence(SESSION).rstrip(),
    "never closed": f"```console\n{SESSION}\n",
    "tildes": fence(SESSION, marker="~~~"),
    "longer": fence(SESSION, marker="`````"),
    "spaces": fence(SESSION + "  \n ", " Console  "),
    "attributes": fence(SESSION, 'console {linenos=true} data-title="x"'),
    "pandoc": fence(SESSION, "{.console}"),
    "front matter": "---\ntitle: Guide\n---\nGuide\n===\n" + fence(SESSION),
    "list": "10. Run:\n\n" + textwrap.indent(fence(SESSION), "    "),
    "list with tabs": "-\tRun:\n\n" + textwrap.indent(fence(SESSION), "\t"),
    "on the bullet": "- " + textwrap.indent(fence(SESSION), "  ").lstrip(),
    "quote": textwrap.indent(fence(SESSION), "> ", lambda _: True),
    "details": f"<details>\n\n{fence(SESSION)}\n</details>\n",
    "next prompt": fence(SESSION + "\n$"),
    "remark": fence("# as any user\n" + SESSION),
}


@pytest.mark.parametrize("style", SAVED)
def test_a_document_as_people_save_it(style):
    wanted = [("one \\\ntwo", "  out\n\nmore", "3"), ("seq 9", "1\n<<_: lines>>")]
    assert examples(SAVED[style], ["open-fence"] * (style == "never closed")) == wanted


def update(text, expected, *directives):
    line = read(text).cases[0].line
    revision = Revision(CaseInfo("s", "d.md", 0, line, "a"), expected, directives)
    return revised(text.encode(), "d.md", [revision]).decode()


@pytest.mark.parametrize("style", SAVED)
def test_an_update_changes_no_other_byte(style):
    assert update(SAVED[style], "  new\n\nmore") == SAVED[style].replace("  out", "  new")


def test_an_update_keeps_an_ellipsis_and_the_margin():
    text = "> ```console\r\n> $ a\r\n> ...\r\n> old\r\n> ```"
    assert update(text, "<<_: lines>>\nx\n\ny") == text.replace("old", "x\r\n>\r\n> y")


def test_an_update_quotes_output_that_would_read_as_a_sign():
    new = update(fence("$ a\nold"), '> a\n> b\n$ c\n...\n ```sh\n<<"---">>\n[1]\n[2]')
    quoted = '<<">">> a\n> b\n<<"$">> c\n<<"...">>\n <<"```">>sh\n---\n[1]\n<<"[2]">>'
    assert new == fence(f"$ a\n{quoted}")


@pytest.mark.parametrize(
    ("before", "expected", "directives", "after"),
    [
        (fence("$ a\nTODO\n$ b"), "no", ["%exit 2"], fence("$ a\nno\n[2]\n$ b")),
        (fence("$ a\nTODO"), "", ["%exit 1", "%silent"], fence("$ a\n[1]")),
        (
            textwrap.indent(fence(case("a", "TODO"), "cctr"), "  "),
            "",
            ["%silent"],
            textwrap.indent(fence(case("a", directives=["%silent"]), "cctr"), "  "),
        ),
        (case("a", "TODO"), "no", ["%exit 2"], case("a", "no", directives=["%exit 2"])),
    ],
)
def test_an_update_can_add_directives(before, expected, directives, after):
    assert update(before, expected, *directives) == after


def test_a_backslash_continues_a_command_and_output_may_begin_with_a_sign():
    text = fence("$ a \\\n  --b\n>c\n[256]\n$ cat <<E\n>\n> E\n$ d \\\\\nout")
    assert examples(text) == [
        ("a \\\n  --b", ">c\n[256]"),
        ("cat <<E\n\nE", ""),
        ("d \\\\", "out"),
    ]


def test_only_shown_fences_and_comments_say_nothing():
    shown = [
        fence("$ no", "sh"),
        fence(fence("<!-- cctr %skip -->\n$ no"), "markdown", "````"),
        f"<!--\n{fence('$ no')}-->\n",
        "Write `<!-- cctr %skip -->`. <!-- cctr is the runner -->\n",
        "<!-- cctr %skip -->\n" + fence("no", "text"),
    ]
    (found,) = read("\n".join([*shown, fence("$ yes")])).cases
    assert "skip" not in [directive.name for directive in found.inherited]
    assert examples("\n".join([*shown, fence("$ yes")])) == [("yes", "")]


RUNS = fence("$ true")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Prose\n", "error 1: this document has nothing to run"),
        (fence("$ a", 'console title="a.txt"'), "error 1: this document has nothing to run"),
        (RUNS + fence("% false"), "warning 5: this line is no command"),
        (RUNS + fence("# false"), "warning 5: this line is no command"),
        (RUNS + fence("\u200b$ false"), "error 5: the character U+200B ZERO WIDTH SPACE"),
        (fence("$ a\n$\u00a0false"), "error 3: the character U+00A0 NO-BREAK SPACE"),
        (RUNS + fence("$ false", "consle"), "warning 4: a 'consle' fence does not run"),
        (RUNS + fence("$ false", "\u200bconsole"), "error 4: the character U+200B"),
        (RUNS + "\u00a0" + fence("$ false"), "error 4: the character U+00A0"),
        (RUNS + fence("$ false", 'console title="Try it"'), "warning 4: with a title"),
        (RUNS + fence("%silent", "cctr"), "warning 4: this fence holds no case"),
        (RUNS + "\n" + textwrap.indent(RUNS, "    "), "warning 5: CommonMark sees no fence"),
        (RUNS + "```sh\n" + fence("$ a", marker="~~~"), "warning 5: this fence does not run"),
        (RUNS + "\u200e" + fence("a", 'text title="a"'), "error 4: the character U+200E"),
        (RUNS + "```text\n\u200b```\n", "error 5: the character U+200B"),
        (RUNS + fence("a", 'text titel="a"'), "warning 4: 'titel' does not make this"),
        (RUNS.replace("\n", "\r"), "error 1: a line ends in CR alone"),
        (RUNS + "<details>\n" + RUNS, "warning 5: CommonMark sees no fence"),
        (RUNS + "```sh\nls\n\n" + RUNS, "warning 7: this fence does not run, since the one at"),
        (RUNS + "<!-- cctr %silent -->\n", "warning 4: '%silent' governs nothing"),
        ("<!-- ctr %silent -->\n" + RUNS, "warning 1: this comment is passed over"),
        ("<!-- cctr silent -->\n" + RUNS, "error 1: stray text"),
        ("<!-- cctr\n%silent\n\u200b%json\n-->\n" + RUNS, "error 3: the character U+200B"),
        (fence("x", 'text title="../x"') + RUNS, "error 1: the title '../x' is not"),
        (fence("x", 'text title="/x"') + RUNS, "error 1: the title '/x' is not"),
        ("\n\n" + fence(case("a", where=["1 =="], expected="b"), "cctr"), "error 12:"),
    ],
)
def test_what_would_not_run_is_told(text, message):
    (found,) = said(text)
    assert found.startswith(message)


DOCUMENT = """\
```text title="in/a.txt"
one
```
```console
$ cd in; name=a.txt
$ echo first >&2; cat $name; false
first
one
[1]
```
```text title="in/a.txt"
two
```
Now <!-- cctr %output stdout --> it has changed:
```console
$ echo aside >&2; cat $name
<<word: word>>
```
<!-- cctr
%each
| n |
| 1 |
| 2 |
-->
```console
$ echo <<n>>
<<n>>
```
<!-- cctr %skip(costly) -->
```console
$ false
```
```cctr
%env WHO=me
===
a fresh shell
===
echo "${name:-none} $WHO" <<word>>
---
none me two
```
```cctr
===
the other fence's directives are gone
===
echo "${WHO:-nobody}"
---
nobody
```
"""


def test_a_document_runs_only_when_it_is_named(project, cctr):
    project.write("d/README.md", DOCUMENT)
    outcome = cctr("d/README.md", "--strict")
    assert outcome.code == 0, outcome.text
    assert "7/7 tests passed" in outcome.out
    assert cctr("d/README.md", "--check", "--strict").code == 0
    assert cctr("d/README.md:16", "--strict").code == 0
    assert cctr("d").code == 1


@pytest.mark.parametrize(
    ("right", "wrong", "line"), [("[1]\n", "", 6), ("[1]", "[2]", 6), ("none me", "none", 35)]
)
def test_a_wrong_example_fails_at_its_line(project, cctr, right, wrong, line):
    project.write("README.md", DOCUMENT.replace(right, wrong))
    outcome = cctr("README.md")
    assert outcome.code == 1
    assert f"README.md:{line}\n" in outcome.out


@pytest.mark.parametrize(("command", "is_open"), [
    ("cat <<EOF\n[db]\nEOF", True), ("cat <<-'END' >> f\n> a\nEND", True),
    ("cat <<A\n> A\n> cat <<B", True), ("cat <<EOF\n> it's <<b\n> EOF", False),
    ("echo '<<a' \"<<b\" $((1 << c)) <<<d # <<e", False), ("echo <<id>> <<a.b[0]>>", False),
])  # fmt: skip
def test_a_here_document_must_end_within_its_command(command, is_open):
    assert ["here-document" in found for found in said(fence(f"$ {command}"))] == [True] * is_open


@pytest.mark.parametrize("info", ["console,ignore", "console ignore", "{.console .ignore}"])
def test_a_fence_that_is_marked_ignore_does_not_run(run, info):
    text = f'```console name="ignore"\n$ true\n```\n\n```{info}\n$ false\n```\n'
    result = run({"d.md": text}, "d.md", strict=True)
    assert ([found.name for found in result.cases], result.ok) == (["true"], True)
