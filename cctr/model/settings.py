"""The settings that directives give a case, and the kinds of case."""

from collections.abc import Callable, Container, Iterable
from enum import Enum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from cctr.model.document import Block, Template
from cctr.model.source import Invalid

Value = TypeVar("Value")


class Setting(Generic[Value]):
    """A key of `Settings`, with the value that it has if no directive gives one."""

    def __init__(self, default: Value) -> None:
        self.default = default


class Settings(dict[Setting[Any], Any]):
    """The value of each setting for a case. Many cases share one, so it is never changed."""

    if TYPE_CHECKING:

        def __getitem__(self, key: Setting[Value]) -> Value: ...

    # Each case asks for dozens of defaults, and a method written in Python would be much slower.
    __missing__ = staticmethod(attrgetter("default"))

    def changed(self, key: Setting[Value], value: Value) -> "Settings":
        return Settings({**self, key: value})

    def without(self, *keys: Setting[Any]) -> "Settings":
        return Settings({key: value for key, value in self.items() if key not in keys})


class Language(Enum):
    """What a piece of text is written in. Each value says how to write brackets as text there."""

    SHELL = "if the text is meant, split it with quotes, as in '<''name>'"
    DATA = 'if the text is meant, write <<"<<">> for the brackets, or give it to a %let'
    EXPRESSION = "if the text is meant, write <\\< for the brackets"
    NAME = "if the text is meant, put a space between the brackets and the word"
    BLOCK = 'if the text is meant, put it between <<" and ">>'

    @property
    def has_marks(self) -> bool:
        """Whether `<<$NAME>>` and `<<"text">>` count in it. A shell has its own ways for both."""
        return self not in (Language.SHELL, Language.NAME)


def _nothing(*_: object) -> Iterable[Any]:
    return ()


class Action(NamedTuple):
    """A kind of case: what is done with its command, and by which module of `cctr.drivers`."""

    driver: str
    # The directive that asks for it, as messages name it.
    directive: str = ""
    language: Language = Language.SHELL
    # Reads a command that is not shell, given a function that cuts text at its references.
    read: Callable[[str, Callable[[str], Template]], Any] = lambda *_: None
    # Whether it comes to an end within the case, as a service does not.
    ends: bool = True
    # What a case waits for if it expects nothing else.
    success: str = "the command to succeed"
    # The names by which constraints read the observation, and those that hide an earlier capture.
    channels: frozenset[str] = frozenset()
    hiding: frozenset[str] = frozenset()
    # Any rule on what `read` gave and the settings together. An offset counts in the command.
    check: Callable[[Any, Settings], Iterable[Invalid]] = _nothing
    # The module of `cctr.plan.slips` that looks for mistakes in its command.
    slips: str = "scripts"
    # The URLs in what `read` gave.
    urls: Callable[[Any], Iterable[Template]] = _nothing
    # The other runner whose rules it follows. It then has no names and no directives, and
    # `check.matching.NAME_output` and `authoring.update.revise_NAME` compare and revise it.
    foreign: str = ""
    # Cuts a block into its line of status and the rest, which is None if only a status is expected.
    split: Callable[[Block], tuple[Block, Block | None]] = lambda block: ((), block)
    # How many lines of status open the output.
    status_lines: int = 0
    # Raises Invalid if the block of a `%json` case lacks what must stand above the JSON.
    check_json: Callable[[Block], object] = _nothing
    # The credentials, with their names, in some lines of the output. It is given the output's
    # beginning, those lines, and the names that are declared secret.
    credentials_in: Callable[[str, str, Container[str]], Iterable[tuple[str, str]]] = _nothing

    def script_in(self, command: Template) -> Template:
        """What a shell gets of a command: all of it, or nothing."""
        return command if self.language is Language.SHELL else ()
