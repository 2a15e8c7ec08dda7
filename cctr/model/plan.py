"""What a run will do: suites of files of cases, with every scope and name resolved."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from cctr.model.document import SUFFIXES, Block, CaseText, Directive, Kind, ShownFile, Template
from cctr.model.observation import Exhibit
from cctr.model.settings import Action, Settings
from cctr.model.source import Diagnostic, Span

# The path of a corpus that came from standard input.
STDIN_PATH = "stdin"


class Binding(NamedTuple):
    """The value of a name. `text` is None for an optional line that was absent.

    A constant is a table cell or a port: the author chose it, so a URL takes it as written.
    """

    text: str | None
    kind: Kind = Kind.UNTYPED
    constant: bool = False


Bindings = Mapping[str, Binding]
CaseKey = tuple[str, int, int]


class Role(StrEnum):
    """Whether a case belongs to setup, to the tests or to teardown."""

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
    independent: bool = False
    # For a step that `%defer` owes: its number, from 1, among the debts of the case at `number`.
    debt: int = 0

    @property
    def key(self) -> CaseKey:
        return self.file, self.number, self.debt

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
    name = path.rpartition("/")[2]
    return (name.rpartition(".")[0] if name.endswith(SUFFIXES) else name).removesuffix(".md")


def path_to_run(file: str) -> str:
    """The path to give cctr for the whole suite of a file. A document runs only if it is named."""
    if file.endswith(SUFFIXES):
        return file.rpartition("/")[0] or "."
    return "-" if file == STDIN_PATH else file


class Case(NamedTuple):
    """A case that is ready to run, or one row of a table."""

    info: CaseInfo
    text: CaseText
    settings: Settings
    action: Action
    command: Template
    block: Block
    # What its action reads the command as, if that is not shell.
    parsed: Any = None
    # The earlier names that it needs, the names that it binds, and the channels that it reads.
    uses: frozenset[str] = frozenset()
    defines: frozenset[str] = frozenset()
    channels: frozenset[str] = frozenset()
    # The names that stand for their value in its block: cells, ports and the like.
    constants: frozenset[str] = frozenset()
    warnings: tuple[Diagnostic, ...] = ()
    row: Bindings | None = None
    # The tag for which it is skipped, if it was selected only for the sake of other cases.
    left_out: str = ""
    # The cells of its row that hold references.
    cells: Mapping[str, Template] = MappingProxyType({})
    # The objects among `defines` that it only adds members to, with `let name[key]`.
    extends: frozenset[str] = frozenset()
    # The step of teardown for each `%defer`.
    debts: "tuple[Case, ...]" = ()
    if_failed: tuple[Diagnostic, ...] = ()
    # While a `%for` runs: the number of the item, from 1. The item's value is in `row`.
    item: int = 0
    # Under `%explicit`, the variables that its environment must have.
    variables: tuple[str, ...] = ()

    @property
    def script(self) -> Template:
        """The shell text that it runs. A request has none."""
        return self.action.script_in(self.command)

    @property
    def steps(self) -> "tuple[Case, ...]":
        """The case itself, and then each step that cleans up after it."""
        return self, *self.debts

    @property
    def has_lasting_effects(self) -> bool:
        """Whether it is taken to make or destroy something that outlives the run."""
        return self.info.role is not Role.TEST or bool(self.debts)


class File(NamedTuple):
    """A planned file: its cases, the settings above the first, and the bytes that were parsed."""

    path: str
    settings: Settings
    cases: tuple[Case, ...]
    content: bytes
    directives: tuple[Directive, ...] = ()
    files: tuple[ShownFile, ...] = ()
    independent: bool = False

    @property
    def is_foreign(self) -> bool:
        """Whether it follows another runner's rules, so that setup and fixture do not serve it."""
        return bool(self.cases and self.cases[0].action.foreign)


Cleanup = ExitStack[None]


class Promise(Protocol):
    """The git revision that a suite's contracts come from under `--against`."""

    # The id of its tree, which stays the same when a branch moves on.
    tree: str

    def content(self, path: str) -> bytes | None:
        """The revision's version of a file, or None if it has none."""

    def to_source(self, path: str, run: Cleanup) -> str:
        """The path at which a shell finds that version until the run ends."""

    def directory(self, path: str, run: Cleanup) -> str:
        """A suite's directory or, if that is gone, one from which `..` leads to today's files."""

    def exhibit(self, case: CaseInfo) -> Exhibit:
        """How the working tree has changed a case."""


class Suite(NamedTuple):
    """A directory of cases. `inputs` are all files that it reads, the fixture aside."""

    name: str
    directory: str
    fixture: str | None
    setup: File | None
    files: tuple[File, ...]
    teardown: File | None
    inputs: tuple[str, ...] = ()
    # The nearest suite above it whose setup is `%shared`, without its tests.
    outer: "Suite | None" = None
    # The names that its cases use, even those that were not asked for. Empty if nobody asks.
    all_uses: frozenset[str] = frozenset()
    # The headings of each case's table as they are written, by the names that the case uses.
    headings: Mapping[Span, Mapping[str, str]] = MappingProxyType({})
    promise: Promise | None = None

    def promised(self, path: str) -> bytes | None:
        """The content of a file that it reads, if that is not to come from the working tree."""
        return self.promise.content(path) if self.promise else None

    @property
    def identity(self) -> str:
        """The key under which its failures are stored. A revision's contracts have their own."""
        return f"{self.directory}@" if self.promise else self.directory

    @property
    def may_owe(self) -> bool:
        """Whether it has any step of teardown."""
        return bool(self.teardown and self.teardown.cases) or any(c.debts for c in self.cases())

    def outers(self) -> "list[Suite]":
        return [self.outer, *self.outer.outers()] if self.outer else []

    def all_files(self) -> list[File]:
        return [file for file in (self.setup, *self.files, self.teardown) if file]

    def cases(self) -> Iterator[Case]:
        return (case for file in self.all_files() for case in file.cases)


class Plan(NamedTuple):
    """The suites of a run. One with a parse error is among `broken`, and runs nothing."""

    suites: tuple[Suite, ...]
    diagnostics: tuple[Diagnostic, ...]
    broken: tuple[Suite, ...] = ()

    def with_shared(self) -> "Plan":
        """The plan with the unselected suites whose shared setup serves a selected one."""
        suites: dict[str, Suite] = {}
        for suite in self.suites:
            for outer in reversed(suite.outers()):
                suites.setdefault(outer.name, outer)
            suites[suite.name] = suite
        return self._replace(suites=tuple(suites.values()))


class Selection(NamedTuple):
    """What the command line asked for. `shard` reads like `2/5`."""

    paths: tuple[str, ...] = (".",)
    pattern: str | None = None
    tags: tuple[str, ...] = ()
    skip_tags: tuple[str, ...] = ()
    shard: str | None = None
    last_failed: bool = False
    # The revision whose contracts run, as it was named, and the id of its tree.
    against: str | None = None
    against_tree: str | None = None
