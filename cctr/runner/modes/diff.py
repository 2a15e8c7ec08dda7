"""`--diff`: compare the contracts in the working tree with those at a git revision."""

import os

from cctr.model.change import Impact
from cctr.model.plan import Selection
from cctr.plan.build import build_plan
from cctr.plan.discover import STDIN, split_line
from cctr.report.formats import changes as forms
from cctr.report.summary import error_lines
from cctr.report.wording import inert
from cctr.runner.history.differences import (
    errors_of,
    findings_between,
    secret_hider,
    without_secrets,
)
from cctr.runner.history.revision import git_revision
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.reports import claim, refusing
from cctr.runner.session import User


def main(invocation: Invocation, user: User, diff: str) -> int:
    paths = _paths(invocation.selection)
    with git_revision(diff, paths, "--diff") as old:
        paths = [old.entered(path) if old.has(path) else path for path in paths]
        # A path that only the revision has is no mistake: its cases are gone.
        plan = build_plan(path for path in paths if os.path.lexists(path) or not old.has(path))
        claim(invocation.files, plan)
        earlier = old.plan(list(filter(old.has, paths)))
        hide = secret_hider(old, earlier, plan)
        if errors := errors_of(plan):
            user.say(hide("\n".join(error_lines(errors))), err=True)
            return 1
        reports = invocation.files.values()
        findings = [
            without_secrets(found, hide) for found in findings_between(old, earlier, plan, reports)
        ]
    text = "\n".join(forms.lines(findings, diff))
    user.say(inert(text) + "".join(forms.annotations(findings)) if invocation.github else text)
    if path := invocation.reports.get("markdown"):
        with refusing("--markdown", path), open(path, "a", encoding="utf-8") as file:
            file.writelines(forms.summary(findings, diff))
    is_weakened = any(found.change.impact is Impact.WEAKENED for found in findings)
    return int(invocation.options.strict and is_weakened)


def _paths(selection: Selection) -> list[str]:
    paths = list(selection.paths)
    if selection != Selection(selection.paths) or STDIN in paths:
        raise UsageError("it compares whole files and folders, and takes no selection", "--diff")
    return [split_line(path)[0] for path in paths]
