"""Whatever a command prints, the updated case passes and the rest of its file is untouched."""

import json

from harness import Project, case
from hypothesis import assume, given
from hypothesis import strategies as st
from inprocess import PATH, cases_of, edited
from running import examples

from cctr.authoring.update.revise import revise
from cctr.check.context import Context
from cctr.check.verdict import judge
from cctr.drivers.output import clean
from cctr.model.observation import Observation
from cctr.model.plan import Binding

PIECES = [
    *("\n", "\n", "\n", "===", "---", "=", "-", "where", "* ", " ", "\t", "\r", "\u00a0", "\u2028"),
    *("<<", ">>", "<", "{{", "}}", "{", '"', "\\", "id", "=id", "x: int", "/", "<<id>>", "\ufeff"),
]
CONTEXT = Context({"id": Binding("7")}, {}, str)
OLD = "@old@"

texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)
printed = texts.map(str.encode) | st.binary(max_size=8)
documents = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
styles = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([1, 2]),
)


def corpus(block, style, command="run", directives=()):
    encoding, line_end, width = style
    text = (
        case("echo 7", "<<id>>")
        + case(command, block, directives=directives, where=["id == 7"])
        + case("echo after", "after")
    )
    text = text.replace("===", "===" * width).replace("---", "---" * width)
    return text.replace("\n", line_end).encode(encoding)


def assert_only_the_block_changed(before, after, block=OLD):
    head, tail = before.split(block.encode())
    assert after.startswith(head) and after.endswith(tail)


def updated(before, output):
    old, seen = cases_of(before)[1], Observation(output, 0)
    block = revise(old, seen, judge(old, seen, CONTEXT), CONTEXT, str)
    after = edited(before, PATH, {old.info.line: block.expected})
    _, new, _ = cases_of(after)
    judgement = judge(new, seen, CONTEXT)
    assert (judgement.misses, judgement.warnings, new.warnings) == ((), (), ())
    assert judge(new, Observation(f"{output}x", 0), CONTEXT).misses
    return after, judgement.captures


@examples(200, 2000)
@given(printed, styles)
def test_any_output(data, style):
    output = clean(data).rstrip("\n")
    assume(output.strip())
    before = corpus(OLD, style)
    after, captures = updated(before, output)
    assert_only_the_block_changed(before, after)
    assert captures == {}


@examples(60, 600)
@given(printed, printed, styles)
def test_a_line_with_a_placeholder_is_kept_in_any_output(above, below, style):
    output = f"{clean(above)}\ntook 5 s\n{clean(below)}".rstrip("\n")
    after, captures = updated(corpus(f"took <<n: int>> s\n{OLD}", style), output)
    assert (after.count(b"took <<n: int>> s"), captures["n"].text) == (1, "5")


@examples(60, 600)
@given(documents, styles)
def test_any_json(document, style):
    before = corpus(f'"{OLD}"', style, directives=["%json"])
    assert_only_the_block_changed(before, updated(before, json.dumps(document))[0], f'"{OLD}"')


@examples(2, 10)
@given(printed, styles)
def test_any_output_through_the_command(tmp_path_factory, data, style):
    project = Project(tmp_path_factory.mktemp("update"))
    project.write("output", b"new" + data)
    before = corpus(OLD, style, 'cat "$HERE/output"')
    assert project.corpus(before, "-u").code == 1
    assert_only_the_block_changed(before, (project / "s/t.txt").read_bytes())
    assert project.run("s", "--strict").code == 0
