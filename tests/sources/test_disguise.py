"""An invisible or look-alike character never turns a line into something else in silence."""

import pytest
from harness import case
from inprocess import said

CASE = case("echo <<n>>", "<<m: int>>", directives=["%each", "| n |", "| 1 |"], where=["m == n"])
LINES = f"%timeout 5s\n{CASE}{CASE}".splitlines()
MARKUP = [number for number, line in enumerate(LINES) if line.startswith(tuple("%|*=-w"))]


def errors_with(number, line):
    return said("\n".join([*LINES[:number], line, *LINES[number + 1 :]]))


@pytest.mark.parametrize("character", "\u00a0\u200b\u2060\u00ad\u3164\u2800\ufe0f\u2028\f\x1b\r")
def test_an_invisible_character_before_any_line_is_named(character):
    for number in MARKUP:
        wanted = f"{number + 1}:1: the character U+{ord(character):04X} "
        assert any(
            found.startswith(wanted) for found in errors_with(number, character + LINES[number])
        )


@pytest.mark.parametrize(
    ("plain", "twin"),
    [("%", "％"), ("%", "٪"), ("|", "│"), ("*", "•"), ("-", "–"), ("=", "＝"), ("where", "whеre")],
)
def test_a_look_alike_is_named(plain, twin):
    for number in (number for number in MARKUP if LINES[number].startswith(plain)):
        found = errors_with(number, LINES[number].replace(plain, twin, 1))
        assert any(line.startswith(f"{number + 1}:") and "character U+" in line for line in found)


@pytest.mark.parametrize("line", ["%sіlent", "# why\u2028%silent"])
def test_so_is_one_inside_a_directive(line):
    assert "the character U+" in said(f"{line}\n{case('true')}")[0]


def test_prose_and_output_may_hold_any():
    prose = "\u00a0Prices\n• one\n５０％ off\n│ table │\n"
    assert said(prose + case("a", "\u00a0---\n\u200b%silent\n• where\n═══", name="• a")) == []
