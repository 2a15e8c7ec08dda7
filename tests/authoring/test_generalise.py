"""The block that --record writes for two outputs."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cctr.authoring.recording import Occasion, generalise
from cctr.check.context import Context
from cctr.check.expressions.bindings import resolve
from cctr.check.matching.matcher import match
from cctr.model.source import Span
from cctr.syntax.block import parse_block

TODAY = Occasion("tool --since 2031/03/09", [date(2031, 3, 9)])
UUID = "0b1c2d3e-1111-4222-8333-44445555666"


def accepts(block, output):
    parts, problems = parse_block(block, Span("t.txt", 1), (), ())
    assert not problems
    return match(resolve(parts, Context({}, {}, str)), output) is not None


@pytest.mark.parametrize(
    ("first", "second", "block", "later"),
    [
        ("same 1.5\n\n x", "same 1.5\n\n x", "same 1.5\n\n x", "same 1.5\n\n x"),
        ("pid=101 up", "pid=102 up", "pid={{ pid: number }} up", "pid=9 up"),
        ("port 81.", "port 82.", "port {{ port: number }}.", "port 1000."),
        ("created 5", "created 6", "created {{ n: number }}", "created -7.5"),
        ("took 0.11s", "took 0.12s", "took {{ duration: number }}s", "took 12s"),
        ("took 0.11s", "took 0.11s", "took {{ duration: number }}s", "took 2.50s"),
        ("in 999ms", "in 1.2s", "in {{ duration: word }}", "in 3m"),
        ("expires in 30s", "expires in 30s", "expires in 30s", "expires in 30s"),
        (f"{UUID}a", f"{UUID}b", "{{ uuid: /[0-9a-f-]{36}/ }}", f"f{UUID}"),
        ('{"id": "cl_a1"}', '{"id": "cl_a2"}', '{"id": "{{ id: word }}"}', '{"id": "zz"}'),
        ("key a+b/c==", "key a+b/d==", "key {{ key: word }}", "key /+xy"),
        ("/tmp/a1/f", "/tmp/a2/f", "{{ path: word }}", "/var/tmp/b/f"),
        ("http://h:81/x", "http://h:82/x", "http://h:{{ h: number }}/x", "http://h:9/x"),
        ("at 10:00:01", "at 10:00:02", "at {{ time: word }}", "at 23:59:59"),
        ("2030-01-02T10:00:01Z", "2030-01-02T10:00:02Z", "{{ time: word }}", "2040-11-12T00:00Z"),
        ("on 2031-03-09", "on 2031-03-09", "on {{ time: word }}", "on 2031-03-10"),
        ("on 2031/03/09", "on 2031/03/09", "on 2031/03/09", "on 2031/03/09"),
        ("on 2020-03-09", "on 2020-03-09", "on 2020-03-09", "on 2020-03-09"),
        ("   81 x", "   82 x", "{{ _padding: / */ }}{{ n: number }} x", "  100 x"),
        ("say: a b, ok", "say: c, ok", "say: {{ say: line }}, ok", "say: d e f, ok"),
        ("a\nb\nz", "a\nz", "a\n{{ lines: optional string }}\nz", "a\nc\nz"),
        ("a\nb\nc\nz", "a\nd\nz", "a\n{{ lines: string }}\nz", "a\n1\n2\n3\nz"),
        ("1 2 3", "4 5 6", "{{ n: number }} {{ n_2: number }} {{ n_3: number }}", "7 8 9"),
        ("type: 1", "type: 2", "type: {{ n: number }}", "type: 3"),
        ("taken: 1", "taken: 2", "taken: {{ taken_2: number }}", "taken: 3"),
        ("{{ x }} 1", "{{ x }} 2", '<<"{{ x }}">> {{ n: number }}', "{{ x }} 3"),
        ("  ", "  ", '<<"  ">>', "  "),
    ],
)
def test_what_varies_becomes_a_placeholder_as_a_whole(first, second, block, later):
    assert generalise(first, second, ["taken"], TODAY) == block
    assert all(accepts(block, output) for output in (first, second, later))


@pytest.mark.parametrize(
    ("form", "later"),
    [
        ("Sun Mar  9 10:00:0{} UTC 2031", "Mon Dec 22 23:59:59 CEST 2042"),
        ("Sun 09 Mar 2031 10:00:0{} AM UTC", "Mon 22 Dec 2042 11:59:59 PM CET"),
        ("Sun, 09 Mar 2031 10:00:0{} +0000", "Mon, 22 Dec 2042 23:59:59 -0500"),
        ("[09/Mar/2031:10:00:0{} +0000] GET", "[22/Dec/2042:23:59:59 +0100] GET"),
        ("2031-03-09 10:00:0{},123 INFO up", "2042-12-22 23:59:59,7 INFO up"),
        ("4096 Mar  9 10:00 file", "4096 Dec 22 23:59 file"),
    ],
)
def test_a_time_with_spaces_matches_on_any_later_day(form, later):
    block = generalise(form.format(1), form.format(2), [], TODAY)
    assert block.count("{{") == 1
    assert accepts(block, later)
    assert not accepts(block, "error: something went wrong")


PIECES = [*'a1 -.:/="{}<>\\\t\n', "\n", "  ", "---", "===", "{{ a }}", "<<b>>", "0.5s", "1:00:00"]
OUTPUTS = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda parts: "".join(parts).rstrip())


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(OUTPUTS, OUTPUTS, OUTPUTS, OUTPUTS)
def test_the_block_matches_both_outputs(head, one, other, tail):
    first, second = head + one + tail, head + other + tail
    block = generalise(first, second, [], TODAY)
    assert accepts(block, first)
    assert accepts(block, second)
