"""The secrets in corpus lines that diagnostics and `--diff` quote, which no run would learn."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cctr.directives.families.environment import declared_secrets
from cctr.directives.families.shells import SOURCE
from cctr.model.limits import FILE_BYTES
from cctr.model.plan import Plan, Suite
from cctr.model.secret_names import sounds_secret
from cctr.redact import Redactor
from cctr.redact.finders import mask
from cctr.syntax.credentials import credentials_in
from cctr.syntax.request import HEADER
from cctr.syntax.shell import first_word, read

# It counts only with no word before it on its line. A pattern that said so would be slow.
_DECLARATION = r"%secret[ \t]+(.*)"
_BEFORE_A_SETTING = r"\s*(?:%[\w-]+|let|export)?\s*"
# The quote that ends a string may be the very thing that is missing.
_STRING = r"""(env\(\s*)?(?:"((?:\\.|[^"\\])*)"?|'([^']*)'?)"""
# All that follows the user in a `%auth`, or its scheme if there is nothing more.
_LOGIN = r"(?i)\W*%\s*auth\W+(?!aws)\w+\s+(?:[^\s:]+[\s:]+(?=[^\s\"']|.[^\"']))?(.*)"
_BARE = r"[\w+/=.-]{8,}"
# A shorter value would hide ordinary words.
_SHORTEST = 4
Hide = Callable[[str], str]
# A name that gets a value, in shell, `%env` or `let`.
_SETTING = r"\b([A-Za-z_]\w*)(?:\[[^]\n]*\])?[ \t]*(?::?=(?!=)|<<<)[ \t]*(?=\S)"
_SHORT_AND_PLAIN = r"""["']?[\w.-]{0,7}["']?(?:\s|$)"""


def _secret_settings(line: str, declared: Collection[str]) -> Iterator[re.Match[str]]:
    """Each place where the line gives a value to a secret's name. `declared` is in lower case."""
    settings = re.finditer(_SETTING, line)
    return (found for found in settings if found[1].lower() in declared or sounds_secret(found[1]))


def secrets_in_diagnostics(plan: Plan, declared: Collection[str]) -> Iterator[tuple[str, str]]:
    """The name and value of each secret in the source lines that diagnostics quote.

    A case with an error is not in the plan, so what it declares is read from its file's text.
    """
    quoting = [found for found in plan.diagnostics if found.source]
    paths = {path for suite in plan.broken for path in suite.inputs}
    names = {*declared, *(name for path in paths for name in _declared_in(Path(path)))}
    names = set(map(str.lower, names))
    for line in (found.source for found in quoting):
        if header := re.fullmatch(rf"\s*(?:%[\w-]+\s)?{HEADER}", line):
            yield from credentials_in([(header[1], header[2].strip())])
        if login := re.match(_LOGIN, line):
            words = re.findall(r"""<<.*?>>|([^\s"':]+)""", login[1])
            yield from (("password", word) for word in words if len(word) >= _SHORTEST)
        setting = next(_secret_settings(line, names), None)
        if setting and re.fullmatch(_BEFORE_A_SETTING, line[: setting.start()]):
            values = _literals(line[setting.end() :], "let " in line)
            yield from ((setting[1], value) for value in values)


def _declared_in(path: Path) -> list[str]:
    with suppress(OSError):
        is_read = path.is_file() and path.stat().st_size <= FILE_BYTES
        text = path.read_text("utf-8", "replace") if is_read else ""
        names = []
        for found in re.finditer(_DECLARATION, text):
            before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            names += [] if re.search(r"\w", before) else re.findall(r"\w+", found[1])
        return names
    return []


def _literals(value: str, is_expression: bool) -> list[str]:
    """The strings, or the bare word, that a setting's value spells out.

    In an expression, a bare word without a digit is rather a name that the error is about.
    """
    found = [one or other for is_name, one, other in re.findall(_STRING, value) if not is_name]
    if (bare := re.match(_BARE, value)) and not (is_expression and not re.search(r"\d", bare[0])):
        found.append(bare[0])
    return [text for text in found if len(text) >= _SHORTEST]


def hider(
    plan: Plan, redactor: Redactor, content: Callable[[str], bytes | None], then: Hide = str
) -> Hide:
    """A function that hides the known secrets, and whatever a line gives to a secret's name."""
    suites = (*plan.with_shared().suites, *plan.broken)
    declared = {name.lower() for suite in suites for name in declared_secrets(suite)}

    def secret_set(line: str) -> re.Match[str] | None:
        for found in _secret_settings(line, declared):
            is_telling = not re.match(_SHORT_AND_PLAIN, line[found.end() :])
            if found[1].lower() in declared or is_telling:
                return found
        return None

    def hide_line(line: str) -> str:
        found = secret_set(line)
        return f"{line[: found.end()]}{mask(found[1])}" if found else line

    for text in _sourced_texts(suites, content):
        for name, _, value in read(text).assignments:
            if value and secret_set(f"{name}={value}"):
                redactor.add(name, value)
        # A value may also be an argument, as in `env API_TOKEN=value program`.
        for line in text.split("\n"):
            if (found := secret_set(line)) and (value := first_word(line[found.end() :]).literal):
                redactor.add(found[1], value)
    return lambda text: "\n".join(map(hide_line, then(redactor.hide(text)).split("\n")))


def _sourced_texts(
    suites: Iterable[Suite], content: Callable[[str], bytes | None]
) -> Iterator[str]:
    lists = {case.settings[SOURCE] for suite in suites for case in suite.cases()}
    for path in {path for paths in lists for path in paths}:
        yield (content(path) or b"").decode(errors="replace")
