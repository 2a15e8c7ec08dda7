"""The rule of `%explicit` for shell text: what is written as a check can fail its case."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile

from cctr.model.source import Diagnostic, parse_error
from cctr.plan.slips.names import Placer
from cctr.plan.slips.scripts import errexit_turned_off, unheeded
from cctr.syntax.shell import Quoting, Script, Statement

_IDLE, _LOOKALIKE = "idle-check", "lookalike"
# What stands before one of these can only be its condition.
_LEAVES = re.compile(r"(exit|return|break|continue|false)(?![\w.=/-])")
# What a word processor makes of plain characters, by a part of the character's name.
_PLAIN = {"SINGLE.*QUOTATION": "'", "QUOTATION": '"', "DASH": "--", "HYPHEN|MINUS": "-"}
_PLAIN_BY_CATEGORY = {"Zs": " ", "Cf": ""}


def in_script(script: Script, place: Placer) -> Iterator[Diagnostic]:
    if "&&" in script.text:
        yield from _lost_before_and(script, place)
    yield from _tests_of_one_word(script, place)
    if not script.text.isascii():
        yield from _lookalikes(script, place)


def lets_a_command_fail(script: Script) -> bool:
    """Whether a command in it could fail, even of a typo, while the script succeeds."""
    return bool(
        script.unchecked_substitutions
        or errexit_turned_off(script)
        or _has_condition(script, script.statements)
    )


def _has_condition(script: Script, statements: list[Statement]) -> bool:
    return any(
        pipeline.is_negated
        or pipeline.joiner.text == "||"
        or (pipeline.joiner.text and _LEAVES.match(script.text, pipeline.start))
        or any(
            role == "condition" or _has_condition(script, inner) for role, inner in pipeline.bodies
        )
        for statement in statements
        for pipeline in statement.pipelines
    )


def _lost_before_and(script: Script, place: Placer) -> Iterator[Diagnostic]:
    for statement in unheeded(script):
        if _LEAVES.match(script.text, statement.pipelines[-1].start):
            continue
        joiners = (pipeline.joiner for pipeline in reversed(statement.pipelines))
        for joiner in takewhile(lambda word: word.text == "&&", joiners):
            message = "'set -e' passes over a command before '&&', so it may fail unnoticed"
            hint = "write ';' or a new line, or 'if ...; then' if it is a condition"
            span = place(joiner.start, joiner.end)
            yield parse_error(message, span, hint, code=_IDLE).with_fix(";")


def _tests_of_one_word(script: Script, place: Placer) -> Iterator[Diagnostic]:
    for word in (operands[0] for operands in script.tests if len(operands) == 1):
        message = "this test has one word, so it holds for any text"
        hint = "put spaces around '=', compare numbers with -gt or -lt, or write -n for any text"
        signs = re.compile(r"[!=]?=").finditer(script.text, word.start, word.end)
        sign = next((s for s in signs if script.quoting_at(s.start()) is Quoting.NONE), None)
        start, end = sign.span() if sign else (word.start, word.start)
        error = parse_error(message, place(word.start, word.end), hint, code=_IDLE)
        yield error.with_fix(f" {sign[0]} " if sign else "-n ", place(start, end))


def _lookalikes(script: Script, place: Placer) -> Iterator[Diagnostic]:
    """Errors for the quotes, dashes and spaces of typesetting, which a shell takes for letters."""
    for found in re.finditer(r"[^\w\x00-\x7f]", script.text):
        name, category = unicodedata.name(found[0], ""), unicodedata.category(found[0])
        by_name = (plain for part, plain in _PLAIN.items() if re.search(part, name))
        plain = _PLAIN_BY_CATEGORY.get(category, next(by_name, None))
        if plain is not None and script.quoting_at(found.start()) is Quoting.NONE:
            message = f"the shell takes this {name.lower()} for a part of a word"
            hint = f"write {plain!r}" if plain else "remove it"
            hint += "\nif the character is meant, put it in quotes"
            yield parse_error(message, place(*found.span()), hint, code=_LOOKALIKE).with_fix(plain)
