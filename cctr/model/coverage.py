"""Which operations of an API's description were called, and with which statuses."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cctr.model.limits import counted

# What may be wrong with the coverage of an operation, the most urgent first.
LACKS = ("called only by failing cases", "never called", "never succeeded")
# The title and origin of an API, and the name of one of its operations.
_Identity = tuple[str, str, str]


class Operation(NamedTuple):
    """An operation of an API, with the statuses that are described for it.

    `name` reads like `GET /items/{id}`, and a status like `200`, `4XX` or `default`.
    """

    name: str
    statuses: tuple[str, ...]


class Api(NamedTuple):
    """What a description offers. `key` is the same wherever that description was read from.

    `origin` is the same, too, whichever overlay was applied to it.
    """

    key: str
    title: str
    operations: tuple[Operation, ...]
    origin: str = ""


class Call(NamedTuple):
    """An operation of the API with that key answered with `status`.

    `operation` is its place among the API's operations, from 0.
    """

    api: str
    operation: int
    status: int


class OperationCoverage(NamedTuple):
    """How well the cases cover one operation.

    Statuses that were described and `seen`, described and `unseen`, and seen but `gaps`. Only cases
    that passed count for those. It `was_tried` if a case that did not pass called it.
    """

    api: str
    name: str
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    gaps: tuple[str, ...]
    was_tried: bool = False

    @property
    def was_called(self) -> bool:
        return bool(self.seen or self.gaps)

    @property
    def never_succeeded(self) -> bool:
        """Whether it was called, and every answer was a refusal or an error."""
        return self.was_called and all(int(status) >= 400 for status in self.seen + self.gaps)

    @property
    def lack(self) -> str:
        """Which of `LACKS` it has, if any."""
        if not self.was_called:
            return LACKS[0] if self.was_tried else LACKS[1]
        return LACKS[2] if self.never_succeeded else ""


class Coverage(NamedTuple):
    """Every operation of a run's descriptions, by the API's title and in the document's order."""

    operations: tuple[OperationCoverage, ...]

    def most_urgent_first(self) -> list[OperationCoverage]:
        """The operations, the worst covered first. With several APIs, each name says which."""
        operations = list(self.operations)
        if len({each.api for each in operations}) > 1:
            operations = [each._replace(name=f"{each.name} ({each.api})") for each in operations]
        order = (*LACKS, "")
        return sorted(operations, key=lambda o: (order.index(o.lack), not (o.unseen or o.gaps)))

    @property
    def called(self) -> int:
        return sum(operation.was_called for operation in self.operations)

    @property
    def percent(self) -> float:
        return 100 * self.called / len(self.operations) if self.operations else 0.0

    @property
    def summary(self) -> str:
        return f"{self.called} of {counted(len(self.operations), 'operation')}"


def described_as(status: int, described: Iterable[str]) -> str | None:
    """The closest of the described statuses that stands for this one."""
    return next(
        (key for key in (str(status), f"{status // 100}XX", "default") if key in described), None
    )


def coverage_of(
    apis: Iterable[Api], calls: Iterable[Call], failing: Iterable[Call] = ()
) -> Coverage | None:
    """The coverage by the calls of passing cases, or None if there is no description.

    An API counts once, though several shards give it or several overlays were applied to it.
    """
    described: dict[_Identity, dict[str, None]] = {}
    identities: dict[tuple[str, int], _Identity] = {}
    for api in sorted(apis, key=lambda api: (api.title, api.key)):
        for number, (name, statuses) in enumerate(api.operations):
            identity = identities[api.key, number] = api.title, api.origin or api.key, name
            described.setdefault(identity, {}).update(dict.fromkeys(statuses))
    answered = defaultdict(set)
    for call in calls:
        answered[identities.get((call.api, call.operation))].add(call.status)
    tried = {identities.get((call.api, call.operation)) for call in failing}
    covered = (_covered(one, described[one], answered[one], one in tried) for one in described)
    return Coverage(tuple(covered)) if described else None


def _covered(
    identity: _Identity, statuses: Iterable[str], answered: set[int], was_tried: bool
) -> OperationCoverage:
    title, _, name = identity
    keys = {status: described_as(status, statuses) for status in sorted(answered)}
    return OperationCoverage(
        title,
        name,
        seen=tuple(str(status) for status, key in keys.items() if key),
        unseen=tuple(key for key in statuses if key not in keys.values()),
        gaps=tuple(str(status) for status, key in keys.items() if not key),
        was_tried=was_tried,
    )


def shortfall(coverage: Coverage | None, percent: float) -> str:
    """Why a run does not reach `--min-coverage`, or nothing if it does."""
    if coverage is None:
        return "--min-coverage needs a description, and this run read none; add %openapi"
    if coverage.percent < percent:
        return f"only {coverage.summary} were covered, which is below --min-coverage {percent:g}"
    return ""
