"""Helpers for tests that write a corpus and run the real command on it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parent.parent
CCTR = [sys.executable, "-m", "cctr"]


def case(command, expected="", *, name="a", directives=(), where=()):
    """The text of one case."""
    lines = ["===", name, *directives, "===", command, "---"]
    if expected:
        lines.append(expected)
    if where:
        lines += ["---", "where", *(f"* {constraint}" for constraint in where)]
    return "\n".join(lines) + "\n\n"


def require(program):
    """CI installs every program that a test needs. Elsewhere the test is skipped without it."""
    if not (shutil.which(program) or os.environ.get("CI")):
        pytest.skip(f"there is no {program}")


def eventually(condition, seconds=30):
    """Wait for something that another process is about to do."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.01)


def alive(pid):
    """Whether a process runs. A zombie does not."""
    try:
        status = Path(f"/proc/{int(pid)}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return status.rpartition(")")[2].split()[0] != "Z"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


class Project:
    """A folder, known to commands as $HERE, with its own temporary directory."""

    def __init__(self, root):
        self.root = Path(root)
        self.tmp = self.root / "tmp"
        self.tmp.mkdir()

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def environment(self, extra=None):
        return {**os.environ, "HERE": str(self.root), "TMPDIR": str(self.tmp), **(extra or {})}

    def start(self, *args, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(
            [*CCTR, *map(str, args)], cwd=self.root, env=self.environment(env), text=True, **options
        )

    def run(self, *args, env=None, stdin="", **options):
        with self.start(*args, env=env, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=120)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        assert "Traceback (most recent call last)" not in err, err
        return Outcome(process.returncode, out, err)

    def corpus(self, text, *args, **options):
        """Write `s/t.txt` and run its suite."""
        self.write("s/t.txt", text)
        return self.run("s", *args, **options)
