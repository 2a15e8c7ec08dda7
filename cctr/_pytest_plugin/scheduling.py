"""Under pytest-xdist, keep each part of the plan on one worker, and give its teardown time.

Each part runs its setup for itself. With `--dist each`, every worker runs every suite.
"""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pytest
from execnet import RemoteError
from xdist.scheduler import LoadFileScheduling, LoadGroupScheduling, LoadScopeScheduling
from xdist.workermanage import WorkerController

from cctr._pytest_plugin.collect import Collection
from cctr.runner.guards import interrupted_by_sigterm

_WORKERS = pytest.StashKey[list[WorkerController]]()
_BY_MODE = {
    "loadscope": LoadScopeScheduling,
    "loadfile": LoadFileScheduling,
    "loadgroup": LoadGroupScheduling,
}


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> object:
    return None if config.getvalue("dist") == "each" else SuiteScheduling(config, log)


def pytest_testnodeready(node: WorkerController) -> None:
    node.config.stash.setdefault(_WORKERS, []).append(node)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Iterator[None]:
    """Were the controller to die of SIGTERM, its workers would have seconds for teardown."""
    is_controller = session.config.pluginmanager.has_plugin("dsession")
    with interrupted_by_sigterm() if is_controller else nullcontext():
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """After Ctrl-C, wait for teardown: xdist would interrupt its workers again in 5 seconds."""
    workers = session.config.stash.get(_WORKERS, [])
    for worker in workers:
        worker.shutdown()
    with suppress(KeyboardInterrupt):
        for worker in workers:
            with suppress(EOFError, RemoteError):
                worker.channel.waitclose()


class SuiteScheduling(LoadScopeScheduling):
    """Other tests are still grouped as `--dist` says."""

    def _split_scope(self, nodeid: str) -> str:
        collection = self.config.pluginmanager.getplugin("cctr-collection")
        assert isinstance(collection, Collection)
        # The controller collects nothing, but it can find the same parts as its workers.
        collection.workers = self.numnodes
        path = Path(os.path.normpath(self.config.rootpath / nodeid.partition("::")[0]))
        if found := collection.files.get(path):
            return f"cctr:{id(found[1])}"
        mode = _BY_MODE.get(self.config.getvalue("dist"))
        return str(mode._split_scope(self, nodeid)) if mode else nodeid
