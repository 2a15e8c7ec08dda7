"""Workflow commands that GitHub Actions shows as annotations on the failing lines."""

import os
from collections.abc import Iterator
from pathlib import Path

from cctr.check.context import shorten
from cctr.model.limits import counted
from cctr.model.source import Diagnostic, Span
from cctr.report.failure import failing_place, failure_text, headline
from cctr.report.run_record import BROKEN, Run, outcome_of
from cctr.report.wording import excerpt, one_line, printable

# GitHub cuts a message at 4,096 characters and a title at 255.
_MESSAGE_LENGTH = 4000
_TITLE_LENGTH = 200
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    """The annotations of a run. Its own errors lead, since GitHub shows only the first few."""
    outcome = outcome_of(run)
    yield from (_remark("error", error) for error in outcome.errors)
    for result in run.results():
        if result.status in BROKEN:
            why, text = headline(result), failure_text(result, whole=False)
            message = text if f"Error: {why}" in text else f"{why}\n{text}"
            yield command("error", failing_place(result), result.case.label, message)
    for group in run.blocked_groups():
        case = group[0].case
        title = f"{case.suite}: {counted(len(group), 'case')} blocked"
        yield command("error", case.span, title, group[0].reason)
    yield from (_remark("warning", warning) for warning in outcome.warnings)
    yield from (_remark("notice", note) for note in outcome.notes)


def _remark(level: str, diagnostic: Diagnostic) -> str:
    message = "\n".join((diagnostic.message, *excerpt(diagnostic)))
    return command(level, diagnostic.span, f"cctr: {diagnostic.kind}", message)


def command(level: str, span: Span, title: str, message: str) -> str:
    """The workflow command for one annotation."""
    properties = {
        "file": _from_workspace(span.path),
        "line": str(span.line or ""),
        "col": str(span.column) if span.line and span.column > 1 else "",
        "title": shorten(one_line(title), _TITLE_LENGTH),
    }
    listed = ",".join(
        f"{name}={one_line(value).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    text = shorten(printable(message.rstrip("\n")), _MESSAGE_LENGTH).translate(_IN_MESSAGE)
    return f"::{level} {listed}::{text}\n"


def _from_workspace(path: str) -> str:
    """The path from the root of the checkout, where GitHub looks for an annotation's file."""
    if path and (workspace := os.environ.get("GITHUB_WORKSPACE")):
        file, root = Path(os.path.realpath(path)), os.path.realpath(workspace)
        if file.is_relative_to(root):
            return str(file.relative_to(root))
    return path.removeprefix("./")
