"""Find the placeholders and references in a piece of text."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from cctr.model.document import Capture, Kind, Quoted, Reference, Template
from cctr.model.limits import NESTING
from cctr.model.plan import Bindings
from cctr.syntax.grammars import build_parser, grammar_text
from cctr.syntax.literals import REGEX, STRING, unquote

TYPES = {kind.value: kind for kind in Kind if kind not in (Kind.UNTYPED, Kind.REGEX)}

# Only says where a placeholder could stand. The grammar says whether one does.
_CANDIDATE = (
    rf"\{{\{{[ \t]*[^\W\d]\w*[ \t]*(?::(?:{REGEX}|[\w \t])*+)?\}}\}}"
    rf"|<<(?=[^\W\d]|[=$\"])(?!\w+[ \t]+>>)(?:{STRING}|{REGEX}|[\w \t.:=$\[\]-])*+>>"
)
# What a request may quote, since it would else be taken for a reference or doubted as one.
_QUOTABLE = r"<<|\{\{|\A(?:\$\w+|\$?\{\w+\})\Z"


class Earlier(NamedTuple):
    """A `<<=reference>>`, which expects the earlier value of a name."""

    reference: Reference


class Mistyped(NamedTuple):
    """A capture whose one-word type does not exist."""

    capture: Capture
    word: str


Placeholder = Capture | Reference | Quoted | Earlier | Mistyped


class _NotAPlaceholder(Exception):
    """The text has the shape of a placeholder, but is none."""


@v_args(inline=True)
class _Placeholders(Transformer[Token, Any]):
    """Turns the parse tree of one placeholder into its value."""

    def capture(self, name: Token, *words: Token) -> Capture | Mistyped:
        optional = bool(words) and words[0] == "optional"
        kind = " ".join(words[optional:])
        if kind.startswith("/"):
            return Capture(str(name), Kind.REGEX, optional, kind[1:-1])
        if not kind or kind in TYPES:
            return Capture(str(name), TYPES.get(kind, Kind.UNTYPED), optional)
        if len(words) == 1:
            return Mistyped(Capture(str(name), Kind.UNTYPED), kind)
        raise _NotAPlaceholder

    def part(self, name: Token, *steps: Any) -> Reference:
        return Reference(str(name), steps)

    whole = variable = part

    def earlier(self, reference: Reference) -> Earlier:
        return Earlier(reference)

    def quoted(self, token: Token) -> Quoted:
        return Quoted(unquote(token))

    def key(self, token: Token) -> str:
        return str(token)

    def quoted_key(self, token: Token) -> str:
        return unquote(token)

    def index(self, token: Token) -> int:
        return int(token)


@cache
def _parser() -> Lark:
    return build_parser(grammar_text("placeholder"), _Placeholders())


@lru_cache(maxsize=4096)
def _parse(source: str) -> Placeholder | None:
    if not source.startswith('<<"') and source.count("[") > NESTING:
        return None
    try:
        return cast(Placeholder, _parser().parse(source))
    except (UnexpectedInput, _NotAPlaceholder):
        return None


def scan(text: str) -> Iterator[tuple[int, str, Placeholder]]:
    """Each placeholder in the text, with its offset and its source."""
    if "<<" not in text and "{{" not in text:
        return
    position, candidates = 0, re.compile(_CANDIDATE)
    while candidate := candidates.search(text, position):
        placeholder = _parse(candidate[0])
        if placeholder is None:
            position = candidate.start() + 2
        else:
            yield candidate.start(), candidate[0], placeholder
            position = candidate.end()


@lru_cache(maxsize=2048)
def _marks(text: str) -> tuple[Reference | Quoted, ...]:
    """The references and quotations in a text. Planning asks for those of one text many times."""
    marks = []
    for offset, source, found in scan(text):
        if isinstance(found, Earlier):
            found = found.reference
        elif isinstance(found, Capture) and source == f"<<{found.name}>>":
            found = Reference(found.name)
        if isinstance(found, Reference | Quoted):
            marks.append(found._replace(source=source, offset=offset))
    return tuple(marks)


def references(text: str) -> Iterator[Reference]:
    """Everything that has the form of a reference, whether or not its name is defined."""
    return (mark for mark in _marks(text) if isinstance(mark, Reference))


def split_template(
    text: str, is_reference: Callable[[Reference], bool], has_quotes: bool = True
) -> Template:
    """The text, cut at each reference that `is_reference` accepts.

    If it `has_quotes`, `<<"<<name>>">>` stands for `<<name>>`. A shell has its own use for `<<"`.
    """
    parts: list[str | Reference] = [""]
    position = 0
    for mark in _marks(text):
        if isinstance(mark, Quoted) and not (has_quotes and re.search(_QUOTABLE, mark.text)):
            continue
        before = f"{parts[-1]}{text[position : mark.offset]}"
        if isinstance(mark, Quoted):
            parts[-1] = before + mark.text
        elif is_reference(mark):
            parts[-1:] = before, mark, ""
        else:
            continue
        position = mark.offset + len(mark.source)
    parts[-1] = f"{parts[-1]}{text[position:]}"
    return tuple(part for part in parts if part != "")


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
