"""Which operations of an API's description were called, and with which statuses."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cctr.model.units import counted


class Operation(NamedTuple):
    """`name` reads like `GET /items/{id}`, and a status like `200`, `4XX` or `default`."""

    name: str
    statuses: tuple[str, ...]


class Api(NamedTuple):
    """What a description offers. `key` is the same wherever that description was read from."""

    key: str
    title: str
    operations: tuple[Operation, ...]


class Call(NamedTuple):
    """An operation of the API with that key answered with `status`.

    `operation` is its place among the API's operations, from 0.
    """

    api: str
    operation: int
    status: int


class OperationCoverage(NamedTuple):
    """Statuses that were described and `seen`, described and `unseen`, and seen but `gaps`."""

    api: str
    name: str
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    gaps: tuple[str, ...]

    @property
    def was_called(self) -> bool:
        return bool(self.seen or self.gaps)

    @property
    def never_succeeded(self) -> bool:
        """It counts as covered, though every answer was a refusal or an error."""
        return self.was_called and all(int(status) >= 400 for status in self.seen + self.gaps)


class Coverage(NamedTuple):
    """Every operation of a run's descriptions, by the API's title and in the document's order."""

    operations: tuple[OperationCoverage, ...]

    @property
    def never_called(self) -> list[OperationCoverage]:
        return [operation for operation in self.operations if not operation.was_called]

    @property
    def called(self) -> int:
        return len(self.operations) - len(self.never_called)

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


def coverage_of(apis: Iterable[Api], calls: Iterable[Call]) -> Coverage | None:
    """None if there is no description. An API may be given many times, as by several shards."""
    answered: dict[tuple[str, int], set[int]] = defaultdict(set)
    for call in calls:
        answered[call.api, call.operation].add(call.status)
    distinct = sorted({api.key: api for api in apis}.values(), key=lambda api: (api.title, api.key))
    covered = tuple(
        _covered(api, operation, answered[api.key, number])
        for api in distinct
        for number, operation in enumerate(api.operations)
    )
    return Coverage(covered) if distinct else None


def _covered(api: Api, operation: Operation, answered: set[int]) -> OperationCoverage:
    keys = {status: described_as(status, operation.statuses) for status in sorted(answered)}
    return OperationCoverage(
        api.title,
        operation.name,
        seen=tuple(str(status) for status, key in keys.items() if key),
        unseen=tuple(key for key in operation.statuses if key not in keys.values()),
        gaps=tuple(str(status) for status, key in keys.items() if not key),
    )


def shortfall(coverage: Coverage | None, percent: float) -> str:
    """Why a run does not reach `--min-coverage`, or nothing if it does."""
    if coverage is None:
        return "--min-coverage needs a description, and this run read none; add %openapi"
    if coverage.percent < percent:
        return f"only {coverage.summary} were covered, which is below --min-coverage {percent:g}"
    return ""
