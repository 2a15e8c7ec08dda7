"""The teardown steps that a run left undone, and the commands that finish or drop them."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cctr.model.events import LeftStep
from cctr.model.plan import path_to_run
from cctr.report.run_record import Run
from cctr.report.wording import BLANK, Style, StyledLine, quoted, signed

_SHOWN_STEPS = 20
_WORK_DIRECTORY = r"(?s)/(?:.*/)?cctr-[0-9a-f]{12}/work"


class Leftover(NamedTuple):
    """The steps that are owed or may have been lost, and what to do about them.

    `recover` and `give_up` are commands, and empty where there is none.
    """

    steps: list[LeftStep]
    directories: list[str]
    recover: str
    give_up: str

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines that follow the steps."""
        facts = [("Kept", directory) for directory in self.directories]
        facts += [("To recover", self.recover), ("To give up", self.give_up)]
        return [fact for fact in facts if fact[1]]


def recover_command(paths: Iterable[str], log: str | None = None) -> str:
    """The command that recovers these paths from a log, or without one from the journals."""
    places = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    words = ["cctr", *dict.fromkeys(places), "--recover", *filter(None, [log])]
    return " ".join(map(quoted, words))


def give_up_command(paths: Iterable[str]) -> str:
    return " ".join(["rm -rf", *map(quoted, dict.fromkeys(paths))])


def leftover_of(run: Run) -> Leftover | None:
    left = sorted(run.left_behind, key=lambda each: each.suite)
    if not (steps := [step for each in left for step in (*each.owed, *each.lost)]):
        return None
    kept = [each.kept for each in left if each.kept]
    paths = [path_to_run(step.step.file) for each in left for step in each.owed]
    journals = [each.journal for each in left if each.journal]
    log = None if journals else next((each.log for each in left if each.log), None)
    recover = recover_command(paths, log) if paths and (journals or log) else ""
    # A log may say anything, and only a directory of cctr's own is offered for removal.
    scratches = [os.path.dirname(path) for path in kept if re.fullmatch(_WORK_DIRECTORY, path)]
    give_up = give_up_command([*journals, *scratches]) if scratches else ""
    return Leftover(steps, kept, recover, give_up)


def left_behind_lines(run: Run, verbose: bool) -> Iterator[StyledLine]:
    if not (left := leftover_of(run)):
        return
    yield from (BLANK, StyledLine("Left behind:", "", Style.ERROR_TITLE))
    shown = left.steps if verbose else left.steps[:_SHOWN_STEPS]
    for step in shown:
        yield from (BLANK, signed(Style.FAILED, f"{step.step.label} ({step.fate})"))
        for number, line in enumerate(step.command.splitlines()):
            yield StyledLine("           " if number else "  Command: ", line, Style.CODE)
        yield from (
            StyledLine("  With ", f"{name} = {text}", Style.CODE) for name, text in step.values
        )
    if more := len(left.steps) - len(shown):
        yield from (BLANK, StyledLine("", f"… and {more:,} more; -v and the reports show them"))
    if left.facts:
        yield BLANK
        yield from (StyledLine(f"{label}: ", text, Style.CODE) for label, text in left.facts)
