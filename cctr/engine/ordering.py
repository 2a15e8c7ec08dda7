"""Keep the results of what runs at once in the order of the files."""

import threading
from collections.abc import Callable
from functools import partial

from cctr.engine.crew import Crew
from cctr.model.events import Event, Subscriber


def at_once(
    crew: Crew, count: int, publish: Subscriber, work: Callable[[int, Subscriber], object]
) -> None:
    """Each job publishes through the function that it is given, and waits its turn there."""
    lanes = _Lanes(publish)

    def job(number: int) -> None:
        try:
            work(number, partial(lanes.publish, number))
        finally:
            lanes.close(number)

    crew.run_all(count, job)


class _Lanes:
    def __init__(self, publish: Subscriber) -> None:
        self._publish = publish
        self._current = 0
        self._held: dict[int, list[Event]] = {}
        self._closed: set[int] = set()
        self._lock = threading.Lock()

    def publish(self, lane: int, event: Event) -> None:
        with self._lock:
            if lane == self._current:
                self._publish(event)
            else:
                self._held.setdefault(lane, []).append(event)

    def close(self, lane: int) -> None:
        with self._lock:
            self._closed.add(lane)
            while self._current in self._closed:
                self._closed.remove(self._current)
                self._current += 1
                for event in self._held.pop(self._current, ()):
                    self._publish(event)
