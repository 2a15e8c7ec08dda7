"""Directives about what it takes for a case to pass."""

from collections.abc import Iterable, Iterator

from cctr.directives.entry import (
    Arguments,
    Effect,
    Entry,
    Header,
    Reach,
    Values,
    checks,
    excuses,
    flag,
    one_of,
    reason,
)
from cctr.model.plan import Role
from cctr.model.settings import Language, Settings
from cctr.model.source import Invalid

TITLE = "Verdicts"


def _exit_status(arguments: Arguments) -> int | str:
    word = arguments.read(r"[0-9]{1,9}|[^\W\d][\w-]*")[0]
    if not (word.isascii() and word.isdigit()):
        return one_of(word, ("nonzero", "any"), "exit status")
    if int(word) > 255:
        raise Invalid("an exit status is at most 255", code="bad-arguments")
    return int(word)


def exit_statuses_in(lines: Iterable[str]) -> list[str]:
    """The argument of each `%exit` among these lines of a header."""
    return [line.removeprefix("%exit ") for line in lines if line.startswith("%exit ")]


def _expects_nothing(header: Header, _: Settings) -> Iterator[Invalid]:
    if header.has_block and header.action and not header.action.status_lines:
        yield Invalid("a '%silent' case cannot expect output", code="silent-with-block")


# fmt: off
EXIT = Entry[int | str | None](
    ("%exit 3", "%exit nonzero", "%exit any"),
    "The exit status that the command must have.",
    _exit_status, None, applies=lambda action: action.language is Language.SHELL and action.ends,
    is_expectation=True,
    effect=lambda status: Effect.EXCUSES if status == "any" else Effect.CHECKS,
    is_laxer=lambda old, new: new == "nonzero" and old not in (0, "any", new))
SILENT = Entry(
    ("%silent",),
    "The command must print nothing.",
    flag, False, values=Values.NONE, excludes=("json",), check=_expects_nothing,
    is_inherited=lambda header: not header.has_block, effect=checks)
XFAIL = Entry[str | None](
    ("%xfail(REASON)",),
    "Mark a known bug. A failure is expected, and a pass fails the run.",
    lambda arguments: reason(arguments.read(r"(?:\((.*)\))?")[1]) or "a known bug", None,
    applies=lambda action: action.ends,
    is_inherited=lambda header: header.role is Role.TEST, effect=excuses)
EXPLICIT = Entry(
    ("%explicit",),
    "Refuse, before anything runs, whatever is written and might have no effect.",
    flag, False, reach=Reach.NO_CASE, values=Values.NONE, governs_document=True, effect=checks)
