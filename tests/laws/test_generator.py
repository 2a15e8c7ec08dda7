"""The laws mean something only if the corpora use everything, and tell right from wrong."""

import random
import re

from laws.generator import generate, is_corpus_file
from laws.seeds import seeds

from cctr.directives.entry import Reach
from cctr.directives.registry import REGISTRY


def test_every_directive_is_generated():
    texts = [
        text
        for seed in range(100)
        for path, text in generate(seed, suites=2).texts.items()
        if is_corpus_file(path)
    ]
    assert set(re.findall(r"(?m)^%([\w-]+)", "".join(texts))) == set(REGISTRY)


def test_no_directive_of_a_case_is_generated_above_a_file():
    tops = [
        text.partition("===")[0]
        for seed in range(200)
        for path, text in generate(seed, suites=1 + seed % 2).texts.items()
        if is_corpus_file(path) and not path.endswith(".md")
    ]
    names = set(re.findall(r"(?m)^%([\w-]+)", "\n".join(tops)))
    assert names
    assert [name for name in names if REGISTRY[name].reach is Reach.CASE] == []


def test_a_seed_gives_one_corpus():
    assert generate(7) == generate(7) != generate(8)


@seeds(quick=12, soak=80)
def test_a_right_program_is_green_and_a_wrong_one_red(bench, seed):
    corpus = generate(seed)
    bench.lay(corpus)
    outcome = bench.gate("--strict")
    assert outcome.code == 0, f"{outcome.text}{corpus}"
    faults = corpus.faults()
    for fault in random.Random(seed).sample(faults, min(3, len(faults))):
        bench.break_program([fault])
        outcome = bench.gate("--strict")
        assert outcome.code == 1, f"{fault}\n{outcome.text}{corpus}"
