"""Whether a directive that came, went or changed lets more pass."""

from collections.abc import Callable
from typing import Any

from cctr.directives.choosing import PLATFORM, SKIP
from cctr.directives.entry import Effect, Entry
from cctr.directives.output import OUTPUT, Output
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_in, read_arguments
from cctr.directives.timing import RETRY, TIMEOUT, WAIT
from cctr.directives.verdicts import EXIT
from cctr.model.document import Directive, source_of
from cctr.model.source import Invalid


def _systems(platforms: tuple[str, ...]) -> set[str]:
    return {one for name in platforms for one in (["linux", "macos"] if name == "unix" else [name])}


def _streams(output: Output | None) -> set[str]:
    both = {"stdout", "stderr"}
    return {output.source} if output and output.source in both else both


def _condition(skips: Any) -> str:
    return source_of(skips[0].condition or ())


# Whether the second of two values with the same effect is the laxer.
_IS_LAXER: dict[Entry[Any], Callable[[Any, Any], bool]] = {
    EXIT: lambda old, new: new == "nonzero" and old not in (0, "any"),
    PLATFORM: lambda old, new: bool(_systems(old) - _systems(new)),
    RETRY: lambda old, new: new.times > old.times or new.only_on_timeout < old.only_on_timeout,
    SKIP: lambda old, new: _condition(old) not in ("", _condition(new)),
    TIMEOUT: lambda old, new: new > old,
    WAIT: lambda old, new: new.seconds > old.seconds,
}


def weakens(old: Directive | None, new: Directive | None) -> bool:
    (was, earlier), (now, later) = _meaning(old), _meaning(new)
    if new and new.name == OUTPUT.name and _streams(earlier) - _streams(later):
        return True
    if was is not now:
        return was is Effect.CHECKS or now is Effect.EXCUSES
    is_laxer = _IS_LAXER.get(REGISTRY[new.name]) if new and was is not Effect.NONE else None
    return bool(is_laxer and is_laxer(earlier, later))


def _meaning(directive: Directive | None) -> tuple[Effect, Any]:
    """Its effect and its value. One that waits for the value of a reference has neither yet."""
    if directive is None:
        return Effect.NONE, None
    try:
        value = read_arguments(directive, names_in(directive))
    except Invalid:
        return Effect.NONE, None
    return REGISTRY[directive.name].effect(value), value
