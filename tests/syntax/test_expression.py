"""A constraint that does not parse is explained in its author's words."""

import pytest
from harness import case
from inprocess import said

BRACKETS = "a constraint uses a name as it is, without brackets"


def mistakes(constraint):
    """Each with its column, counted from the start of the expression."""
    found = []
    for line in said(case("run", "<<count>>", where=[constraint])):
        place, column, message = line.split(":", 2)
        assert place in ("9", "warning 9")
        found.append(f"{place[:-1]}{int(column) - 2}:{message}")
    return found


@pytest.mark.parametrize(("constraint", "message"), [
    ("count ==", "7: the expression ends too early (a value must follow)"),
    ("len([count", "1: the expression ends too early (a '(' is not closed)"),
    ("count = 1", "7: '=' makes no sense here (did you mean '=='?)"),
    ("count is 1", "7: 'is' makes no sense here (did you mean '=='?)"),
    ("true && true", "6: '&' makes no sense here (did you mean 'and'?)"),
    ("true || true", "6: '|' makes no sense here (did you mean 'or'?)"),
    ("!true", "1: '!' makes no sense here (did you mean 'not' or '!='?)"),
    ("count == 'a'", "10: ''' makes no sense here (strings take double quotes)"),
    ("count == “a”", "10: '“' makes no sense here (strings take straight double quotes)"),
    ('count == "a', "10: '\"' makes no sense here (is a quote missing?)"),
    ("count == 1 # why", "12: '#' makes no sense here (a comment takes a line of its own)"),
    ("count in [1]", "7: 'in' makes no sense here (did you mean 'list contains item'?)"),
    ("count contian 1", "7: 'contian' makes no sense here (did you mean 'contains'?)"),
    ("count == 1 AND true", "12: 'AND' makes no sense here (did you mean 'and'?)"),
    ("count == 1 2", "12: '2' makes no sense here"),
    ("count == 1)", "11: ')' makes no sense here"),
    ("<<count>> == 1", f"1: '<' makes no sense here ({BRACKETS})"),
    ("{{ count }} == 1", f"1: '{{' makes no sense here ({BRACKETS})"),
    ("lenn(count) == 1", "1: there is no function 'lenn' (did you mean 'len'?)"),
    ("min(1, 2) == 1", "1: min() takes 1 argument, not 2"),
    ("conforms(count)", "1: conforms() takes 2 arguments, not 1"),
    ("conforms(count, count)", "17: conforms() takes the name of its schema file in quotes"),
    ('conforms(count, "no.json")', "1: cannot read s/no.json: No such file or directory "
                                   "(the path counts from the folder of the corpus file)"),
    ('conforms(count, "\\0")', "1: cannot read s/\0: a path cannot hold a NUL"),
    ("count matches /[a/", "15: /[a/ is not a regular expression: unterminated character set"),
    ("count matches /(a{999}){999}/",
     "15: the regular expression repeats past the limit of 200,000"),
    ("1 == cuont", "6: nothing defines 'cuont' (did you mean 'count'?)"),
    ("count == True", "10: nothing defines 'True' (did you mean 'true'?)"),
    ("type(count) == nubmer", "16: nothing defines 'nubmer' (did you mean 'number'?)"),
    ("(x forall x in []) and x", "24: nothing defines 'x' "
     '(capture it as <<x>> in an expected block, or write "x" for text)'),
    ("count not contains /ERROR|FATAL/",
     "warning 20: this regular expression is compared as plain text (did you mean 'matches'?)"),
    *((text, "1: the expression nests deeper than the limit of 100 levels")
      for text in ("(" * 101 + "1" + ")" * 101, "not " * 101 + "true", "2^" * 101 + "2")),
], ids=lambda text: text[:30])  # fmt: skip
def test_mistake(constraint, message):
    assert mistakes(constraint) == [message]


@pytest.mark.parametrize(
    "constraint", ["count / 2 / 3 == 1", "count startswith /usr/", 'count contains "a|/"']
)
def test_slashes_that_are_no_mistake(constraint):
    assert mistakes(constraint) == []


def test_a_name_may_begin_with_a_word_of_the_language():
    block = "<<notes>> <<order>> <<index>> <<matches>> <<größe>>"
    assert said(case("run", block, where=["not notes or order + index == matches + größe"])) == []
