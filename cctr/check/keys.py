"""Notice a test that misses a key only because it spells it in another case."""

from typing import Any

from cctr.check.operations import operate
from cctr.check.values import Undecided, bare, show
from cctr.model.document import Node

_TESTS = ("==", "contains", "startswith", "endswith", "matches")


class Miscased(Undecided):
    """HTTP knows no case in a header's name, so a test that rests on it is not true or false."""

    def __init__(self, left: Any, right: Any) -> None:
        super().__init__(left, right)
        self.args = ("the names of headers are in lower case, and this differs in case alone",)
        self.details = (f"write {show(_lowered(right if isinstance(right, str) else left))}",)


class Keys:
    """The keys that one constraint has looked at.

    `missed` has each test that missed a key of another object than headers, with that key.
    """

    def __init__(self) -> None:
        self.missed: dict[Node, str] = {}
        self._headers: set[str] = set()
        self._lists: list[list[str]] = []
        # With the owner itself, so that its id stays its own.
        self._spellings: dict[int, tuple[Any, dict[str, str]]] = {}

    def listed(self, owner: Node, keys: list[str]) -> None:
        """`keys(owner)` gave these."""
        if _are_headers(owner, keys):
            self._headers.update(keys)
        elif owner.op != "object":
            self._lists = [keys]

    def check(self, test: Node, symbol: str, left: Any, right: Any, result: Any) -> None:
        is_negated = symbol == "!=" or symbol.startswith("not ")
        symbol = "==" if symbol == "!=" else symbol.removeprefix("not ")
        if symbol not in _TESTS or result is not is_negated:
            return
        left, right = bare(left), bare(right)
        if not isinstance(right, str):
            return
        if isinstance(left, dict) or any(left is keys for keys in self._lists):
            key = self._spelling(left, right) if symbol == "contains" else None
            if key and _are_headers(test.args[0], left):
                raise Miscased(left, right)
            if key:
                self.missed[test] = key
        elif self._headers and (self._is_header(left) or self._is_header(right)):
            sought = f"(?i){right}" if symbol == "matches" else right.lower()
            if isinstance(left, str | list) and operate(symbol, _lowered(left), sought):
                raise Miscased(left, right)

    def _is_header(self, value: Any) -> bool:
        names = value if isinstance(value, list) else [value]
        return all(isinstance(name, str) and name in self._headers for name in names)

    def _spelling(self, owner: Any, key: str) -> str | None:
        if id(owner) not in self._spellings:
            self._spellings[id(owner)] = owner, {name.lower(): name for name in owner}
        return self._spellings[id(owner)][1].get(key.lower())


def _are_headers(owner: Node, keys: Any) -> bool:
    """Those of a response, or of a request to a mock."""
    is_named = owner.op == "index" and owner.args[1].args == ("headers",)
    return is_named and all(key == key.lower() for key in keys)


def _lowered(value: Any) -> Any:
    value = bare(value)
    if isinstance(value, list):
        return list(map(_lowered, value))
    return value.lower() if isinstance(value, str) else value
