"""Guess from a failure that its case does not say what the author meant."""

from collections.abc import Iterator

from cctr.model.result import Attempt, CaseResult
from cctr.sources.strays import stray_in_block
from cctr.syntax.shell import read

_NOT_FOUND = 127


def hints(result: CaseResult, attempt: Attempt) -> Iterator[str]:
    diff = [line for failure in attempt.failures for line in failure.diff]
    lost, added = ([line[1:] for line in diff if line[:1] == sign] for sign in "-+")
    if stray := stray_in_block(lost, added):
        yield stray
    if attempt.exit_status == _NOT_FOUND and _may_have_run_its_output(result):
        yield """a line that begins with '> ' continues the command; for output, write <<">">>"""


def _may_have_run_its_output(result: CaseResult) -> bool:
    first, _, rest = result.command.partition("\n")
    # Only a console fence names a case after its command.
    is_console = result.case.file.lower().endswith(".md") and result.case.name.startswith(
        first.strip()[:60]
    )
    return bool(is_console and rest and read(first).is_understood and not first.endswith("\\"))
