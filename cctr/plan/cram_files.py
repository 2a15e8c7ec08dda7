"""Plan a cram file. It is one case, since its commands share a shell and any can skip them all."""

import os

from cctr.model.document import CaseText
from cctr.model.limits import FILE_BYTES
from cctr.model.plan import Case, CaseInfo, File
from cctr.model.settings import Action, Settings
from cctr.model.source import Span, has_error, parse_error, warning
from cctr.plan.load import Loader
from cctr.sources import plain
from cctr.syntax.cram_lines import PROMPT, read_cram, shown

_CRAM = Action("cram_shell", read=lambda text, _: text, foreign="cram")
_SHELL = "/bin/sh"


def is_cram(content: bytes, path: str) -> bool:
    """A corpus of our own that is named like a cram file stays one, and so has the same limit."""
    if len(content) > FILE_BYTES:
        return False
    if b"===" not in content:
        return True
    document = plain.parse(content.decode("utf-8-sig", "replace").replace("\r\n", "\n"), path)
    return not document.cases or has_error(document.diagnostics)


def plan_cram(path: str, suite: str, loader: Loader) -> File | None:
    """The file, which the loader has read already. No directive and no name reaches its case."""
    content, top = loader.contents[path], Span(path, 1)
    lines = read_cram(content)
    if content.startswith(b"\xef\xbb\xbf" + PROMPT):
        message = "cram does not run this command, since a byte order mark stands before it"
        loader.diagnostics.append(warning("not-run", message, top, "save the file without one"))
    if not lines.starts:
        message = "this file is read as a cram test, since its name ends in .t, but has no command"
        hint = "a cram command begins with two spaces and '$ ', in ASCII or UTF-8"
        loader.diagnostics.append(parse_error(message, top, hint, code="no-cases"))
        return None
    text = CaseText(os.path.basename(path), 1, (), _SHELL, 1, shown(content), 1, (), 0)
    info = CaseInfo(suite, path, 0, text.line, text.name)
    case = Case(info, text, Settings(), _CRAM, (_SHELL,), (), lines)
    return File(path, case.settings, (case,), content, independent=True)
