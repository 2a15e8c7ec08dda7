"""The rules that keep an independent case or file from leaning on another.

Teardown still sees the captures of independent cases, as if all had run in order. Setup and
teardown do not inherit `%independent`, but a case of theirs may have its own.
"""

from collections.abc import Iterator, Set

from cctr.directives.scopes import CASES, INDEPENDENT
from cctr.directives.services import ORDERS
from cctr.model.plan import Case, Role
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, parse_error
from cctr.plan.scope import Scope


def is_independent_case(settings: Settings) -> bool:
    return CASES in settings[INDEPENDENT]


def is_independent_file(top: Settings, role: Role) -> bool:
    """A file whose cases all need nothing from any other needs nothing from other files."""
    return role is Role.TEST and bool(top[INDEPENDENT])


def private_names_in(case: Case, scope: Scope) -> Iterator[Diagnostic]:
    for name in (
        sorted(scope.private.keys() & case.uses) if case.info.role is not Role.TEARDOWN else ()
    ):
        message = f"'{name}' belongs to the independent case at {scope.private[name]}"
        hint = "only that case, its %defer and teardown can use what it captures"
        yield parse_error(message, case.info.span, hint, code="private-name")


def shared_services_in(case: Case, shared: Set[str], starts: Set[str]) -> Iterator[Diagnostic]:
    """For a case of an independent file. `shared` are the services of setup."""
    for name in sorted(shared & {*starts, *(order.service for order in case.settings[ORDERS])}):
        message = f"an independent file cannot restart, replace or stop '{name}', which others use"
        yield parse_error(
            message,
            case.info.span,
            "start a service of the file's own instead",
            code="shared-service",
        )
