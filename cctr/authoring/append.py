"""Add a case to the end of a file's bytes, and prove the result by parsing it again."""

import re
from collections.abc import Sequence

from cctr.model.document import SUFFIX, Document
from cctr.model.observation import Refused
from cctr.model.source import has_error
from cctr.sources import format_of
from cctr.sources.strays import is_directive
from cctr.syntax.text import decode

_NAME_LENGTH = 60


class Appender:
    """Writes one command as the last case of a file, in that file's manner."""

    def __init__(self, content: bytes, path: str, command: str) -> None:
        self.content = content
        self.path = path
        self.command = command.replace("\r\n", "\n").strip()
        if is_directive(self.command):
            raise Refused("the command begins with a directive; add that to the case afterwards")
        text = decode(content, path)
        self.format = format_of(path)
        self.before = self.format.parse(text, path, may_lack_cases=True)
        # A document takes its cases in fences, unless it is written as a plain corpus.
        is_plain = self.before.cases and self.before.delimiter
        self.is_fenced = not (path.endswith(SUFFIX) or is_plain)
        if self.is_fenced and not self.before.cases:
            self.before = Document(path, (), (), (), 0)
        elif has_error(self.before.diagnostics):
            raise Refused(f"{path} has errors; --check lists them")
        elif not self.before.cases and re.search(r"(?m)^[ \t]*[^\s#%]", text):
            raise Refused(f"{path} holds text but no case, so it may not be a corpus")
        clashes = {len(line) for line in re.findall(r"(?m)^(=+|-+)[ \t]*$", self.command)}
        free = min(set(range(3, len(clashes) + 4)) - clashes)
        self.delimiter = self.before.delimiter if self.before.cases and not self.is_fenced else free
        if self.delimiter in clashes:
            raise Refused(f"a line of the command would be read as a delimiter of {path}")
        self.name = _unused_name(self.command, self.before)

    def case(self, directives: Sequence[str] = (), block: str = "") -> str:
        fence, rule = "=" * self.delimiter, "-" * self.delimiter
        lines = [fence, self.name, *directives, fence, self.command, rule, *filter(None, [block])]
        text = "".join(f"{line}\n" for line in lines)
        if not self.is_fenced:
            return text
        marker = max(["``", *re.findall("`+", text)], key=len) + "`"
        return f"{marker}cctr\n{text}{marker}\n"

    def appended(self, case: str) -> bytes:
        line_end = b"\r\n" if self.content.partition(b"\n")[0].endswith(b"\r") else b"\n"
        ending = decode(self.content, self.path)[-2:]
        gap = "\n" * (2 - len(ending) + len(ending.rstrip("\n"))) if ending else ""
        try:
            result = self.content + (gap + case).encode().replace(b"\n", line_end)
        except UnicodeError:
            raise Refused("the command is not UTF-8 text") from None
        after = self.format.parse(decode(result, self.path), self.path)
        if (
            has_error(after.diagnostics)
            or (after.directives, after.cases[:-1]) != (self.before.directives, self.before.cases)
            or (after.cases[-1].name, after.cases[-1].command) != (self.name, self.command)
        ):
            raise Refused("the new case would not read back as it was written")
        return result


def _unused_name(command: str, document: Document) -> str:
    words = " ".join(command.split())
    name = words if len(words) <= _NAME_LENGTH else f"{words[: _NAME_LENGTH - 3].rstrip()}..."
    # Such a line would be read as a comment, a directive, a row or a delimiter.
    name = f"run {name}" if name[0] in "#%|=-" else name
    taken = {case.name for case in document.cases}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(candidate for candidate in (name, *numbered) if candidate not in taken)
