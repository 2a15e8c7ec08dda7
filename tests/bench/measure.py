"""Time whole processes side by side: `measure.py [WORKLOAD]...`.

The jobs of a workload take turns, so that a change in the machine's speed meets them all alike.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

WORKLOADS = {
    workload: rounds
    for path in sorted(Path(__file__).parent.glob("*workloads.py"), key=lambda p: len(p.name))
    for workload, rounds in import_module(path.stem).WORKLOADS.items()
}


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


def run_once(job, folder):
    with (folder / "output").open("wb") as output:
        started = time.perf_counter()
        process = subprocess.Popen(job.command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != job.exit_code:
        sys.exit(
            f"{job.label} exited {process.returncode}:\n{(folder / 'output').read_text()[-2000:]}"
        )
    return Measurement(seconds, usage.ru_maxrss * 1024 / 1e6)


def measure(workload, rounds):
    with tempfile.TemporaryDirectory() as name, workload(folder := Path(name)) as (jobs, ratios):
        runs = [[run_once(job, folder) for job in jobs] for _ in range(rounds)]
    medians = {
        job.label: Measurement(*map(statistics.median, zip(*samples, strict=True)))
        for job, samples in zip(jobs, zip(*runs, strict=True), strict=True)
    }
    print(
        f"{workload.__name__}: " + "; ".join(f"{k} {m.seconds:.3f} s" for k, m in medians.items())
    )
    for title, value, target in ratios:
        figure = value(medians)
        verdict = (
            f" (target {target:g}: {'met' if figure <= target else 'MISSED'})" if target else ""
        )
        print(f"  {title}: {figure:.2f}{verdict}", flush=True)


if __name__ == "__main__":
    by_name = {workload.__name__: workload for workload in WORKLOADS}
    for chosen in sys.argv[1:] or by_name:
        measure(by_name[chosen], WORKLOADS[by_name[chosen]])
