"""How soon the language server answers a keystroke. Run as a script, it is the typist."""

import json
import statistics
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from workloads import Job, Ratio, write

KEYSTROKES = 60


def _cases(file):
    """200 cases with captures, constraints, directives and a few tables."""
    table = "%each\n| seats | total |\n| 1     | 25    |\n"
    return "".join(
        f"===\ncase {file} {n}\n{table}===\nquote <<seats>> <<token>>\n---\n<<total>>\n\n"
        if n % 10 == 0
        else f"===\ncase {file} {n}\n%timeout 5s\n===\norder {n} --as <<token>>\n---\n"
        f"order {n} took <<ms: int>>\n---\nwhere\n* ms < {100 + n}\n\n"
        for n in range(200)
    )


def _type(folder):
    """Every other keystroke makes a mistake. Every tenth follows a pause."""
    sys.path.append(str(Path(__file__).parents[1]))
    from editor import Editor

    editor, seconds = Editor(folder), []
    text = editor.text("s/0.cctr")
    assert editor.type("s/0.cctr") == []
    for number in range(KEYSTROKES):
        time.sleep(0.05 if number % 10 else 0.3)
        started = time.perf_counter()
        found = editor.type(
            "s/0.cctr", text.replace("* ms < 101", f"* ms{'x' * (number % 2)} < {number}")
        )
        seconds.append(time.perf_counter() - started)
        assert len(found) == number % 2
    assert editor.quit() == 0
    figures = {"median": statistics.median(seconds), "95": statistics.quantiles(seconds, n=20)[-1]}
    (folder / "seconds.json").write_text(json.dumps(figures))


@contextmanager
def keystrokes(folder):
    """All 5,000 cases stand in one suite, whose teardown sees the names of each file."""
    jobs, ratios, seconds = [], [], {}
    for label, top in (("plain", ""), ("explicit", "%explicit\n")):
        root = folder / label
        write(root / "s/_setup.cctr", f"{top}===\nlog in\n===\nlogin\n---\n<<token: word>>\n")
        write(root / "s/_teardown.cctr", "===\nlog out\n===\nlogout <<token>>\n---\nbye\n")
        for file in range(25):
            write(root / f"s/{file}.cctr", _cases(file))
        jobs.append(Job(label, [sys.executable, __file__, str(root)]))

        def milliseconds(key, label=label):
            return lambda _: seconds[label][key] * 1000

        ratios += [
            Ratio(f"{label}: ms from a keystroke to its diagnostics", milliseconds("median"), 100),
            Ratio(f"{label}: the same for 95 in 100 keystrokes", milliseconds("95"), 100),
            Ratio(f"{label}: peak memory in MB", lambda m, label=label: m[label].megabytes, 200),
        ]
    yield jobs, ratios
    for job in jobs:
        seconds[job.label] = json.loads((folder / job.label / "seconds.json").read_text())


WORKLOADS = {keystrokes: 1}

if __name__ == "__main__":
    _type(Path(sys.argv[1]))
