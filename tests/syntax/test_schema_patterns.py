import pytest

from cctr.model.source import Invalid
from cctr.syntax.schema_patterns import is_ecma_262, pattern_finds


@pytest.mark.parametrize(
    ("pattern", "found", "missed"),
    [
        (r"^\d{4}$", "4711", "4711\n"),
        (r"^\d+$", "12", "١٢"),
        (r"^\w+$", "Zoe_1", "Zoë"),
        (r"\bb", "éb", "ab"),
        (r"^\s$", "\ufeff", "\x1c"),
        (r"^.$", "😀", "\u2028"),
        (r"^[^]$", "\n", ""),
        (r"^\p{Lu}\u{1F600}\cJ$", "É😀\n", "é😀\n"),
        (r"^(?<a>.)\k<a>$", "aa", "ab"),
        (r"^(\d+\.)+$", "1.2.", "1.2.\n"),
        (r"^[\w-.]+\_\d\-$", "a.b_1-", "a.b_١-"),
        (r"^a.$", "a\ud800", "a"),
    ],
)
def test_a_pattern_means_what_ecma_262_says(pattern, found, missed):
    assert is_ecma_262(pattern)
    assert (pattern_finds(pattern, found), pattern_finds(pattern, missed)) == (True, False)


@pytest.mark.parametrize(
    ("pattern", "found", "missed"),
    [
        (r"\Aab\Z", "ab", "AabZ"),
        (r"(?i)^ab$", "AB", "AB\n"),
        (r"^(?P<n>a)++$", "aa", "b"),
        (r"^[[:alpha:]]+$", "ab", ":]"),
        (r"^\p{Alnum}\-$", "a-", "p{Alnum}-"),
        (r"^a{,2}$", "aa", "a{,2}"),
    ],
)
def test_a_pattern_of_another_engine_keeps_its_meaning(pattern, found, missed):
    assert not is_ecma_262(pattern)
    assert (pattern_finds(pattern, found), pattern_finds(pattern, missed)) == (True, False)


def test_what_no_engine_reads_is_an_error():
    with pytest.raises(Invalid):
        pattern_finds("(", "")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("^(a+)+$", "a" * 60 + "b"), ("a*a*a*a*a*b$", "a" * 5000), ("a?" * 60 + "b$", "a" * 30)],
    ids=["repeated group", "many repeats", "many choices"],
)
def test_a_search_that_runs_away_is_ended_and_the_next_one_works(monkeypatch, pattern, text):
    monkeypatch.setattr("cctr.syntax.schema_patterns.REGEX_SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        pattern_finds(pattern, text)
    assert pattern_finds("^(a+)+$", "aa")
