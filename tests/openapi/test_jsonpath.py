"""The quick `..` selects what the library's own does, in the same order."""

import random

import jsonpath_rfc9535
import pytest

from cctr.openapi.jsonpath import compile_query
from cctr.openapi.yaml_text import DEPTH

PLAIN = [1, 1.0, True, 0, False, None, "a", "1", ""]
SELECTORS = [
    *("'a'", "'b', 'a'", "*", "0", "-1, 'a'", "1:", "?@", "?@ == 1", "?@[0]", "?@.*", "?@..a"),
    *("?@.a", "?!@.a", "?@.a == 1", "?@.a == true", "?@.a != 1", "?@.a == null", "?@.a == @.b"),
    *("?@.a.b == 1", "?@.a && !@.b", "?@.a < 1 || @.b == 'a'", "?@.a == $.b", "?@['']", "?$.a"),
    *("?length(@.a) == 1", "?length(@) == 2", "?match(@.a, '.')", "?@.a[?@.b]", "?@['a', 'b']"),
]


def _value(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(PLAIN)
    members = {n: _value(chance, depth - 1) for n in chance.sample(["a", "b", "", "c"], 3)}
    return members if chance.random() < 0.75 else list(members.values())[: chance.randrange(4)]


@pytest.mark.parametrize("selector", SELECTORS)
def test_it_selects_what_the_library_selects(selector):
    chance, selected = random.Random(selector), 0
    for text in (f"$..[{selector}]", f"$.*..[{selector}]..a"):
        ours, theirs = compile_query(text), jsonpath_rfc9535.compile(text)
        for document in (_value(chance, 4) for _ in range(15)):
            found = theirs.find(document).items()
            assert ours.find(document).items() == found
            selected += len(found)
    assert selected


def test_it_goes_down_to_the_limit_of_nesting():
    document = {"a": 1}
    for _ in range(DEPTH - 1):
        document = [document]
    assert compile_query("$..a").find(document).values() == [1]
    with pytest.raises(jsonpath_rfc9535.JSONPathRecursionError):
        compile_query("$..a").find([document])
