"""A stretch of a run that owns resources."""

import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from typing import Any, TypeVar

Resource = TypeVar("Resource")


class Lifetime(ExitStack[None]):
    """An owner of resources, which releases them at its end, the newest first, whatever fails."""

    def __init__(self) -> None:
        super().__init__()
        self._owned: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def resource(
        self,
        key: Hashable,
        make: Callable[[], Resource],
        release: Callable[[Resource], object] | None = None,
    ) -> Resource:
        """The resource of this key, which the first thread to ask for it makes."""
        with self._lock:
            if key not in self._owned:
                self._owned[key] = make()
                if release:
                    self.callback(release, self._owned[key])
            found: Resource = self._owned[key]
        return found
