"""Tell whether `set -e` stopped a command before its last statement."""

import re

from cctr.directives.shells import ONE_SHELL, SHELL, SOURCE
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.syntax.shell import statements


def is_early(case: Case, line: int) -> bool:
    """Given the line, from 1, that its shell noted last."""
    script, settings = shape_of(case.command), case.settings
    found = statements(script)
    if not found or line > script.count("\n", 0, found[-1].start):
        return False
    if settings[SHELL] == "sh":
        # It notes each statement as it begins, and so cannot tell an `exit` from a failure.
        end = max(
            (each.end for each in found if script.count("\n", 0, each.start) < line), default=0
        )
        if settings[SOURCE] or re.search(r"\b(?:exit|exec)\b", script[:end]):
            return False
    # This is how a case leaves a shared shell alive.
    return not (settings[ONE_SHELL] and re.search(r"\(\s*exit\b", script.split("\n")[line - 1]))
