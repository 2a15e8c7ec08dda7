"""The arguments of a directive, and the ways of reading them that several share."""

import os
import re
from collections.abc import Callable, Collection
from itertools import accumulate
from typing import NamedTuple

from cctr.model.document import Template
from cctr.model.source import Invalid, Span
from cctr.model.spelling import unknown_word
from cctr.syntax.literals import compile_regex

NAME = r"[^\W\d]\w*"
VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
# Taken at their word, `%tag(slow)`, `%tag: slow` and `%tag slow # why` would go unnoticed.
WORD = r"[^#(\[:=\"'$].*"


class Arguments(NamedTuple):
    """The text after a directive's name.

    `template` cuts text at its references. `script` does so for shell, where `<<` is common.
    An `Invalid` without a message makes the resolver show the directive's forms.
    """

    text: str
    span: Span
    start: Span
    template: Callable[[str], Template]
    script: Callable[[str], Template]

    def read(self, pattern: str) -> re.Match[str]:
        """The match of the pattern on the whole text. Raises Invalid if there is none."""
        found = re.fullmatch(pattern, self.text)
        if not found:
            raise Invalid("", code="bad-arguments")
        return found

    def items(self, pattern: str = WORD) -> tuple[str, ...]:
        """The words of a list that is separated by commas or spaces."""
        items = tuple(re.findall(r"[^,\s]+", self.text))
        if not items or not all(re.fullmatch(pattern, item) for item in items):
            raise Invalid("", code="bad-arguments")
        return items

    def regex(self, pattern: str) -> Template:
        """A regular expression that may hold references, checked for errors."""
        template = self.template(pattern)
        compile_regex("".join(part if isinstance(part, str) else "x" for part in template))
        return template


def one_of(word: str, known: Collection[str], what: str) -> str:
    """The known word that this one is, in any case of letters. Raises Invalid if it is none."""
    for candidate in known:
        if candidate.lower() == word.lower():
            return candidate
    message, hint = f"there is no {what} '{word}'", f"there are {', '.join([*known][:12])}"
    raise unknown_word(message, word, known, hint=hint, code="unknown-word")


def flag(arguments: Arguments) -> bool:
    """The value of a directive that takes no arguments."""
    arguments.read("")
    return True


def reason(text: str | None) -> str:
    """The text between a directive's brackets.

    It is an error if they close early, since the text then holds what should follow, such as a
    misspelt `if:`.
    """
    text = (text or "").strip()
    depths = accumulate({"(": 1, ")": -1}.get(character, 0) for character in text.rstrip(")"))
    if min(depths, default=0) < 0 and re.search(r"\)\s*if|\(", text):
        raise Invalid("", code="bad-arguments")
    return text


def paths(arguments: Arguments) -> tuple[str, ...]:
    """The one path that is named, which counts from the folder of the corpus file."""
    name = arguments.read(r"\"(.+)\"|[^\0]+")
    beside = os.path.dirname(arguments.span.path)
    return (os.path.normpath(os.path.join(beside, name[1] or name[0])),)
