"""What the journal costs a run that could owe something."""

from contextlib import contextmanager

from workloads import CCTR, Job, echo_cases, ratio, write


@contextmanager
def journal(folder):
    """The same last case is a teardown in one suite, and an ordinary test in the other."""

    def job(label, last):
        write(folder / label / "t.txt", echo_cases(500))
        write(folder / label / last, echo_cases(1))
        return Job(label, ["env", f"XDG_STATE_HOME={folder}/state", CCTR, label])

    jobs = [job("journaled", "_teardown.txt"), job("plain", "u.txt")]
    yield jobs, [ratio("500 cases with a teardown / without", "journaled", "plain", 1.05)]


WORKLOADS = {journal: 15}
