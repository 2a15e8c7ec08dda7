"""A secret that a shell has quoted is hidden."""

import re
import shlex

import pytest
from harness import case

from cctr.redact import Redactor


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    "secret", ["violet tractor mango", "Zq $7!", "#violet's\\new, (mango)~", "violét's\tmango"]
)
def test_what_printf_quotes_is_neither_shown_nor_written(project, secret, locale):
    corpus = "%secret S\n" + case(f"""LC_ALL={locale}; printf '%q\\n' "$S\"""", "TODO")
    outcome = project.corpus(corpus, "-u", env={"S": secret})
    assert "not updated: the output holds a secret" in outcome.out
    assert not re.search("viol|mango|Zq", outcome.text)
    assert (project / "s/t.txt").read_text() == corpus


@pytest.mark.parametrize("quote", [re.escape, shlex.quote])
def test_other_ways_to_quote(quote):
    redactor, secret = Redactor(), "it's a-b.c #d"
    redactor.add("S", secret)
    assert redactor.hide(quote(secret)).strip("'") == "[secret S]"
