"""If some output passes after an edit and failed before it, `--diff` reports the edit."""

import random

from laws.corpus import save
from laws.edits import any_edit, tidied
from laws.generator import generate
from laws.seeds import seeds

EDITS_OF_A_CORPUS = 12
SILENCE = "Since HEAD: no contract differs\n"


def _newly_passing(bench, path, edited):
    """The faults that the corpus caught, and no longer does."""
    for fault in bench.corpus.faults():
        bench.break_program([fault])
        if bench.gate("-x").code == 0:
            save(bench.root / path, bench.corpus.texts[path])
            if bench.gate("-x").code:
                yield fault
            save(bench.root / path, edited)
    bench.break_program([])


@seeds(quick=3, soak=30)
def test_an_edit_that_lets_more_pass_is_reported(bench, seed):
    rng = random.Random(seed)
    corpus = generate(seed, files=1 + (seed % 3 == 0), scenes_in_a_file=2)
    bench.lay(corpus)
    bench.commit()
    for _ in range(EDITS_OF_A_CORPUS):
        path, edited = any_edit(corpus, rng)
        if edited != corpus.texts[path]:
            save(bench.root / path, edited)
            if bench.gate("--diff", "HEAD").out == SILENCE:
                assert not list(_newly_passing(bench, path, edited)), f"{path}\n{edited}{corpus}"
            save(bench.root / path, corpus.texts[path])


@seeds(quick=2, soak=20)
def test_tidying_is_not_reported(bench, seed):
    corpus = generate(seed, suites=3)
    bench.lay(corpus)
    bench.commit()
    for old, new, text in tidied(corpus):
        (bench.root / old).unlink()
        save(bench.root / new, text)
    assert bench.gate("--diff", "HEAD").text == SILENCE, str(corpus)
