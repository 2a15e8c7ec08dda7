"""What an item of a `%for` costs, beside a row of a table."""

import json
import subprocess
import sys
from contextlib import contextmanager

from workloads import CCTR, HERE, Job, ratio, write

ITEMS = 10_000


def jobs_for(folder, body, top=""):
    """The same case over a table and over an array. Each row and item has the field `n`."""
    write(folder / "rows/rows.csv", "n\n" + "".join(f"{n}\n" for n in range(ITEMS)))
    rows = f"{top}===\nrow <<n>>\n%each rows.csv\n===\n{body}"
    write(folder / "items/fixture/items.json", json.dumps([{"n": n} for n in range(ITEMS)]))
    listing = "===\nlist\n===\ncat items.json\n---\n<<items: json array>>\n\n"
    loop = f"===\neach\n%for item in items\n===\n{body.replace('<<n>>', '<<item.n>>')}"
    return [
        Job("%for", [CCTR, write(folder / "items/t.txt", top + listing + loop)]),
        Job("table", [CCTR, write(folder / "rows/t.txt", rows)]),
    ]


@contextmanager
def loop_of_commands(folder):
    jobs = jobs_for(folder, "echo <<n>>\n---\n<<n>>\n")
    yield jobs, [ratio("10,000 commands by %for / by a table", "%for", "table", 1.0)]


@contextmanager
def loop_of_requests(folder):
    command = [sys.executable, HERE / "server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            top = f"%base http://127.0.0.1:{int(server.stdout.readline())}\n\n"
            jobs = jobs_for(folder, "GET /<<n>>\n---\n200\nok\n", top)
            yield jobs, [ratio("10,000 requests by %for / by a table", "%for", "table", 1.0)]
        finally:
            server.kill()


WORKLOADS = {loop_of_commands: 3, loop_of_requests: 7}
