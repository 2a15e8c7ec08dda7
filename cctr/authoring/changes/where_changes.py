"""How the lines under `where` differ from what they were."""

import math
import re
from collections.abc import Hashable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from cctr.authoring.changes.written_cases import Contract, Renames, pair_up
from cctr.directives.families.scopes import LET
from cctr.model.change import Change, Impact
from cctr.model.document import Node
from cctr.model.plan import Case
from cctr.model.source import Span

# An expression without its places and parentheses: an operation, and then its arguments.
Form = tuple[Any, ...]
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_LET = "let"
_QUANTIFIERS = ("forall", "exists")


class Rule(NamedTuple):
    """A constraint, or one of the parts that `and` joins in it."""

    form: Form
    text: str
    span: Span


class Range(NamedTuple):
    """The numbers that a comparison allows. Each end has 1 or -1 beside it if it is excluded."""

    subject: Form
    low: tuple[Decimal | float, int]
    high: tuple[Decimal | float, int]


def constraint_forms(case: Case) -> Hashable:
    return frozenset(rule.form for rule in _rules(case))


def constraint_changes(old: Case, new: Case, renames: Renames) -> Iterator[Change]:
    earlier, later = ([(c.text, c.binds) for c in case.text.constraints] for case in (old, new))
    if earlier == later and not renames:
        return
    pairs, gone, added = pair_up(
        (rule._replace(form=_renamed(rule.form, renames)) for rule in _rules(old)),
        _rules(new),
        (lambda rule: rule.form, lambda rule: _outline(rule.form), lambda r: _subject(r.form)),
    )
    for was, now in pairs:
        if _is_looser(was.form, now.form):
            yield Change(Impact.WEAKENED, now.span, "a constraint is looser", was.text, now.text)
        elif was.form != now.form:
            yield Change(Impact.CHANGED, now.span, "a constraint", was.text, now.text)
    for was in gone:
        span = Span(new.info.file, new.text.line)
        yield Change(Impact.WEAKENED, span, "a constraint is gone", was.text)
    judged = {name for constraint in old.text.constraints for name, _ in constraint.names}
    judged -= {was.form[1] for was in gone if was.form[0] == _LET}
    for now in added:
        if now.form[0] != _LET:
            yield Change(Impact.ADDED, now.span, "a constraint is new", new=now.text)
        elif now.form[1] in judged:
            yield Change(Impact.WEAKENED, now.span, "a judged value is replaced", new=now.text)
        else:
            yield Change(Impact.CHANGED, now.span, "a value is new", new=now.text)
    if _is_rebound(pairs):
        span = Span(new.info.file, new.text.line)
        yield Change(Impact.CHANGED, span, "the order of the lines under 'where'")


def renamed_lets(old: Case, new: Case, renames: Renames) -> dict[str, str]:
    """The new name of each `let` that has kept its expression, apart from other `renames`."""
    was, now = ({c.binds: _bare(c.tree) for c in x.text.constraints if c.binds} for x in (old, new))
    was = {name: _renamed(form, renames) for name, form in was.items()}
    gone, added = ([n for n in one if n not in other] for one, other in ((was, now), (now, was)))
    return dict(pair_up(gone, added, [(was | now).get]).pairs)


def _renamed(form: Form, renames: Renames) -> Form:
    if form[0] in ("name", _LET):
        form = (form[0], renames.get(form[1], form[1]), *form[2:])
    return tuple(
        _renamed(part, renames) if isinstance(part, tuple) and part else part for part in form
    )


def loosens(case: Case, name: str, old: str, new: str) -> bool:
    """Whether a constraint is looser now that this name has another number."""
    if not all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) for text in (old, new)):
        return False
    return any(
        _is_looser(*(_filled(rule.form, name, Decimal(text)) for text in (old, new)))
        for rule in _rules(case)
    )


