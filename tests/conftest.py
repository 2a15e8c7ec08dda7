"""Fixtures that run the real `cctr` command in a folder of its own."""

import gc
import os
import signal
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner
from harness import Outcome, Project

import cctr as api
from cctr.cli.command import command

pytest_plugins = ["repositories", "servers", "terminals"]


@pytest.fixture(scope="session", autouse=True)
def _private_machine(tmp_path_factory):
    """Commands find this interpreter's `cctr`, and no test touches the user's cache or state."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _signals_reach_children():
    """Under `nohup` or in the background, what the tests start would inherit ignored signals."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def journals(_private_machine, monkeypatch):
    """Where runs keep their journals. No test hears of what another one left behind."""
    state = Path(os.environ["XDG_STATE_HOME"], uuid.uuid4().hex)
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    return state / "cctr"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def unmeasured(monkeypatch):
    """For many or long runs of code that other tests cover: coverage would double their cost."""
    for name in ("COVERAGE_PROCESS_CONFIG", "COVERAGE_PROCESS_START"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cctr(project, monkeypatch):
    """The command in this process, which saves its start-up. Shells and files are still real."""
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("HERE", str(project.root))
    monkeypatch.setattr(tempfile, "tempdir", str(project.tmp))
    # A run freezes the heap, which suits a process that ends with it.
    monkeypatch.setattr("gc.freeze", lambda: None)

    def invoke(*args, env=None, stdin=""):
        done = CliRunner().invoke(
            command, list(map(str, args)), input=stdin, env=env, catch_exceptions=False
        )
        return Outcome(done.exit_code, done.stdout, done.stderr)

    return invoke


@pytest.fixture
def run(project, cctr):
    """Writes files by path, and runs them through the Python API in this process."""

    def write_and_run(files, *paths, **options):
        for path, text in ({"s/t.txt": files} if isinstance(files, str) else files).items():
            project.write(path, text)
        return api.run(paths or ["s"], **options)

    return write_and_run


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a timeout or a server, so a worker for each core leaves them idle."""
    return (os.cpu_count() or 1) + 2


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Each worker collects thousands of tests, which the garbage collector need not look at."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()
