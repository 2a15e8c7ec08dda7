"""Run `cctr c` once for each line of input, without paying for the start of Python each time.

It prints the id of each run and then its exit code. What a run says goes to the file `said`.
"""

import os
import signal
import sys

from cctr.__main__ import main
from cctr.cli.command import command

signal.signal(signal.SIGINT, signal.SIG_DFL)
# Run once here, so that the imports and the grammars are there for all.
console, sys.stdout = sys.stdout, sys.stderr
command(["c"], standalone_mode=False)
sys.stdout = console
print("ready", flush=True)
for _ in sys.stdin:
    said = os.open("said", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    if not (pid := os.fork()):
        os.setsid()
        print(os.getpid(), flush=True)
        for stream in (1, 2):
            os.dup2(said, stream)
        sys.argv[1:] = ["c"]
        main()
    os.close(said)
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
