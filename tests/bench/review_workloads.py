"""The cost of `--diff` and `--against`."""

import subprocess
from contextlib import contextmanager

from workloads import CCTR, Job, Ratio, echo_cases, ratio, write


def _cases(first, bound):
    return "".join(
        f"===\ncase {n}\n===\necho {n} took 5\n---\n{n} took <<ms: int>>\n---\nwhere\n"
        f"* ms < {bound if n % 100 == 0 else 100}\n\n"
        for n in range(first, first + 500)
    )


def _commit(folder):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for arguments in (["init"], ["add", "s"], ["commit", "-m", "base"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)


@contextmanager
def diff(folder):
    """Every case inherits a new directive, and one in a hundred has a looser bound."""
    for number in range(40):
        write(folder / f"s/{number}.txt", _cases(number * 500, 100))
    _commit(folder)
    for number in range(40):
        write(folder / f"s/{number}.txt", _cases(number * 500, 200))
    write(folder / "s/_setup.txt", "%retry 1\n")
    jobs = [
        Job("--diff", [CCTR, str(folder / "s"), "--diff", "HEAD", "--strict"], 1),
        Job("-l", [CCTR, str(folder / "s"), "-l"]),
    ]
    yield jobs, [ratio("--diff of 20,000 cases / -l", "--diff", "-l", 3)]


@contextmanager
def against(folder):
    """Fifty suites of ten cases, each with a sourced file, and all edited since the revision."""
    for edit in ("", "# edited\n"):
        for number in range(50):
            write(folder / f"s/{number}/t.txt", f"{edit}%source lib.sh\n\n{echo_cases(10)}")
            write(folder / f"s/{number}/lib.sh", f"{edit}x=1\n")
        if not edit:
            _commit(folder)
    run = [CCTR, str(folder / "s")]
    jobs = [Job("--against", [*run, "--against", "HEAD"]), Job("run", run), Job("-l", [*run, "-l"])]

    def share(times):
        return times["--against"].seconds / (times["run"].seconds + times["-l"].seconds)

    yield jobs, [Ratio("--against / (a plain run + -l)", share, 1)]


WORKLOADS = {diff: 3, against: 5}
