"""The TextMate grammar knows today's directives and functions, and colours a corpus rightly.

Run this file as a script to write the grammar anew.
"""

import json
import re
from pathlib import Path

import pytest

from cctr.directives.registry import REGISTRY
from cctr.syntax.expression import CONSTANTS, FUNCTIONS, TYPE_NAMES
from cctr.syntax.literals import REGEX, STRING

EDITORS = Path(__file__).resolve().parents[2] / "docs" / "editors"
GRAMMAR = EDITORS / "cctr.tmLanguage.json"
# A rule cannot count one line's `=` against another's `-`, so each length has rules of its own.
LENGTHS = range(3, 7)


def token(scope, pattern):
    return {"name": f"{scope}.cctr", "match": pattern}


def words(scope, names):
    return token(scope, rf"(?<![\w.])(?:{'|'.join(sorted(names))})\b")


def includes(*names):
    return [{"include": f"#{name}"} for name in names]


def section(opening, closing, patterns):
    return {
        "begin": rf"^{opening}[ \t]*$",
        "beginCaptures": {"0": {"name": "markup.heading.delimiter.cctr"}},
        "end": rf"^(?={closing}[ \t]*$)",
        "patterns": patterns,
    }


def sections(length):
    fence, rule = "=" * length, "-" * length
    command = section(fence, rule, includes("reference"))
    constraints = section(rule, fence, includes("comment", "constraints"))
    return [
        section(fence, rule, [command, *includes("header")]),
        section(rule, fence, [constraints, *includes("placeholder")]),
    ]


def grammar():
    name, kind = r"[^\W\d]\w*", rf"(?:{REGEX}|[\w \t])*"
    steps = rf"(?:\.[\w-]+|\[(?:{STRING}|[\w.-]+)\])*"
    operators = "and or not contains startswith endswith matches forall in"
    rules = {
        "comment": [token("comment.line.number-sign", r"^[ \t]*#.*")],
        "reference": [token("variable.other.reference", rf"<<[=$]?{name}{steps}>>")],
        "placeholder": [
            token("variable.parameter.capture", rf"\{{\{{[ \t]*{name}[ \t]*(?::{kind})?\}}\}}"),
            token("variable.parameter.capture", rf"<<{name}(?:[ \t]*:{kind})?>>"),
            token("string.quoted.double", f"<<{STRING}>>"),
            *includes("reference"),
        ],
        "directive": [
            token("keyword.control.directive", rf"^[ \t]*%(?:{'|'.join(REGISTRY)})(?![\w-])"),
            token("invalid.illegal.directive", r"^[ \t]*%[\w-]*"),
        ],
        "header": [
            *includes("comment", "directive", "reference"),
            token("markup.raw.table", r"^[ \t]*\|.*"),
            token("entity.name.section", r"^[ \t]*[^\s%#|].*"),
        ],
        "constraints": [
            token("keyword.control.where", r"^[ \t]*(?:where\b|\*)"),
            token("string.quoted.double", STRING),
            token("string.regexp", f"(?<=matches ){REGEX}"),
            token("constant.numeric", r"\b[0-9]+(?:\.[0-9]+)?\b"),
            words("keyword.operator.word", operators.split()),
            words("constant.language", CONSTANTS),
            words("support.type", TYPE_NAMES),
            token("support.function", rf"\b(?:{'|'.join(FUNCTIONS)})(?=\()"),
        ],
    }
    cases = [rule for length in LENGTHS for rule in sections(length)]
    return {
        "name": "cctr",
        "scopeName": "source.cctr",
        "patterns": [*cases, *includes("comment", "directive", "reference")],
        "repository": {key: {"patterns": patterns} for key, patterns in rules.items()},
    }


def coloured(text):
    """Each piece of the text that the shipped grammar gives a scope, read as TextMate reads it."""
    shipped = json.loads(GRAMMAR.read_text())

    def rules_of(owner):
        for rule in owner["patterns"]:
            included = shipped["repository"].get(rule.get("include", "")[1:])
            yield from rules_of(included) if included else [rule]

    stack, pieces = [shipped], []
    for line in text.splitlines():
        position = 0
        while True:
            choices = [(stack[-1]["end"], None)] if len(stack) > 1 else []
            choices += [(rule.get("match") or rule["begin"], rule) for rule in rules_of(stack[-1])]
            found = [(re.compile(source).search(line, position), rule) for source, rule in choices]
            hits = [(hit, rule) for hit, rule in found if hit]
            if not hits:
                break
            hit, rule = min(hits, key=lambda pair: pair[0].start())
            position = hit.end()
            if rule is None:
                stack.pop()
                continue
            if "begin" in rule:
                stack.append(rule)
            scope = rule.get("name") or rule["beginCaptures"]["0"]["name"]
            pieces.append((hit[0], scope.split(".")[0]))
    return pieces


SAMPLE = """\
# about
%timeout 5s

===
a name
%env-file a.env
%requier
| a | b |
===
echo <<user.tags[0]>> {{ left }} # shell
---
# text {{ n: number }} <<id: /x+/>> <<=old>> <<"{{">> cout << x >> y
%skip
---
where
# why
* len(id) > 2 and id matches /^x/ or type(o.in) == string or n == null or id == "or"
===
next
"""


def test_the_shipped_grammar_is_current():
    assert json.loads(GRAMMAR.read_text()) == grammar()


def test_each_part_of_a_corpus_gets_its_colour():
    by_scope = {}
    for text, scope in coloured(SAMPLE):
        by_scope.setdefault(scope, []).append(text)
    assert by_scope == {
        "comment": ["# about", "# why"],
        "keyword": ["%timeout", "%env-file", "where", "*", "and", "matches", "or", "or", "or"],
        "invalid": ["%requier"],
        "markup": ["===", "| a | b |", "===", "---", "---", "==="],
        "entity": ["a name", "next"],
        "variable": ["<<user.tags[0]>>", "{{ n: number }}", "<<id: /x+/>>", "<<=old>>"],
        "string": ['<<"{{">>', "/^x/", '"or"'],
        "support": ["len", "type", "string"],
        "constant": ["2", "null"],
    }


@pytest.mark.parametrize("name", REGISTRY)
def test_every_directive_is_a_keyword(name):
    assert coloured(f"%{name} x") == [(f"%{name}", "keyword")]


def test_a_delimiter_of_another_length_is_content():
    pieces = coloured("=====\na\n=====\n---\n===\n-----\n---\n===\n")
    assert [text for text, _ in pieces] == ["=====", "a", "=====", "-----"]


def test_the_extension_points_at_the_grammar():
    (entry,) = json.loads((EDITORS / "package.json").read_text())["contributes"]["grammars"]
    assert json.loads((EDITORS / entry["path"]).read_text())["scopeName"] == entry["scopeName"]


if __name__ == "__main__":
    GRAMMAR.write_text(json.dumps(grammar(), indent=2) + "\n")
