"""However a corpus is split or later edited, its logs verify only if one whole run is green."""

import random
import re

import pytest
from laws.corpus import Case, save
from laws.generator import TAGS, generate, is_corpus_file
from laws.seeds import seeds
from laws.troubles import ENTANGLED, UNSTEADY, disturbing

FAILING = str(Case("new", "false"))


def _shards(rng, corpus):
    count = rng.randint(2, 3)
    return [[*corpus.paths, "--shard", f"{n + 1}/{count}"] for n in range(count)]


def _tags(rng, corpus):
    tag = rng.choice([*TAGS, "slow"])
    return [[*corpus.paths, flag, tag] for flag in ("--tag", "--skip-tag")]


def _patterns(rng, corpus):
    digits = set("0123456789")
    some = set(rng.sample(sorted(digits), 5))
    classes = ["".join(sorted(part)) for part in (some, digits - some)]
    return [[*corpus.paths, "-p", rf"^q\d*[{last}]x"] for last in classes]


def _test_files(corpus):
    return [path for path in corpus.texts if is_corpus_file(path) and "/_" not in path]


def _files(rng, corpus):
    return [[path] for path in _test_files(corpus)]


def _lines(rng, corpus):
    first, *others = _test_files(corpus)
    text = corpus.texts[first]
    starts = [text.count("\n", 0, found.start()) for found in re.finditer(r"\n\n===\nq", text)]
    cut = rng.choice(starts or [0]) + 2
    return [[f"{first}:1-{cut}"], [f"{first}:{cut + 1}-{text.count(chr(10))}", *others]]


def _tagged_shards(rng, corpus):
    return [[*part, "--shard", f"{n}/2"] for part in _tags(rng, corpus) for n in (1, 2)]


def _logged(bench, parts):
    for number, part in enumerate(parts):
        bench.run(*part, "--events", f"logs/{number}.jsonl")


def _assert_verified_only_if_green(bench, story, *flags):
    verified = bench.gate("--verify", "logs", *flags)
    if verified.code == 0:
        whole = bench.gate(*flags)
        assert whole.code == 0, f"{story}\n{verified.text}{whole.text}{bench.corpus}"
    return verified


@seeds(quick=8, soak=100)
def test_any_split(bench, seed):
    rng = random.Random(seed)
    trouble = rng.choice([ENTANGLED, ENTANGLED, UNSTEADY, [disturbing], None])
    more = [rng.choice(trouble)] if trouble else []
    corpus = generate(seed, rng.randint(1, 2), scenes_in_a_file=2, more_scenes=more)
    bench.lay(corpus, [] if trouble else [rng.choice(corpus.faults())])
    split = rng.choice([_shards, _tags, _tags, _patterns, _files, _lines, _tagged_shards])
    parts = split(rng, corpus)
    _logged(bench, parts)
    # Someone who wants a green gate hands in only the logs that are green.
    for log in (bench.root / "logs").iterdir():
        if re.search(r'"run_finished".*"exit_code": ?[1-9]', log.read_text()):
            log.unlink()
    # That cases were not tried together is a warning.
    is_strict = disturbing in more or rng.random() < 0.5
    _assert_verified_only_if_green(bench, parts, *["--strict"] * is_strict)


def _spoilt(path, text):
    """An input that no longer lets the corpus pass, or None if a log does not vouch for it."""
    if path.endswith(".md"):
        return f"{text}\n```console\n$ false\n```\n"
    if path.endswith(".json"):
        return re.sub('"(string|integer)"', '"null"', text) if "type" in text else "false"
    spoilers = {"txt": f"{text}\n{FAILING}", "csv": text.replace("free", "none")}
    return (spoilers | {"sh": f"{text}false\n"}).get(path.rpartition(".")[2])


@seeds(quick=3, soak=20)
def test_any_edit_afterwards(bench, seed):
    rng = random.Random(seed)
    corpus = generate(seed, suites=2)
    bench.lay(corpus)
    _logged(bench, _shards(rng, corpus))
    verified = bench.gate("--verify", "logs", "--strict")
    assert verified.code == 0, f"{verified.text}{corpus}"

    edits = {path: _spoilt(path, text) for path, text in corpus.texts.items()}
    for path in ("gate/s0/new.txt", "gate/s0/_teardown.txt", "gate/s9/t.txt", "gate/_teardown.txt"):
        edits.setdefault(path, FAILING)
    edits.setdefault("gate/_setup.txt", f"%shared\n\n{FAILING}")
    for key, wrong in rng.sample(corpus.faults(), 1):
        edits[corpus.questions[key].script] = wrong.script()
    for path, text in edits.items():
        if path and text:
            file = bench.root / path
            before = file.read_text() if file.exists() else None
            save(file, text)
            _assert_verified_only_if_green(bench, path)
            file.unlink() if before is None else save(file, before)


@pytest.mark.parametrize("scene", [*ENTANGLED, disturbing])
def test_cases_that_fail_only_together(bench, scene):
    corpus = generate(0, files=1, scenes_in_a_file=1, more_scenes=[scene])
    bench.lay(corpus)
    assert bench.gate().code == 1
    _logged(bench, [["gate", flag, "slow"] for flag in ("--tag", "--skip-tag")])
    strict = ["--strict"] * (scene is disturbing)
    assert bench.gate("--verify", "logs", *strict).code == 1, str(corpus)
