"""Judge a plan by the event logs of its parts."""

from collections.abc import Sequence

from cctr.log.reader import log_paths, read_log
from cctr.log.verify import Merger
from cctr.model.source import Span
from cctr.runner.invocation import Invocation
from cctr.runner.planning import planned
from cctr.runner.session import OpenDisplay, Session


def verify(invocation: Invocation, places: Sequence[str], open_display: OpenDisplay) -> int:
    """`places` are logs, or directories of logs."""
    paths = log_paths(places)
    session = Session(invocation, planned(invocation), paths, is_live=False)
    merger = Merger(session.plan, invocation.selection, invocation.options.strict)
    for place in places:
        if not log_paths([place]):
            merger.error("log", "there is no .jsonl file in this directory", Span(place))
    for path in paths:
        merger.add(read_log(path))
    return session.retell(open_display(session), merger.events())
