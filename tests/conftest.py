"""Fixtures that run the real `cctr` command in a folder of its own."""

import os
import sys
from pathlib import Path

import pytest
from harness import Project


@pytest.fixture(scope="session", autouse=True)
def _private_machine(tmp_path_factory):
    """Commands find this interpreter's `cctr`, and no test touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def unmeasured(monkeypatch):
    """For many or long runs of code that other tests cover: coverage would double their cost."""
    for name in ("COVERAGE_PROCESS_CONFIG", "COVERAGE_PROCESS_START"):
        monkeypatch.delenv(name, raising=False)
