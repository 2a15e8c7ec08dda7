"""Directives that say whether a case runs."""

from typing import NamedTuple

from cctr.directives.entry import (
    VARIABLE,
    WORD,
    Arguments,
    Entry,
    Reach,
    Values,
    excuses,
    flag,
    one_of,
    reason,
)
from cctr.model.document import Directive, Template, source_of
from cctr.model.source import Span

TITLE = "Whether a case runs"
_PLATFORMS = ("linux", "macos", "unix", "windows")


class Skip(NamedTuple):
    """A `%skip`: its reason, and the command after `if:` if it has one."""

    reason: Template
    condition: Template | None
    span: Span


def _skip(arguments: Arguments) -> tuple[Skip, ...]:
    why, condition = arguments.read(r"(?:\((.*?)\))?\s*(?:if:\s*(\S.*))?").groups()
    script = arguments.script(condition) if condition else None
    return (Skip(arguments.script(reason(why) or "skipped"), script, arguments.span),)


def always_skips(directives: tuple[Directive, ...]) -> bool:
    """Whether one of these directives is a `%skip` without a condition."""
    return any("if:" not in skip.arguments for skip in SKIP.among(directives))


def _platforms(arguments: Arguments) -> tuple[str, ...]:
    return tuple(one_of(word, _PLATFORMS, "platform") for word in arguments.items())


def _condition(skips: tuple[Skip, ...]) -> str:
    return source_of(skips[0].condition or ())


def _systems(platforms: tuple[str, ...]) -> set[str]:
    return {one for name in platforms for one in (["linux", "macos"] if name == "unix" else [name])}


# fmt: off
SKIP = Entry[tuple[Skip, ...]](
    ("%skip", "%skip(REASON)", "%skip(REASON) if: COMMAND"),
    "Skip. With `if:`, only when the command exits 0.",
    _skip, (), reach=Reach.FILE, values=Values.SCRIPT, adds=True, effect=excuses, skips=True,
    is_laxer=lambda old, new: _condition(old) not in ("", _condition(new)))
REQUIRE = Entry(
    ("%require",),
    "If the case fails, skip the rest of its file.",
    flag, False, reach=Reach.FILE, values=Values.NONE)
PLATFORM = Entry[tuple[str, ...]](
    ("%platform linux, macos",),
    "Skip on any other system. There are also `unix` and `windows`.",
    _platforms, (), reach=Reach.FILE, values=Values.CELL, effect=excuses, skips=True,
    is_laxer=lambda old, new: bool(_systems(old) - _systems(new)))
NEEDS = Entry[tuple[str, ...]](
    ("%needs jq, $API_TOKEN",),
    "Programs and non-empty variables without which the scope is blocked.",
    lambda arguments: arguments.items(rf"\${VARIABLE}|{WORD}"), (), adds=True, for_cleanup=True)
TAG = Entry[tuple[str, ...]](
    ("%tag slow, cloud",),
    "Label cases for `--tag` and `--skip-tag`.",
    Arguments.items, (), values=Values.CELL, adds=True)
