"""A second look at a case that has been judged, such as `--audit` and `-u` take."""

from collections.abc import Callable, Container
from typing import NamedTuple

from cctr.check.context import Context, Hide
from cctr.check.verdict import Judgement
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.result import AuditScore, Revision, Status
from cctr.model.source import Diagnostic


class Judged(NamedTuple):
    """The last attempt of a case, whole and with its secrets."""

    case: Case
    status: Status
    observation: Observation
    context: Context
    judgement: Judgement
    hide: Hide
    # The names that some case of the suite needs.
    used: Container[str]
    # Whether the output may hold a secret that could not be made out.
    is_withheld: bool


class Remarks(NamedTuple):
    """What an inspector adds to a case's result."""

    diagnostics: tuple[Diagnostic, ...] = ()
    audit: AuditScore | None = None
    revision: Revision | None = None
    # The judgement of the revised case, if later cases are to go on with what that captures.
    mended: Judgement | None = None


Inspector = Callable[[Judged], Remarks | None]
