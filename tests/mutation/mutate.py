"""Mutation testing of the verdict and assertion code.

Each mutant lives in the memory of one forked process, which runs the in-process tests until one
fails. No file is changed. The mutants that survive are listed, and too many make it exit 1.
"""

import ast
import importlib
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
CHECK = """verdict text as_json any_order matcher unordered pairing salvage json_match
    json_arrays constraints evaluation operations functions arithmetic values members"""
MUTATED = [*(f"cctr.check.{name}" for name in CHECK.split()), "cctr.model.tally"]
TESTED = "verdict matcher json_match constraints evaluation members unordered pairing"
TESTS = [ROOT / f"tests/check/test_{name}.py" for name in TESTED.split()]
MEMORY_BYTES = 1024**3
SECONDS_PER_TEST = 5


def _time_is_up(*_):
    raise TimeoutError


def _source(module):
    return Path(module.__file__).read_text()


class Mutation:
    """A pytest plugin that takes over once the tests are collected."""

    def pytest_runtestloop(self, session):
        self.items = session.items
        # The test that killed a mutant is likely to kill its neighbour.
        self.last_kill = multiprocessing.RawArray("d", len(self.items))
        self.trees = {name: ast.parse(_source(importlib.import_module(name))) for name in MUTATED}
        self.mutants = [(n, *change) for n, tree in self.trees.items() for change in changes(tree)]
        # This imports all that the tests need, and fills the caches that each mutant inherits.
        self.tests_pass()
        # The modules that may hold a mutated name, each after those that it imports.
        names = [n for n in sys.modules if n in MUTATED or n.startswith("cctr.check.")]
        modules = [sys.modules[name] for name in (*names, "inprocess")]
        modules += {item.module for item in self.items}
        self.code = {
            module: compile(_source(module), module.__file__, "exec") for module in modules
        }
        with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
            if not pool.apply(_survives, [None]):
                pytest.exit("the tests fail without any mutation", 2)
            fates = pool.map(_survives, range(len(self.mutants)), chunksize=1)
        self.survivors = [
            mutant for mutant, lives in zip(self.mutants, fates, strict=True) if lives
        ]
        return True

    def load(self, number):
        if number is not None:
            name, holder, key, node = self.mutants[number]
            holder[key] = node
            self.code[sys.modules[name]] = compile(ast.unparse(self.trees[name]), name, "exec")
        for module, code in self.code.items():
            exec(code, vars(module))

    def tests_pass(self):
        order = sorted(range(len(self.items)), key=lambda index: -self.last_kill[index])
        signal.signal(signal.SIGVTALRM, _time_is_up)
        for index in order:
            item = self.items[index]
            arguments = dict(item.callspec.params) if hasattr(item, "callspec") else {}
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_TEST)
                with pytest.MonkeyPatch.context() as patch:
                    if "monkeypatch" in item.fixturenames:
                        arguments["monkeypatch"] = patch
                    item.function(**arguments)
            # A pytest.raises that is not met raises no Exception, and would end the pool's worker.
            except (Exception, pytest.fail.Exception):
                self.last_kill[index] = time.time()
                return False
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return True


MUTATION = Mutation()


def _survives(number):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        MUTATION.load(number)
    except Exception:
        return False
    return MUTATION.tests_pass()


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
