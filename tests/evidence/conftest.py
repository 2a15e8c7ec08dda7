import tempfile

import pytest
from click.testing import CliRunner
from harness import Outcome

from cctr.cli.command import command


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
