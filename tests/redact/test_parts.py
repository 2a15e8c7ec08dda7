"""A part of a secret is hidden, whether a program or a placeholder cuts it out."""

import re

import pytest
from harness import case

from cctr.redact import Redactor

HEX = "9f86d081884c7d659a2feaa0c55ad015"
SOURCES = {
    "capture": case("echo $V", "<<pass: word>>"),
    "let": case("echo $V", "<<it: word>>\n---\nwhere\nlet pass = it"),
    "%let": case("true", directives=['%let pass = env("V")']),
    "cell": case("true", directives=["%each", "| pass |", f"| {HEX} |"]),
    "cell under a capital": case("true", directives=["%each", "| Pass |", f"| {HEX} |"]),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_part_of_any_declared_secret_is_neither_shown_nor_written(project, source):
    corpus = "%secret pass\n" + SOURCES[source] + case("echo $V | cut -c1-30", "TODO", name="b")
    outcome = project.corpus(corpus, "-u", env={"V": HEX})
    assert "not updated: the output holds a secret" in outcome.out
    assert HEX[:8] not in outcome.text
    assert (project / "s/t.txt").read_text() == corpus


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_a_cookie_that_is_also_declared_is_hidden_in_part(order):
    redactor = Redactor()
    for in_part in order:
        redactor.add("S", HEX, in_part)
    assert redactor.hide(HEX[:30]) == "[secret S]"


@pytest.mark.parametrize(
    ("secret", "command", "block", "how"),
    [
        ("violet tractor mango", 'echo "$S"', "<<a: word>> <<b: line>>", []),
        ("violet tractor mango", 'echo "is $S."', "<<a>> tractor <<b>>", []),
        ("739-582", 'echo "17390 $S"', "17390 <<a: int>>-<<b: int>>", []),
        ("violet/mango", 'seq 2000; echo "$S"', "<<_: lines>>\n<<a: /[a-z]+/>>/<<b>>", []),
        ('vio"let mango', r"""echo '["vio\"le''t man''go"]'""", '["<<a>> <<b>>"]', ["%json"]),
    ],
)
def test_captures_that_split_a_secret_are_hidden_wherever_they_are_shown(
    project, secret, command, block, how
):
    corpus = (
        "%secret S\n"
        + case(command, block, directives=how)
        + case("echo <<a>>; echo and <<b>>", "other", name="later")
        + case("echo", name="constraint", where=["[a, b] == []"])
    )
    outcome = project.corpus(corpus, "--junit", "j", env={"S": secret})
    assert "1 passed, 2 failed" in outcome.out
    for text in (outcome.text, (project / "j").read_text()):
        assert "and [secret S]" in text
        assert not re.search(r"vio\S*let|mango|(?<![\w.])(739|582)\b", text)


def test_the_case_that_splits_a_secret_shows_no_part(project):
    corpus = case('echo "$S"', "<<a: word>> <<b: line>>", where=['a + b == "x"'])
    outcome = project.corpus("%secret S\n" + corpus, env={"S": "violet tractor mango"})
    assert 'a = "[secret S]"' in outcome.out
    assert not re.search("violet|tractor|mango", outcome.text)


def test_a_value_that_also_stands_outside_the_secret_is_shown():
    redactor = Redactor()
    redactor.add("S", "violet 7 mango")
    redactor.add_cuts("7 of violet 7 mango, id 12", ["7", "12", "of violet 7 mango,"])
    assert redactor.hide("7 of 12") == "7 of 12"


def test_a_short_part_is_hidden_only_where_it_stands_alone():
    redactor = Redactor()
    redactor.add("S", "a violet mango")
    redactor.add_cuts("a violet mango", ["a"])
    assert redactor.hide('label = "a"') == 'label = "[secret S]"'
