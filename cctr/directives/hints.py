"""What to tell an author who wrote a directive that does not exist."""

from cctr.directives.registry import REGISTRY
from cctr.model.source import likely_spelling


def hint_for(name: str) -> str:
    known = (f"%{known}" for known in REGISTRY)
    return likely_spelling(f"%{name}", known) or "a comment begins with '#'"
