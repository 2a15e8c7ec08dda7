"""Judge a plan by the event logs of its parts.

A log of another commit is accepted, with a note, if the files are the same. `-p` and tags narrow
what the logs must cover.
"""

from cctr.log.merging import Merger
from cctr.log.storage import log_paths, read_log
from cctr.model.source import Span
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import planned
from cctr.runner.session import Session, User


def main(invocation: Invocation, user: User, verify: tuple[str, ...]) -> int:
    if invocation.selection.shard:
        raise UsageError("--shard does not go with --verify, which judges all shards together")
    paths = log_paths(verify)
    session = Session(invocation, planned(invocation), user, paths, is_live=False)
    merger = Merger(session.plan, invocation.selection, invocation.options.strict)
    for place in verify:
        if not log_paths([place]):
            merger.error("log", "there is no .jsonl file in this directory", Span(place))
    for path in paths:
        merger.add(read_log(path))
    return session.retell(merger.events())
