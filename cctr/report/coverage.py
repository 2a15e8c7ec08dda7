"""The coverage of an API's operations, in the order in which a reader would act on it."""

from cctr.model.coverage import Coverage, OperationCoverage


def to_do_first(coverage: Coverage) -> list[OperationCoverage]:
    """Those never called, those that never succeeded, those that lack a status, and the rest."""
    return sorted(
        _named(coverage),
        key=lambda each: (
            each.was_called,
            not each.never_succeeded,
            not (each.unseen or each.gaps),
        ),
    )


def _named(coverage: Coverage) -> list[OperationCoverage]:
    """Where there are several APIs, the name of an operation says which it belongs to."""
    operations = coverage.operations
    if len({each.api for each in operations}) < 2:
        return list(operations)
    return [each._replace(name=f"{each.name} ({each.api})") for each in operations]
