"""Mutation testing of the verdict and assertion code: `mutate.py [MODULE]...`.

Each mutant lives in the memory of one forked process, which runs the in-process tests that reach
its lines until one fails. No file is changed. The mutants that survive are listed, and too many
make it exit 1.
"""

import ast
import gc
import importlib
import inspect
import multiprocessing
import resource
import signal
import sys
import time
from pathlib import Path

import pytest
from mutants import changes

ROOT = Path(__file__).resolve().parents[2]
FLOOR = 90
MATCHING = "in_order as_json any_order matcher pairing salvage"
EXPRESSIONS = "constraints evaluation operators functions values bindings"
MUTATED = [
    "cctr.check.verdict",
    *(f"cctr.check.matching.{name}" for name in MATCHING.split()),
    *(f"cctr.check.expressions.{name}" for name in EXPRESSIONS.split()),
    "cctr.model.tally",
]
TESTS = [ROOT / "tests/check" / name for name in ("test_verdict.py", "matching", "expressions")]
MEMORY_BYTES = 1024**3
# A test that takes this many times as long as it did without a mutant has met an endless loop.
SLOWDOWN, LEAST_SECONDS = 10, 1.0


def _time_is_up(*_):
    raise TimeoutError


def _source(module):
    return Path(module.__file__).read_text()


def _parameters(item):
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def _needs_no_fixture(item):
    return {*inspect.signature(item.function).parameters} <= {*_parameters(item), "monkeypatch"}


def _call(item):
    arguments = _parameters(item)
    with pytest.MonkeyPatch.context() as patch:
        if "monkeypatch" in inspect.signature(item.function).parameters:
            arguments["monkeypatch"] = patch
        item.function(**arguments)


def _timed(item):
    started = time.process_time()
    _call(item)
    return time.process_time() - started


def _lines_reached(item):
    """The lines of the mutated modules that a test runs, as `(module, line)`."""
    reached = set()

    def trace(frame, *_):
        if (module := frame.f_globals.get("__name__")) in MUTATED:
            reached.add((module, frame.f_lineno))
            return trace
        return None

    sys.settrace(trace)
    try:
        _call(item)
    finally:
        sys.settrace(None)
    return reached


class Mutation:
    """A pytest plugin that takes over once the tests are collected."""

    def pytest_runtestloop(self, session):
        # A fixture needs pytest's own run of a test, which costs more than a mutant does.
        self.items = [item for item in session.items if _needs_no_fixture(item)]
        # The test that killed a mutant is likely to kill its neighbour.
        self.last_kill = multiprocessing.RawArray("d", len(self.items))
        self.trees = {name: ast.parse(_source(importlib.import_module(name))) for name in MUTATED}
        chosen = [n for n in MUTATED if n.rpartition(".")[2] in sys.argv[1:]] or MUTATED
        self.mutants = [(name, *change) for name in chosen for change in changes(self.trees[name])]
        # This also imports all that the tests need, and fills the caches that each mutant inherits.
        self.seconds = list(map(_timed, self.items))
        self.reached = list(map(_lines_reached, self.items))
        # The modules that may hold a mutated name, each after those that it imports.
        names = [n for n in sys.modules if n in MUTATED or n.startswith("cctr.check.")]
        modules = [sys.modules[name] for name in (*names, "inprocess")]
        modules += {item.module for item in self.items}
        self.code = {
            module: compile(_source(module), module.__file__, "exec") for module in modules
        }
        gc.freeze()
        with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
            if not pool.apply(_survives, [None]):
                pytest.exit("the tests fail without any mutation", 2)
            fates = pool.map(_survives, range(len(self.mutants)), chunksize=1)
        self.survivors = [
            mutant for mutant, lives in zip(self.mutants, fates, strict=True) if lives
        ]
        return True

    def tests_for(self, number):
        """The tests that reach a mutant, or all of them if it stands outside any function."""
        everything = range(len(self.items))
        if number is None:
            return everything
        name, holder, key, _ = self.mutants[number]
        lines = {(name, line) for line in range(holder[key].lineno, holder[key].end_lineno + 1)}
        return [test for test in everything if lines & self.reached[test]] or everything

    def load(self, number):
        if number is not None:
            name, holder, key, node = self.mutants[number]
            holder[key] = node
            self.code[sys.modules[name]] = compile(ast.unparse(self.trees[name]), name, "exec")
        for module, code in self.code.items():
            exec(code, vars(module))

    def all_pass(self, tests):
        signal.signal(signal.SIGVTALRM, _time_is_up)
        for test in sorted(tests, key=lambda test: (-self.last_kill[test], self.seconds[test])):
            try:
                signal.setitimer(
                    signal.ITIMER_VIRTUAL, LEAST_SECONDS + SLOWDOWN * self.seconds[test]
                )
                _call(self.items[test])
            # A pytest.raises that is not met raises no Exception, and would end the pool's worker.
            except (Exception, pytest.fail.Exception):
                self.last_kill[test] = time.time()
                return False
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return True


MUTATION = Mutation()


def _survives(number):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    tests = MUTATION.tests_for(number)
    try:
        MUTATION.load(number)
    except Exception:
        return False
    return MUTATION.all_pass(tests)


def _first_line(node):
    return ast.unparse(node).partition("\n")[0][:70]


def main():
    options = ["-q", "--no-summary", "--assert=plain", "-p", "no:cacheprovider"]
    if code := pytest.main([*options, *map(str, TESTS)], [MUTATION]):
        return code
    for name, holder, key, node in MUTATION.survivors:
        print(f"{name}:{holder[key].lineno}: {_first_line(holder[key])}  ->  {_first_line(node)}")
    total = len(MUTATION.mutants)
    killed = total - len(MUTATION.survivors)
    print(f"{killed} of {total} mutants killed: {killed / total:.1%}, and {FLOOR}% are needed")
    return int(killed * 100 < FLOOR * total)


if __name__ == "__main__":
    sys.exit(main())
