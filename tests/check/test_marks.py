"""Which places of a diff's lines are marked."""

import pytest

from cctr.check.marks import marks


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["-a b c d e f", "+a x y d e f"], [["b c"], ["x y"]]),
        (["-one two", "+one two three"], [[], [" three"]]),
        (["-nothing alike", "+403"], [[], []]),
        (["-id {{ n: number }} is fine", "+id x is fine"], [["{{ n: number }}"], ["x"]]),
        (["-total 1", "@… 3 more lines", "+total 2"], [["1"], [], ["2"]]),
        (["-total 1", " between", "+total 2"], [[], [], []]),
        (["-gone", "-total 1", "+total 2"], [[], ["1"], ["2"]]),
        (["-" + "a " * 400 + "x", "+" + "a " * 400 + "y"], [["x"], ["y"]]),
    ],
)
def test_words_that_differ(lines, words):
    found = marks(lines)
    assert [[line[1:][a:b] for a, b in found.get(n, ())] for n, line in enumerate(lines)] == words
