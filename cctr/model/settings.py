"""What the directives that govern a case come to."""

from collections.abc import Callable, Iterable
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

    def __missing__(self, key: Setting[Value]) -> Value:
        return key.default

    def changed(self, key: Setting[Value], value: Value) -> "Settings":
        return Settings({**self, key: value})

    def without(self, *keys: Setting[Any]) -> "Settings":
        return Settings({key: value for key, value in self.items() if key not in keys})


class Action(NamedTuple):
    """A kind of case: what is done with its command, and by which module of `cctr.drivers`."""

    driver: str
    # The directive that asks for it, as messages name it.
    directive: str = ""
    # Reads a command that is not shell, given a function that cuts text at its references.
    read: Callable[[str, Callable[[str], Template]], Any] | None = None
    # Whether it comes to an end within the case, as a service does not.
    ends: bool = True
    # Whether the output opens with a line of status.
    has_head: bool = False
    # The names by which constraints read the observation, and those that hide an earlier capture.
    channels: frozenset[str] = frozenset()
    hiding: frozenset[str] = frozenset()
    # Any rule on what `read` gave and the settings together. An offset counts in the command.
    check: Callable[[Any, Settings], Iterable[Invalid]] | None = None
    # The module of `cctr.plan.slips` that looks for mistakes in its command.
    slips: str = "scripts"
    # The URLs in what `read` gave.
    urls: Callable[[Any], Iterable[Template]] = lambda _: ()
    # The other runner whose rules it follows. It then has no names and no directives, and
    # `check.NAME_output` and `authoring.update.revise_NAME` compare and revise it.
    foreign: str = ""
    # Cuts a block into its line of status and the rest, which is None if only a status is expected.
    split: Callable[[Block], tuple[Block, Block | None]] = lambda block: ((), block)

    @property
    def is_script(self) -> bool:
        return self.read is None
