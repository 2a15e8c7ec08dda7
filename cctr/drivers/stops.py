"""Tell whether `set -e` stopped a command before its last statement."""

import re

from cctr.directives.shells import ONE_SHELL, SHELL, SOURCE
from cctr.directives.verdicts import EXIT
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.syntax.shell import statements

# A plain `echo` is not what `%exit` tests. It is there to show that the command has stopped.
_TRIPWIRE = r"(?:echo\b[^\n|&<>`(]*+\n?)++(?:exit(?: 0)?)?"


def is_early(case: Case, line: int) -> bool:
    """Given the line, from 1, that its shell noted last."""
    script, settings = shape_of(case.command), case.settings
    below = sum(len(text) + 1 for text in script.split("\n")[:line])
    found = statements(script)
    unreached = [script[each.start : each.end] for each in found if each.start >= below]
    if not unreached or (settings[EXIT] and re.fullmatch(_TRIPWIRE, "\n".join(unreached))):
        return False
    if settings[SHELL] == "sh":
        # It notes each statement as it begins, and so cannot tell an `exit` from a failure.
        end = max((each.end for each in found if each.start < below), default=0)
        if settings[SOURCE] or re.search(r"\b(?:exit|exec)\b", script[:end]):
            return False
    # This is how a case leaves a shared shell alive.
    return not (settings[ONE_SHELL] and re.search(r"\(\s*exit\b", script.split("\n")[line - 1]))
