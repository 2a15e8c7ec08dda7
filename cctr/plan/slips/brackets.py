"""The rule of `%explicit` for references: what looks like one outside a block must be one."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from cctr.model.document import Capture, Reference
from cctr.model.settings import Language
from cctr.model.source import Diagnostic, parse_error
from cctr.plan.slips.names import Placer, SuiteNames
from cctr.plan.slips.references import meant
from cctr.syntax.placeholders import references, scan, split_template
from cctr.syntax.shell import read

CODE = "broken-reference"
_NAME = r"[^\W\d]\w*"
_INSIDE = rf'=?\$?{_NAME}(?:\.[\w-]+|\[[\w."-]*+\])*+'
# Two opening brackets before a name, or before any one word that two closing brackets end.
_OPENED = re.compile(
    rf"<<(?:(?=[^\W\d]|[$=])(?:[^\s<>]++(?:(?<=:)[\w ]*+)?+>>|(?:{_INSIDE}|[$=]) ?>?>?)"
    r"|[^<>\n]?[^\s<>]*+>>)"
)
# What is left of a reference that lost opening brackets, or one bracket on each side.
_UNOPENED = re.compile(rf"(?:<[^\s<>]*+)?<[^\s<>]++>>?|(?<![\w$.<-]){_INSIDE}>>")
_HERE_WORD = re.compile(r"(?<!<)<<([^\W\d][^\s<>;&|()'\"\\]*+)")


class Passage(NamedTuple):
    """A piece of a corpus in which references may stand, and the names that it can see."""

    text: str
    place: Placer
    language: Language
    defined: Container[str]


class AnyOf(Container[str]):
    """The names that any of several containers holds."""

    def __init__(self, *parts: Container[str]) -> None:
        self.parts = parts

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self.parts)


def passage_as_read(
    text: str, place: Placer, language: Language, defined: Container[str]
) -> Passage:
    """A command or a row. Whoever reads it as data judges its whole references, so they pass."""
    whole = {found.name for found in references(text)} if language is Language.DATA else ()
    return Passage(text, place, language, AnyOf(defined, whole))


def broken_references(passage: Passage, names: SuiteNames) -> Iterator[Diagnostic]:
    """An error for all that begins like a reference or is the rest of one, and is not filled."""
    text, language = passage.text, passage.language
    if "<" not in text and ">>" not in text:
        return
    whole = list(_filled(passage))
    rest = _covered(text, whole, "\0")
    if "<" not in rest and ">" not in rest:
        return
    if language is Language.SHELL:
        rest = _covered(rest, _redirections(_covered(text, whole, "x")), "\0")
    for start, end in whole if language is not Language.BLOCK else ():
        yield from _extra_brackets(passage, rest, start, end)
    opened = list(_OPENED.finditer(rest))
    for found in opened:
        yield _not_filled(passage, found, names)
    rest = _covered(rest, [found.span() for found in opened], "\0")
    for found in _UNOPENED.finditer(rest) if language is not Language.EXPRESSION else ():
        if inside := _remains_of(found[0], passage):
            message = f"'{inside}' lacks brackets here, so it does not stand for the value"
            yield _error(passage, found, message, f"<<{inside}>>")


def _filled(passage: Passage) -> Iterator[tuple[int, int]]:
    """The start and end of each reference and quotation that stands for something."""
    text, language = passage.text, passage.language

    def is_defined(found: Reference) -> bool:
        return found.name in passage.defined or (language.has_marks and found.name[0] == "$")

    for offset, source, found in scan(text) if language is not Language.EXPRESSION else ():
        if language is Language.BLOCK:
            is_filled = not isinstance(found, Reference) or found.name in passage.defined
        elif language is Language.NAME and isinstance(found, Capture):
            is_filled = found.name in passage.defined
        else:
            is_filled = split_template(source, is_defined, language.has_marks) != (source,)
        if is_filled and source[0] == "<":
            yield offset, offset + len(source)


def _covered(text: str, parts: list[tuple[int, int]], cover: str) -> str:
    """The text with one character repeated over each of these parts."""
    characters = list(text)
    for start, end in parts:
        characters[start:end] = cover * (end - start)
    return "".join(characters)


def _redirections(script: str) -> list[tuple[int, int]]:
    """The operators of here-strings, and of here-documents that have an end."""
    ends = {line.lstrip("\t") for line in script.split("\n")}
    # The shell would take the rest of the script for the text of a document that never ends.
    endless = [found.span() for found in _HERE_WORD.finditer(script) if found[1] not in ends]
    documents = read(_covered(script, endless, "x")).documents if "\n" in script else []
    strings = re.finditer(r"(?<!<)<<<(?![^\s<>]++>>|<)", script)
    return [found.span() for found in strings] + [
        (found.operator, found.delimiter.end) for found in documents if found.end is not None
    ]


def _extra_brackets(passage: Passage, rest: str, start: int, end: int) -> Iterator[Diagnostic]:
    """An error for a third bracket beside a reference, unless it is one of a pair."""
    before, after = rest[max(0, start - 200) : start], rest[end : end + 200]
    if before.endswith("<") and not re.match(r"[^\s<>]*>", after):
        extra = start - 1, end
    elif after.startswith(">") and not re.search(r"<(?:[^\s<>][^<>\n]*)?\Z", before):
        extra = start, end + 1
    else:
        return
    source = passage.text[start:end]
    hint = f"write {source}\nif the bracket is meant, put a space or quotes between them"
    message = f"{source} has a third bracket beside it, which is taken as it is"
    yield parse_error(message, passage.place(*extra), hint, code=CODE).with_fix(source)


def _not_filled(passage: Passage, found: re.Match[str], names: SuiteNames) -> Diagnostic:
    source, language = found[0], passage.language
    inside = re.search(_INSIDE, source)
    reference = next(references(f"<<{inside[0]}>>"), None) if inside else None
    message = f"{source.strip()} is no reference, so it stays as it is"
    if language is Language.EXPRESSION:
        message = f"{source.strip()} stays as it is in a string"
        hint = f"join a name to the string with +\n{language.value}"
        error = parse_error(message, passage.place(*found.span()), hint, code=CODE)
        return error.with_fix(f"<\\{source[1:]}")
    if reference is None:
        return _error(passage, found, message, None)
    name = reference.name
    if name[0] == "$" and language is Language.SHELL:
        return _error(passage, found, f"a shell command reads the environment as {name}", name)
    if name in passage.defined or name[0] == "$":
        return _error(passage, found, message, reference.source)
    if language is Language.SHELL and ">" not in source and "\n" in passage.text[found.end() :]:
        message = f"{source.strip()} is no reference, and no line of just {name} ends it"
    if source == reference.source:
        message = f"nothing defines '{name}' here, so {source} stays as it is"
    hint, fix = meant(reference, passage.defined, names)
    return _error(passage, found, message, fix, hint)


def _remains_of(source: str, passage: Passage) -> str:
    """What stood in the brackets, if this is the rest of a reference to something defined."""
    inside = source.replace("<", "").rstrip(">")
    is_closed = source.endswith(">>")
    if not is_closed and f"</{inside}>" in passage.text:
        return ""
    # Another character may stand in the place of the lost bracket.
    for text in (inside, inside[1:]) if is_closed and source[0] == "<" else (inside,):
        for found in references(f"<<{text}>>"):
            is_variable = found.name[0] == "$" and passage.language is Language.DATA
            if found.name in passage.defined or (is_variable and is_closed):
                return text
    return ""


def _error(
    passage: Passage, found: re.Match[str], message: str, fix: str | None, hint: str = ""
) -> Diagnostic:
    """The error for a broken reference. Without a `fix`, its edit makes it plain text."""
    source = found[0].rstrip()
    span = passage.place(found.start(), found.start() + len(source))
    hint = hint or (f"write {fix}" if fix else "a column, a capture or a %let defines a name")
    if fix is None and passage.language is Language.DATA:
        fix = f'<<"<<">>{source[2:]}'
    elif fix is None:
        fix = re.sub(">>$", " >>", f"<< {source[2:]}")
    hint = f"{hint}\n{_as_text(source, passage)}".rstrip()
    return parse_error(message, span, hint, code=CODE).with_fix(fix)


def _as_text(source: str, passage: Passage) -> str:
    """How to write these brackets as text, unless they are plainly a reference that lost one."""
    if source.startswith("<<") and source.endswith(">") and source[2:-1] in passage.defined:
        return ""
    if passage.language is Language.SHELL and ">" not in source:
        return "if the text is meant, put a space after '<<'"
    if passage.language is Language.SHELL and "<" not in source:
        return "if the text is meant, put a space before '>>'"
    return passage.language.value
