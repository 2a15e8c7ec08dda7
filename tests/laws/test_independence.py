"""Independent files and cases give the same results and reports at once, in turn and in shards."""

import random

from laws import verdicts
from laws.generator import generate
from laws.seeds import seeds

REPORTS = ("junit", "tap", "markdown")


def _told(bench, *flags):
    """The exit code, the console and each report."""
    bench.give_up()
    outcome = bench.gate(*flags, *(f"--{name}=report.{name}" for name in REPORTS))
    reports = {name: (bench.root / f"report.{name}").read_text() for name in REPORTS}
    texts = {"console": outcome.text, **reports}
    return outcome.code, {name: verdicts.without_times(text) for name, text in texts.items()}


def _of_tests(logs):
    """Each shard runs setup and teardown for itself."""
    return sorted(case for log in logs for case in verdicts.of_log(log) if "/_" not in case[0])


@seeds(quick=3, soak=20)
def test_at_once_in_turn_and_in_shards(bench, seed):
    rng = random.Random(seed)
    corpus = generate(seed, files=5, is_independent=True)
    faults = corpus.faults()
    bench.lay(corpus, rng.sample(faults, min(len(faults), rng.randint(0, 3))))
    code, in_turn = _told(bench, "--sequential", "--events=whole.jsonl")
    code_at_once, at_once = _told(bench, "-j", "8")
    assert code_at_once == code, str(corpus)
    for name, text in at_once.items():
        assert text.splitlines() == in_turn[name].splitlines(), f"{name}{corpus}"

    codes = [bench.gate(f"--shard={n}/3", f"--events=logs/{n}.jsonl").code for n in (1, 2, 3)]
    in_shards = _of_tests((bench.root / "logs").iterdir())
    assert (max(codes), in_shards) == (code, _of_tests([bench.root / "whole.jsonl"])), str(corpus)
    merged_code, merged = _told(bench, "--verify", "logs")
    assert merged_code == code, f"{merged['console']}{corpus}"
