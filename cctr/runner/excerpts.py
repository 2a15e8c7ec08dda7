"""The secrets in the lines that a plan's errors and warnings quote, which no run would learn."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from cctr.model.limits import FILE_BYTES
from cctr.model.plan import Plan
from cctr.redact import sounds_secret
from cctr.syntax.credentials import credentials_in
from cctr.syntax.request import HEADER

_DECLARATION = r"(?m)^\W*%secret[ \t]+(.*)"
_SETTING = r"""\s*(?:%[\w-]+|let|export)?\s*\b(\w+)(?:\[[^]]*\])?\s*=(?!=)\s*(.*)"""
# The quote that ends a string may be the very thing that is missing.
_STRING = r"""(env\(\s*)?(?:"((?:\\.|[^"\\])*)"?|'([^']*)'?)"""
# All that follows the user in a `%auth`, or its scheme if there is nothing more.
_LOGIN = r"(?i)\W*%\s*auth\W+(?!aws)\w+\s+(?:[^\s:]+[\s:]+(?=[^\s\"']|.[^\"']))?(.*)"
_BARE = r"[\w+/=.-]{8,}"
# A shorter value would hide ordinary words.
_SHORTEST = 4


def quoted_secrets(plan: Plan, declared: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each with its name. What a case with an error declares is not among `declared`."""
    quoting = [found for found in plan.diagnostics if found.source]
    paths = {path for suite in plan.broken for path in suite.inputs}
    names = {*declared, *(name for path in paths for name in _declared_in(Path(path)))}
    for line in (found.source for found in quoting):
        if header := re.fullmatch(rf"\s*(?:%[\w-]+\s)?{HEADER}", line):
            yield from credentials_in([(header[1], header[2].strip())])
        if login := re.match(_LOGIN, line):
            words = re.findall(r"""<<.*?>>|([^\s"':]+)""", login[1])
            yield from (("password", word) for word in words if len(word) >= _SHORTEST)
        setting = re.match(_SETTING, line)
        if setting and (setting[1] in names or sounds_secret(setting[1])):
            yield from ((setting[1], value) for value in _literals(setting[2], "let " in line))


def _declared_in(path: Path) -> list[str]:
    with suppress(OSError):
        is_read = path.is_file() and path.stat().st_size <= FILE_BYTES
        text = path.read_text("utf-8", "replace") if is_read else ""
        return re.findall(r"\w+", " ".join(re.findall(_DECLARATION, text)))
    return []


def _literals(value: str, is_expression: bool) -> list[str]:
    """In an expression, a bare word without a digit is rather a name that the error is about."""
    found = [one or other for is_name, one, other in re.findall(_STRING, value) if not is_name]
    if (bare := re.match(_BARE, value)) and not (is_expression and not re.search(r"\d", bare[0])):
        found.append(bare[0])
    return [text for text in found if len(text) >= _SHORTEST]
