"""A corpus that is red because its program is wrong is not made green by one slip of the hand."""

import random

import pytest
from laws.corpus import save, with_short_waits
from laws.generator import generate
from laws.seeds import seeds
from laws.slips import slips

import cctr

SLIPS_IN_A_CORPUS, FAULTS_FOR_A_SLIP = 25, 4


@pytest.fixture
def run(bench, monkeypatch):
    """The API in this process: most slips are refused in less time than a fork takes."""
    for name in ("API", "CERTIFICATE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, bench.base[name])

    def run():
        monkeypatch.chdir(bench.root)
        return cctr.run(bench.corpus.paths, strict=True, fail_fast=True, timeout=1)

    return run


def _some(rng, items, count):
    items = list(items)
    return rng.sample(items, min(count, len(items)))


@seeds(quick=8, soak=70)
def test_no_slip_is_green(bench, run, seed, unmeasured):
    rng = random.Random(seed)
    corpus = generate(seed, files=1 + (seed % 4 == 0), scenes_in_a_file=2)
    # A slip may leave a case waiting in vain. A limit that is met too soon only makes it red.
    corpus.texts = with_short_waits(corpus.texts, "1s")
    bench.lay(corpus)
    green = []
    for slip in _some(rng, slips(corpus, rng), SLIPS_IN_A_CORPUS):
        text = corpus.texts[slip.path]
        save(bench.root / slip.path, slip.applied(text))
        for fault in _some(rng, corpus.faults(), FAULTS_FOR_A_SLIP):
            bench.break_program([fault])
            result = run()
            if result.ok:
                green.append(f"{slip} with {fault}")
            if result.ok or not result.cases:
                break
        save(bench.root / slip.path, text)
    assert not green, "\n".join(green) + str(corpus)
