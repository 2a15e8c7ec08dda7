"""The kinds of diagnostic that `--audit` gives."""

from enum import StrEnum


class Finding(StrEnum):
    """A weakness of a case. Those that are most likely to hide a bug come first."""

    ACCEPTS_ERROR = "audit-accepts-error"
    CANNOT_FAIL = "audit-cannot-fail"
    EMPTY_LOOP = "audit-empty-loop"
    SWALLOWS_ERROR = "audit-swallows-error"
    UNCHECKED = "audit-unchecked"


RANKS: dict[str, int] = {finding: rank for rank, finding in enumerate(Finding, 1)}
