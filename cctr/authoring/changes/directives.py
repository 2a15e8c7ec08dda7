"""How the directives that govern a case differ from what they were."""

import re
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from cctr.authoring.changes.contracts import Contract
from cctr.authoring.changes.pairing import pair_up
from cctr.authoring.changes.strength import weakens
from cctr.directives.entry import Values
from cctr.directives.registry import REGISTRY
from cctr.model.change import Change, Impact
from cctr.model.document import Directive
from cctr.syntax.placeholders import references

Directives = tuple[Directive, ...]


@lru_cache(maxsize=4096)
def _spelled(name: str, arguments: str) -> tuple[str, str]:
    """Spaces count only in data and in commands."""
    if REGISTRY[name].values in (Values.DATA, Values.SCRIPT) or re.search("[\"'/]", arguments):
        return name, arguments
    return name, re.sub(r" ?, ?", ",", " ".join(arguments.split()))


def _form(directive: Directive) -> tuple[str, str]:
    return _spelled(directive.name, directive.arguments)


def _in_force(directives: Directives) -> list[Directive]:
    """Of a setting the nearest counts, and of a list all."""
    nearest = {item.name: item for item in directives}
    return [item for item in directives if REGISTRY[item.name].adds or nearest[item.name] is item]


def directive_forms(directives: Directives) -> Hashable:
    return frozenset(map(_form, _in_force(directives)))


def directive_changes(before: Contract, after: Contract) -> Iterator[Change]:
    old, new = before.directives(), after.directives()
    if old or new:
        yield from _changes(old, new)
    if after.upstream:
        found = _changes(before.skippers(), after.skippers())
        yield from (change for change in found if change.impact is Impact.WEAKENED)


def weakened_by(
    old: Directives, new: Directives, was: Mapping[str, str], now: Mapping[str, str]
) -> Iterator[Change]:
    """The weakenings that show only once the names in the arguments have these values."""
    plain = {change.span for change in _changes(old, new) if change.impact is Impact.WEAKENED}
    first = tuple(_filled(directive, was) for directive in old)
    for change in _changes(first, tuple(_filled(directive, now) for directive in new)):
        if change.impact is Impact.WEAKENED and change.span not in plain:
            yield change


def _filled(directive: Directive, values: Mapping[str, str]) -> Directive:
    text = directive.arguments
    if "<<" not in text or REGISTRY[directive.name].values not in (Values.CELL, Values.TEXT):
        return directive
    for found in references(directive.arguments):
        if found.name in values and not found.steps:
            text = text.replace(found.source, values[found.name])
    return directive._replace(arguments=text.strip())


def idle_changes(old: list[Contract], new: list[Contract]) -> Iterator[Change]:
    """Those of the directives above a file's first case that govern no case."""
    _, gone, added = pair_up(
        _at_the_top(old),
        _at_the_top(new),
        (lambda top: (top.path, _form(top.directive)), lambda top: _form(top.directive)),
    )
    yield from (_change(top.directive, None) for top in gone if top.is_idle)
    yield from (_change(None, top.directive) for top in added if top.is_idle)


class _Top(NamedTuple):
    path: str
    directive: Directive
    is_idle: bool


def _at_the_top(contracts: list[Contract]) -> list[_Top]:
    headers = {id(item.case.settings): item for item in contracts}
    governing = {directive.span for item in headers.values() for directive in item.directives()}
    suites = {item.suite.name: item.suite for item in contracts}
    files = {
        file.path: file
        for suite in suites.values()
        for scope in (suite, *suite.outers())
        for file in scope.all_files()
    }
    return [
        _Top(contracts[0].place(path), directive, directive.span not in governing)
        for path, file in files.items()
        for directive in file.directives
    ]


@lru_cache(maxsize=1024)
def _changes(old: Directives, new: Directives) -> tuple[Change, ...]:
    first, second = _in_force(old), _in_force(new)
    if list(map(_form, first)) == list(map(_form, second)):
        return ()
    pairs, gone, added = pair_up(first, second, [_form, lambda item: item.name])
    found = [_change(was, now) for was, now in pairs if _form(was) != _form(now)]
    found += [_change(was, None) for was in gone] + [_change(None, now) for now in added]
    return tuple(found or _reordered(first, second))


def _change(old: Directive | None, new: Directive | None) -> Change:
    placed = new or old
    assert placed
    what = "a directive" if old and new else f"a directive is {'new' if new else 'gone'}"
    impact = Impact.WEAKENED if weakens(old, new) else Impact.CHANGED
    return Change(impact, placed.span._replace(column=1), what, _text(old), _text(new))


def _reordered(old: list[Directive], new: list[Directive]) -> Iterator[Change]:
    """Order counts among the directives that fill one list, as two `%answer` lines do."""
    for setting in dict.fromkeys(REGISTRY[item.name].setting for item in new):
        was, now = ([d for d in side if REGISTRY[d.name].setting is setting] for side in (old, new))
        if list(map(_form, was)) != list(map(_form, now)):
            texts = ("\n".join(map(_text, side)) for side in (was, now))
            yield Change(Impact.CHANGED, now[0].span, "the order of directives", *texts)


def _text(directive: Directive | None) -> str:
    if directive is None:
        return ""
    space = " " if directive.arguments[:1] not in ("", "(") else ""
    return f"%{directive.name}{space}{directive.arguments}"
