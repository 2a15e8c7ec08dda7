"""Runs a front end of cctr for each line of input, in a fork, so that Python starts only once.

A line is a JSON object that says what to run. The answer is a line with its exit code.
"""

import dataclasses
import gc
import importlib
import io
import json
import os
import pkgutil
import pty
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path

import pytest

import cctr
from cctr.__main__ import main


def command(arguments):
    sys.argv = ["cctr", *arguments]
    main()


def api(arguments):
    paths, options = arguments
    result = cctr.run(paths, **options)
    print(json.dumps(dataclasses.asdict(result)))
    sys.exit(result.exit_code)


def plugin(arguments):
    # The other plugins that are installed would cost ten times as much as the run.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    plugins = ["-p", "no:cacheprovider", "-p", "xdist", "-p", "cctr"]
    sys.exit(pytest.main([*plugins, "--assert=plain", *arguments]))


def _enter(job, terminal):
    os.setsid()
    os.chdir(job["directory"])
    os.environ.clear()
    os.environ.update(job["environment"])
    tempfile.tempdir = None
    for stream, path in enumerate(job["streams"]):
        os.dup2(terminal if terminal and stream else os.open(path, os.O_RDWR), stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", closefd=False) for stream in (1, 2))
    try:
        {"command": command, "api": api, "plugin": plugin}[job["front"]](job["arguments"])
    except SystemExit as end:
        sys.stdout.flush()
        sys.stderr.flush()
        # Taking all these modules apart would cost more than the run.
        os._exit(int(end.code or 0))


def _run(job):
    screen, terminal = pty.openpty() if job["on_terminal"] else (None, None)
    if not (pid := os.fork()):
        _enter(job, terminal)
    if screen:
        os.close(terminal)
        with open(job["streams"][1], "wb") as out, suppress(OSError):
            while drawn := os.read(screen, 1 << 16):
                out.write(drawn)
        os.close(screen)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _warm_up():
    for module in pkgutil.walk_packages(cctr.__path__, "cctr."):
        importlib.import_module(module.name)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.txt").write_text("===\na\n===\necho 1\n---\n<<n>>\n---\nwhere\n* n == 1\n")
        assert cctr.run(folder)
        with suppress(SystemExit), redirect_stdout(io.StringIO()):
            plugin(["--cctr", folder, f"--junitxml={folder}/junit.xml"])


if __name__ == "__main__":
    _warm_up()
    gc.freeze()
    for line in sys.stdin:
        print(_run(json.loads(line)), flush=True)
