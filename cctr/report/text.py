"""Text that any report file can hold, before each format escapes its own syntax."""

import re
from collections.abc import Iterable

from cctr.model.result import Attempt, CaseResult
from cctr.model.source import Diagnostic
from cctr.report.failure import Section, lines_of, sections
from cctr.report.wording import excerpt, located

# What XML or UTF-8 cannot hold, what some readers take for a line's end, and what reorders a line.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_UNDECODED_BYTES = range(0xDC80, 0xDD00)


def printable(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _spelled, text)


def _spelled(character: re.Match[str]) -> str:
    code = ord(character[0])
    if code < 0x100 or code in _UNDECODED_BYTES:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}"


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def failure_text(result: CaseResult, attempt: Attempt | None = None, whole: bool = True) -> str:
    return text_of(result, sections(result, attempt, verbose=whole))


def text_of(result: CaseResult, found: list[Section]) -> str:
    lines = list(map(str, lines_of(found)))
    case = f"  {result.case.file}:{result.case.line}"
    # Where a constraint failed, this line is all that tells one row of a table from another.
    return _joined(lines if not lines or case in lines else [case, *lines])


def diagnostic_text(diagnostic: Diagnostic) -> str:
    return _joined((located(diagnostic), *excerpt(diagnostic)))


def _joined(lines: Iterable[str]) -> str:
    return printable("\n".join(lines).rstrip("\n"))
