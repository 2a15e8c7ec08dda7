"""The command of a `%mock`."""

from typing import NamedTuple

from cctr.model.document import Template

DROP = "drop"


class Reply(NamedTuple):
    """`METHOD TARGET -> STATUS after DELAY`, with the headers and the body below it.

    `captures` are the names that the target takes from a request. `line` counts from 0.
    """

    method: str
    target: Template
    status: Template
    delay: Template
    headers: tuple[tuple[Template, Template], ...]
    body: Template
    captures: frozenset[str]
    line: int
