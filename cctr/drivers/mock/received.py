"""The requests that a mock has received.

A mock keeps at most 10,000 requests and 32 MiB of them. More than that fails the run, because the
list would no longer be true.
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote

from cctr.drivers.mock.server import IncomingRequest
from cctr.drivers.output import visible
from cctr.model.document import DROP
from cctr.model.limits import MIB, NESTING, counted

KEPT_REQUESTS = 10_000
KEPT_BYTES = 32 * MIB
_SHOWN = 20
# The levels of a mock's value above the JSON of a body.
_OWN_LEVELS = 4


class _Arrival(NamedTuple):
    """A request that has come, and the status that it was answered with."""

    request: IncomingRequest
    status: int | None

    @property
    def text(self) -> str:
        return (self.request.message.body or b"").decode(errors="backslashreplace")


class Received:
    """A list of requests. `count` goes on when it is emptied."""

    def __init__(self) -> None:
        self.count = 0
        self.clear()

    def clear(self) -> None:
        self._entries: list[_Arrival] = []
        self._as_json: list[str] = []
        self._bytes = 0

    def add(self, request: IncomingRequest, status: int | None) -> bool:
        """Keep a request. False if there was no room for it."""
        headers, body = request.message
        self._bytes += len(request.target) + len(body or b"") + sum(map(len, headers.values()))
        if len(self._entries) == KEPT_REQUESTS or self._bytes > KEPT_BYTES:
            return False
        self._entries.append(_Arrival(request, status))
        self.count += 1
        return True

    def before(self, count: int) -> "Received":
        """A copy with the requests that it held when `count` had that value."""
        copy = Received()
        for entry in self._entries[: self._index(count)]:
            copy.add(*entry)
        copy.count = count
        return copy

    def add_from(self, other: "Received", since: int) -> bool:
        """Add what the other got after its `count` had that value. False if there was no room."""
        return all(self.add(*entry) for entry in other._entries[other._index(since) :])

    def _index(self, count: int) -> int:
        return max(0, len(self._entries) - (self.count - count))

    def as_json(self) -> str:
        self._as_json += map(_as_json, self._entries[len(self._as_json) :])
        return f"[{', '.join(self._as_json)}]"

    def shown(self, since: int) -> str:
        """The last of those that came after `count` had that value."""
        entries = self._entries[self._index(since) :]
        left_out = len(entries) - _SHOWN
        lines = [f"[… {counted(left_out, 'earlier request')} …]"] if left_out > 0 else []
        for entry in entries[-_SHOWN:]:
            lines.append(f"{entry.request.method} {entry.request.target} -> {entry.status or DROP}")
            lines += [entry.text] if entry.text else []
        return visible("\n".join(lines))


def _as_json(entry: _Arrival) -> str:
    method, target, message = entry.request
    path, _, query = target.partition("?")
    values = parse_qs(query, keep_blank_values=True)
    fields = {
        "method": method,
        "path": unquote(path),
        "query": {name: texts[0] if len(texts) == 1 else texts for name, texts in values.items()},
        "headers": message.headers,
        "text": entry.text,
    }
    # The body's own text goes in, so that its numbers stay as they were written.
    return f'{json.dumps(fields)[:-1]}, "json": {entry.text if _is_json(entry.text) else "null"}}}'


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        level: list[Any] = [json.loads(text, parse_constant=int)]
        for _ in range(NESTING - _OWN_LEVELS):
            owners = (
                o.values() if isinstance(o, dict) else o for o in level if type(o) in (dict, list)
            )
            if not (level := [item for items in owners for item in items]):
                return True
    return False
