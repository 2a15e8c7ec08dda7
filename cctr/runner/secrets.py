"""The secrets that are known before anything runs."""

import os
import re

from cctr.directives.environment import ENV, declared_secrets
from cctr.directives.http import written_credentials
from cctr.model.plan import Case, Plan
from cctr.redact import Redactor

# What was meant to stand for a secret is none, and its warning must be able to name it.
_STAND_IN = r"<<[^<>]*>>?|\{\{[^{}]*\}\}"


def known_secrets(plan: Plan, earlier: Redactor | None = None) -> Redactor:
    """Those of the caller's environment, and those that the corpus and its tables spell out."""
    redactor, declared_anywhere = earlier or Redactor(), set[str]()
    written: list[tuple[str, str]] = []
    for suite in (*plan.with_shared().suites, *plan.broken):
        declared = declared_secrets(suite)
        declared_anywhere.update(declared)
        # A heading names its column in any case.
        columns = {name.lower() for name in declared}
        for case in suite.cases():
            for name, cell in case.row.items() if columns and case.row else ():
                is_text = case.info.origin or not re.fullmatch(_STAND_IN, cell.text or "")
                if name.lower() in columns and is_text:
                    redactor.add(name, cell.text or "", in_part=True)
            written += written_credentials(case)
            if ENV in case.settings:
                redactor.add_environment(_written_variables(case), declared)
    if plan.diagnostics:
        from cctr.runner.quoted_secrets import secrets_in_diagnostics

        written += secrets_in_diagnostics(plan, declared_anywhere)
    for name, value in written:
        if not re.fullmatch(_STAND_IN, value):
            redactor.add(name, value)
    redactor.add_environment(os.environ, declared_anywhere)
    return redactor


def _written_variables(case: Case) -> dict[str, str]:
    """The `%env` variables that need nothing but the case's row."""
    cells = {name: cell.text or "" for name, cell in (case.row or {}).items()}
    return {
        name: "".join(part if isinstance(part, str) else cells[part.name] for part in value)
        for name, value in case.settings[ENV]
        if all(isinstance(part, str) or (part.name in cells and not part.steps) for part in value)
    }
