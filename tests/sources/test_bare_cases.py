"""A case that is read as one token means what it means when it is read line by line."""

import random

from cctr.model.source import has_error
from cctr.sources import plain

LINES = ["===", "=== ", "---", "--- ", "====", "", "a", "b c ", "%exit 1", "# c", "where", "* a"]
LINES += ["%each\n| a |\n| 1 |", "let b = 2", "* (", "===\nn\n%exit 1\n===\nc\n---\n---\nwhere"]
PIECES = [*LINES, *["===\nn\n===\nc\n---", "===\nn\n===\n---", "===\nn\n==="] * 3]


def test_all_grammars_give_the_same_document(monkeypatch):
    chance, by_line = random.Random(1), plain.file_parser(3)
    texts = [
        "\n".join([PIECES[-3], *chance.choices(chance.choice([LINES, PIECES]), k=2 + number % 7)])
        for number in range(1500)
    ]
    saved = [plain.parse(text, "t.txt") for text in texts]
    edited = [plain.parse(text, "t.txt", is_edited=True) for text in texts]
    monkeypatch.setattr(plain, "file_parser", lambda *_: by_line)
    for text, *documents in zip(texts, saved, edited, strict=True):
        assert documents == [plain.parse(text, "t.txt")] * 2, text
    assert 200 < sum(has_error(document.diagnostics) for document in saved) < 1300
