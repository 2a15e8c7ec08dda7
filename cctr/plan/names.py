"""Work out which names a case defines and uses, and refuse those that nothing defines."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cctr.model.document import Block, Capture, CaseText, Constraint, Reference, Request, Template
from cctr.model.plan import Bindings
from cctr.model.settings import Settings
from cctr.model.source import (
    Diagnostic,
    Invalid,
    Severity,
    Span,
    likely_spelling,
    parse_error,
    warning,
)
from cctr.plan.load import Loader
from cctr.plan.settings import require_defined
from cctr.syntax.block import parse_block, seems_to_hold_a_case
from cctr.syntax.placeholders import scan, split_template

RESPONSE = "response"


class Body(NamedTuple):
    """The command and the block of a case, read in the light of the names it can see."""

    command: Template
    request: Request[Template] | None
    block: Block
    uses: frozenset[str]
    captures: frozenset[str]
    warnings: tuple[Diagnostic, ...]


def read_body(
    text: CaseText,
    path: str,
    settings: Settings,
    known: set[str],
    constants: set[str],
    loader: Loader,
) -> Body:
    reader = _BodyReader(text, path, settings, known)
    command, block = reader.template(text.command), reader.block(constants)
    reader.use_references(command, text.command, text.command_line)
    reader.use_references(block, text.expected, text.expected_line)
    captures = frozenset(part.name for part in block if isinstance(part, Capture))
    for constraint in text.constraints:
        reader.use_names(constraint, captures | {RESPONSE} if settings.http else captures)
        for schema in constraint.schemas:
            _add_schema(os.path.join(os.path.dirname(path), schema), constraint.span, loader)
    request = reader.request() if settings.http else None
    found = reader.found
    if settings.json:
        found += _json_errors(block, settings.http, Span(path, text.expected_line))
    found += _doubts(text, settings, Span(path, text.line))
    loader.diagnostics += (item for item in found if item.severity is Severity.ERROR)
    warnings = tuple(item for item in found if item.severity is Severity.WARNING)
    return Body(command, request, block, frozenset(reader.uses), captures, warnings)


def _doubts(text: CaseText, settings: Settings, span: Span) -> Iterator[Diagnostic]:
    if not text.command and not settings.actions:
        yield warning("empty-command", "this case has no command", span)
    # Any other case would fail on such a block, and show it.
    is_unchecked = settings.xfail or any(skip.condition is None for skip in settings.skips)
    if is_unchecked and seems_to_hold_a_case(text.expected):
        hint = f"each delimiter of this file is {text.delimiter} characters, at the start of a line"
        yield warning("case-in-block", "this case's expected output holds another case", span, hint)


class _BodyReader:
    def __init__(self, text: CaseText, path: str, settings: Settings, known: set[str]) -> None:
        self.text = text
        self.path = path
        self.settings = settings
        self.known = known
        self.uses: set[str] = set()
        self.found: list[Diagnostic] = []

    def is_reference(self, reference: Reference) -> bool:
        return reference.name in self.known or (self.settings.http and reference.name[0] == "$")

    def template(self, source: str) -> Template:
        return split_template(source, self.is_reference) if "<<" in source else (source,)

    def block(self, constants: set[str]) -> Block:
        start = Span(self.path, self.text.expected_line)
        block, found = parse_block(self.text.expected, start, constants, self.known)
        self.found += found
        return block

    def request(self) -> Request[Template] | None:
        from cctr.syntax.request import parse_request

        try:
            return parse_request(self.text.command, self.template)
        except Invalid as invalid:
            span = Span(self.path, self.text.command_line).after(self.text.command, invalid.offset)
            self.found.append(parse_error(invalid.message, span, invalid.hint))
            return None

    def use_references(self, parts: Block, source: str, line: int) -> None:
        for reference in (part for part in parts if isinstance(part, Reference)):
            self.uses.update(name for name in reference.names() if name[0] != "$")
            try:
                require_defined(reference, self.known)
            except Invalid as invalid:
                self.found.append(invalid.at(Span(self.path, line).after(source, reference.offset)))

    def use_names(self, constraint: Constraint, own: frozenset[str]) -> None:
        from cctr.syntax.expression import CONSTANTS, TYPE_NAMES, regexes_as_text

        for name, offset in constraint.names:
            if name in self.known and name not in own:
                self.uses.add(name)
            elif name not in own and name not in TYPE_NAMES:
                hint = likely_spelling(name, {*self.known, *own, *CONSTANTS, *TYPE_NAMES}) or (
                    f'capture it as <<{name}>> in an expected block, or write "{name}" for text'
                )
                span = constraint.span.after("", offset)
                self.found.append(parse_error(f"nothing defines '{name}'", span, hint))
        for node in regexes_as_text(constraint) if "/" in constraint.text else ():
            message = "this regular expression is compared as plain text"
            span = constraint.span.after("", node.start)
            self.found.append(warning("regex-as-text", message, span, "did you mean 'matches'?"))


def filled_name(name: str, constants: Bindings) -> str:
    """A case's name, with each of these constants in the place of its placeholder."""
    return "".join(
        str(constants[key].text) if key in constants else source for key, source in _pieces(name)
    )


@lru_cache(maxsize=16)
def _pieces(name: str) -> list[tuple[str, str]]:
    pieces, position = [], 0
    for offset, source, found in scan(name):
        if isinstance(found, Capture):
            pieces += [("", name[position:offset]), (found.name, source)]
            position = offset + len(source)
    return [*pieces, ("", name[position:])]


def _add_schema(path: str, blame: Span, loader: Loader) -> None:
    """The files that a schema refers to are inputs of the suite too."""
    path = os.path.normpath(path)
    if path not in loader.inputs:
        for other in re.findall(r'"\$ref"\s*:\s*"([^"#:]+)["#]', loader.text(path, blame) or ""):
            beside = os.path.join(os.path.dirname(path), other)
            if os.path.isfile(beside):
                _add_schema(beside, blame, loader)


def _json_errors(block: Block, http: bool, start: Span) -> Iterator[Diagnostic]:
    from cctr.syntax.json_block import parse_json_block, split_status

    body = split_status(block)[1] if http else block
    try:
        if http and block and isinstance(block[0], str) and re.match(r"[ \t]*[{[\n]", block[0]):
            raise Invalid("the block of an '%http' case begins with the status", -1)
        if body:
            parse_json_block(body)
    except Invalid as invalid:
        yield parse_error(invalid.message, Span(start.path, start.line + http + invalid.offset))
