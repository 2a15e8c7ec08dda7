"""The threads that run suites, files and cases at once, and the ordering of their results.

Never more than `--jobs` of them work at a time, and results keep the order of the files.
"""

import threading
from collections.abc import Callable
from functools import partial

from cctr.model.events import Event, Subscriber


class _Batch:
    """Jobs that may run at once, numbered from 0."""

    def __init__(self, count: int, work: Callable[[int], object]) -> None:
        self.count = self.unfinished = count
        self.work = work
        self.taken = 0
        self.error: BaseException | None = None
        self.is_awaited = False
        self.is_over = threading.Event()


class Crew:
    """A pool of threads that runs batches of jobs, which may start batches of their own.

    A thread that waits for its batch lends its place, and gets that of whoever ends it.
    """

    def __init__(self, jobs: int) -> None:
        self._free = jobs - 1
        self._open: list[_Batch] = []
        self._lock = threading.Lock()

    def run_all(self, count: int, work: Callable[[int], object]) -> None:
        """Run `count` jobs, starting them in order. If one raises, so does this at the end."""
        batch = _Batch(count, work)
        with self._lock:
            self._open += [batch] if count else []
        while (job := self._take(batch)) is not None:
            self._do(*job)
        with self._lock:
            batch.is_awaited = batch.unfinished > 0
            self._free += batch.is_awaited
            self._hire()
        if batch.is_awaited:
            batch.is_over.wait()
        if batch.error:
            raise batch.error

    def _take(self, own: _Batch | None) -> tuple[_Batch, int] | None:
        """The next job, or None. A helper takes from the newest batch, so that it ends soon."""
        with self._lock:
            batch = own or (self._open[-1] if self._open else None)
            if batch is None or batch.taken == batch.count:
                self._free += own is None
                return None
            batch.taken += 1
            if batch.taken == batch.count:
                self._open.remove(batch)
            self._hire()
            return batch, batch.taken - 1

    def _do(self, batch: _Batch, number: int) -> bool:
        """Run one job, and say whether the thread still has its place afterwards."""
        try:
            batch.work(number)
        except BaseException as error:
            batch.error = batch.error or error
        with self._lock:
            batch.unfinished -= 1
            hands_over = batch.is_awaited and not batch.unfinished
        if hands_over:
            batch.is_over.set()
        return not hands_over

    def _hire(self) -> None:
        """Start one more thread if there is work. If the system has none left, fewer do it."""
        if self._free and self._open:
            try:
                threading.Thread(target=self._help).start()
                self._free -= 1
            except RuntimeError:
                self._free = 0

    def _help(self) -> None:
        while (job := self._take(None)) and self._do(*job):
            pass


def at_once(
    crew: Crew, count: int, publish: Subscriber, work: Callable[[int, Subscriber], object]
) -> None:
    """Run jobs in parallel, and publish their events in the order of the jobs."""
    lanes = _Lanes(publish)

    def job(number: int) -> None:
        try:
            work(number, partial(lanes.publish, number))
        finally:
            lanes.close(number)

    crew.run_all(count, job)


class _Lanes:
    """A buffer that holds back the events of each job until all earlier jobs are over."""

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
