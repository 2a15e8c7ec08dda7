"""Run the real command on a real pseudo-terminal, and read the screen that a person would see."""

import re
import time
from contextlib import suppress

import pexpect
import pyte
import pytest
from harness import CCTR


class Terminal:
    def __init__(self, project, command, env, rows, columns):
        environment = project.environment({"TERM": "xterm-256color"})
        for name in ("NO_COLOR", "COLUMNS", "LINES"):
            environment.pop(name, None)
        self.child = pexpect.spawn(
            command[0],
            command[1:],
            cwd=project.root,
            env=environment | env,
            dimensions=(rows, columns),
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""

    def read(self):
        """Whether there may be more."""
        try:
            with suppress(pexpect.TIMEOUT):
                data = self.child.read_nonblocking(65536, 0.05)
                self.raw += data
                self.stream.feed(data)
        except pexpect.EOF:
            return False
        return True

    @property
    def rows(self):
        screen = self.screen
        rows = [*screen.history.top, *(screen.buffer[row] for row in range(screen.lines))]
        return [[row[column] for column in range(screen.columns)] for row in rows]

    @property
    def lines(self):
        text = "\n".join("".join(cell.data for cell in row).rstrip() for row in self.rows)
        return re.sub(r"\d+\.\d\ds", "0.00s", text).rstrip().split("\n")

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def reruns(self):
        """The commands as they would be copied, whole however the terminal wraps them."""
        unstyled = re.sub(r"\x1b\[[0-9;]*m", "", self.raw.decode())
        return re.findall(r"  Rerun[^:]*: (.*)\r", unstyled)

    def styled(self, has_style):
        """The stretches of text whose cells have a style."""
        rows = ("".join(c.data if has_style(c) else "\0" for c in row) for row in self.rows)
        return [piece for row in rows for piece in row.split("\0") if piece]

    def shows(self, pattern):
        deadline = time.monotonic() + 60
        while not re.search(pattern, self.text, re.MULTILINE):
            seen = len(self.raw)
            while len(self.raw) == seen:
                assert self.read() and time.monotonic() < deadline, f"no {pattern}:\n{self.text}"

    def finish(self):
        deadline = time.monotonic() + 60
        while self.read():
            assert time.monotonic() < deadline, self.text
        assert b"Traceback" not in self.raw, self.text
        return self.child.wait()


@pytest.fixture
def terminal(project):
    opened = []

    def start(*args, env=None, rows=24, columns=80, command=CCTR):
        opened.append(Terminal(project, [*command, *args], env or {}, rows, columns))
        return opened[-1]

    yield start
    for each in opened:
        if each.child.isalive():
            each.child.terminate(force=True)
        each.child.close()


@pytest.fixture
def gate():
    """A command that runs until the test makes the file `go`."""
    return 'until test -e "$HERE/go" || ! test -d "$CCTR_WORK_DIR"; do sleep 0.1; done'
