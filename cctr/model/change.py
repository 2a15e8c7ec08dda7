"""A difference between two revisions of a corpus."""

from enum import StrEnum
from typing import NamedTuple

from cctr.model.source import Span


class Impact(StrEnum):
    """What a difference does to the gate. The one that matters most comes first."""

    WEAKENED = "weakened"
    CHANGED = "changed"
    ADDED = "added"


class Change(NamedTuple):
    """One difference between two revisions.

    `what` says in words what happened at `span`. Either text is empty if there is none.
    """

    impact: Impact
    span: Span
    what: str
    old: str = ""
    new: str = ""


class Finding(NamedTuple):
    """A change, with the number of cases that it touches, and their name if they share one."""

    change: Change
    cases: int
    name: str
