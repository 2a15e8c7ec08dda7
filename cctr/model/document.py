"""A corpus file as it was written."""

from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from cctr.model.source import Diagnostic, Shift, Span

# Those of the files which are found without being named.
SUFFIXES = (".txt", ".cctr")


class Kind(StrEnum):
    """The type of a placeholder, and of the value that it captures."""

    UNTYPED = "untyped"
    STRING = "string"
    NUMBER = "number"
    INT = "int"
    LINE = "line"
    LINES = "lines"
    WORD = "word"
    REGEX = "regex"
    JSON_STRING = "json string"
    JSON_BOOL = "json bool"
    JSON_ARRAY = "json array"
    JSON_OBJECT = "json object"


class Capture(NamedTuple):
    """`{{ name: type }}` in an expected block. `source` is the text as written, at `offset`."""

    name: str
    kind: Kind
    optional: bool = False
    pattern: str = ""
    source: str = ""
    offset: int = 0


class Reference(NamedTuple):
    """`<<name.key[0][other]>>`. A name that begins with `$` is an environment variable."""

    name: str
    steps: "tuple[str | int | Reference, ...]" = ()
    source: str = ""
    offset: int = 0

    def names(self) -> list[str]:
        inner = [n for step in self.steps if isinstance(step, Reference) for n in step.names()]
        return [self.name, *inner]


class Quoted(NamedTuple):
    """`<<"text">>` in an expected block."""

    text: str
    source: str = ""
    offset: int = 0


Template = tuple[str | Reference, ...]
Block = tuple[str | Capture | Reference | Quoted, ...]


def names_of(template: Block) -> list[str]:
    """The names that its references need, environment variables aside."""
    found = (part.names() for part in template if isinstance(part, Reference))
    return [name for names in found for name in names if name[0] != "$"]


def source_of(template: Block) -> str:
    return "".join(part if isinstance(part, str) else part.source for part in template)


def shape_of(template: Template) -> str:
    """The text with a plain word of the same length in the place of each reference."""
    return "".join(part if isinstance(part, str) else "x" * len(part.source) for part in template)


Text = TypeVar("Text")


class Request(NamedTuple, Generic[Text]):
    """The command of an `%http` case, before or after its references are filled."""

    method: Text
    url: Text
    headers: tuple[tuple[Text, Text], ...]
    body: Text


class Node(NamedTuple):
    """An operation in an expression, which stands at `text[start:end]`."""

    op: str
    args: tuple[Any, ...]
    start: int
    end: int
    depth: int = 1


class Constraint(NamedTuple):
    """A line under `where`. `names` are the names that it reads, each with its offset in `text`.

    A `let` gives its value to the name `binds`, or to the member `key` of that object.
    """

    text: str
    tree: Node
    span: Span
    names: tuple[tuple[str, int], ...]
    schemas: tuple[str, ...]
    binds: str = ""
    key: Node | None = None


class Row(NamedTuple):
    """A row of a table."""

    cells: tuple[str, ...]
    span: Span


class Directive(NamedTuple):
    """`%name arguments`, with the table rows below it. `start` is the span of its arguments."""

    name: str
    arguments: str
    span: Span
    start: Span
    rows: tuple[Row, ...] = ()

    @property
    def source(self) -> str:
        """The text of its `span`."""
        name = f"%{self.name}"
        return (name.ljust(self.start.column - self.span.column) + self.arguments).rstrip()


class CaseText(NamedTuple):
    """A case as it is written, from `line` to `end`. The block has no blank lines at its end."""

    name: str
    line: int
    directives: tuple[Directive, ...]
    command: str
    command_line: int
    expected: str
    expected_line: int
    constraints: tuple[Constraint, ...]
    delimiter: int = 3
    # Directives that govern it as if they stood above the file's first case.
    inherited: tuple[Directive, ...] = ()
    # The margins that a fence or a prompt puts before the lines of its command and its block.
    shift: Shift = Shift()

    @property
    def is_transcript(self) -> bool:
        """Whether it is a command after a prompt, which has no header and no name of its own."""
        return self.line == self.command_line

    @property
    def end(self) -> int:
        if self.constraints:
            return self.constraints[-1].span.line
        return self.expected_line + self.expected.count("\n") - (not self.expected)


class ShownFile(NamedTuple):
    """A file that a document shows, which is written into the work directory at that line."""

    line: int
    path: str
    text: str


class Document(NamedTuple):
    """A parsed file. `delimiter` is the length of its delimiters, or 0 if it has none."""

    path: str
    directives: tuple[Directive, ...]
    cases: tuple[CaseText, ...]
    diagnostics: tuple[Diagnostic, ...]
    delimiter: int
    files: tuple[ShownFile, ...] = ()


DROP = "drop"


class Reply(NamedTuple):
    """`METHOD TARGET -> STATUS after DELAY`, with the headers and the body below it.

    `captures` are the names that the target takes from a request. `line` counts from 0.
    """

    method: str
    target: Template
    status: Template
    delay: Template
    headers: tuple[tuple[Template, Template], ...]
    body: Template
    captures: frozenset[str]
    line: int
