"""A planted secret, set in any way, is in no byte that any mode prints or writes."""

import random
import re

from laws.corpus import save
from laws.generator import generate
from laws.plantings import WAYS_IN, leaky
from laws.seeds import seeds
from leaks import CORE, assert_unreadable

SECRETS = [f"K{CORE}0123456789J", f"K-{CORE}+a/b=9J", f"sk.{CORE}~%41$x*9J"]
REPORTS = ["--junit", "out/j.xml", "--tap", "out/t", "--markdown", "out/m", "--html", "out/h.html"]
REPORTS += ["--github", "--artifacts", "out/kept"]
_APART = {".git", "work"}
LOG = "out/log.jsonl"


def _pytest(bench):
    return bench.gate("--cctr", "-v", "-rA", "-l", "--junitxml=out/pytest.xml", front="plugin")


def _recover(bench):
    """As if the run had been killed before its teardown."""
    lines = (bench.root / LOG).read_text().splitlines(keepends=True)
    kept = re.split(r'(?m)^.*(?:"teardown"|suite_finished)', "".join(lines))[0]
    save(bench.root / "out/killed.jsonl", kept)
    return bench.gate("--recover", "out/killed.jsonl", "-v")


def _diff(bench):
    """The blocks beside the secret are changed, and so is the secret itself."""
    bench.commit()
    for path, text in bench.corpus.texts.items():
        save(bench.root / path, text.replace("9J", "8J").replace("wrong", "other"))
    return bench.gate("--diff", "HEAD", "--markdown", "out/diff.md", "--github")


ALWAYS = [
    lambda bench: bench.gate("-vv", "--events", LOG, *REPORTS),
    lambda bench: bench.gate("-l"),
    lambda bench: bench.gate("--check"),
    lambda bench: bench.gate("--verify", LOG),
]
SOMETIMES = [
    lambda bench: bench.gate("--strict", "--slowest", "99"),
    lambda bench: bench.gate("-v", on_terminal=True),
    lambda bench: bench.gate("--audit", "-v", "--html", "out/audit.html"),
    lambda bench: bench.gate("--last-failed"),
    lambda bench: bench.run("--replay", LOG, "-v"),
    lambda bench: bench.run(bench.corpus.paths, {}, front="api"),
    lambda bench: bench.gate("--cctr", "--collect-only", front="plugin"),
    _pytest,
    _recover,
]
LAST = [
    lambda bench: bench.gate("-u"),
    lambda bench: bench.gate("--review", stdin="y\n" * 20),
    lambda bench: bench.run("gate/s0/f0.txt", "--record", "env"),
    _diff,
]


def _files(bench):
    """A work directory stays while teardown is owed, and what it holds is the program's own."""
    folders = (bench.root, bench.cache, bench.tmp)
    paths = [p for folder in folders for p in folder.rglob("*") if not _APART & set(p.parts)]
    return {path: path.read_text(errors="replace") for path in paths if path.is_file()}


def _leaks(shown):
    found = []
    for place, text in shown.items():
        try:
            assert_unreadable(text, place)
        except AssertionError as leak:
            found.append(f"LEAK {leak}")
    return found


@seeds(quick=len(WAYS_IN), soak=5 * len(WAYS_IN))
def test_no_mode_shows_a_secret(bench, seed):
    rng = random.Random(seed)
    scene = leaky(WAYS_IN[seed % len(WAYS_IN)], rng.choice(SECRETS))
    corpus = generate(seed, files=1, scenes_in_a_file=2, more_scenes=[scene])
    bench.lay(corpus)
    given, shown = _files(bench), {}
    for mode in [*ALWAYS, *rng.sample(SOMETIMES, 2), rng.choice(LAST)]:
        outcome = mode(bench)
        assert not re.search("cctr --help|parse error", outcome.text), f"{outcome.text}{corpus}"
        # Colours, and the marks that begin the lines of a diff, do not make a secret unreadable.
        shown[bench.last] = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r|(?<=\n) *[-+|] ?", "", outcome.text)
    for path, text in _files(bench).items():
        if path not in given or text.count(CORE) > given[path].count(CORE):
            shown[path] = text
    assert not (leaks := _leaks(shown)), "\n".join(leaks) + str(corpus)
