"""Hold the regular expressions of a JSON Schema to the time limit.

jsonschema calls `re.search` in five places and offers no hook, so its modules get a stand-in
for `re`. Outside `timed_patterns` that behaves as `re` does, for other users in this process.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace

from jsonschema import _keywords, _legacy_keywords, _utils

Search = Callable[[str, str], object]

_SEARCH = ContextVar[Search]("search", default=re.search)


def _search(pattern: str, text: str) -> object:
    return _SEARCH.get()(pattern, text)


for _module in (_keywords, _legacy_keywords, _utils):
    vars(_module)["re"] = SimpleNamespace(**{**vars(re), "search": _search})


@contextmanager
def timed_patterns(search: Search) -> Iterator[None]:
    """Within this, jsonschema calls `search(pattern, text)`, which must keep the time limit."""
    token = _SEARCH.set(search)
    try:
        yield
    finally:
        _SEARCH.reset(token)
