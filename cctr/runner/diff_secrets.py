"""Hide secrets in text that is quoted from a corpus, where no run has learned their values."""

import re
from collections.abc import Callable, Iterable, Iterator

from cctr.directives.environment import declared_secrets
from cctr.directives.shells import SOURCE
from cctr.model.plan import Plan, Suite
from cctr.redact import sounds_secret
from cctr.redact.finders import mask
from cctr.runner.secrets import known_secrets
from cctr.syntax.shell import first_word, read

Hide = Callable[[str], str]

_NAME = r"[A-Za-z_]\w*"
# In shell, `%env` and `let`, up to the end of the line.
_SETTING = rf"\b({_NAME})(?:\[[^]\n]*\])?[ \t]*(?::?=(?!=)|<<<)[ \t]*(?=\S)"
_SHORT_AND_PLAIN = r"""["']?[\w.-]{0,7}["']?(?:\s|$)"""


def hider(plan: Plan, content: Callable[[str], bytes | None], then: Hide = str) -> Hide:
    """It hides the values that the plan knows, and whatever a line gives to a secret's name."""
    redactor = known_secrets(plan)
    suites = (*plan.with_shared().suites, *plan.broken)
    declared = {name.lower() for suite in suites for name in declared_secrets(suite)}

    def secret_set(line: str) -> re.Match[str] | None:
        for found in re.finditer(_SETTING, line):
            is_telling = not re.match(_SHORT_AND_PLAIN, line[found.end() :])
            if found[1].lower() in declared or (is_telling and sounds_secret(found[1])):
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
