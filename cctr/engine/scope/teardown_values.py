"""The values that teardown needs, and the part of them that a log or a journal gets."""

import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from cctr.check.context import Context
from cctr.check.expressions.bindings import binding_of, member_value, text_of
from cctr.directives.families.environment import ENV
from cctr.directives.families.http import credential_templates
from cctr.directives.families.scopes import LET, SHARED
from cctr.directives.families.services import PORT
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import GOVERNING
from cctr.engine.emitter import Emitter
from cctr.engine.scope.environments import read_text
from cctr.engine.scope.visible_names import Names, Rank, names_for_step
from cctr.model.document import Constraint, Node, Reference, Template
from cctr.model.events import Captured
from cctr.model.observation import Refused
from cctr.model.plan import Binding, Bindings, Case, Suite
from cctr.model.secret_names import sounds_secret
from cctr.redact.finders import TELLING_LENGTH
from cctr.syntax.placeholders import references

# The keys and indexes that lead to a part of a value. Without any, it is the whole.
Path = tuple[str | int, ...]
Reads = dict[str, set[Path]]

# The user and the password of a web address.
LOGIN = r"(?i)\b((?:http|ws)s?://)[^/?#@:\s]*(?::([^/?#\s]*))?@"


class ForTeardown:
    """The last value of each name that teardown uses, or that starts a service of setup again."""

    def __init__(self, suite: Suite, emit: Emitter) -> None:
        self._suite = suite
        self._emit = emit
        teardown, setup = suite.teardown, suite.setup
        steps = [step for case in teardown.cases for step in case.steps] if teardown else []
        if setup and (suite.may_owe or setup.settings[SHARED]):
            steps += (case for case in setup.cases if not case.action.ends)
        self.wanted = reads_of(steps, teardown.settings[LET] if teardown else ())
        for step in (step for step in steps if not step.action.ends):
            self.wanted |= {port.name: {()} for port in step.settings[PORT]}
        # By name, and for a member of an object also by key.
        self._latest: dict[tuple[str, str | None], tuple[Rank, Binding]] = {}
        self._lost: dict[str, tuple[Rank, str]] = {}
        self._lock = threading.Lock()

    def remember(self, name: str, value: Binding, rank: Rank, key: str | None = None) -> None:
        if name not in self.wanted:
            return
        with self._lock:
            earlier = self._latest.get((name, key))
            if earlier is None or earlier[0] <= rank:
                self._latest[name, key] = rank, value
                if earlier is None or earlier[1] != value or key is not None:
                    self._store(name, value, rank, key)

    def _store(self, name: str, value: Binding, rank: Rank, key: str | None) -> None:
        paths = self.wanted[name]
        if key is None:
            shown, rank = self.storable(name, value, paths), ()
        elif paths := _below(paths, key):
            self._learn_credentials(name, binding_of({key: member_value(value)}))
            shown = self._emit.unless_secret(_part_of(value, paths))
        else:
            return
        self._emit.send_hidden(Captured(self._suite.name, name, shown, key, rank))

    def storable(self, name: str, value: Binding, paths: Collection[Path]) -> Binding | None:
        """The part of a value that is read, or None if that holds a secret."""
        self._learn_credentials(name, value)
        return self._emit.unless_secret(_part_of(value, paths))

    def _learn_credentials(self, name: str, value: Binding) -> None:
        """What a later request will send as a credential must be secret before it is stored."""
        found = [("password", login[2] or "") for login in re.finditer(LOGIN, value.text or "")]
        for label, reference in self._credentials.get(name, ()):
            with suppress(Refused, KeyError):
                found.append((label, text_of(reference, Context({name: value}, {}, read_text))))
        for label, text in found:
            if len(text) >= TELLING_LENGTH:
                self._emit.redactor.add(label, text)

    @cached_property
    def _credentials(self) -> dict[str, set[tuple[str, Reference]]]:
        found: dict[str, set[tuple[str, Reference]]] = {}
        for case in self._suite.cases():
            for step in case.steps:
                for label, reference in _credentials_of(step, case.cells):
                    found.setdefault(reference.name, set()).add((label, reference))
        return found

    def restore(
        self, values: Bindings, members: Mapping[str, Mapping[str, tuple[Rank, Binding]]]
    ) -> None:
        """Take the values that an earlier run stored."""
        self._latest |= {(name, None): ((), value) for name, value in values.items()}
        for name, added in members.items():
            self._latest |= {(name, key): ranked for key, ranked in added.items()}

    def lose(self, name: str, fate: str, rank: Rank) -> None:
        with self._lock:
            self._lost[name] = max(self._lost.get(name, (rank, fate)), (rank, fate))

    def names(self, of_setup: Names) -> Names:
        names = Names(of_setup)
        names.values.clear()
        names.lost |= {name: fate for name, (_, fate) in self._lost.items()}
        # A whole value comes before the members that the same case adds to it.
        order = sorted(self._latest.items(), key=lambda item: (item[1][0], item[0][1] is not None))
        for (name, key), (_, value) in order:
            if key is None:
                names.bind(name, value)
            else:
                names.add(name, {key: value})
        names.join()
        return names


