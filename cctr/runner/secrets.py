"""The secrets that are known before anything runs."""

import os

from cctr.directives.environment import declared_secrets
from cctr.model.plan import Plan
from cctr.redact import Redactor


def known_secrets(plan: Plan) -> Redactor:
    redactor = Redactor()
    for suite in (*plan.suites, *plan.broken):
        redactor.add_environment(os.environ, declared_secrets(suite))
    return redactor
