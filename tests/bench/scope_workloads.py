"""What running at once gains, and what it costs."""

import subprocess
import sys
from contextlib import contextmanager

from workloads import CCTR, HERE, Job, Ratio, bash_loop, echo_cases, ratio, write

INDEPENDENT = "%independent cases\n\n"
GATE = str(HERE.parents[1] / "corpus/business-rules")


@contextmanager
def gate(folder):
    jobs = [Job("at once", [CCTR, GATE]), Job("in turn", [CCTR, GATE, "--sequential"])]
    yield jobs, [ratio("the business rules / with --sequential", "at once", "in turn", 0.7)]


@contextmanager
def independent_cases(folder):
    jobs = [
        Job("cctr", [CCTR, write(folder / "s/t.txt", INDEPENDENT + echo_cases(2000))]),
        Job("bash loop", ["bash", "-c", bash_loop(2000)]),
    ]
    yield jobs, [ratio("2,000 independent cases / a bash loop", "cctr", "bash loop", 0.9)]


@contextmanager
def independent_requests(folder):
    command = [sys.executable, HERE / "server.py", "0.05"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            top = f"%base http://127.0.0.1:{int(server.stdout.readline())}\n{INDEPENDENT}"
            cases = "".join(f"===\nget {n}\n===\nGET /{n}\n---\n200\nok\n\n" for n in range(120))
            run = [CCTR, write(folder / "s/t.txt", top + cases)]
            jobs = [Job("at once", run), Job("in turn", [*run, "--sequential"])]
            yield (
                jobs,
                [ratio("120 requests of 50 ms / with --sequential", "at once", "in turn", 0.25)],
            )
        finally:
            server.kill()


@contextmanager
def independent_rows(folder):
    def job(count):
        write(folder / f"s{count}/rows.csv", "n\n" + "".join(f"{n}\n" for n in range(count)))
        text = INDEPENDENT + "===\nrow <<n>>\n%each rows.csv\n===\necho <<n>>\n---\n<<n>>\n"
        return Job(f"{count:,}", [CCTR, write(folder / f"s{count}/t.txt", text), "--events=log"])

    def per_case(measured):
        return measured["100,000"].seconds / 10 / measured["10,000"].seconds

    yield (
        [job(10_000), job(100_000)],
        [
            Ratio("time per row at 100,000 / at 10,000", per_case, 1.3),
            Ratio("megabytes at 100,000", lambda measured: measured["100,000"].megabytes, 400),
        ],
    )


WORKLOADS = {gate: 3, independent_cases: 11, independent_requests: 3, independent_rows: 1}
