"""Where `%until` stops a stream, however the stream comes in pieces."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from running import examples

from cctr.drivers.http.reading import EVENT_END, LINE_END, Until


def stop(pattern, stream, end=LINE_END, size=1):
    until = Until(regex.compile(f"(?m){pattern}"), end, "utf-8")
    for start in range(0, len(stream), size):
        if (length := until.feed(stream[start : start + size])) is not None:
            return stream[:length]
    return stream if until.finish() else None


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("pattern", "end", "kept", "rest"),
    [
        ("b", LINE_END, "a\nabc\n", "b\n"),
        ("^b$", LINE_END, "ab\r\nb\r\n", "c\n"),
        ("é", LINE_END, "a\né!\n", "é\n"),
        (r"a\nb", LINE_END, "a\nc\na\nb\n", "a\nb\n"),
        (r"a[\s\S]*", LINE_END, "x\na\n", "y\n"),
        ("end", LINE_END, "a\nthe end", ""),
        ("done", EVENT_END, "event: done\ndata: 1\n\n", "data: 2\n\n"),
        ("done", EVENT_END, "event: done\r\ndata: 1\r\n\r\n", "data: 2\r\n\r\n"),
    ],
)
def test_it_stops_at_the_end_of_the_line_or_event(pattern, end, kept, rest, size):
    assert stop(pattern, (kept + rest).encode(), end, size) == kept.encode()


def test_an_event_that_never_ends_does_not_match():
    assert stop("done", b"data: 1\n\nevent: done\ndata: {", EVENT_END) is None


@examples(150, 5000)
@given(
    st.sampled_from(["ab", "^b", r"a\nb", r"a[\s\S]*c", r"(?<=a\n)b", r"\Ab", "a+c|bb"]),
    st.text("abc\n", max_size=40),
    st.integers(1, 20),
)
def test_it_agrees_with_searching_the_whole_stream_after_each_line(pattern, text, size):
    lines = text.splitlines(keepends=True)
    prefixes = ("".join(lines[: count + 1]) for count in range(len(lines)))
    first = next((seen.encode() for seen in prefixes if regex.search(f"(?m){pattern}", seen)), None)
    assert stop(pattern, text.encode(), size=size) == first


def test_text_that_cannot_begin_a_match_is_not_searched_again():
    pattern, lengths = regex.compile("done"), []

    class Counting:
        def search(self, text, *args, **options):
            lengths.append(len(text))
            return pattern.search(text, *args, **options)

    until = Until(Counting(), LINE_END, "utf-8")
    assert not any(until.feed(b"working\n") for _ in range(2000))
    assert max(lengths) < 300
