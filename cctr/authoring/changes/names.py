"""The built-in names that a constraint no longer reads, since something else has their name."""

from collections.abc import Iterator

from cctr.authoring.changes.contracts import Contract
from cctr.directives.scopes import LET
from cctr.model.change import Change, Impact


def hidden_names(before: Contract, after: Contract) -> Iterator[Change]:
    """A `let` under `where` that hides one is told among the constraints."""
    case = after.case
    lines = case.text.constraints
    read = {name for line in lines for name, _ in line.names} - {line.binds for line in lines}
    places = {name: giver.span for name, giver in after.givers.items()}
    places |= {let.binds: let.span._replace(column=1) for let in case.settings[LET]}
    for name in sorted((before.case.channels - case.channels) & read):
        what = f"the built-in '{name}' is now hidden from a constraint"
        yield Change(Impact.WEAKENED, places.get(name, after.span), what)
