"""Turn model values into the JSON of an event log, and back.

The stored form follows the model's fields, and `schema.json` pins it: a test fails if the two
part. To rename a field of the model, keep its stored name in `_STORED_NAMES`.
"""

from collections.abc import Callable
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from cctr.model import events

FORMAT = 1

EVENTS: dict[str, type] = {
    "run_started": events.RunStarted,
    "problem": events.Problem,
    "suite_started": events.SuiteStarted,
    "case_started": events.CaseStarted,
    "attempt_failed": events.AttemptFailed,
    "captured": events.Captured,
    "service_started": events.ServiceStarted,
    "file_read": events.FileRead,
    "described": events.Described,
    "debt_owed": events.DebtOwed,
    "step_done": events.StepDone,
    "case_finished": events.CaseFinished,
    "left_behind": events.LeftBehind,
    "suite_finished": events.SuiteFinished,
    "file_updated": events.FileUpdated,
    "run_finished": events.RunFinished,
}
RECOVERY_EVENTS: dict[str, type] = {
    "recovery_started": events.RunStarted,
    "recovery_finished": events.RunFinished,
}
JOURNAL_EVENTS: dict[str, type] = {"command_started": events.CommandStarted}
CLOSING = "log_closed"

_STORED_NAMES = {
    "Attempt.logs": "service_logs",
    "CaseInfo.number": "index",
    "CaseInfo.origin": "row_origin",
    "CaseResult.attempt": "last_attempt",
    "DebtOwed.scratch": "scratch_directory",
    "Diagnostic.source": "source_line",
    "Diagnostic.span": "location",
    "Diagnostic.subkind": "code",
    "Edit.span": "location",
    "Failure.span": "location",
    "LeftBehind.kept": "kept_directory",
    "RunStarted.runner": "runner_process",
    "RunStarted.version": "runner_version",
    "SuiteFinished.kept": "kept_directory",
    "SuiteFinished.logs": "service_logs",
    "SuiteOutline.cases": "case_count",
    "SuiteStarted.scratch": "scratch_directory",
}
# Seconds since the epoch stay below this for three thousand years.
_LARGEST_NUMBER = 10**11
_PLAIN = {str: "a string", bool: "true or false", int: "a whole number", float: "a number"}

REQUIRED = object()
Converter = Callable[[Any], Any]


class Misfit(Exception):
    """A stored value is not what its field holds. `place` names the field, outermost first."""

    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.place: list[str] = []

    def __str__(self) -> str:
        return f"'{'.'.join(self.place)}' {self.problem}"


class StoredField(NamedTuple):
    """A field of a model value, under the name that it has in a log."""

    name: str
    kind: Any
    default: object


class _Named(NamedTuple):
    """The stored form of a pair of strings."""

    name: str
    value: str


def fields(kind: Any) -> list[StoredField]:
    return [
        StoredField(
            _STORED_NAMES.get(f"{kind.__name__}.{name}", name),
            hint,
            kind._field_defaults.get(name, REQUIRED),
        )
        for name, hint in get_type_hints(kind).items()
    ]


@cache
def encoder(kind: Any) -> Converter | None:
    """A function that turns a value of this type into JSON, or None if it is JSON already.

    A field that has its default is left out.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        present = encoder(arguments[0])
        return present and (lambda value: None if value is None else present(value))
    if kind == tuple[str, str]:
        return encoder(_Named)
    if origin is tuple:
        item = encoder(arguments[0])
        return item and (lambda values: list(map(item, values)))
    if not hasattr(kind, "_fields"):
        return None
    layout = [(field.name, encoder(field.kind), field.default) for field in fields(kind)]
    return lambda record: {
        name: convert(value) if convert else value
        for (name, convert, default), value in zip(layout, record, strict=True)
        if value != default
    }


def encode(value: Any) -> dict[str, Any]:
    kind: type = type(value)
    convert = encoder(kind)
    assert convert
    stored: dict[str, Any] = convert(value)
    return stored


@cache
def decoder(kind: Any) -> Converter:
    """A function that turns JSON into a value of this type, or raises Misfit.

    It passes over fields that it does not know.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        present = decoder(arguments[0])
        return lambda value: None if value is None else present(value)
    if kind == tuple[str, str]:
        return lambda value: tuple(decoder(_Named)(value))
    if origin is tuple:
        item = decoder(arguments[0])
        return lambda values: tuple(map(item, _checked(values, list, "an array")))
    if origin is dict:
        item = decoder(arguments[1])
        return lambda pairs: {
            key: item(value) for key, value in _checked(pairs, dict, "an object").items()
        }
    if kind in (int, float):
        return lambda value: _number(value, kind)
    if kind in _PLAIN:
        return lambda value: _checked(value, kind, _PLAIN[kind])
    return _member_decoder(kind) if issubclass(kind, Enum) else _record_decoder(kind)


def _checked(value: Any, kind: type, wanted: str) -> Any:
    if type(value) is not kind:
        raise Misfit(f"is not {wanted}")
    return value


def _number(value: Any, kind: type) -> Any:
    if type(value) not in (kind, int):
        raise Misfit(f"is not {_PLAIN[kind]}")
    if not abs(value) < _LARGEST_NUMBER:
        raise Misfit("is out of range")
    return value


def _member_decoder(kind: type[Enum]) -> Converter:
    members = {member.value: member for member in kind}

    def decode(value: Any) -> Enum:
        if type(value) is not str or value not in members:
            raise Misfit(f"is not one of {', '.join(members)}")
        return members[value]

    return decode


def _record_decoder(kind: Any) -> Converter:
    layout = [(field.name, decoder(field.kind), field.default) for field in fields(kind)]

    def decode(stored: Any) -> Any:
        _checked(stored, dict, "an object")
        values = []
        for name, convert, default in layout:
            try:
                if name in stored:
                    values.append(convert(stored[name]))
                elif default is REQUIRED:
                    raise Misfit("is missing")
                else:
                    values.append(default)
            except Misfit as misfit:
                misfit.place.insert(0, name)
                raise
        return kind._make(values)

    return decode
