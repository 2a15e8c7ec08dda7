"""No text and no position ends the language server, it says what `--check` says, and its
formatting and renaming change no verdict."""

import random
import re
from contextlib import suppress
from itertools import count
from queue import Empty

import pytest
from editor import Editor, Refusal
from laws.corpus import save, with_short_waits
from laws.generator import generate, is_corpus_file
from laws.seeds import seeds
from laws.verdicts import of_log
from running import IS_SOAK

from cctr.plan.build import build_plan
from cctr.plan.slips.linting import lint

EDITS, RENAMES = (60, 30) if IS_SOAK else (10, 5)
PIECES = [
    *("===\n", "---\n", "====\n", "where\n", "* ", "let ", "%", "%each\n", "| a |\n", "|", "# "),
    *("<<", ">>", "<<=", "{{ ", '"', "(", "```\n", "```console\n$ ", "<!-- cctr %", "-->", "> "),
    *("\n", "\r", "\r\n", "\t", "\f", "\0", "\u2028", "\ufeff", "😀", "é", "\ud83d", " "),
]
AT_A_POSITION = {
    "completion": {},
    "hover": {},
    "definition": {},
    "references": {"context": {"includeDeclaration": True}},
    "prepareRename": {},
    "rename": {"newName": "renamed"},
}
OF_A_FILE = ("semanticTokens/full", "documentSymbol", "foldingRange", "codeLens")


@pytest.fixture(scope="module")
def _server(bench):
    # It stays in the folder above the corpus, which each test makes anew.
    editor = Editor(bench.folder, bench.base)
    yield editor
    assert editor.quit() == 0


@pytest.fixture
def editor(_server, bench, monkeypatch):
    monkeypatch.chdir(bench.folder)
    yield _server
    _server.close(*_server.texts)


def _damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        end = rng.choice([at, at, at + 1, at + rng.randrange(40), len(text) if at % 7 == 0 else at])
        text = text[:at] + rng.choice([*PIECES, "", "x"]) + text[end:]
    return text


def _ranges_in(answer):
    if isinstance(answer, dict):
        yield from [answer["range"]] if "range" in answer and "uri" not in answer else ()
        yield from _ranges_in([answer.get("textEdit")])
    for item in answer if isinstance(answer, list) else ():
        yield from _ranges_in(item)


def _ask_everything(editor, path, rng):
    """An answer may be empty or a refusal, but no failure, and its ranges lie in the file."""
    lines = re.split(r"\r\n?|\n", editor.text(path))
    answers = [editor.ask(feature, path) for feature in OF_A_FILE]
    answers.append(editor.ask("formatting", path, options={"tabSize": 4, "insertSpaces": True}))
    for feature, more in AT_A_POSITION.items():
        line = rng.randrange(len(lines) + 2)
        at = {"line": line, "character": rng.randrange(len(lines[line % len(lines)]) + 3)}
        with suppress(Refusal):
            answers.append(editor.ask(feature, path, position=at, **more))
    whole = {"start": {"line": 0, "character": 0}, "end": at}
    editor.ask("codeAction", path, range=whole, context={"diagnostics": []})
    for found in _ranges_in(answers):
        editor.covered(path, found)


def _await_same(editor, path, said):
    """What the suites below a shared setup find in it follows after a pause."""

    def shown():
        found = editor.published[path]["diagnostics"]
        starts = [editor.offset(path, item["range"]["start"]) for item in found]
        lines = [editor.text(path).count("\n", 0, start) + 1 for start in starts]
        pairs = [(item["code"], line) for item, line in zip(found, lines, strict=True)]
        # A setup that serves no suite is checked as if it had been named.
        return pairs[:1] if said == [("unused-setup", 1)] else pairs

    with suppress(Empty):
        editor.until(lambda: shown() == said, seconds=10)
    assert shown() == said, editor.text(path)


@seeds(4, 150)
def test_any_text_gets_what_check_says_and_any_position_an_answer(bench, editor, seed):
    corpus, rng = generate(seed, suites=1 + seed % 2), random.Random(seed)
    bench.lay(corpus)
    for _ in range(EDITS):
        name = rng.choice([name for name in corpus.texts if is_corpus_file(name)])
        path, text = f"root/{name}", _damaged(corpus.texts[name], rng)
        editor.type(path, text)
        _ask_everything(editor, path, rng)
        (bench.root / name).write_bytes(text.encode("utf-8", "surrogatepass"))
        asked = ["root/gate"] if name.endswith(".txt") else [path]
        said = [
            found
            for found in lint(build_plan(asked).with_shared())
            if found.span.path == path and found.code != "no-cases"
        ]
        # No edit of the text can rename its file, or spell a heading that is no name.
        spelt_out = (f for f in said if re.match(r"did you mean [%<=>'\w]+\?", f.hint))
        assert all(found.fixes for found in spelt_out if found.span.line), said
        _await_same(editor, path, [(found.code, found.span.line or 1) for found in said])
        save(bench.root / name, corpus.texts[name])
        editor.close(path)


@seeds(3, 100)
def test_formatting_and_renaming_change_no_verdict(bench, editor, seed):
    # A few corpora have no name to rename.
    corpora = (generate(number, suites=1 + seed % 2) for number in count(seed, 1000))
    corpus = next(c for c in corpora if any(re.search("<<=?[a-z]", t) for t in c.texts.values()))
    rng = random.Random(seed)
    corpus.texts = with_short_waits(corpus.texts, "5s")
    for name in filter(is_corpus_file, corpus.texts):
        text = corpus.texts[name]
        corpus.texts[name] = re.sub(r"(?m)^\|.*", lambda row: row[0].replace(" | ", "|  "), text)
    bench.lay(corpus, rng.sample(corpus.faults(), 1))

    def verdicts():
        code = bench.gate("--strict", "--events", str(bench.folder / "log")).code
        return code, sorted((file, status) for file, _, status in of_log(bench.folder / "log"))

    before, renamed = verdicts(), 0
    paths = [f"root/{name}" for name in corpus.texts if is_corpus_file(name)]
    for path in paths:
        editor.format(path)
    marks = [(p, f.start(1)) for p in paths for f in re.finditer(r"<<=?([a-z])", editor.text(p))]
    for number in range(RENAMES):
        path = rng.choice(marks)[0]
        text = editor.text(path)
        at = rng.choice([*re.finditer(r"<<=?([a-z])", text)]).start(1)
        # Every other new name is one that the corpus has already.
        name = (
            rng.choice(re.findall(r"<<=?([a-z]\w*)", text))
            if number % 2
            else f"fresh{'qzj'[number % 3] * number}"
        )
        with suppress(Refusal):
            editor.apply(
                editor.ask("rename", path, position=editor.position_at(path, at), newName=name)
            )
            renamed += 1
    for path, text in editor.texts.items():
        save(bench.folder / path, text)
    assert renamed
    assert verdicts() == before, editor.texts
