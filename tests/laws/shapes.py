"""The ways to say what is expected of an answer that holds one number."""

import json
from collections.abc import Callable
from typing import NamedTuple

from laws.corpus import Answer


class Value(NamedTuple):
    """How the expected number is written in a block, a constraint and a directive."""

    block: str
    constraint: str
    argument: str


class Shape(NamedTuple):
    """`answer` is right for a number. `spoilers` make it wrong in other ways than by its number."""

    answer: Callable[[int], Answer]
    block: str = ""
    directives: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    spoilers: tuple[Callable[[Answer], Answer], ...] = ()


def _says(template, **fields):
    return lambda number: Answer(template.replace("#", str(number)), **fields)


def _swapped(old, new):
    return lambda answer: answer._replace(out=answer.out.replace(old, new))


def _with_an_error(answer):
    return answer._replace(out=f"{answer.out}\nfatal error")


def _streams_swapped(answer):
    return answer._replace(out=answer.err, err=answer.out)


def text(maker, value):
    return Shape(_says("total # units"), f"total {value.block} units", spoilers=(_with_an_error,))


def capture(maker, value):
    name = maker.common_name()
    kind = maker.choice(["", ": int", ": number", ": word", ": line", ": /[0-9]+/"])
    form = maker.choice(["<<%s>>", "{{ %s }}"]) % (name + kind)
    rules = [f"{name} == {value.constraint}"]
    if kind in (": word", ": line", ": /[0-9]+/"):
        rules = [f"json({name}) == {value.constraint}"]
    elif maker.chance(0.5):
        rules = [f"{name} <= {value.constraint}", f"{name} > 0"]
    return Shape(_says("total # units"), f"total {form} units", where=_starred(rules))


def computed(maker, value):
    name, double = maker.common_name(), maker.name()
    where = (f"let {double} = {name} * 2", f"* {double} == {value.constraint} * 2")
    return Shape(_says("total #"), f"total <<{name}: int>>", where=where)


def optional_line(maker, value):
    block = f"<<{maker.name()}: optional word>>\ntotal {value.block}"
    return Shape(_says("hello\ntotal #"), block, spoilers=(_swapped("hello", "fatal error"),))


def document(maker, value):
    directive = maker.choice(["%json", "%json subset"])
    more = ', "more": 1' * (directive != "%json")
    return Shape(
        _says(f'{{"unit": "eu", "total": #{more}}}'),
        f'{{"total": {value.block}, "unit": <<{maker.name()}: json string>>}}',
        (directive,),
        spoilers=(_swapped('"eu"', "null"),),
    )


def schema(maker, value):
    name, outer, inner = maker.common_name(), maker.key(), maker.key()
    link = maker.choice([f"{inner}.json", f"{inner} part.json"])
    maker.beside(f"{outer}.json", json.dumps({"$ref": link.replace(" ", "%20")}))
    maker.beside(link, json.dumps({"properties": {"unit": {"type": "string"}}}, indent=1))
    rules = [f'conforms({name}, "{outer}.json")', f"{name}.total == {value.constraint}"]
    return Shape(
        _says('{"unit": "eu", "total": #}'),
        f"<<{name}: json object>>",
        where=_starred(rules),
        spoilers=(_swapped('"eu"', "1"),),
    )


def quantified(maker, value):
    name = maker.common_name()
    rule = maker.choice(
        [
            f"entry.total == {value.constraint} forall entry in {name}",
            f"entry.total == {value.constraint} exists entry in {name}",
            f"[entry.total for entry in {name} if entry.open] == [{value.constraint}]",
        ]
    )
    return Shape(
        _says('[{"total": #, "open": true}]'), f"<<{name}: json array>>", where=_starred([rule])
    )


def negative(maker, value):
    name = maker.common_name()
    rules = [f'{name} not contains "error"']
    return Shape(
        _says("total #\nfine"),
        f"total {value.block}\n<<{name}>>",
        where=_starred(rules),
        spoilers=(_swapped("fine", "an error"), _swapped("fine", '{"state": "an error"}')),
    )


def unordered(maker, value):
    return Shape(
        _says("second #\nfirst 1\nfirst 1"),
        f"first 1\nfirst <<_: int>>\nsecond {value.block}",
        ("%unordered",),
        spoilers=(_with_an_error, _swapped("first 1\nfirst 1", "first 1")),
    )


def unordered_document(maker, value):
    return Shape(
        _says('{"sizes": [#, 1, 1]}'),
        f'{{"sizes": [1, 1, {value.block}]}}',
        ("%json", "%unordered"),
        spoilers=(_swapped("1, 1", "1"),),
    )


def any_lines(maker, value):
    return Shape(
        _says("begin\none\ntwo\ntotal #"),
        f"begin\n<<_: lines>>\ntotal {value.block}",
        spoilers=(_with_an_error,),
    )


def exit_status(maker, value):
    return Shape(
        lambda number: Answer(status=number),
        directives=(f"%exit {value.argument}", "%silent"),
        spoilers=(_with_an_error,),
    )


def refusal(maker, value):
    return Shape(
        _says("refused #", status=1),
        f"refused {value.block}",
        (maker.choice(["%exit 1", "%exit nonzero"]),),
        spoilers=(lambda answer: answer._replace(status=0),),
    )


def one_stream(maker, value):
    return Shape(
        _says("total #", err="a note"),
        f"total {value.block}",
        ("%output stdout",),
        _starred(['stderr == "a note"', "exit_status == 0"]),
        (_streams_swapped, lambda answer: answer._replace(err="")),
    )


def interleaved(maker, value):
    block = f"total {value.block}\na note"
    return Shape(_says("total #", err="a note"), block, ("%output interleaved",))


def raw(maker, value):
    return Shape(
        _says("\x1b[1mtotal #\x1b[0m"),
        rf"\x1b[1mtotal {value.block}\x1b[0m",
        ("%output stdout raw",),
        spoilers=(_swapped("\x1b[0m", ""), _streams_swapped),
    )


def screen(maker, value):
    block = f"total {value.block}"
    return Shape(_says("wait\rtotal #"), block, ("%output screen",), spoilers=(_with_an_error,))


def response(maker, value):
    rules = [f"response.json.total == {value.constraint}", 'response.headers["x-plan"] == "pro"']
    return Shape(
        _says('{"total": #}', headers=(("X-Plan", "pro"),)),
        where=_starred(rules),
        spoilers=(lambda answer: answer._replace(headers=()),),
    )


def _starred(rules):
    return tuple(f"* {rule}" for rule in rules)


_OF_ANY_TEXT = [text, text, capture, capture, computed, optional_line, document, schema]
_OF_ANY_TEXT += [quantified, negative, unordered, unordered_document, any_lines]
OF_REQUESTS = [*_OF_ANY_TEXT, response, response]
OF_TERMINALS = [*_OF_ANY_TEXT, exit_status, refusal, screen, screen, screen]
OF_SHELLS = [*_OF_ANY_TEXT, exit_status, exit_status, refusal, one_stream, interleaved, raw]
