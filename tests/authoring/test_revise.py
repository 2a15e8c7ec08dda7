"""The block that `-u` writes for an output, and the cases that it leaves alone."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from inprocess import answered, judged, situation
from running import examples

from cctr.authoring.update.revise import revise
from cctr.check.verdict import judge
from cctr.model.observation import Cause, Observation, Refused


def revision(block, seen, *directives, hide=str, **options):
    case, observation, context = situation(
        block, seen, directives=directives, earlier={"id": "7"}, **options
    )
    context = context._replace(environment={"CCTR_WORK_DIR": "/tmp/w1", "HOME": "/home/a"})
    return revise(case, observation, judge(case, observation, context), context, hide)


def revised(*args, **options):
    return revision(*args, **options).expected


@pytest.mark.parametrize(("block", "output", "wanted"), [
    ("old", "\nnew \n\ta", "\nnew \n\ta"),
    ("old\ntook {{ n: int }}s\nid <<=id>>", "a\nb\ntook 5s\nid 7",
     "a\nb\ntook {{ n: int }}s\nid <<=id>>"),
    ("<<j: json array>>\nold", "[\n1\n]\nnew", "<<j: json array>>\nnew"),
    ("a\n<<x: optional int>>\nold", "a\nnew", "a\n<<x: optional int>>\nnew"),
    ("old", "---\n=== \n-----\n ---\nwhere", '<<"---">>\n<<"=== ">>\n-----\n ---\n<<"where">>'),
    ("old", "a {{ x }} <<id>> {{ a.b }}", 'a <<"{{ x }}">> <<"<<id>>">> {{ a.b }}'),
    ("old", '<<"a">>', '<<"<<\\"a\\">>">>'),
    ("old", "a\n ", 'a\n<<" ">>'),
    ("a <<_: int>> s\nb <<_: int>> s\nold", "new\na 1 ms\nb 2 ms",
     "new\na <<_: int>> ms\nb <<_: int>> ms"),
    ("got <<=id>> once", "got 7 {{ x }}", 'got <<=id>> <<"{{ x }}">>'),
    ("old", "/tmp/w1/a:/tmp/w1 /home/a", "<<=$CCTR_WORK_DIR>>/a:<<=$CCTR_WORK_DIR>> /home/a"),
    ("in <<=$CCTR_WORK_DIR>>", "nowhere", "nowhere"),
    ("old\n<<_: lines>>", "new\n1\n2", "new\n<<_: lines>>"),
    ("<<_: lines>>\nold", "1\n2\nnew", "<<_: lines>>\nnew"),
    ("<<_: lines>>\n2 files\n<<_: lines>>", "a\n3 files\nb\nc",
     "<<_: lines>>\n3 files\n<<_: lines>>"),
    ("# old\n%d done", "# quite new\n3 done", "# quite new\n3 done"),
    ("<<id2>>\ngone", "a1b2", "<<id2>>"),
    ("in <<=$HOME>>", "at /home/a", "at <<=$HOME>>"),
])  # fmt: skip
def test_text(block, output, wanted):
    assert revised(block, output) == wanted


def test_a_status_that_is_stated_is_recorded():
    assert revised("old", Observation("new", 3), "%exit 3") == "new"


def test_http_keeps_the_shape_of_its_block():
    assert revised("200", answered(201, "body"), "%http") == "201"
    assert revised("200\nold", answered(200, "new"), "%http") == "200\nnew"
    assert revised("<<s>>\n[1]", answered(200, "[2]"), "%http", "%json") == "<<s>>\n[2]"
    assert revised("200", answered(201, "[2]"), "%http", "%json") == "201"


@pytest.mark.parametrize(("directive", "block", "output", "wanted"), [
    ("%json", '{"b": <<b>>, "a": "c<<=id>>", "x": 1}', '{"c":[1.50],"a":"c7","b":2}',
     '{"b": <<b>>, "a": "c<<=id>>", "c": [1.50]}'),
    ("%json", '{\n"a": 1}', '{"a":[{},"<<x>>"]}',
     '{\n  "a": [\n    {},\n    "<\\u003cx>>"\n  ]\n}'),
    ("%json", '[0, {"n": <<n: int>>}, "a <<t: int>> s"]', '[{"n":1},"b 2 s","/tmp/w1/x"]',
     '[{"n": <<n: int>>}, "b <<t: int>> s", "<<=$CCTR_WORK_DIR>>/x"]'),
    ("%json", '{"k<<=id>>": 1, "o": <<o: optional>>}', '{"k7":2}',
     '{"k<<=id>>": 2, "o": <<o: optional>>}'),
    ("%json subset", '{"a": 1, "b": {}}', '{"a":2,"b":{"c":1},"d":3}', '{"a": 2, "b": {}}'),
])  # fmt: skip
def test_json(directive, block, output, wanted):
    assert revised(block, output, directive) == wanted


def test_in_any_order_the_lines_that_match_stay_where_they_are():
    block, output = "c\ngone\n<<n: int>> s\na <<m: int>> s", "a 2 ms\nnew\n1 s\nc\nlast"
    assert revised(block, output, "%unordered") == "c\na <<m: int>> ms\n<<n: int>> s\nnew\nlast"
    assert revised("2 files\n<<_: lines>>", "a\n3 files", "%unordered") == "3 files\n<<_: lines>>"
    assert revised("200\nb\na", answered(201, "a\nb"), "%http", "%unordered") == "201\nb\na"
    block, output = '[{"k": 2, "v": <<v>>, "x": 1}, 1, 3]', '[4, 1, {"k": 2, "v": 0, "x": 2}]'
    assert revised(block, output, "%json", "%unordered") == '[{"k": 2, "v": <<v>>, "x": 2}, 1, 4]'


@pytest.mark.parametrize(("seen", "directives", "block", "added"), [
    (Observation("a", 0), [], "a", ()),
    (Observation("no", 2), [], "no", ("%exit 2",)),
    (Observation("no", 2), ["%exit nonzero"], "no", ()),
    (Observation("", 0), [], "", ("%silent",)),
    (Observation("", 1), [], "", ("%exit 1", "%silent")),
    (Observation('{"a":1}', 0), ["%json"], '{"a": 1}', ()),
    (answered(404, "gone"), ["%http"], "404\ngone", ()),
    (answered(200, "[1]"), ["%http", "%json"], "200\n[1]", ()),
    (answered(204), ["%http", "%json"], "204", ()),
])  # fmt: skip
def test_todo_is_replaced_with_all_that_the_case_needs(seen, directives, block, added):
    found = revision("TODO", seen, *directives)
    assert (found.expected, found.directives) == (block, added)


NOT_TEXT = "it did not fail on its text alone"


@pytest.mark.parametrize(("block", "seen", "directives", "reason"), [
    ("id <<n: int>>", "id none", [], "the capture <<n: int>> would be lost"),
    ("id <<=id>>", "id 8", [], "the reference <<=id>> would be lost"),
    ("old", Observation("new", None, Cause.TIMEOUT, "slow"), [], NOT_TEXT),
    ("old", Observation("new", None, Cause.SIGNAL, "killed"), [], NOT_TEXT),
    ("old", Observation("new", 127), ["%exit any"], NOT_TEXT),
    ("old", Observation("new", 0), ["%exit 1"], NOT_TEXT),
    ("old", Observation("new", 3), [], "the command exited 3, and no %exit says that it should"),
    ("<<_: lines>>\nok\n<<_: lines>>", "a\nb", [], "a line is gone"),
    ("<<_: lines>>\nok", "a\nb", ["%unordered"], "a line is gone"),
    ("a\n<<_: optional>>\n0 errors", "a\nFATAL", [], "a line is gone"),
    ("a\n<<_: optional>>\n0 errors", "a\nFATAL", ["%unordered"], "a line is gone"),
    ("a\n<<_>>\n0 errors", "a\nFATAL", [], "a line is gone"),
    ("<<_: lines>>\n0 errors", "a\n2 errors\nbye", [], "a line is gone"),
    ("hi\n%exit 0", "hi", [], "'%exit 0' looks like a directive"),
    ("hi\n\n# the next case", "ho", [], "'# the next case' looks like a comment"),
    ("# v1\n# the next case", "# v2", [], "'# the next case' looks like a comment"),
    ('<<"a\\nb">>', "a", ["%unordered"], "only some lines of a value"),
    ("TODO", Observation("1", 141), [], "141 means that a pipe was closed early"),
    ("old", Observation("1", 141), [], "141 means that a pipe was closed early"),
    ("TODO", Observation("no", 127), [], "a command was not found"),
    ("TODO", Observation("no", 2), ["%exit 1"],
     f"{NOT_TEXT}; if its exit status is right, first write %exit 2"),
    ("TODO", Observation("", None, Cause.TIMEOUT, "slow"), [], NOT_TEXT),
    ("TODO", "", ["%each", "| a |", "| 1 |"], "there is no output"),
    ("TODO", answered(500), ["%http"], "the server answered with an error"),
    ("<<_: int>>\n<<_: int>>", "1", [], "the capture <<_: int>> would be lost"),
    ("old", " \n ", [], "there is no output, and a blank block would check none"),
    ("", "new", ["%silent"], "it expects no output"),
    ("old", "new", ["%each", "| a |", "| 1 |"], "the text that differs is not a cell's"),
    ("old", "new", ["%service a"], "it is a service"),
    ("old\nwhere\n* true", "new", [], "its block may hold constraints that lack their '---'"),
    ("old\n====\nb\n====\nrun\n----", "new", [], "its block may hold a case"),
    ("200", answered(503), ["%http"], "the server answered with an error"),
    ("200\nold", answered(200), ["%http"], "there is no body"),
    ("[1]", "oops", ["%json"], "the output is not JSON"),
    ('{"a": 1}', '{"b": 1}', ["%json subset"], "a key is gone"),
    ('{"a": <<a>>}', '{"b": 1}', ["%json"], "the capture <<a>> would be lost"),
])  # fmt: skip
def test_a_case_is_left_alone(block, seen, directives, reason):
    with pytest.raises(Refused) as refused:
        revised(block, seen, *directives)
    assert str(refused.value).startswith(reason)


def test_a_case_whose_constraint_would_fail_is_left_alone():
    with pytest.raises(Refused, match="it would still fail: constraint 'n > 5' not satisfied"):
        revised("<<n: int>>\nold", "1\nnew", where=["n > 5"])


@pytest.mark.parametrize(
    ("block", "output", "directives"),
    [("old", "a {{ x }}b", []), ("old", 'a "{{ x }}b<<"', []), ("[1]", '["{{ x }}b"]', ["%json"])],
)
def test_a_secret_is_never_written_however_it_would_be_quoted(block, output, directives):
    with pytest.raises(Refused, match="the output holds a secret"):
        revised(block, output, *directives, hide=lambda text: text.replace("{{ x }}b", "#"))


@pytest.mark.parametrize("output", ["/t/cctr-4caa71\n7e5dc0/work", "in cctr-4ca…"])
def test_no_part_of_a_temporary_path_is_written(output):
    case, observation, context = situation("old", output)
    context = context._replace(environment={"CCTR_WORK_DIR": "/t/cctr-4caa717e5dc0/work"})
    with pytest.raises(Refused, match="a part of a temporary path"):
        revise(case, observation, judge(case, observation, context), context, str)


# Lines of a block, each with lines of output that it matches.
OPEN_LINES = [
    ("<<_: lines>>", []), ("<<_: lines>>", ["one", "two"]), ("<<_: optional>>", []),
    ("<<_: optional>>", ["perhaps"]), ("<<_>>", ["some text"]), ("<<_: int>>", ["5"]),
    ("id <<_>>", ["id 7"]), ("plain", ["plain"]),
]  # fmt: skip
CHANGES = [
    ("0 errors", "FATAL"), ("0 errors", "0 errors FATAL"), ("took <<_>> ms", "took 3 ms, FATAL"),
    ("took <<_>> ms", "took 3 FATAL s"), ("took <<_>> ms", "took 3 ms FATAL x"),
]  # fmt: skip
open_lines = st.lists(st.sampled_from(OPEN_LINES), max_size=3)


@examples(300, 5000)
@given(open_lines, st.sampled_from(CHANGES), open_lines, st.sampled_from([[], ["%unordered"]]))
def test_what_changed_is_still_checked_after_an_update(above, change, below, directives):
    rows = [*above, (change[0], [change[1]]), *below]
    block = "\n".join(row for row, _ in rows)
    output = "\n".join(line for _, lines in rows for line in lines)
    try:
        new = revised(block, output, *directives)
    except Refused:
        assume(False)
    assert judged(new, output.replace("FATAL", "other"), directives=directives).misses, new
