"""The secrets that are known before anything runs."""

import os

from cctr.directives.environment import ENV, declared_secrets
from cctr.directives.http import written_credentials
from cctr.model.plan import Case, Plan
from cctr.redact import Redactor


def known_secrets(plan: Plan) -> Redactor:
    """Those of the caller's environment, and those that the corpus and its tables spell out."""
    redactor, declared_anywhere = Redactor(), set[str]()
    for suite in (*plan.with_shared().suites, *plan.broken):
        declared = declared_secrets(suite)
        declared_anywhere.update(declared)
        # A heading names its column in any case.
        columns = {name.lower() for name in declared}
        for case in suite.cases():
            for name, cell in case.row.items() if columns and case.row else ():
                if name.lower() in columns:
                    redactor.add(name, cell.text or "")
            for name, value in written_credentials(case):
                redactor.add(name, value)
            if ENV in case.settings:
                redactor.add_environment(_written_variables(case), declared)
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
