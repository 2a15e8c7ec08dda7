"""What a run will do: suites of files of cases, with every scope and name resolved."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from cctr.model.document import Block, CaseText, Kind, Request, Template
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Span


class Binding(NamedTuple):
    """The value of a name. `text` is None for an optional line that was absent.

    A constant is a table cell or a port: the author chose it, so a URL takes it as written.
    """

    text: str | None
    kind: Kind = Kind.UNTYPED
    constant: bool = False


Bindings = Mapping[str, Binding]


class Role(StrEnum):
    SETUP = "setup"
    TEST = "test"
    TEARDOWN = "teardown"


class Cell(NamedTuple):
    """The place of a case in the `%grid` of the case that starts at `line`."""

    line: int
    title: str
    row_number: int
    row: str
    column: str
    value: str


class CaseInfo(NamedTuple):
    """Which case this is. `file` and `number`, its place in that file from 0, identify it.

    `origin` is the `file:line` of its row if that is in a CSV file.
    """

    suite: str
    file: str
    number: int
    line: int
    name: str
    role: Role = Role.TEST
    cell: Cell | None = None
    origin: str = ""

    @property
    def key(self) -> tuple[str, int]:
        return self.file, self.number

    @property
    def stem(self) -> str:
        return stem_of(self.file)

    @property
    def label(self) -> str:
        return f"{self.suite}/{self.stem}: {self.name}"

    @property
    def span(self) -> Span:
        return Span(self.file, self.line)


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".txt")


class Case(NamedTuple):
    """`uses` are the earlier names that it needs, and `defines` the names that it binds.

    `row` holds its table cells, and is None outside a table.
    """

    info: CaseInfo
    text: CaseText
    settings: Settings
    command: Template
    block: Block
    uses: frozenset[str] = frozenset()
    defines: frozenset[str] = frozenset()
    row: Bindings | None = None
    warnings: tuple[Diagnostic, ...] = ()
    request: Request[Template] | None = None


class File(NamedTuple):
    """`settings` are those above its first case, and `content` is the bytes that were parsed."""

    path: str
    settings: Settings
    cases: tuple[Case, ...]
    content: bytes


class Suite(NamedTuple):
    """`inputs` are the corpus, table, schema and sourced files that it reads, the fixture aside."""

    name: str
    directory: str
    fixture: str | None
    setup: File | None
    files: tuple[File, ...]
    teardown: File | None
    inputs: tuple[str, ...] = ()

    def all_files(self) -> list[File]:
        return [file for file in (self.setup, *self.files, self.teardown) if file]

    def cases(self) -> Iterator[Case]:
        return (case for file in self.all_files() for case in file.cases)


class Plan(NamedTuple):
    """A suite with a parse error is among `broken`, and runs nothing."""

    suites: tuple[Suite, ...]
    diagnostics: tuple[Diagnostic, ...]
    broken: tuple[Suite, ...] = ()


class Selection(NamedTuple):
    """What the command line asked for. `shard` reads like `2/5`."""

    paths: tuple[str, ...] = (".",)
    pattern: str | None = None
    tags: tuple[str, ...] = ()
    skip_tags: tuple[str, ...] = ()
    shard: str | None = None
    last_failed: bool = False
