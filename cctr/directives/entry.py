"""What a directive declares about itself, and the ways to read its arguments."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from cctr.model.document import Constraint, Directive, Template
from cctr.model.plan import Role
from cctr.model.settings import Action, Setting, Settings, Value
from cctr.model.source import Invalid, Span
from cctr.model.spelling import unknown_word
from cctr.syntax.literals import compile_regex
from cctr.syntax.request import begins_with_method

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


class Reach(Enum):
    """Where a directive may stand. The value says so in the reference page."""

    CASE = "case"
    FILE = "case, file"
    SUITE = "case, file, suite"
    NO_CASE = "file, suite"
    SETUP = "top of `_setup.txt`"


class Values(Enum):
    """What becomes of a `<<reference>>` among the arguments."""

    NONE = "there can be none"
    CELL = "a table cell is put in, and the arguments are read then"
    TEXT = "its value is put in, and the arguments are read then"
    DATA = "the arguments are read first, and the value stays data"
    SCRIPT = "as data, but they are shell, where a name that nothing defines is no reference"


class Content(Enum):
    """What a directive's arguments are, where that decides which mistakes they can hold."""

    OTHER = "anything else"
    SENT = "a part of a request"
    URL = "a URL, in one of its forms"
    COMMAND = "a shell command"
    REQUEST = "a request on one line"
    CONDITION = "a shell command after 'if:'"
    SECRETS = "the names of secret values"


class Effect(Enum):
    """What a directive does to the strength of a gate, as `--diff` judges it."""

    NONE = "neither"
    EXCUSES = "more passes with it"
    CHECKS = "less passes with it"


class Header(NamedTuple):
    """The directives that govern a case, and all else that its settings depend on.

    The top of a file has no `action`. `known` are the defined names that the directives mention.
    """

    own: tuple[Directive, ...]
    inherited: tuple[Directive, ...]
    action: Action | None
    role: Role
    has_block: bool
    known: frozenset[str]
    services: frozenset[str]


def _nothing(*_: object) -> Iterable[Any]:
    return ()


def _always(*_: object) -> bool:
    return True


@dataclass(eq=False, repr=False)
class Entry(Setting[Value]):
    """A directive, and the key under which a case's settings hold its value."""

    forms: tuple[str, ...]
    help: str
    read: Callable[[Arguments], Value]
    default: Value
    _: KW_ONLY
    reach: Reach = Reach.SUITE
    values: Values = Values.TEXT
    content: Content = Content.OTHER
    # Whether its arguments say what is expected, and so cannot shape what is run.
    is_expectation: bool = False
    # If its arguments are written like constraints: the expressions in its value.
    expressions: Callable[[Value], Iterable[Constraint]] | None = None
    # Whether its value, a tuple, is added to that of a farther one instead of replacing it.
    adds: bool = False
    # The setting that it shares with other directives, whose order among them counts.
    into: Setting[Value] | None = None
    takes_rows: bool = False
    # Whether a Markdown comment gives it to the whole document, and not only to the next fence.
    governs_document: bool = False
    # The kind of case that it asks for, if it claims the case by its arguments and the command.
    makes: Action | None = None
    claims: Callable[[str, str], bool] = _always
    # In the header of another kind of case it is an error. Inherited, it is passed over.
    applies: Callable[[Action], bool] = _always
    is_inherited: Callable[[Header], bool] = _always
    # One of `needs` must govern the case too, and none of `excludes` may be in the same header.
    needs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    # Any further rule. Each error is placed at the nearest such directive.
    check: Callable[[Header, Settings], Iterable[Invalid]] = _nothing
    # The names that it gives a value. In a block, a `constant` stands for it and captures nothing.
    defines: Callable[[Value], Iterable[str]] | None = None
    constant: bool = False
    # The names that it needs, besides those of its references.
    uses: Callable[[Value], Iterable[str]] = _nothing
    # The environment variables without which the case is blocked.
    variables: Callable[[Header, Settings], Iterable[str]] = _nothing
    # The files that the verdict rests on.
    reads: Callable[[Value], Iterable[str]] = _nothing
    # Whether it also governs the commands of the case's `%defer`.
    for_cleanup: bool = False
    # Whether a step of teardown needs its value, given its arguments and the step's command.
    is_needed_by: Callable[[str, str], bool] = _always
    # The module of `cctr.engine.case` that judges each attempt further. It is an `Examiner`.
    examiner: str = ""
    effect: Callable[[Value], Effect] = lambda _: Effect.NONE
    # Whether more passes with the second of two values than with the first. Neither is empty.
    is_laxer: Callable[[Any, Any], bool] = lambda _old, _new: False
    # Whether it may keep a case from running, with a green result.
    skips: bool = False
    # Whether it makes many cases of one when they are planned.
    makes_rows: bool = False

    @cached_property
    def name(self) -> str:
        return self.forms[0][1:].replace("(", " ").split()[0]

    @property
    def reads_files(self) -> bool:
        return self.reads is not _nothing

    @property
    def setting(self) -> Setting[Value]:
        """The key under which its value is stored."""
        return self.into or self

    def among(self, directives: Iterable[Directive]) -> list[Directive]:
        """Those of the directives that are this one."""
        name = self.name
        return [directive for directive in directives if directive.name == name]

    def directive(self, arguments: str, span: Span) -> Directive:
        """This directive, as if it were written at that place."""
        return Directive(self.name, arguments, span, span)

    def content_of(self, arguments: str) -> Content:
        """What these arguments are. A command may be a request, and a URL a condition."""
        if self.content is Content.COMMAND and begins_with_method(arguments):
            return Content.REQUEST
        is_condition = self.content is Content.URL and arguments.startswith("if:")
        return Content.CONDITION if is_condition or self.values is Values.SCRIPT else self.content

    def could_claim(self, action: Action) -> bool:
        """Whether it could turn a case into its own kind, since no directive has chosen another."""
        return bool(self.makes) and not action.directive


def excuses(_: object) -> Effect:
    return Effect.EXCUSES


def checks(_: object) -> Effect:
    return Effect.CHECKS
