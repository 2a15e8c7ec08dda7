"""Write a shell command so that each reference in it expands a variable.

A value is never part of the script, so no mistake here can make the shell run it. What is decided
here is only how the variable must be quoted to arrive as one unaltered word.
"""

import re
from collections.abc import Iterator

from cctr.model.observation import Data, Filled, Refused
from cctr.syntax.shell import HereDocument, Quoting, Script, read

# A corpus cannot hold a NUL, so one stands for each reference.
_HOLE = "\0"
_FORMS = {Quoting.NONE: '"{}"', Quoting.SINGLE: "'\"{}\"'", Quoting.ANSI: "'\"{}\"$'"}
_NUMBER = r"[-+]?[0-9]+(?:\.[0-9]+)?"
_DELIMITER = "__CCTR_END"

# The text between two offsets, and what takes its place.
_Edit = tuple[int, int, str]


def with_variables(command: Filled, variables: dict[str, str], has_ansi_quotes: bool) -> str:
    """The command, given the name of the variable that holds each value."""
    text = "".join(part if isinstance(part, str) else _HOLE for part in command)
    script = read(text, has_ansi_quotes)
    if script.is_too_deep:
        raise Refused("the command nests too deeply to put references into it")
    edits = [edit for document in script.documents for edit in _unquote(script, document)]
    offset, before = 0, ""
    for part in command:
        if isinstance(part, Data):
            edits += _expand(script, offset, before, part, variables[part.text])
        before = before + part if isinstance(part, str) else ""
        offset += len(part) if isinstance(part, str) else 1
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _expand(script: Script, at: int, before: str, value: Data, variable: str) -> Iterator[_Edit]:
    if script.is_arithmetic(at) and not re.fullmatch(_NUMBER, value.text.strip()):
        raise Refused(f"{value.source} stands in shell arithmetic but is not a number")
    quoting = script.quoting_at(at)
    if quoting not in (Quoting.SINGLE, Quoting.LITERAL_DOCUMENT, Quoting.COMMENT):
        # A lone backslash or dollar sign is text, and must not act on the expansion after it.
        lone = re.sub(r"\\.|\$\$", "", before[len(before.rstrip("\\$")) :])
        if lone.endswith("\\" if quoting is Quoting.ANSI else ("\\", "$")):
            yield at - 1, at - 1, "\\"
    yield at, at + 1, _FORMS.get(quoting, "{}").format(f"${{{variable}?}}")


def _unquote(script: Script, document: HereDocument) -> Iterator[_Edit]:
    """Nothing expands in a quoted here-document, so one with references gets escapes instead."""
    _, delimiter, start, end = document
    if _HOLE in delimiter.text:
        raise Refused("a reference cannot be the delimiter of a here-document")
    body = script.text[start:end]
    if _HOLE not in body or script.quoting_at(start) is not Quoting.LITERAL_DOCUMENT:
        return
    yield delimiter.start, delimiter.end, _DELIMITER
    for special in re.finditer(r"[\\$`]", body):
        yield start + special.start(), start + special.start(), "\\"
    if end is not None:
        yield end, script.text.index(document.word, end) + len(document.word), _DELIMITER
