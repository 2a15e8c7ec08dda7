"""The plan that an invocation asks for, and the secrets that are known before it runs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from cctr.directives.families.environment import ENV, declared_secrets
from cctr.directives.families.http import written_credentials
from cctr.engine.scope.visible_names import names_used
from cctr.model.plan import Case, Plan, Selection, Suite
from cctr.model.source import Diagnostic, Severity, Span, has_error
from cctr.plan.build import build_plan
from cctr.plan.select import select
from cctr.redact import Redactor
from cctr.runner.invocation import Invocation

NOTHING_FOUND = "nothing-found"
_NOTHING_FAILED = "no case that is asked for failed the last time it ran, so nothing was run"


class Planned(NamedTuple):
    """The selected cases, and the secrets of these and of the cases that were left out."""

    plan: Plan
    secrets: Redactor


def found_in(paths: Iterable[str], of: Selection | None = None) -> Planned:
    """The plan of all cases at the paths, which may be none. `of` may name a git revision."""
    if of is None or of.against is None:
        plan = build_plan(paths)
    else:
        against = import_module("cctr.runner.history.against")
        plan = against.promised_plan(tuple(paths), of.against, of.against_tree)
    return Planned(plan, known_secrets(plan))


def planned(invocation: Invocation, is_updating: bool = False) -> Planned:
    """The plan of the selected cases. An empty selection is an error, but an empty shard is not."""
    selection = invocation.selection
    whole, secrets = found_in(selection.paths, selection)
    filters = []
    if selection.last_failed:
        from cctr.runner.last_failed import failed_before

        filters.append(failed_before(whole, with_earlier=is_updating))
    plan = select(whole, selection, filters)
    if not plan.suites and not has_error(plan.diagnostics):
        if whole.suites:
            kind, message = "nothing-selected", f"nothing is selected by {_criteria(selection)}"
        else:
            kind, message = NOTHING_FOUND, f"No test files found in {', '.join(selection.paths)}"
        hint = _NOTHING_FAILED if whole.suites and selection.last_failed else ""
        error = Diagnostic(Severity.ERROR, kind, message, Span(""), hint)
        plan = plan._replace(diagnostics=(*plan.diagnostics, error))
    if invocation.options.inspectors:
        plan = _with_all_uses(plan, whole)
    if selection.shard or invocation.durations:
        from cctr.runner.sharding import arranged

        plan = arranged(plan, invocation)
    return Planned(plan, secrets)


def _with_all_uses(plan: Plan, whole: Plan) -> Plan:
    """The plan, knowing the names that unselected cases use, so that none seems unused."""
    around = build_plan(suite.directory for suite in plan.with_shared().suites if suite.setup)
    uses: dict[str, set[str]] = defaultdict(set)
    for suite in (*whole.suites, *around.with_shared().suites, *around.broken):
        used = names_used(suite)
        for served_by in (suite, *suite.outers()):
            uses[served_by.directory] |= used

    def knowing(suite: Suite) -> Suite:
        outer = suite.outer and knowing(suite.outer)
        return suite._replace(all_uses=frozenset(uses[suite.directory]), outer=outer)

    return plan._replace(suites=tuple(map(knowing, plan.suites)))


def _criteria(selection: Selection) -> str:
    given = [f"--pattern '{selection.pattern}'"] if selection.pattern is not None else []
    given += [f"--tag {tag}" for tag in selection.tags]
    given += [f"--skip-tag {tag}" for tag in selection.skip_tags]
    given += ["--last-failed"] if selection.last_failed else []
    return " ".join(given or selection.paths)


# What was meant to stand for a secret is none, and its warning must be able to name it.
_STAND_IN = r"<<[^<>]*>>?|\{\{[^{}]*\}\}"


def known_secrets(plan: Plan, earlier: Redactor | None = None) -> Redactor:
    """A redactor for the secrets in the environment, and those that the corpus spells out."""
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