def references_of(step: Case) -> list[Reference]:
    """The references in a step's command, directives, block and cells."""
    texts = (step.text.command, *(directive.arguments for directive in step.settings[GOVERNING]))
    templates = (step.block, *step.cells.values(), *(each.value for each in step.settings[ENV]))
    found = [reference for text in texts for reference in references(text)]
    return found + [part for parts in templates for part in parts if isinstance(part, Reference)]


def reads_of(steps: Iterable[Case], lets: Iterable[Constraint] = ()) -> Reads:
    """For each name that these steps and lets use, the parts of its value that they read."""
    reads: Reads = {}
    for step in steps:
        row = {name: cell for name, cell in (step.row or {}).items() if name not in step.cells}
        found = [read for each in references_of(step) for read in _in_reference(each, row)]
        found += _in_constraints(step.text.constraints)
        for entry in {REGISTRY[directive.name] for directive in step.settings[GOVERNING]}:
            value = step.settings[entry.into or entry]
            lines = list(entry.expressions(value)) if entry.expressions else []
            found += _in_constraints(lines) if lines else ((name, ()) for name in entry.uses(value))
        for name in names_for_step(step).union(*map(_names_in, step.cells.values())):
            reads.setdefault(name, set()).update([path for n, path in found if n == name] or [()])
    for name, path in _in_constraints(lets):
        reads.setdefault(name, set()).add(path)
    return reads


def _names_in(cell: Template) -> Iterator[str]:
    return (name for part in cell if isinstance(part, Reference) for name in part.names())


def _in_reference(reference: Reference, row: Bindings) -> Iterator[tuple[str, Path]]:
    """Each name and path that a reference reads. A path ends at a key that is not known yet."""
    path: list[str | int] = []
    for step in reference.steps:
        if not isinstance(step, Reference):
            path.append(step)
        elif step.name in row and not step.steps:
            path.append(row[step.name].text or "")
        else:
            break
    yield reference.name, tuple(path)
    for step in reference.steps:
        yield from _in_reference(step, row) if isinstance(step, Reference) else ()


def _in_constraints(lines: Iterable[Constraint]) -> Iterator[tuple[str, Path]]:
    pending = [node for line in lines for node in (line.tree, line.key) if node]
    while pending:
        node, path = pending.pop(), list[str]()
        while node.op == "index" and node.args[1].op in ("literal", "number"):
            node, key = node.args
            path.insert(0, str(key.args[0]))
        if node.op == "name":
            yield node.args[0], tuple(path)
        pending += (argument for argument in node.args if isinstance(argument, Node))


def _below(paths: Collection[Path], *keys: object) -> set[Path]:
    """What the paths read of the member that goes by any of these keys."""
    spellings = set(map(str, keys))
    return {path[1:] for path in paths if not path or str(path[0]) in spellings}


def _part_of(value: Binding, paths: Collection[Path]) -> Binding:
    if () in paths or not isinstance(content := member_value(value), dict | list):
        return value
    return binding_of(_pruned(content, paths))


def _pruned(content: Any, paths: Collection[Path]) -> Any:
    """The JSON value with only the parts that are read. In an array, the others become null."""
    if () in paths:
        return content
    if isinstance(content, dict):
        members = ((key, item, _below(paths, key)) for key, item in content.items())
        return {key: _pruned(item, read) for key, item, read in members if read}
    if isinstance(content, list):
        items = ((item, _below(paths, n, n - len(content))) for n, item in enumerate(content))
        return [_pruned(item, read) if read else None for item, read in items]
    return content


def _credentials_of(step: Case, cells: Mapping[str, Template]) -> Iterator[tuple[str, Reference]]:
    """The references whose values become credentials, also by way of a variable or a cell."""
    variables = {f"${name}": value for name, value in step.settings[ENV]}
    pending = list(credential_templates(step))
    pending += ((name[1:], value) for name, value in variables.items() if sounds_secret(name))
    indirect = {**variables, **cells}
    while pending:
        label, template = pending.pop()
        for part in template:
            if isinstance(part, Reference):
                yield label, part._replace(offset=0)
                pending += [(label, indirect.pop(part.name))] if part.name in indirect else []
