"""Under `%explicit`, no slip of one character in a name, a bracket or a heading is green."""

import random
import re

import pytest
from laws.corpus import save, with_short_waits
from laws.generator import generate, is_corpus_file
from laws.seeds import seeds
from laws.slips import NAME
from running import IS_SOAK

import cctr
from cctr.model.source import has_error
from cctr.plan.build import build_plan

SLIPS, RUNS = (600, 60) if IS_SOAK else (70, 3)


@pytest.fixture
def explicit(bench, monkeypatch, seed, unmeasured):
    """A generated corpus under `%explicit`, mended by nothing but the edits of its errors."""
    for name in ("API", "CERTIFICATE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, bench.base[name])
    corpus = generate(seed, files=1 + (seed % 3 == 1), scenes_in_a_file=3)
    # A slip may leave a case waiting in vain. A limit that is met too soon only makes it red.
    texts = corpus.texts = with_short_waits(corpus.texts, "5s")
    top = "gate/_setup.txt" if "gate/_setup.txt" in texts else "gate/s0/_setup.txt"
    texts[top] = "%explicit\n" + texts.get(top, "")
    bench.lay(corpus)
    monkeypatch.chdir(bench.root)
    for _ in range(50):
        if not (found := build_plan(corpus.paths).diagnostics):
            return corpus
        assert found[0].fixes, f"{found[0]} has no edit{corpus}"
        span, new = found[0].fixes[-1]
        lines = texts[span.path].split("\n")
        line = lines[span.line - 1]
        lines[span.line - 1] = line[: span.column - 1] + new + line[span.end_column - 1 :]
        texts[span.path] = "\n".join(lines)
        save(bench.root / span.path, texts[span.path])
    pytest.fail(f"the edits do not mend {found}{corpus}")


def _slips(corpus):
    """Each character of a name or a bracket dropped, doubled, changed, swapped or set apart."""
    for path, text in corpus.texts.items():
        if is_corpus_file(path) or path.endswith(".csv"):
            for found in re.finditer(rf"{NAME}|<<=?|>>|\{{\{{|\}}\}}", text):
                for at in range(*found.span()):
                    one, two = text[at : at + 2].ljust(2)
                    news = [two, one * 2 + two, f"x{two}", f",{two}", two + one]
                    # A space after a whole reference is no slip in it, but another text around it.
                    if found[0] not in (">>", "}}") or at == found.start():
                        news.append(f"{one} {two}")
                    for new in news:
                        if new != one + two:
                            yield path, at, text[:at] + new + text[at + 2 :]


def _faults_near(corpus, text, at, rng):
    """The ways in which the program can be wrong, and first those of the nearest case."""
    faults = corpus.faults()
    rng.shuffle(faults)
    places = {found[0]: found.start() for found in re.finditer(r"q\d+x", text)}
    return sorted(faults, key=lambda fault: abs(places.get(fault[0].split("-")[0], 1e9) - at))


@seeds(quick=3, soak=60)
def test_no_slip_of_one_character_is_green(bench, explicit, seed):
    corpus, rng = explicit, random.Random(seed)
    assert cctr.run(corpus.paths, strict=True).ok, corpus

    def passes(path, text, fault):
        save(bench.root / path, text)
        bench.break_program([fault])
        return cctr.run(corpus.paths, fail_fast=True, timeout=2).ok

    slips, green, runs = list(_slips(corpus)), [], 0
    for path, at, text in rng.sample(slips, min(SLIPS, len(slips))):
        save(bench.root / path, text)
        if runs < RUNS and not has_error(build_plan(corpus.paths).diagnostics):
            runs += 1
            for fault in _faults_near(corpus, text, at, rng)[:2]:
                # A fault that only `--strict` would fail leaves no red case to turn green.
                if passes(path, text, fault) and not passes(path, corpus.texts[path], fault):
                    green.append(f"{path}: {text[max(0, at - 20) : at + 20]!r} with {fault}")
        save(bench.root / path, corpus.texts[path])
    assert not green, "\n".join(green) + str(corpus)
