"""Today's cctr beside release 1.0, which is taken from the repository's history."""

import compileall
import subprocess
import sys
from contextlib import contextmanager

from workloads import HERE, Job, echo_cases, ratio, write

RELEASE = "21881c2"
ROOT = HERE.parent.parent


def beside_the_release(folder, corpus, title, target):
    """Both run from compiled sources, through the same interpreter and entry point."""
    archive = subprocess.run(["git", "archive", RELEASE, "cctr"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        print(f"skipped, since the history lacks release 1.0 ({RELEASE}): {title}")
        return [], []
    (release := folder / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
    compileall.compile_dir(release, quiet=1)
    path = write(folder / "s/t.txt", corpus)
    jobs = [
        Job(label, ["env", f"PYTHONPATH={root}", sys.executable, "-P", "-m", "cctr", path])
        for label, root in (("today", ROOT), ("1.0", release))
    ]
    return jobs, [ratio(title, "today", "1.0", target)]


@contextmanager
def one_shell_since_release(folder):
    corpus = "%one-shell\n\n" + echo_cases(5000)
    yield beside_the_release(folder, corpus, "5,000 cases under %one-shell / release 1.0", 1.1)


@contextmanager
def start_up_since_release(folder):
    yield beside_the_release(folder, echo_cases(1), "one case / release 1.0", 1.15)


WORKLOADS = {one_shell_since_release: 21, start_up_since_release: 31}
