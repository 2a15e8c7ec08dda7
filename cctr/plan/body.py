"""Read a case's command, block and constraints in the light of the names that it can see."""

import os
import re
from collections.abc import Set
from functools import lru_cache
from typing import Any

from cctr.directives.families.choosing import SKIP
from cctr.directives.families.comparing import JSON
from cctr.directives.families.services import ORDERS
from cctr.directives.families.verdicts import XFAIL
from cctr.directives.resolver import require_defined
from cctr.model.document import Block, Capture, CaseText, Constraint, Kind, Reference, Template
from cctr.model.plan import Case, CaseInfo
from cctr.model.settings import Action, Settings
from cctr.model.source import (
    Diagnostic,
    Invalid,
    Severity,
    Span,
    parse_error,
    warning,
)
from cctr.model.spelling import undefined_name
from cctr.plan.load import Loader
from cctr.sources.strays import read_as_output
from cctr.syntax.block import TODO, parse_block, parse_json_block, seems_to_hold_a_case
from cctr.syntax.expression import CONSTANTS, TYPE_NAMES, regexes_as_text
from cctr.syntax.literals import split_schema_name
from cctr.syntax.placeholders import split_template

_NO_NAMES = frozenset[str]()
_MATCHES = "did you mean 'matches'?"


class BodyReader:
    """Reads the body of one case, and works out the names that it defines and uses."""

    def __init__(
        self,
        info: CaseInfo,
        text: CaseText,
        settings: Settings,
        action: Action,
        known: Set[str],
        loader: Loader,
    ) -> None:
        self.info = info
        self.text = text
        self.settings = settings
        self.action = action
        self.known = known
        self.loader = loader
        self.uses = self.captures = self.channels = self.extends = _NO_NAMES
        self.warnings: tuple[Diagnostic, ...] = ()

    def case(self, constants: frozenset[str]) -> Case:
        """The planned case. `constants` are the names that stand for a value in its block."""
        text = self.text
        command, block = self.template(text.command), self.block(constants)
        self.use_names_in(command, text.command, text.command_line)
        self.use_names_in(block, text.expected, text.expected_line)
        for constraint in text.constraints:
            self.read_constraint(constraint, constants)
            if constraint.binds:
                self.read_let(constraint, constants, block)
        parsed = self.parsed()
        if self.settings[JSON]:
            self.check_json(block)
        self.doubt()
        return Case(
            self.info, text, self.settings, self.action, command, block, parsed,
            self.uses, self.captures, self.channels, constants, self.warnings,
            extends=self.extends, if_failed=tuple(read_as_output(text, self.info.file)),
        )  # fmt: skip

    def tell(self, found: Diagnostic) -> None:
        """Give an error to the suite, or keep a warning with the case."""
        found = self.text.shift.diagnostic(found)
        if found.severity is Severity.ERROR:
            self.loader.diagnostics.append(found)
        else:
            self.warnings += (self.loader.quoted(found),)

    def is_reference(self, reference: Reference) -> bool:
        name = reference.name
        return name in self.known or (name[0] == "$" and self.action.language.has_marks)

    def template(self, source: str) -> Template:
        if "<<" not in source:
            return (source,)
        return split_template(source, self.is_reference, self.action.language.has_marks)

    def block(self, constants: frozenset[str]) -> Block:
        expected = self.text.expected
        if "<<" not in expected and "{{" not in expected:
            return (expected,) if expected else ()
        start = Span(self.info.file, self.text.expected_line)
        block, diagnostics = parse_block(expected, start, constants, self.known)
        for found in diagnostics:
            self.tell(found)
        self.captures = frozenset(part.name for part in block if isinstance(part, Capture))
        return block

    def parsed(self) -> Any:
        """What the action reads the command as, or None if it does not parse."""
        command, parsed = self.text.command, None
        try:
            parsed = self.action.read(command, self.template)
            mistakes = list(self.action.check(parsed, self.settings))
        except Invalid as invalid:
            mistakes = [invalid]
        for found in mistakes:
            self.tell(found.at(Span(self.info.file, self.text.command_line), command))
        return parsed

    def use_names_in(self, parts: Block, source: str, line: int) -> None:
        """Note the names that these parts refer to, and report those that nothing defines."""
        for part in parts:
            if isinstance(part, Reference):
                self.uses |= {name for name in part.names() if name[0] != "$"}
                try:
                    require_defined(part, self.known)
                except Invalid as invalid:
                    start = Span(self.info.file, line).rest(source, part.offset)
                    self.tell(invalid.at(start, part.source))

    def read_constraint(self, constraint: Constraint, constants: frozenset[str]) -> None:
        """Note the names, channels and schemas that a constraint reads."""
        action = self.action
        for name, offset in constraint.names:
            if name in self.captures:
                continue
            if name in self.known and (name in constants or name not in action.hiding):
                self.uses |= {name}
            elif name in action.channels:
                self.channels |= {name}
            elif name not in TYPE_NAMES:
                names = {*self.known, *self.captures, *action.channels, *CONSTANTS, *TYPE_NAMES}
                hint = f'capture it as <<{name}>> in an expected block, or write "{name}" for text'
                found = undefined_name(name, names, offset, hint)
                found.fix = found.fix or f'"{name}"'
                self.tell(found.at(constraint.span, constraint.text))
        for left, node in regexes_as_text(constraint) if "/" in constraint.text else ():
            message, part = (
                "this regular expression is compared as plain text",
                constraint.span.part,
            )
            doubt = warning("regex-as-text", message, part("", node.start, node.end), _MATCHES)
            is_negated = re.search("not|!", constraint.text[left.end : node.start])
            fix = " not matches " if is_negated else " matches "
            self.tell(doubt.with_fix(fix, part("", left.end, node.start)))
        for schema in constraint.schemas:
            schema = os.path.join(os.path.dirname(self.info.file), schema)
            path = os.path.normpath(split_schema_name(schema)[0])
            if self.loader.read(path, constraint.span) is not None:
                _read_referred(schema, self.loader)

    def read_let(self, let: Constraint, constants: frozenset[str], block: Block) -> None:
        """Note the name that a `let` binds, and report one that has a value already."""
        name = let.binds
        if name in constants:
            message = f"'{name}' is a column, a port or a '%let', and cannot get a new value"
            self.tell(parse_error(message, let.span, code="redefined-name"))
        elif name in self.captures and (let.key is None or _is_no_object(name, block)):
            message = f"'{name}' already has a value in this case, and cannot get a new one"
            hint = f"choose another name, or write '* {name} == ...' to compare"
            self.tell(parse_error(message, let.span, hint, code="redefined-name"))
        if let.key is not None and name not in self.captures:
            self.extends |= {name}
        self.captures |= {name}

    def check_json(self, block: Block) -> None:
        """Report a block that is not JSON."""
        try:
            self.action.check_json(block)
            if body := self.action.split(block)[1]:
                parse_json_block(body)
        except Invalid as invalid:
            line = self.text.expected_line + self.action.status_lines + invalid.offset
            self.tell(parse_error(invalid.message, Span(self.info.file, line), code=invalid.code))

    def doubt(self) -> None:
        """Warn of an empty command, and of an odd block in a case that cannot be seen to fail."""
        text, settings = self.text, self.settings
        if not text.command and not settings[ORDERS]:
            self.tell(warning("empty-command", "this case has no command", self.info.span))
        # Any other case would fail on such a block, and show it.
        if not (settings[XFAIL] or any(skip.condition is None for skip in settings[SKIP])):
            return
        lines = text.expected.strip().split("\n")
        if lines[-1].strip() == TODO and len(lines) <= 1 + self.action.status_lines:
            excuse = "expected to fail" if settings[XFAIL] else "skipped"
            message = f"this case is {excuse}, so nothing will ever show that its block is {TODO}"
            hint = f'write the right output\nif the text is meant, write <<"{TODO}">>'
            start, offset = Span(self.info.file, text.expected_line), text.expected.rindex(TODO)
            span = start.part(text.expected, offset, offset + len(TODO))
            self.tell(warning("todo", message, span, hint).with_fix(f'<<"{TODO}">>'))
        if "---" in text.expected and seems_to_hold_a_case(text.expected):
            message, size = "this case's expected output holds another case", text.delimiter
            hint = f"each delimiter of this file is {size} characters, at the start of a line"
            self.tell(warning("case-in-block", message, self.info.span, hint))


def _is_no_object(name: str, block: Block) -> bool:
    kinds = (part.kind for part in block if isinstance(part, Capture) and part.name == name)
    return any(kind not in (Kind.UNTYPED, Kind.JSON_OBJECT) for kind in kinds)


@lru_cache(maxsize=32)
def _read_referred(schema: str, loader: Loader) -> None:
    """Read the files that a schema refers to, so that they count among the suite's inputs."""
    from cctr.syntax.schema_files import files_of

    def read(path: str) -> str:
        # One that is missing is an error only if a validation comes to it.
        path = os.path.normpath(path)
        exists = loader.drafts.is_file(path)
        return (loader.text(path, Span(path, 1)) or "") if exists else ""

    files_of(schema, read)
