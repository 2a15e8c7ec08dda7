"""The threads of a run: how many work at once, and the order in which results come out."""

import random
import threading
import time

import pytest

from cctr.engine.crew import Crew, at_once


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_batches_never_exceed_the_jobs_and_publish_in_order(jobs):
    crew, lock, chance = Crew(jobs), threading.Lock(), random.Random(jobs)
    working, counts, published = set(), [], []

    def leaf(name, publish):
        with lock:
            working.add(name)
            counts.append(len(working))
        time.sleep(chance.uniform(0, 0.003))
        with lock:
            working.remove(name)
        publish(name)

    def branch(outer, publish):
        at_once(crew, outer % 5, publish, lambda inner, own: leaf((outer, inner), own))

    for _ in range(5):
        published.clear()
        at_once(crew, 12, published.append, branch)
        assert published == [(outer, inner) for outer in range(12) for inner in range(outer % 5)]
    assert max(counts) <= jobs


def test_a_place_that_comes_free_serves_any_batch():
    crew, all_there = Crew(3), threading.Barrier(3, timeout=30)
    crew.run_all(3, lambda n: None if n else crew.run_all(3, lambda _: all_there.wait()))
    crew.run_all(3, lambda _: all_there.wait())
    assert not all_there.broken


def test_an_error_waits_for_the_other_jobs():
    done = []
    with pytest.raises(ZeroDivisionError):
        Crew(2).run_all(4, lambda n: done.append(1 / n))
    assert len(done) == 3


def test_without_threads_the_caller_does_it_all(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    done = []
    Crew(4).run_all(3, done.append)
    assert done == [0, 1, 2]
