"""Find a name that a request spells as a shell or another tool would, and so sends as text."""

import re
from collections.abc import Container, Iterator

from cctr.model.source import Diagnostic, Span, warning
from cctr.syntax.placeholders import scan

_NAME = r"[^\W\d]\w*"
# As the key of a query or an object, `$filter` is the server's own word.
_HABIT = (
    rf"\$\{{({_NAME})\}}"
    rf"|\$({_NAME})(?![\w$=\]]|\"\s*:)"
    rf"|(?<![^\W_])\{{({_NAME})\}}"
    r"|\{\{ *([A-Z]\w*) *\}\}"
)
_VARIABLE = r"[A-Z][A-Z0-9_]+"
_ODATA = "all|batch|count|crossjoin|each|entity|filter|it|links|metadata|query|ref|root|this|value"


def habits(
    text: str, start: Span, visible: Container[str], own: Container[str] = (), body: int = -1
) -> Iterator[Diagnostic]:
    """The text is a URL and headers, and JSON from the offset `body` on."""
    if "$" not in text and "{" not in text:
        return
    for offset, source, _ in scan(text):
        if source[0] == "<":
            text = text[:offset] + " " * len(source) + text[offset + len(source) :]
    for found in re.finditer(_HABIT, text):
        source, name = found[0], found[found.lastindex or 0]
        is_defined = name in visible or name in own
        if 0 <= body <= found.start():
            is_slip = _is_whole_string(found)
        else:
            is_slip = not _has_another_meaning(found, is_defined)
        if is_slip and (is_defined or re.fullmatch(_VARIABLE, name)):
            message = f"{source} is left as it is here, and does not stand for the value"
            # In a credential the text is hidden, so the hint must do without it.
            way = f"did you mean '<<{name}>>'?" if is_defined else "write a variable as <<$NAME>>"
            hint = f'{way}\nif the text is meant, put it between <<" and ">>'
            yield warning("malformed-reference", message, start.after(text, found.start()), hint)


def _is_whole_string(found: re.Match[str]) -> bool:
    """Within a longer one, it may be a variable of GraphQL."""
    return not found[4] and found.string[found.start() - 1 : found.end() + 1] == f'"{found[0]}"'


def _has_another_meaning(found: re.Match[str], is_defined: bool) -> bool:
    before = found.string[: found.start()].rpartition("\n")[2]
    if found[2]:
        # A password or a token may hold a dollar.
        is_in_word = not is_defined and before[-1:].isalnum()
        return is_in_word or bool(re.fullmatch(_ODATA, found[2]))
    if found[3]:
        # It is a selection of GraphQL.
        return before.count("{") > before.count("}")
    # A defined name in double braces is reported with the other wrong brackets.
    return bool(found[4]) and is_defined
