"""The command line, `--replay`, `cctr.run` and pytest, with and without xdist, agree."""

import random

import pytest
from laws import verdicts
from laws.corpus import Case, Corpus
from laws.generator import generate
from laws.seeds import seeds
from laws.troubles import UNSTEADY


def _laid(bench, seed, suites):
    """A corpus with a few faults, or none, and whether to be strict."""
    rng = random.Random(seed)
    corpus = generate(seed, suites, more_scenes=rng.sample(UNSTEADY, rng.randint(0, 2)))
    faults = corpus.faults()
    bench.lay(corpus, rng.sample(faults, min(len(faults), rng.randint(0, suites))))
    return rng.random() < 0.5


def _assert_pytest_agrees(bench, command, is_strict, *flags):
    report = ["--junitxml=pytest.xml", "-o", "junit_family=xunit1"]
    outcome = bench.gate(
        "--cctr-strict" if is_strict else "--cctr", *report, *flags, front="plugin"
    )
    story = f"{command.text}{outcome.text}{bench.corpus}"
    assert (outcome.code == 0) == (command.code == 0), story
    if outcome.code == pytest.ExitCode.INTERRUPTED:
        # What is wrong before anything runs is a collection error, after which pytest runs nothing.
        assert bench.gate("--check", *["--strict"] * is_strict).code == 1, story
        return
    # A debt has no item, and each worker runs a setup for itself.
    logged = set(verdicts.coarse(verdicts.of_log(bench.root / "log.jsonl", with_debts=False)))
    reported, with_errors = verdicts.of_junit(bench.root / "pytest.xml")
    assert {case for case in logged if case[:2] not in with_errors} == reported, story


@seeds(quick=4, soak=40)
def test_every_front_end_agrees(bench, seed):
    is_strict = _laid(bench, seed, suites=2)
    strict = ["--strict"] * is_strict
    command = bench.gate(*strict, "--events", "log.jsonl", "--junit", "run.xml")
    logged, story = verdicts.of_log(bench.root / "log.jsonl"), f"{command.text}{bench.corpus}"

    replay = bench.run("--replay", "log.jsonl", "--junit", "replay.xml")
    assert replay.code == command.code, story
    assert (bench.root / "replay.xml").read_text() == (bench.root / "run.xml").read_text(), story

    api = bench.run(bench.corpus.paths, {"strict": is_strict}, front="api")
    assert (api.code, verdicts.of_api(api)) == (command.code, logged), story

    _assert_pytest_agrees(bench, command, is_strict)


@seeds(quick=1, soak=4)
def test_workers_of_xdist_agree(bench, seed):
    is_strict = _laid(bench, seed, suites=8)
    command = bench.gate(*["--strict"] * is_strict, "--events", "log.jsonl")
    _assert_pytest_agrees(bench, command, is_strict, "-n", "2")


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_a_strict_run_that_skips_every_test_is_red_in_pytest_too(bench, flags):
    texts = {"_setup": Case("a", "true"), "t": Case("b", "true", directives=["%skip"])}
    bench.lay(Corpus({f"gate/{name}.txt": str(case) for name, case in texts.items()}))
    command = bench.gate("--strict", "--events", "log.jsonl")
    assert command.code == 1
    _assert_pytest_agrees(bench, command, True, *flags)
