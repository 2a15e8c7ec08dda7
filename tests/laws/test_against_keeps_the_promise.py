"""If a fault of the program makes a revision's gate red, no edit makes `--against` green."""

import random

from laws.corpus import save
from laws.edits import any_edit
from laws.generator import generate, is_corpus_file
from laws.seeds import seeds

FAULTS_OF_A_CORPUS = 2
CONTRACTS = (".txt", ".md", ".csv", ".json", ".yaml", ".sh")


@seeds(quick=3, soak=40)
def test_no_edit_of_the_contracts_hides_a_fault(bench, seed):
    rng = random.Random(seed)
    corpus = generate(seed, files=1 + seed % 2, scenes_in_a_file=2)
    bench.lay(corpus)
    bench.commit()
    for path, edited in (any_edit(corpus, rng) for _ in range(12)):
        if "/fixture/" not in path and path.endswith(CONTRACTS):
            save(bench.root / path, edited)
    (bench.root / rng.choice(list(filter(is_corpus_file, corpus.texts)))).unlink()
    assert bench.gate("--against", "HEAD", "--strict").code == 0, str(corpus)
    for fault in rng.sample(faults := list(corpus.faults()), min(FAULTS_OF_A_CORPUS, len(faults))):
        bench.break_program([fault])
        assert bench.gate("--against", "HEAD", "--strict").code == 1, f"{fault}\n{corpus}"
