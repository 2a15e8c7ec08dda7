"""What an author's hand may do to one line of a corpus."""

import re
from typing import NamedTuple

from laws.generator import COMMON_NAMES, is_corpus_file

INVISIBLE = "\u00a0\u200b\ufeff\u2060\u00ad\u202f\u200e\u3000"
NAME = rf"\b(?:(?i:[a-z]{{5}}_[a-z]{{4}})|{'|'.join(COMMON_NAMES)}|admin|guest|entry|API)\b"
_WORD = r"[A-Za-z][a-z_-]{2,}"
# Text in which every word has a meaning: a directive, a placeholder, a constraint, a fence.
_MEANINGFUL = r"%[a-z-]+(?: [a-z ]+$)?|<<.*?>>|\{\{.*?\}\}|^ *(?:\* |let |where).*"
_MEANINGFUL += r"|(?:```|~~~~)c\w+|title=|<!-- cctr"


class Slip(NamedTuple):
    path: str
    line: int
    old: str
    new: str

    def applied(self, text):
        lines = text.split("\n")
        lines[self.line - 1] = self.new
        return "\n".join(lines)


def slips(corpus, rng):
    """A misspelling of each name, type, directive and column, and a mark before each line.

    A column also gets a heading that is nothing like its name.
    """
    for path, text in corpus.texts.items():
        if is_corpus_file(path) or path.endswith(".csv"):
            lines = ["%each" if path.endswith(".csv") else "", *text.splitlines()]
            for number, line in enumerate(lines[1:], 1):
                variants = [_misspelt(line, *span, rng) for span in sorted(_words(line))]
                if lines[number - 1] == "%each":
                    variants += [line.replace(name, "Result") for name in re.findall(NAME, line)]
                if line:
                    indent = len(line) - len(line.lstrip())
                    variants.append(line[:indent] + rng.choice(INVISIBLE) + line[indent:])
                yield from (Slip(path, number, line, new) for new in variants if new != line)


def _words(line):
    found = {name.span() for name in re.finditer(NAME, line)}
    # What stands in quotes is data, and another text is another test.
    unquoted = re.sub(r'(?<= )"[^"<]*"|/.*?/', lambda quoted: " " * len(quoted[0]), line)
    for part in re.finditer(_MEANINGFUL, unquoted):
        found |= {word.span() for word in re.compile(_WORD).finditer(unquoted, *part.span())}
    return found


def _misspelt(line, start, end, rng):
    at = rng.randrange(start, end - 1)
    here, following = line[at : at + 2]
    typo = rng.choice([following + here, following, here * 2 + following, here.upper() + following])
    return line[:at] + typo + line[at + 2 :]
