"""A place where a generated corpus is written and run."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import Outcome, require
from laws.server import answering


class Bench:
    """`root` holds the corpus. Runs are forks of one process, and have a cache of their own."""

    def __init__(self, folder, forks, server, environment):
        self.folder, self.forks, self.server = folder, forks, server
        self.root, self.cache, self.tmp = folder / "root", folder / "cache", folder / "tmp"
        self.base = environment | {"XDG_CACHE_HOME": str(self.cache), "TMPDIR": str(self.tmp)}
        self.state = folder / "state"
        self.base["XDG_STATE_HOME"] = str(self.state)
        self.environment, self.corpus, self.last = self.base, None, ""

    def lay(self, corpus, faults=()):
        for folder in (self.root, self.tmp, self.state):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        corpus.write(self.root, self.server, faults)
        self.corpus, self.environment = corpus, self.base | corpus.environment

    def give_up(self):
        """Forget the teardown that earlier runs owe, so that the next run has no note of it."""
        shutil.rmtree(self.state)
        self.state.mkdir()

    def break_program(self, faults):
        self.corpus.install(self.root, self.server, faults)

    def run(self, *arguments, front="command", stdin="", on_terminal=False):
        self.last = " ".join(map(str, [front, *arguments]))
        streams = [self.folder / name for name in ("in", "out", "err")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            path.write_text(text)
        job = {
            "front": front,
            "arguments": arguments,
            "directory": str(self.root),
            "environment": self.environment,
            "streams": list(map(str, streams)),
            "on_terminal": on_terminal,
        }
        print(json.dumps(job), file=self.forks.stdin, flush=True)
        code = int(self.forks.stdout.readline())
        outcome = Outcome(code, *(path.read_text(errors="replace") for path in streams[1:]))
        assert "Traceback (most recent call last)" not in outcome.text, (
            f"{outcome.text}{self.corpus}"
        )
        return outcome

    def gate(self, *flags, **options):
        """Run the whole corpus."""
        return self.run(*self.corpus.paths, *flags, **options)

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
        subprocess.run(["git", *who, *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        for arguments in (["init"], ["add", "."], ["commit", "-m", "base"]):
            self.git(*arguments)


def _certificate(path):
    require("openssl")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
    made = subprocess.run([*command.split(), "-keyout", "-"], check=True, capture_output=True)
    path.write_bytes(made.stdout)
    return str(path)


@pytest.fixture(scope="session")
def bench():
    require("curl")
    # Other tests cover this code, and coverage would double the cost of so many runs.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("COVERAGE", "PYTEST"))}
    with (
        tempfile.TemporaryDirectory() as name,
        answering() as server,
        subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("forkserver.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        ) as forks,
    ):
        folder = Path(name)
        environment |= {"API": server.url, "CERTIFICATE": _certificate(folder / "client.pem")}
        yield Bench(folder, forks, server, environment)
