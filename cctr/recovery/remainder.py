"""The plan of the teardown steps that a killed run left undone."""

import hashlib
from collections import Counter

from cctr.directives.environment import SECRET
from cctr.log.inputs import pair_up
from cctr.log.reader import Log
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.recovery.owed import Owed


def remaining_plan(whole: Plan, log: Log, left: dict[str, Owed]) -> Plan:
    """The suites that need recovery, under the log's names, with only their remaining steps."""
    today = pair_up(log.inputs.suites, whole.suites)
    hashed = {suite.name: set(suite.files.values()) for suite in log.inputs.suites}
    suites, diagnostics = [], []
    for name, owed in left.items():
        if not (suite := today.get(name)):
            message = f"the suite '{name}' is not torn down, and the paths lead to no sound copy"
            diagnostics.append(Diagnostic(Severity.ERROR, "recovery", message, Span(log.path)))
            diagnostics += (
                found for found in whole.diagnostics if found.severity is Severity.ERROR
            )
            continue
        teardown = suite.teardown
        is_same = not teardown or hashlib.sha256(teardown.content).hexdigest() in hashed[name]
        if teardown and not is_same:
            message = "this file has changed since the run, so its steps are told apart by name"
            diagnostics.append(warning("changed", message, Span(teardown.path)))
        suites.append(_remainder(suite, owed, is_same))
    return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)))


def _remainder(suite: Suite, owed: Owed, is_same: bool) -> Suite:
    def only(file: File, cases: tuple[Case, ...] = ()) -> File:
        # The secrets that any case declares stay secret.
        secrets = {name for case in file.cases for name in case.settings[SECRET]}
        settings = file.settings.changed(SECRET, (*file.settings[SECRET], *sorted(secrets)))
        return file._replace(settings=settings, cases=cases)

    names = Counter(result.case.name for result in owed.done.values())
    steps = []
    for case in suite.teardown.cases if suite.teardown else ():
        names[case.info.name] -= 1
        if not (case.info.number in owed.done if is_same else names[case.info.name] >= 0):
            steps.append(case._replace(info=case.info._replace(suite=owed.name)))
    return suite._replace(
        name=owed.name,
        setup=suite.setup and only(suite.setup),
        files=tuple(map(only, suite.files)),
        teardown=only(suite.teardown, tuple(steps)) if suite.teardown and steps else None,
    )
