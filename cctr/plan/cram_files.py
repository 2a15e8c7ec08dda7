"""Plan cram files. Each is one case, since its commands share a shell and any can skip them all.

A line number or a pattern therefore selects a whole file, and a timeout limits a whole file. A
`.t` file without a command is an error, though prysk would skip an empty one.
"""

import os

from cctr.model.document import CaseText
from cctr.model.limits import FILE_BYTES
from cctr.model.plan import Case, CaseInfo, File
from cctr.model.settings import Action, Language, Settings
from cctr.model.source import Diagnostic, Span, has_error, parse_error, warning
from cctr.plan.discover import Found
from cctr.plan.load import Loader
from cctr.sources import CRAM_SUFFIX, format_of

_CRAM = Action("shell.cram", language=Language.DATA, read=lambda text, _: text, foreign="cram")
_SHELL = "/bin/sh"
_PROMPT = b"  $ "


def take_cram_files(found: Found, diagnostics: list[Diagnostic]) -> list[File] | None:
    """Take the cram files out of `found` and plan them, or give None if it has none.

    What is wrong with one goes to `diagnostics`, and does not keep the others from running.
    """
    files: list[File | None] = []
    for name in sorted((n for n in found.files if n.endswith(CRAM_SUFFIX)), key=os.fsencode):
        path = found.path(name)
        content = Loader(found.drafts).read(path, Span(path, 1))
        # One that cannot be read, or is past the limit, is reported as any other file is.
        if content is not None and len(content) <= FILE_BYTES and not _is_corpus(content, path):
            del found.files[name]
            files.append(_planned(content, path, found.name, diagnostics))
    return list(filter(None, files)) if files else None


def _is_corpus(content: bytes, path: str) -> bool:
    """Whether it is a corpus of our own format, which may have any name."""
    if b"===" not in content:
        return False
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    document = format_of(path).parse(text, path)
    return bool(document.cases) and not has_error(document.diagnostics)


def _planned(content: bytes, path: str, suite: str, diagnostics: list[Diagnostic]) -> File | None:
    top = Span(path, 1)
    if content.startswith(b"\xef\xbb\xbf" + _PROMPT):
        message = "cram does not run this command, since a byte order mark stands before it"
        diagnostics.append(warning("not-run", message, top, "save the file without one"))
    if b"\n" + _PROMPT not in b"\n" + content:
        message = "this file is read as a cram test, since its name ends in .t, but has no command"
        hint = "a cram command begins with two spaces and '$ ', in ASCII or UTF-8"
        diagnostics.append(parse_error(message, top, hint, code="no-cases"))
        return None
    name, whole = os.path.basename(path), content.decode(errors="backslashreplace")
    text = CaseText(name, 1, (), _SHELL, 1, whole, 1, (), 0)
    # What is expected is the file itself, once the real output stands in it.
    info = CaseInfo(suite, path, 0, 1, name)
    case = Case(info, text, Settings(), _CRAM, (_SHELL,), (whole,), content)
    return File(path, case.settings, (case,), content, independent=True)
