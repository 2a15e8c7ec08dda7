"""The references in the cells of a table, and the cells that are secret."""

import json
import re
from collections.abc import Container, Set

from cctr.directives.environment import SECRET
from cctr.model.document import Quoted, Reference, Template
from cctr.model.plan import Case
from cctr.model.source import Span, warning
from cctr.model.spelling import closest, folded
from cctr.plan.load import Loader
from cctr.syntax.placeholders import references, scan, split_template


class CellReader:
    """Completes the cases of one table.

    `known` are the names that are defined before it, and `used` those that its case mentions.
    """

    def __init__(self, known: Set[str], used: Container[str], loader: Loader) -> None:
        self.known = known
        self.used = used
        self.loader = loader
        self.doubted: set[str] = set()

    def completed(self, case: Case, span: Span) -> Case:
        case = _with_secret_columns(case)
        row = dict(case.row or {})
        marked = {name: cell.text for name, cell in row.items() if cell.text and "<<" in cell.text}
        if not marked:
            return case
        plain, uses = row.keys() - marked.keys(), set(case.uses)
        if case.info.origin:
            for name in filter(self.used.__contains__, marked):
                row[name] = row[name]._replace(text=self.as_text(marked[name], plain, span))
            return case._replace(row=row)

        def is_reference(found: Reference) -> bool:
            names = [name for name in found.names() if name[0] != "$" and name not in plain]
            if unknown := [name for name in names if name not in self.known]:
                self.doubt(unknown[0], found, case, plain)
                return False
            uses.update(names)
            return True

        cells: dict[str, Template] = {}
        for name, text in marked.items():
            parts = split_template(text, is_reference)
            if any(isinstance(part, Reference) for part in parts):
                cells[name] = parts
            else:
                row[name] = row[name]._replace(text="".join(map(str, parts)))
        return case._replace(row=row, cells=cells, uses=frozenset(uses))

    def as_text(self, cell: str, columns: Set[str], span: Span) -> str:
        """A CSV file's cells stay text. Only the quotes that avoid the warning are taken off."""

        def lookalikes(text: str) -> list[Reference]:
            return [
                found
                for found in references(text)
                if found.name[0] == "$"
                or found.name in self.known
                or folded(found.name) in map(folded, columns)
            ]

        for found in lookalikes(cell):
            if found.name not in self.doubted:
                self.doubted.add(found.name)
                message = f"a CSV file's cells are text, so {found.source} stays as it is"
                hint = f"move it into the case, or the table below '%each'\n{_way_out(found)}"
                self.loader.diagnostics.append(warning("unknown-reference", message, span, hint))
        for offset, source, mark in reversed(list(scan(cell))):
            if isinstance(mark, Quoted) and lookalikes(mark.text):
                cell = cell[:offset] + mark.text + cell[offset + len(source) :]
        return cell

    def doubt(self, name: str, found: Reference, case: Case, columns: Set[str]) -> None:
        if name not in self.doubted:
            self.doubted.add(name)
            message = f"nothing defines '{name}' here, so {found.source} stays as it is"
            near, row = closest(name, {*self.known, *columns}), case.info.span
            hint = (near and f"did you mean '{near}'?\n") + _way_out(found)
            span = self.loader.find(f"({re.escape(found.source)})", row.path, [row.line])
            doubt = warning("unknown-reference", message, span or row, hint)
            if span:
                doubt = doubt.with_fix(found.source.replace(name, near, 1) if near else None)
                doubt = doubt.with_fix(f"<<{json.dumps(found.source)}>>")
            self.loader.diagnostics.append(doubt)


def _way_out(found: Reference) -> str:
    return f"if the text is meant, write <<{json.dumps(found.source)}>>"


def _with_secret_columns(case: Case) -> Case:
    """`%secret password` covers a column however its heading spells that."""
    if not (declared := case.settings[SECRET]):
        return case
    wanted = set(map(folded, declared))
    more = [name for name in case.row or () if name not in declared and folded(name) in wanted]
    if not more:
        return case
    return case._replace(settings=case.settings.changed(SECRET, (*declared, *more)))