def _filled(form: Form, name: str, number: Decimal) -> Form:
    if form == ("name", name):
        return "number", number
    return tuple(_filled(part, name, number) if isinstance(part, tuple) else part for part in form)


def _is_rebound(pairs: list[tuple[Rule, Rule]]) -> bool:
    """Whether a line has moved past a `let`."""
    return any(
        (was.span < old.span) != (now.span < new.span)
        for old, new in pairs
        if new.form[0] == _LET
        for was, now in pairs
    )


def _rules(case: Case) -> Iterator[Rule]:
    for constraint in case.text.constraints:
        tree, span = constraint.tree, constraint.span._replace(column=1)
        if constraint.binds:
            key = _bare(constraint.key) if constraint.key else None
            yield Rule((_LET, constraint.binds, key, _bare(tree)), f"let {constraint.text}", span)
            continue
        for part in tree.args if tree.op == "and" else [tree]:
            text = constraint.text if part is tree else constraint.text[part.start : part.end]
            yield Rule(_bare(part), text, span)


def _bare(node: Node, is_compared: bool = False) -> Form:
    """The form of an expression. Only a comparison cannot tell 1.0 from 1."""
    if node.op == "group":
        return _bare(node.args[0], is_compared)
    if node.op == "minus" and node.args[0].op == "number":
        node = node._replace(op="number", args=(f"-{node.args[0].args[0]}",))
    if node.op == "number":
        return "number", Decimal(node.args[0]), "" if is_compared else str(node.args[0])
    parts = (_bare(arg, node.op == "chain") if isinstance(arg, Node) else arg for arg in node.args)
    return node.op, *parts


def _outline(form: Form) -> Form:
    """The expression without the values that it is compared with."""
    if form[0] in ("number", "literal"):
        return ()
    if form[0] == "index":
        return form
    return tuple(_outline(part) if isinstance(part, tuple) else part for part in form)


def _subject(form: Form) -> Form | None:
    if form[0] == _LET:
        return form[:2]
    if form[0] in _QUANTIFIERS:
        return _subject(form[1]) or form[1], *form[2:]
    found = _range(form)
    return found and found.subject


def _range(form: Form) -> Range | None:
    if form[0] != "chain" or len(form) != 4 or form[2] not in _MIRRORED:
        return None
    _, subject, symbol, bound = form
    if subject[0] == "number":
        subject, symbol, bound = bound, _MIRRORED[symbol], subject
    if bound[0] != "number":
        return None
    low = (-math.inf, 0) if symbol[0] == "<" else (bound[1], int(symbol == ">"))
    high = (math.inf, 0) if symbol[0] == ">" else (bound[1], -int(symbol == "<"))
    return Range(subject, low, high)


def _is_looser(old: Form, new: Form) -> bool:
    """Whether `new` plainly lets through something that `old` did not, and is not just another."""
    if old[0] in _QUANTIFIERS and new[0] in _QUANTIFIERS:
        return (old[0], new[0]) == _QUANTIFIERS or _is_looser(old[1], new[1])
    if old[0] == new[0] == "not":
        return _is_looser(new[1], old[1])
    if old[0] == new[0] and old[0] in ("and", "or"):
        return any(map(_is_looser, old[1:], new[1:]))
    was, now = _range(old), _range(new)
    if not (was and now) or now.low == now.high:
        return False
    return now.low < was.low or now.high > was.high


def hidden_names(before: Contract, after: Contract) -> Iterator[Change]:
    """The built-in names that a constraint no longer reads, since something else has their name."""
    case = after.case
    lines = case.text.constraints
    read = {name for line in lines for name, _ in line.names} - {line.binds for line in lines}
    places = {name: giver.span for name, giver in after.givers.items()}
    places |= {let.binds: let.span._replace(column=1) for let in case.settings[LET]}
    for name in sorted((before.case.channels - case.channels) & read):
        what = f"the built-in '{name}' is now hidden from a constraint"
        yield Change(Impact.WEAKENED, places.get(name, after.span), what)
