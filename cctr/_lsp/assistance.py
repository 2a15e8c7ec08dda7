"""What may be written at a place, and what that which stands there means."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lsprotocol import types as lsp

from cctr._lsp.buffers import Buffer
from cctr._lsp.occurrences import Index, Occurrence, Use
from cctr.directives.entry import NAME, Entry, Reach, Values
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import action_of
from cctr.model.document import Capture, CaseText
from cctr.model.plan import Case
from cctr.model.settings import Action
from cctr.model.source import Span
from cctr.sources import SETUPS
from cctr.sources.layout import LaidOutLine, Zone
from cctr.syntax.expression import CONSTANTS, FUNCTIONS, KEYWORDS, TYPE_NAMES
from cctr.syntax.literals import STRING
from cctr.syntax.placeholders import TYPES, references

Kind = lsp.CompletionItemKind
_DIRECTIVE = re.compile(r"([ \t]*)%([\w-]*)")
_WITH_DIRECTIVES = (Zone.TOP, Zone.HEADER, Zone.ABOVE_FENCE)
_MOST_SOURCES = 5
_DOES = {
    Use.CAPTURES: "**captures** this part of the output",
    Use.DEFINES: "is **defined** here",
    Use.COMPARES: "**compares** this part of the output with its value",
    Use.FILLS: "**fills** in its value",
    Use.READS: "is **read** here",
    Use.MENTIONS: "is **named** here",
}


class Cursor:
    """A place in a buffer, with the line, the case and the names around it."""

    def __init__(self, buffer: Buffer, place: Span, index: Index) -> None:
        self.buffer, self.place, self.index = buffer, place, index
        self.line = buffer.layout.get(place.line) or LaidOutLine(Zone.DELIMITER, "")
        # The offset in the text of `line`.
        self.offset = max(place.column - 1 - self.line.margin, 0)
        is_in_header = self.line.zone in _WITH_DIRECTIVES
        self.directive = _DIRECTIVE.match(self.line.text) if is_in_header else None
        self.entry = REGISTRY.get(self.directive[2]) if self.directive else None

    @cached_property
    def text(self) -> CaseText | None:
        """The case at the cursor as it is written, unless it is too incomplete to parse."""
        return next((c for c in self.buffer.document.cases if c.line == self.line.case), None)

    @cached_property
    def case(self) -> Case | None:
        file = self.index.files.get(self.buffer.path)
        return (
            next((c for c in file.cases if c.text.line == self.line.case), None) if file else None
        )

    @property
    def is_in_expression(self) -> bool:
        if self.entry:
            return bool(self.entry.expressions)
        return self.line.zone is Zone.CONSTRAINTS and self.line.terminal in ("CONSTRAINT", "LET")

    def span(self, start: int, end: int) -> Span:
        """The span between two offsets in the text of the line."""
        return Span(*self.place[:2]).part("", self.line.margin + start, self.line.margin + end)

    def in_reach(self) -> dict[str, Occurrence]:
        """The latest definition of each name that has a value here."""
        top = self.index.at_top.get(self.buffer.path, {})
        found = [definition for definitions in top.values() for definition in definitions]
        if self.line.zone is Zone.TOP and not self.is_in_expression:
            # Such a directive governs the cases below that can see the name.
            found += (item for item in self.index if item.is_definition)
        line, case = self.place.line, self.case
        is_deferred = bool(case and any(debt.text.line == line for debt in case.debts))
        for item in (item for item in self.index if item.is_definition):
            is_own = case is not None and item.case is case
            if item.is_local:
                is_seen = is_own or self._shares_column(item)
            elif is_own:
                is_early = item.name in case.constants if case else False
                is_above = item.span.line < line and self.line.zone is Zone.CONSTRAINTS
                is_seen = is_early or is_above or is_deferred
            else:
                is_private = item.case and item.case.info.independent
                is_above = item.span.path == self.buffer.path and item.span.line < line
                is_seen = is_above and not is_private
            found += [item] if is_seen else []
        return {item.name: item for item in found if item.name.isidentifier()}

    def _shares_column(self, column: Occurrence) -> bool:
        """The heading of a CSV file belongs to each case that reads that file."""
        table = self.case.info.origin.rpartition(":")[0] if self.case else ""
        is_shared = table and os.path.realpath(table) == os.path.realpath(column.span.path)
        return bool(is_shared and self.case and column.name in (self.case.row or ()))


def completions(cursor: Cursor) -> Iterator[lsp.CompletionItem]:
    before, after = cursor.line.text[: cursor.offset], cursor.line.text[cursor.offset :]
    zone, entry = cursor.line.zone, cursor.entry

    def item(label: str, kind: Kind, start: int, text: str = "", **more: Any) -> lsp.CompletionItem:
        place = cursor.buffer.range(cursor.span(start, cursor.offset))
        return lsp.CompletionItem(
            label, kind=kind, text_edit=lsp.TextEdit(place, text or label), **more
        )

    def name_item(found: Occurrence, start: int, text: str = "") -> lsp.CompletionItem:
        return item(
            found.name, Kind.Variable, start, text, detail=_origin(found), filter_text=found.name
        )

    word = len(before) - len(re.split(r"\W", before)[-1])
    if zone in _WITH_DIRECTIVES and (typed := re.fullmatch(r"([ \t]*)(?:%[\w-]*)?", before)):
        for each in _directives_for(cursor):
            forms = "  or  ".join(each.forms)
            about = _markdown(_about_directive(each))
            yield item(
                f"%{each.name}", Kind.Keyword, typed.end(1), detail=forms, documentation=about
            )
    elif zone is Zone.BLOCK and (
        typed := re.search(rf"(?:<<|\{{\{{ *){NAME} *: *([\w ]*)$", before)
    ):
        words = re.match("optional +", typed[1])
        for kind in (*TYPES, *([] if words else ["optional"])):
            yield item(kind, Kind.TypeParameter, typed.start(1) + (words.end() if words else 0))
    elif cursor.is_in_expression:
        if re.search(r'"|\.\w*$', re.sub(STRING, "", before)):
            return
        yield from (name_item(found, word) for found in cursor.in_reach().values())
        for name in sorted(_channels(cursor)):
            yield item(name, Kind.Field, word, detail="a part of what the case observed")
        for name, function in FUNCTIONS.items():
            about = _markdown(function.help)
            yield item(name, Kind.Function, word, detail=function.form, documentation=about)
        yield from (item(name, Kind.TypeParameter, word) for name in sorted(TYPE_NAMES))
        yield from (item(name, Kind.Keyword, word) for name in (*CONSTANTS, *KEYWORDS))
    elif zone is not Zone.CONSTRAINTS and (typed := re.search(r"<<(=?)\w*$", before)):
        closing = "" if re.match(r"[\w.\[\]]*>>", after) else ">>"
        constants = cursor.case.constants if cursor.case else ()
        for name, found in cursor.in_reach().items():
            # In a block, the bare name of an earlier capture would capture anew.
            captures = zone is Zone.BLOCK and not (typed[1] or found.is_local or name in constants)
            yield name_item(found, word, f"{'=' * captures}{name}{closing}")
    elif entry and cursor.directive:
        start = cursor.directive.end(1)
        for form in entry.forms:
            if form.startswith(before[start:]) and form != before[start:]:
                yield item(form, Kind.Snippet, start, documentation=_markdown(entry.help))
        if entry.values is Values.CELL:
            yield from (name_item(found, word) for found in cursor.in_reach().values())
    elif zone is Zone.CONSTRAINTS and word == len(before) - len(before.lstrip()):
        yield from (item(name, Kind.Keyword, word) for name in ("where", "let"))


def _directives_for(cursor: Cursor) -> Iterator[Entry[Any]]:
    """Those whose reach includes the cursor's place, and that go with the kind of its case."""
    zone, action = cursor.line.zone, _action(cursor)
    is_setup = os.path.basename(cursor.buffer.path) in SETUPS
    out_of_place = {
        Zone.HEADER: (Reach.NO_CASE, Reach.SETUP),
        Zone.TOP: (Reach.CASE,) if is_setup else (Reach.CASE, Reach.SETUP),
    }.get(zone, (Reach.SETUP,))
    for entry in REGISTRY.values():
        fits = not action or entry.applies(action) or entry.could_claim(action)
        if entry.reach not in out_of_place and (fits or (entry.for_cleanup and _owes(cursor))):
            yield entry


