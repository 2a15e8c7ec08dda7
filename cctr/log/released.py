"""Give the results in logs of cctr 1.0 their `Reason`, which that release stored only as words."""

import re

from cctr.model.events import RunStarted
from cctr.model.result import CaseResult, Reason, Status

# These are the words of that release, whatever is said today.
_SKIPPED = {
    "setup failed": Reason.SETUP_FAILED,
    "required test '.*' failed": Reason.REQUIRED_FAILED,
    r"<<\w+>> has no value: .*": Reason.NO_VALUE,
    "platform: .*": Reason.PLATFORM,
}
_LOST_SECRET = "needs a secret, which no log holds"


def is_released(started: RunStarted) -> bool:
    return started.version.startswith("1.0.")


def with_reason(result: CaseResult, started: RunStarted) -> CaseResult:
    """A `SKIP:` guard cannot be told from a `%skip`."""
    words = result.reason
    match result.status:
        case _ if result.why or not is_released(started):
            return result
        case Status.SKIPPED if words in (f"tagged {tag}" for tag in started.selection.skip_tags):
            why = Reason.LEFT_OUT
        case Status.SKIPPED:
            why = next((w for p, w in _SKIPPED.items() if re.fullmatch(p, words)), Reason.SKIP)
        case Status.BLOCKED:
            why = Reason.LOST_SECRET if words.startswith(_LOST_SECRET) else Reason.LACKING
        case Status.NOT_RUN | Status.INTERRUPTED:
            why = Reason.STOPPED
        case _:
            return result
    return result._replace(why=why)
