"""`--shard` and `--durations`."""

import pytest
from harness import case
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import records, sealed

from cctr.model.plan import File, Suite
from cctr.model.settings import Settings
from cctr.plan.shards import share


def suite(name, size, clone="/one"):
    file = File("t.txt", Settings(), (None,) * size, b"")
    return Suite(name, f"{clone}/{name}", None, None, (file,), None)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(1, 30), st.none() | st.floats(0, 99))), st.integers(1, 8))
def test_shards_are_a_partition_that_is_the_same_in_any_clone(sizes, count):
    seconds = {(f"s{n}", ""): took for n, (_, took) in enumerate(sizes) if took is not None}

    def split(suites):
        shards = (share(suites, seconds, number + 1, count) for number in range(count))
        return [sorted(suite.name for suite in shard) for shard in shards]

    here = [suite(f"s{n}", size) for n, (size, _) in enumerate(sizes)]
    there = [suite(f"s{n}", size, "/a/b") for n, (size, _) in enumerate(sizes)]
    shards = split(here)
    assert shards == split(there[::-1])
    assert sorted(name for shard in shards for name in shard) == sorted(s.name for s in here)
    assert sum(map(bool, shards)) == min(count, len(sizes))


def test_without_times_cases_are_balanced():
    suites = [suite("a", 1), suite("b", 5), suite("c", 2), suite("d", 2)]
    assert [[s.name for s in share(suites, {}, n, 2)] for n in (1, 2)] == [["b"], ["a", "c", "d"]]


@pytest.fixture
def timed(project, cctr):
    """A log in which the suites a to d took 1, 2, 9 and 3 seconds."""
    for name in "abcd":
        project.write(f"c/{name}/t.txt", case("true"))
    cctr("c", "--events", "old/1.jsonl")
    log, seconds = records(project / "old/1.jsonl"), {"a": 1, "b": 2, "c": 9, "d": 3}
    for record in log:
        if "suite" in record:
            record["time"] = seconds[record["suite"]] if "finished" in record["event"] else 0
    sealed(project / "old/1.jsonl", log)

    def started(*args):
        assert cctr("c", "--events", "r.jsonl", *args).code == 0
        return [r["suite"] for r in records(project / "r.jsonl") if r["event"] == "suite_started"]

    return started


def test_durations_balance_shards_and_start_the_longest_first(timed):
    assert timed("--durations", "old", "-j1", "--shard", "1/2") == ["c"]
    assert timed("--durations", "old", "-j1", "--shard", "2/2") == ["d", "b", "a"]
    assert timed("--durations", "old", "--sequential") == ["a", "b", "c", "d"]


def test_a_new_suite_weighs_what_its_cases_would_on_average(project, timed):
    project.write("c/e/t.txt", case("true"))
    assert timed("--durations", "old", "-j1") == ["c", "e", "d", "b", "a"]


def test_a_cut_log_gives_times_and_may_be_the_next_log_too(project, timed):
    project.write("r.jsonl", (project / "old/1.jsonl").read_bytes()[:-120])
    assert timed("--durations", "r.jsonl", "-j1") == ["c", "d", "b", "a"]


def test_durations_that_cannot_be_read_are_refused(project, cctr):
    project.write("s/t.txt", case("true"))
    outcome = cctr("s", "--durations", "none.jsonl")
    assert (outcome.code, "none.jsonl: cannot read the log" in outcome.err) == (2, True)


def test_an_empty_shard_succeeds_but_never_beside_a_parse_error(project, cctr):
    project.write("c/a/t.txt", case("true"))
    empty = cctr("c", "--shard", "3/3", "--strict")
    assert (empty.code, "shard 3/3 is empty" in empty.out) == (0, True)
    assert cctr("c", "--shard", "3/3", "-p", "nothing").code == 1
    project.write("c/b/t.txt", "===\nhalf\n")
    assert [cctr("c", "--shard", f"{n}/3").code for n in (1, 2, 3)] == [1, 1, 1]