def _action(cursor: Cursor) -> Action | None:
    if cursor.case or not cursor.text:
        return cursor.case and cursor.case.action
    return action_of(cursor.text.directives, cursor.text.inherited, cursor.text.command)


def _owes(cursor: Cursor) -> bool:
    return bool(cursor.case and cursor.case.debts)


def _channels(cursor: Cursor) -> frozenset[str]:
    action = _action(cursor)
    return action.channels if action and not cursor.entry else frozenset()


def hover(cursor: Cursor) -> lsp.Hover | None:
    for span, text in _meanings(cursor):
        return lsp.Hover(_markdown(text), cursor.buffer.range(span))
    return None


def _meanings(cursor: Cursor) -> Iterator[tuple[Span, str]]:
    text, offset = cursor.line.text, cursor.offset
    if found := cursor.index.at(cursor.place):
        yield found.span, _about_name(found)
    if cursor.entry and cursor.directive and offset <= cursor.directive.end():
        yield (
            cursor.span(cursor.directive.end(1), cursor.directive.end()),
            _about_directive(cursor.entry),
        )
    for word in re.finditer(rf"{STRING}|({NAME})(\s*\()?", text) if cursor.is_in_expression else ():
        if word[1] and word.start() <= offset <= word.end(1):
            span = cursor.span(*word.span(1))
            if word[2] and (function := FUNCTIONS.get(word[1])):
                yield span, f"`{function.form}`\n\n{function.help}"
            elif word[1] in _channels(cursor):
                yield span, f"`{word[1]}` is built in. It is a part of what this case observed."
    for mark in references(text) if cursor.line.zone in (Zone.COMMAND, Zone.BLOCK) else ():
        if mark.offset <= offset < (end := mark.offset + len(mark.source)) and cursor.case:
            parts = (*cursor.case.command, *cursor.case.block)
            meant = next((p for p in parts if getattr(p, "source", "") == mark.source), None)
            about = "stays as it is, since it stands for no value here"
            if isinstance(meant, Capture):
                about = "takes any text here, and keeps none"
            elif meant:
                about = "stands for the value of that environment variable"
            yield cursor.span(mark.offset, end), f"`{mark.source}` {about}."


def _about_directive(entry: Entry[Any]) -> str:
    forms = "\n".join(entry.forms)
    return f"```\n{forms}\n```\n\n{entry.help}\n\nIt may stand at: {entry.reach.value}."


def _about_name(found: Occurrence) -> str:
    does = _DOES[found.use] + (f", as {found.origin}" if found.use is Use.DEFINES else "")
    sources = "; ".join(_origin(source) for source in list(found.sources)[:_MOST_SOURCES])
    if not found.is_definition:
        return f"`{found.name}` {does}.\n\nThe value comes from {sources}."
    text = f"`{found.name}` {does}."
    if sources and found.use is Use.CAPTURES:
        text += f"\n\nIt replaces {sources}. `<<={found.name}>>` would compare with that value."
    return text


def _origin(definition: Occurrence) -> str:
    case = definition.case.text.name.replace("`", "'") if definition.case else ""
    place = f"{definition.span.path}:{definition.span.line}".replace("`", "'")
    return f"{definition.origin}{f' of `{case}`' if case else ''} at `{place}`"


def _markdown(text: str) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
