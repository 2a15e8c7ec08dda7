"""The rule of `%explicit` for shell text: what is written as a check can fail its case."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from cctr.directives.families.shells import SHELL, is_in_unix_shell
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, parse_error
from cctr.plan.slips.names import Placer, command_span
from cctr.plan.slips.scripts import ERREXIT, PIPEFAIL, turned_off, unheeded
from cctr.syntax.shell import Pipeline, Quoting, Script, SimpleCommand, Statement, Word, read, walk

_IDLE = "idle-check"
# What stands before one of these can only be its condition.
_LEAVES = re.compile(r"(exit|return|break|continue|false)(?![\w.=/-])")
_FAILS = re.compile(r"(false|(exit|return) +[1-9]\d*)(?![\w.=/-])")
_NO_EFFECT = re.compile(r"(true|:)(?![\w.=/-])")
_COMPARISON = re.compile(r"[!=]?=|=~|-(eq|ne|lt|le|gt|ge|n|z)")
# What a word processor makes of plain characters, by a part of the character's name.
_PLAIN = {"SINGLE.*QUOTATION": "'", "QUOTATION": '"', "DASH": "--", "HYPHEN|MINUS": "-"}
_PLAIN_BY_CATEGORY = {"Zs": " ", "Cf": ""}


class _Condition(NamedTuple):
    """A pipeline after whose failure the script goes on, because of `sign`."""

    pipeline: Pipeline
    sign: Word
    decides_something: bool = True


def in_script(script: Script, written: str, place: Placer) -> Iterator[Diagnostic]:
    """`written` is the script's text with its references."""
    if "&" in written:
        yield from _lost_before_and(script, place)
        yield from _lost_in_background(script, place)
    for test in script.tests:
        yield from _idle_test(script, test, written, place)
    if not written.isascii():
        yield from _lookalikes(script, place)


def passed_over(script: Script) -> Word | None:
    """The first thing that lets a command fail while the script succeeds."""
    signs = [found.sign for found in _conditions(script, script.statements)]
    signs += (Word("set", start) for start in turned_off(script, ERREXIT))
    for start in script.unchecked_substitutions:
        signs.append(
            Word("`" if script.text[start] == "`" else script.text[start : start + 2], start)
        )
    return min(signs, key=lambda sign: sign.start, default=None)


def doubtful_pipes(case: Case, is_to_fail: bool) -> Iterator[Diagnostic]:
    """Errors for a pipeline whose failure is taken for the answer of its last command."""
    if case.settings[SHELL] == "sh" or not is_in_unix_shell(case.settings, case.action):
        return
    script, place = read(shape_of(case.command)), partial(command_span, case)
    pipelines = [c.pipeline for c in _conditions(script, script.statements) if c.decides_something]
    pipelines += (last.pipelines[-1] for last in script.statements[-1:] if is_to_fail)
    pipes = [pipeline.pipes[-1] for pipeline in pipelines if pipeline.pipes]
    if pipes and not turned_off(script, PIPEFAIL):
        message = "this pipeline fails if any part does, even if its last command finds something"
        hint = "save the output in a file and search that, or begin with 'set +o pipefail;'"
        error = parse_error(
            message, place(min(pipes), min(pipes) + 1), hint, code="piped-condition"
        )
        first = script.statements[0].start
        yield error.with_fix("set +o pipefail; ", place(first, first))


def _conditions(script: Script, statements: list[Statement]) -> Iterator[_Condition]:
    for statement in statements:
        last = statement.pipelines[-1]
        if last.joiner.text == "||":
            is_condition = not _always_fails(script, last)
        else:
            is_condition = bool(_LEAVES.match(script.text, last.start))
        for number, pipeline in enumerate(statement.pipelines, 1):
            if pipeline.is_negated:
                yield _Condition(pipeline, Word("!", pipeline.start))
            elif pipeline is not last and is_condition:
                yield _Condition(
                    pipeline, last.joiner, not _NO_EFFECT.match(script.text, last.start)
                )
            elif number < len(statement.pipelines) - 1:
                joiner = statement.pipelines[number].joiner
                yield from [_Condition(pipeline, joiner)] if joiner.text == "||" else ()
            for role, inner in pipeline.bodies:
                for each in inner[-1:] if role == "condition" else ():
                    opening = script.text[pipeline.start : pipeline.start + len("while")]
                    keyword = Word(opening.split()[0], pipeline.start)
                    yield from (_Condition(part, keyword) for part in each.pipelines)
                yield from _conditions(script, inner)


def _always_fails(script: Script, pipeline: Pipeline) -> bool:
    """Whether it is `false` or `exit 1`, or a group that ends so."""
    if len(pipeline.bodies) == 1 and script.text[pipeline.start] in "{(":
        ends = pipeline.bodies[0].statements[-1:]
        return any(_always_fails(script, end.pipelines[0]) for end in ends)
    return bool(_FAILS.match(script.text, pipeline.start))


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


def _lost_in_background(script: Script, place: Placer) -> Iterator[Diagnostic]:
    """Errors for `a & b`, which is one slip from `a && b`."""
    if script.calls_of("wait") or script.expands("!"):
        return
    for statement, _ in walk(script.statements):
        found = re.compile(r"[ \t]*(&)[ \t]*[^\s#)}]").match(script.text, statement.end)
        if found and statement.in_background:
            message = "nothing waits for the command before this '&', so it may fail unnoticed"
            hint = "write '&&', or end the line here if it is meant to run in the background"
            yield parse_error(message, place(*found.span(1)), hint, code=_IDLE).with_fix("&&")


def _idle_test(
    script: Script, test: SimpleCommand, written: str, place: Placer
) -> Iterator[Diagnostic]:
    """The error for a test that gives the same answer whatever the program did."""
    operands = [word for word in test.arguments if word.text != "!"]
    if not operands:
        return
    last = operands[-1]
    is_bare = bool(re.fullmatch(r"\$[^'\"]+", last.text))
    quoted = '"' * is_bare + written[last.start : last.end] + '"' * is_bare
    if len(operands) == 1:
        message = "this test has one word, so it holds for any text"
        hint = "put spaces around '=', compare numbers with -gt or -lt, or write -n for any text"
        signs = re.compile(r"[!=]?=").finditer(script.text, last.start, last.end)
        sign = next((s for s in signs if script.quoting_at(s.start()) is Quoting.NONE), None)
        error = parse_error(message, place(last.start, last.end), hint, code=_IDLE)
        if sign:
            yield error.with_fix(f" {sign[0]} ", place(*sign.span()))
        else:
            yield error.with_fix(f"-n {quoted}")
    elif len(operands) == 2 and test.name != "[[" and is_bare:
        message = "without quotes an empty value is no word at all, and this test then holds"
        span = place(last.start, last.end)
        yield parse_error(message, span, f"write {quoted}", code=_IDLE).with_fix(quoted)
    elif any(_COMPARISON.fullmatch(word.text) for word in operands[:2]) and len(operands) < 4:
        if "<<" in written[test.start : last.end] or any(w.literal is None for w in operands):
            return
        names = ((w, re.fullmatch(r"\$?([A-Za-z_]\w*)", w.literal or "")) for w in operands)
        for word, name in [(word, found[1]) for word, found in names if found][:1]:
            message = "this test reads no value, so it always gives the same answer"
            fix, span = f'"${name}"', place(word.start, word.end)
            yield parse_error(message, span, f"write {fix}", code=_IDLE).with_fix(fix)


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
            yield parse_error(message, place(*found.span()), hint, code="lookalike").with_fix(plain)
