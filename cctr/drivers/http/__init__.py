"""The driver of HTTP requests.

`compose` makes a message of a case, and `transfer` sends it over `connections`, with `auth` and
`cookies`. `reading` and `websocket` take in the answer, `response` makes an observation of it, and
`exhibits` writes what a failure shows.
"""

import httpx

from cctr.directives.families.http import COOKIES, UNTIL
from cctr.directives.families.verdicts import SILENT
from cctr.directives.resolver import EXAMINERS
from cctr.drivers.http.compose import OutgoingRequest, addressed, base_of, blaming, compose
from cctr.drivers.http.connections import Pool, origin_of
from cctr.drivers.http.cookies import Jar, Jars
from cctr.drivers.http.reading import Extent, pattern_of
from cctr.drivers.http.response import exchanges_of, observation_of, reads_body, reads_close
from cctr.drivers.http.transfer import Client, Transfer
from cctr.drivers.protocol import Task
from cctr.model.observation import Cause, Filled, Observation
from cctr.model.plan import Case
from cctr.process.child import Limits


def observe(task: Task, limits: Limits) -> Observation:
    message = compose(task, task.case.parsed)
    transfer = Transfer(message, _client(task, _jar(task, message)), _extent(task, limits), limits)
    transfer.run()
    seen = observation_of(transfer, task.redact)
    if task.case.settings[EXAMINERS]:
        seen = seen._replace(exchanges=tuple(exchanges_of(transfer)))
    if message.is_websocket and not task.case.block and seen.is_success:
        refusal = f"the server answered {seen.head}, and did not open a WebSocket"
        return seen._replace(cut_short=Cause.EXIT, problem=refusal)
    return noting_if_gone(task.case, seen)


def noting_if_gone(case: Case, seen: Observation) -> Observation:
    """The observation, marked if it tells a `%defer` that its thing is gone already."""
    return seen._replace(was_gone=True) if case.info.debt and seen.head in (404, 410) else seen


def get(url: Filled, task: Task, limits: Limits, follows: bool = False) -> Observation:
    """Ask for a URL with a case's default headers and certificate, but without its cookies."""
    message = addressed(task, "GET", url)._replace(follows=follows)
    extent = Extent(limits.max_output, is_wanted=False)
    transfer = Transfer(message, _client(task, None), extent, limits)
    transfer.run()
    return observation_of(transfer, task.redact)


def download(url: Filled, task: Task, limits: Limits) -> Observation:
    """Ask for a document. Any answer without it counts as cut short."""
    seen = get(url, task, limits)
    if seen.cut_short or seen.head == 200:
        return seen
    return seen._replace(cut_short=Cause.ERROR, problem=f"the server answers {seen.head}")


def is_at_base(task: Task, url: str) -> bool:
    """Whether a URL has the origin of the case's base. Without a base, any has."""
    return base_of(task)[1] in (None, origin_of(httpx.URL(url)))


def _client(task: Task, jar: Jar | None) -> Client:
    return Client(task.suite.resource(Pool, Pool, Pool.close), jar, task.environment, task.hide)


def _jar(task: Task, message: OutgoingRequest) -> Jar | None:
    case = task.case
    if not case.settings[COOKIES]:
        return None
    of_file = task.file.resource(Jars, Jars)
    if task.own is not task.file:
        return task.own.resource(Jars, lambda: Jars(of_file.of())).of()
    if case.row is None or case.info.debt:
        return of_file.of()
    caller = frozenset((name.lower(), value) for name, value in message.headers if value)
    return of_file.of(case.text.line, (caller, message.identity, message.signer))


def _extent(task: Task, limits: Limits) -> Extent:
    case = task.case
    if until := case.settings[UNTIL]:
        text = "".join(part if isinstance(part, str) else part.source for part in until.template)
        with blaming(until.span):
            return Extent(limits.max_output, pattern_of(task.fill(until.template)), True, text)
    is_wanted = (
        "\n" in case.text.expected
        or case.settings[SILENT]
        or any(reads_body((line.tree, line.key)) for line in case.text.constraints)
    )
    expects_close = any(map(reads_close, case.text.constraints))
    return Extent(limits.max_output, is_wanted=is_wanted, expects_close=expects_close)
