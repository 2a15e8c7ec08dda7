"""The threads that run suites, files and cases at once, never more than `--jobs` of them."""

import threading
from collections.abc import Callable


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
    """A thread that waits for its batch lends its place, and gets that of whoever ends it."""

    def __init__(self, jobs: int) -> None:
        self._free = jobs - 1
        self._open: list[_Batch] = []
        self._lock = threading.Lock()

    def run_all(self, count: int, work: Callable[[int], object]) -> None:
        """Jobs start in order. If any raises, that is raised here once all are over."""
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
        """A hired thread takes from the newest batch, so that what has begun ends soon."""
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
        """Whether the thread still has its place afterwards."""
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
        """One more thread, which hires the next. If the system has none left, fewer do the work."""
        if self._free and self._open:
            try:
                threading.Thread(target=self._help).start()
                self._free -= 1
            except RuntimeError:
                self._free = 0

    def _help(self) -> None:
        while (job := self._take(None)) and self._do(*job):
            pass
