"""A generated corpus, the program that it tests, and the ways in which that can be wrong."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Answer(NamedTuple):
    """What the program says to one question: as a command, or as a response to a request."""

    out: str = ""
    err: str = ""
    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()

    def script(self):
        said = [(self.out, ""), (self.err, " >&2")]
        lines = [f"printf '%s\\n' {shlex.quote(text)}{to}" for text, to in said if text]
        return "\n".join([*lines, f"exit {self.status}", ""])


class Question(NamedTuple):
    """`script` is the file that answers it, or None if the server does."""

    script: str | None
    right: Answer
    wrongs: tuple[Answer, ...]


@dataclass
class Case:
    name: str
    command: str
    block: str = ""
    directives: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)

    def __str__(self):
        lines = ["===", self.name, *self.directives, "===", self.command, "---"]
        lines += [self.block] if self.block else []
        lines += ["---", "where", *self.where] if self.where else []
        return "\n".join(lines) + "\n"


@dataclass
class File:
    path: str
    top: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    def __str__(self):
        top = ["".join(f"{line}\n" for line in self.top)] if self.top else []
        return "\n".join([*top, *map(str, self.cases)])


@dataclass
class Corpus:
    """`texts` are what its author wrote, by path, and `paths` are what the command is given."""

    texts: dict[str, str] = field(default_factory=dict)
    paths: list[str] = field(default_factory=lambda: ["gate"])
    questions: dict[str, Question] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    def faults(self):
        """Each way in which the program can be wrong, as a question and its answer."""
        return [(key, wrong) for key, asked in self.questions.items() for wrong in asked.wrongs]

    def write(self, root, server, faults=()):
        for path, text in self.texts.items():
            save(Path(root, path), text)
        self.install(root, server, faults)

    def install(self, root, server, faults=()):
        """Put the program in place, right but for these faults."""
        server.answers = {key: asked.right for key, asked in self.questions.items()} | dict(faults)
        for key, asked in self.questions.items():
            if asked.script:
                save(Path(root, asked.script), server.answers[key].script())

    def __str__(self):
        return "".join(f"\n>>>>>> {path}\n{text}" for path, text in self.texts.items())


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def with_short_waits(texts, limit):
    """The texts with `limit` for each minute, so that a case which waits in vain ends soon."""
    return {path: re.sub(r" 1m\b", f" {limit}", text) for path, text in texts.items()}
