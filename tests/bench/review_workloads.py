"""The cost of `--diff`."""

import subprocess
from contextlib import contextmanager

from workloads import CCTR, Job, ratio, write


def _cases(first, bound):
    return "".join(
        f"===\ncase {n}\n===\necho {n} took 5\n---\n{n} took <<ms: int>>\n---\nwhere\n"
        f"* ms < {bound if n % 100 == 0 else 100}\n\n"
        for n in range(first, first + 500)
    )


@contextmanager
def diff(folder):
    """Every case inherits a new directive, and one in a hundred has a looser bound."""
    for number in range(40):
        write(folder / f"s/{number}.txt", _cases(number * 500, 100))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for arguments in (["init"], ["add", "s"], ["commit", "-m", "base"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)
    for number in range(40):
        write(folder / f"s/{number}.txt", _cases(number * 500, 200))
    write(folder / "s/_setup.txt", "%retry 1\n")
    jobs = [
        Job("--diff", [CCTR, str(folder / "s"), "--diff", "HEAD", "--strict"], 1),
        Job("-l", [CCTR, str(folder / "s"), "-l"]),
    ]
    yield jobs, [ratio("--diff of 20,000 cases / -l", "--diff", "-l", 3)]


WORKLOADS = {diff: 3}
