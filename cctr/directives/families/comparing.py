"""Directives about which output is compared with the block, and how."""

from collections.abc import Iterator
from typing import NamedTuple

from cctr.directives.entry import Arguments, Effect, Entry, Header, Values, excuses, flag, one_of
from cctr.directives.families.shells import COMMAND, ONE_SHELL, TERMINAL
from cctr.directives.families.verdicts import EXIT
from cctr.model.document import Directive
from cctr.model.settings import Settings
from cctr.model.source import Invalid, Span

TITLE = "Comparing"

_SOURCES = ("stdout", "stderr", "interleaved", "screen")


class OutputChoice(NamedTuple):
    """The output that `%output` chooses. Without a `source`, standard error follows the rest."""

    source: str = ""
    is_raw: bool = False


def _output(arguments: Arguments) -> OutputChoice:
    words = {one_of(word, (*_SOURCES, "raw"), "kind of output") for word in arguments.items()}
    source, *others = [source for source in _SOURCES if source in words] or [""]
    if others or words == {"screen", "raw"}:
        other = others[0] if others else "raw"
        raise Invalid(f"'%output' cannot be both '{source}' and '{other}'", code="directive-clash")
    return OutputChoice(source, "raw" in words)


def _fits_a_terminal(header: Header, settings: Settings) -> Iterator[Invalid]:
    source = settings[OUTPUT].source
    if header.action is TERMINAL and source in ("stdout", "stderr"):
        yield Invalid(
            f"'%output {source}' does not go with '%pty': a terminal mixes the two streams",
            hint="write '%output interleaved' in this case",
            code="directive-clash",
        )


def as_at_a_terminal(
    given: tuple[Directive, ...], span: Span, is_finished: bool
) -> tuple[Directive, ...]:
    """The directives of a transcript's command: those of a session, unless others are `given`.

    A command whose output is still to be filled in may have any exit status.
    """
    implied = [ONE_SHELL.directive("", span), OUTPUT.directive("interleaved", span)]
    implied += [EXIT.directive("0", span)] if is_finished else []
    names = {directive.name for directive in given}
    raw = [directive for directive in OUTPUT.among(given) if directive.arguments == "raw"]
    return (
        *(directive for directive in implied if directive.name not in names),
        *(each._replace(arguments="interleaved raw") if each in raw else each for each in given),
    )


def _streams(output: OutputChoice) -> set[str]:
    both = {"stdout", "stderr"}
    return {output.source} if output.source in both else both


# fmt: off
JSON = Entry[str | None](
    ("%json", "%json subset"),
    "Compare as JSON. With `subset`, objects may have further keys.",
    lambda arguments: arguments.read(r"(?:subset)?")[0] or "exact", None,
    values=Values.NONE, is_inherited=lambda header: header.has_block,
    effect=lambda how: Effect.EXCUSES if how == "subset" else Effect.NONE)
UNORDERED = Entry(
    ("%unordered",),
    "Compare lines in any order, each of them once. With `%json`, arrays may be in any order.",
    flag, False, values=Values.NONE, is_inherited=lambda header: header.has_block,
    effect=excuses)
OUTPUT: Entry[OutputChoice] = Entry(
    ("%output stdout", "%output stderr", "%output interleaved", "%output raw", "%output screen"),
    "Compare one stream, both in the order of writing, or what a terminal shows. `raw` keeps "
    "control characters, and combines with the first three.",
    _output, OutputChoice(), values=Values.NONE, makes=TERMINAL,
    claims=lambda arguments, _: "screen" in arguments.lower(),
    applies=lambda action: action in (COMMAND, TERMINAL), check=_fits_a_terminal,
    effect=lambda output: Effect.CHECKS if output.is_raw else Effect.NONE,
    is_laxer=lambda old, new: bool(_streams(old) - _streams(new)))
