"""If an edit makes any verdict differ, `--diff` does not say that no contract differs."""

import random
import shutil

from harness import case
from laws.corpus import save
from laws.edits import any_edit, tidied
from laws.generator import generate
from laws.seeds import seeds
from running import statuses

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
    verdict = bench.gate("--strict").code
    for _ in range(EDITS_OF_A_CORPUS):
        path, edited = any_edit(corpus, rng)
        if edited != corpus.texts[path]:
            save(bench.root / path, edited)
            if bench.gate("--diff", "HEAD").out == SILENCE:
                assert bench.gate("--strict").code == verdict, f"{path}\n{edited}{corpus}"
                assert not list(_newly_passing(bench, path, edited)), f"{path}\n{edited}{corpus}"
            save(bench.root / path, corpus.texts[path])


# Each passes or fails by where it stands: its folder, its setup, its file, or the cases above it.
TOUCHY = [
    case("touch made"),
    case("test -e made"),
    case("test ! -e made"),
    case("test -e set-up"),
    case('test "${CCTR_TEST_PATH##*/}" = a'),
    case("echo 7", "<<id: int>>"),
    case("echo 8", "<<id>>"),
    case("false", directives=["%require"]),
    case("touch owed", directives=["%defer rm owed"]),
    case("test -e owed"),
    case("echo 1", '<<"1">>', directives=["%json"]),
    case("echo 1", "1", directives=["%json"]),
    case("<<do>> row", directives=["%each", "| do |", "| touch |", "| rm |"]),
    case("<<do>> row", directives=["%each", "| do |", "| rm |", "| touch |"]),
]


def _rearranged(files, rng):
    """The same files with one case moved or replaced, or one file or folder renamed."""
    files = {path: list(cases) for path, cases in files.items()}
    source, target = rng.choice(list(files)), rng.choice(list(files))
    index = rng.randrange(len(files[source]))
    match rng.randrange(5):
        case 0:
            return {path.replace("/a/", "/c/"): cases for path, cases in files.items()}
        case 1:
            files[f"g/{rng.choice('ab')}/{rng.choice('amz')}.txt"] = files.pop(source)
        case 2:
            name, twin = files[source][index]
            files[source][index] = name, twin ^ 1
        case _:
            moved = files[source].pop(index)
            files[target].insert(rng.randrange(len(files[target]) + 1), moved)
    return files


@seeds(quick=3, soak=60)
def test_a_rearrangement_that_changes_a_verdict_is_reported(project, run, cctr, commit, seed):
    def lay(files):
        shutil.rmtree(project / "g", ignore_errors=True)
        for path, cases in files.items():
            texts = (TOUCHY[kind].replace("\na\n", f"\n{name}\n", 1) for name, kind in cases)
            project.write(path, "".join(texts))
            project.write(
                path.rpartition("/")[0] + "/_setup.txt",
                case("touch set-up" if "/b/" in path else "true"),
            )

    rng = random.Random(seed)
    paths = ("g/a/f.txt", "g/a/t.txt", "g/b/t.txt")
    files = {
        path: [(f"{path} {n}", rng.randrange(len(TOUCHY))) for n in range(3)] for path in paths
    }
    lay(files)
    commit()
    verdicts = sorted(statuses(run({}, "g")))
    for edited in (_rearranged(files, rng) for _ in range(EDITS_OF_A_CORPUS)):
        lay(edited)
        if cctr("g", "--diff", "HEAD").out == SILENCE:
            assert sorted(statuses(run({}, "g"))) == verdicts, edited


@seeds(quick=2, soak=20)
def test_tidying_is_not_reported(bench, seed):
    corpus = generate(seed, suites=3)
    bench.lay(corpus)
    bench.commit()
    for old, new, text in tidied(corpus):
        (bench.root / old).unlink()
        save(bench.root / new, text)
    assert bench.gate("--diff", "HEAD").text == SILENCE, str(corpus)
