"""A part of a secret is hidden, whether a program or a placeholder cuts it out."""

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
