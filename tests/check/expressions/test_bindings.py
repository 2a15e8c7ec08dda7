"""What a reference puts into a command or a request, and what is known of that value."""

import pytest

from cctr.check.context import Context
from cctr.check.expressions.bindings import fill
from cctr.model.document import Kind
from cctr.model.observation import Data, Refused
from cctr.model.plan import Binding
from cctr.syntax.placeholders import split_template

BINDINGS = {
    "word": Binding("7", Kind.WORD),
    "number": Binding("7", Kind.INT),
    "absent": Binding(None, Kind.WORD),
    "cell": Binding("a/b", constant=True),
    "user": Binding('{"name": "Ada", "tags": [1, 2]}'),
}


def filled(text):
    return fill(split_template(text, lambda _: True), Context(BINDINGS, {"SET": "yes"}, str))


@pytest.mark.parametrize(
    ("source", "text", "is_constant", "is_string"),
    [
        ("<<word>>", "7", False, True),
        ("<<number>>", "7", False, False),
        ("<<absent>>", "null", False, False),
        ("<<cell>>", "a/b", True, False),
        ("<<user.name>>", "Ada", False, True),
        ("<<user.tags>>", "[1,2]", False, False),
        ("<<$SET>>", "yes", False, False),
    ],
)
def test_a_value_stays_apart_from_the_text_around_it(source, text, is_constant, is_string):
    assert filled(f"a {source} b") == ("a ", Data(text, source, is_constant, is_string), " b")


def test_an_unset_variable_is_refused():
    with pytest.raises(Refused, match=r"^<<\$UNSET>> has no value: the variable is not set$"):
        filled("<<$UNSET>>")
