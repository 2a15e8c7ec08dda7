"""Work out which names a case defines and uses, and refuse those that nothing defines."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cctr.model.document import Block, Capture, CaseText, Reference, Request, Template
from cctr.model.plan import Bindings
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Invalid, Severity, Span, likely_spelling, parse_error
from cctr.plan.load import Loader
from cctr.plan.settings import require_defined
from cctr.syntax.block import parse_block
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
    def is_reference(reference: Reference) -> bool:
        return reference.name in known or (settings.http and reference.name[0] == "$")

    def template(source: str) -> Template:
        return split_template(source, is_reference) if "<<" in source else (source,)

    found: list[Diagnostic] = []
    command = template(text.command)
    block: Block = (text.expected,) if text.expected else ()
    if "<<" in text.expected or "{{" in text.expected:
        block, found = parse_block(text.expected, Span(path, text.expected_line), constants, known)
    uses: set[str] = set()
    for source, line, parts in (
        (text.command, text.command_line, command),
        (text.expected, text.expected_line, block),
    ):
        for part in parts:
            if isinstance(part, Reference):
                uses.update(part.names())
                if not known.issuperset(part.names()):
                    found += _undefined(part, known, Span(path, line).after(source, part.offset))
    captures = frozenset(part.name for part in block if isinstance(part, Capture))
    own = captures | {RESPONSE} if settings.http else captures
    for constraint in text.constraints:
        for name, offset in constraint.names:
            if name in known and name not in own:
                uses.add(name)
            elif name not in own:
                found += _unknown_name(name, known | own, constraint.span.after("", offset))
        for schema in constraint.schemas:
            _add_schema(os.path.join(os.path.dirname(path), schema), constraint.span, loader)
    request = None
    if settings.http:
        from cctr.syntax.request import parse_request

        try:
            request = parse_request(text.command, template)
        except Invalid as invalid:
            span = Span(path, text.command_line).after(text.command, invalid.offset)
            found.append(parse_error(invalid.message, span, invalid.hint))
    if settings.json:
        found += _json_errors(block, settings.http, Span(path, text.expected_line))
    loader.diagnostics += (item for item in found if item.severity is Severity.ERROR)
    warnings = tuple(item for item in found if item.severity is Severity.WARNING)
    names = frozenset(name for name in uses if name[0] != "$")
    return Body(command, request, block, names, captures, warnings)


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


def _undefined(reference: Reference, known: set[str], span: Span) -> Iterator[Diagnostic]:
    try:
        require_defined(reference, known)
    except Invalid as invalid:
        yield invalid.at(span)


def _unknown_name(name: str, known: set[str], span: Span) -> Iterator[Diagnostic]:
    from cctr.syntax.expression import CONSTANTS, TYPE_NAMES

    if name not in TYPE_NAMES:
        hint = likely_spelling(name, {*known, *CONSTANTS}) or (
            f'capture it with <<{name}>> in an expected block, or write "{name}" for the text'
        )
        yield parse_error(f"nothing defines '{name}'", span, hint)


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
        if body:
            parse_json_block(body)
        elif http and block and isinstance(block[0], str) and block[0].lstrip()[:1] in "{[":
            raise Invalid("the block of an '%http' case begins with the status", -1)
    except Invalid as invalid:
        yield parse_error(invalid.message, Span(start.path, start.line + http + invalid.offset))
