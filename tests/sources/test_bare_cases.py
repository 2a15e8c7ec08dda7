"""A case that is read as one token means what it means when it is read line by line."""

import random

from cctr.model.source import Severity
from cctr.sources import plain

LINES = ["===", "---", "--- ", "====", "", "a", "b c ", "%exit 1", "# c", "where", "* a"]
LINES += [
    "=== ",
    "%each\n| a |\n| 1 |",
    "let b = 2",
    "* (",
    "===\nn\n%exit 1\n===\nc\n---\n---\nwhere",
]
PIECES = [*LINES, *["===\nn\n===\nc\n---", "===\nn\n===\n---", "===\nn\n==="] * 3]


def test_both_grammars_give_the_same_document(monkeypatch):
    chance, by_line = random.Random(1), plain.file_parser(3)
    texts = ["\n".join([PIECES[-3], *chance.choices(PIECES, k=4)]) for _ in range(1500)]
    documents = [plain.parse(text, "t.txt") for text in texts]
    monkeypatch.setattr(plain, "file_parser", lambda *_, **__: by_line)
    sound = 0
    for text, document in zip(texts, documents, strict=True):
        other = plain.parse(text, "t.txt")
        if any(found.severity is Severity.ERROR for found in other.diagnostics):
            assert any(found.severity is Severity.ERROR for found in document.diagnostics), text
        else:
            sound += 1
            assert document == other, text
    assert sound > 50


def test_mistakes_in_a_case_that_is_parsed_apart_are_told_at_their_place(monkeypatch):
    chance, by_line = random.Random(2), plain.file_parser(3)
    above = "===\nn\n%exit 1\n===\nc\n---\n"
    texts = [above * (1 + n % 3) + "\n".join(chance.choices(LINES, k=9)) for n in range(600)]
    documents = [plain.parse(text, "t.txt") for text in texts]
    monkeypatch.setattr(plain, "file_parser", lambda *_, **__: by_line)
    assert documents == [plain.parse(text, "t.txt") for text in texts]
    assert sum(bool(document.diagnostics) for document in documents) > 300
