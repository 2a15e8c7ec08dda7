"""No text crashes the parser, and no slip of one line quietly takes a check away."""

import re

from harness import case
from hypothesis import example, given
from hypothesis import strategies as st
from inprocess import cases_of, planned
from running import examples

from cctr.directives.registry import REGISTRY
from cctr.report.wording import excerpt

FORMS = [form for entry in REGISTRY.values() for form in entry.forms]
LINES = [
    *("===", "---", "====", "----", " ===", "=== ", "", " ", "where", "# why", "name", "\r"),
    *("* n == 1", "* n ==", "*", "<<n>>", "{{ n: int }}", "<<=n.a[m]>>", "| n |", "| 1 | 2 |", "|"),
    *("%", "%each", "%exit <<n>>", "%grid n by m: n", "GET http://localhost/", '{"a": <<n>>}'),
]
PIECES = [
    *("n", "m", "1", "1.5", '"a"', '"', "/a/", "/", "\\", "(", ")", "[", "]", "{", "}", ",", ":"),
    *(".", "==", "<", "-", "^", "not", "and", "forall", "in", "matches", "len", "conforms", "if:"),
    *("<<", ">>", "{{", "}}", "<<n>>", "<<$A>>", "=", "$", "optional", "json", "1s", "within", " "),
]
LARK_WORDS = re.compile(r"\$END|__ANON|Token|OPEN_|CLOSE_|_FENCE|terminal|Unexpected")

soup = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
directives = st.one_of(
    st.sampled_from(FORMS + LINES[-9:]),
    st.builds("%{} {}".format, st.sampled_from([*REGISTRY]), soup),
)
line_soup = st.lists(st.sampled_from(LINES + FORMS) | st.text(max_size=4), max_size=16).map(
    "\n".join
)
odd_cases = st.builds(
    case, soup, soup, directives=st.lists(directives, max_size=4), where=st.lists(soup, max_size=1)
)
odd_files = st.builds(
    lambda top, cases: "\n".join([*top, case("run", "<<n>>"), *cases]),
    st.lists(directives, max_size=2),
    st.lists(odd_cases, max_size=2),
)


def assert_cases_or_diagnostics(content, beside=None):
    cases, diagnostics = planned(content, beside)
    assert cases or diagnostics
    # A diagnostic may quote the author, who may have written such a word.
    written = set(LARK_WORDS.findall(str(content)))
    for found in diagnostics:
        assert found.message and found.span.line >= 1
        assert set(LARK_WORDS.findall(" ".join([found.message, *excerpt(found)]))) <= written


@examples(250, 2500)
@given(line_soup | odd_files | st.binary(max_size=20))
@example("$END")
def test_any_text_parses_or_gives_a_diagnostic(content):
    assert_cases_or_diagnostics(content)


@examples(150, 1500)
@given(st.text(',;\t|"\r\n nm1', max_size=30))
def test_any_csv_file_gives_rows_or_a_diagnostic(content):
    assert_cases_or_diagnostics(case("<<n>> <<m>>", directives=["%each p.csv"]), {"p.csv": content})


valid_cases = st.builds(
    case,
    st.sampled_from(["run", "run\nmore"]),
    st.sampled_from(["", "text", "<<n>>", "\n<<n>>\ntext"]),
    directives=st.lists(st.sampled_from(["%skip", "%xfail(bug)", "# why", ""]), max_size=2),
    where=st.lists(st.sampled_from(["1 == 1", "true"]), max_size=2),
)
valid_files = st.builds(
    lambda top, cases, gap: top + "".join(text.rstrip("\n") + gap for text in cases),
    st.sampled_from(["", "A title\n", "%platform unix\n\n"]),
    st.lists(valid_cases, min_size=1, max_size=3),
    st.sampled_from(["\n", "\n\n"]),
)


def slips(line):
    """What one line may become: none, two, or one with a character lost, added or changed."""
    yield from ([], [line, line])
    for at in {0, len(line) // 2, max(len(line) - 1, 0)}:
        before, after = line[:at], line[at:]
        for typo in (after[1:], after[:1] + after, f"x{after[1:]}", f" {after}", f"{after}x"):
            yield [before + typo]


def counts(cases):
    return len(cases), sum(len(found.text.constraints) for found in cases)


@examples(8, 50)
@given(valid_files)
def test_a_slip_of_one_line_never_silently_loses_a_case_or_a_constraint(text):
    lines, (cases, constraints) = text.split("\n"), counts(cases_of(text))
    for number, line in enumerate(lines):
        for slip in slips(line):
            found, diagnostics = planned("\n".join([*lines[:number], *slip, *lines[number + 1 :]]))
            deleted = line.startswith("*") and not slip
            if not diagnostics:
                assert counts(found)[0] == cases, (number, slip)
                assert counts(found)[1] >= constraints - deleted, (number, slip)
