"""What an author is told of a directive that does not exist."""

import re

import pytest
from harness import case
from inprocess import said

from cctr.directives import placing as hints
from cctr.directives.registry import REGISTRY


@pytest.mark.parametrize(
    ("word", "says"),
    [
        ("requier", "did you mean '%require'?"),
        ("one_shell", "did you mean '%one-shell'?"),
        ("Silent", "did you mean '%silent'?"),
        ("evn", "did you mean '%env'?"),
        ("stdin", "here-document"),
        ("file", "fixture/"),
        ("parallel", "%independent"),
        ("before-all", "_setup.txt"),
        ("note", "a comment begins with '#'"),
        ("slow", "a comment begins with '#'"),
    ],
)
def test_hint(word, says):
    (found,) = said(case("true", directives=[f"%{word}"]))
    assert says in found


def test_advice_names_only_directives_that_exist_and_hides_none():
    assert set(re.findall(r"%([\w-]+)", " ".join(hints._ADVICE.values()))) <= REGISTRY.keys()
    assert REGISTRY.keys().isdisjoint(hints._ADVICE)
