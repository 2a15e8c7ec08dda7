"""Find what was meant to stand for a value, and stays text."""

import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress

from cctr.directives.contracts import MOCKING
from cctr.directives.entry import Values
from cctr.directives.http import BASE, DEFAULT_HEADER, FORM, REQUEST
from cctr.directives.registry import REGISTRY
from cctr.directives.scopes import DEFER, LET
from cctr.model.document import Capture, Directive, Reference
from cctr.model.plan import Case, Role
from cctr.model.source import Diagnostic, Invalid, Span, warning
from cctr.plan.slips.habits import habits
from cctr.plan.slips.names import Names
from cctr.plan.slips.strings import in_strings
from cctr.sources.disguise import as_seen
from cctr.syntax.expression import parse_let
from cctr.syntax.placeholders import Mistyped, references, scan
from cctr.syntax.request import begins_with_method, body_offset, end_of_url

_KIND = "unknown-reference"
_IN_TEARDOWN = (
    "teardown sees the names of its own suite and of shared setups; '%defer' sees its case's"
)
# A name between brackets that do not pair up, or with something else beside it.
_MALFORMED = re.compile(r"<<([^<>\n]{1,100})>>?")


def in_command(case: Case, visible: Container[str], names: Names) -> Iterator[Diagnostic]:
    text, action = case.text, case.action
    start = Span(case.info.file, text.command_line)
    filled = {part.source for part in case.command if isinstance(part, Reference)}
    for found in references(text.command):
        if found.source in filled or found.name[0] == "$" or found.name in names.unparsed:
            continue
        hint = meant(found.name, visible, names)
        if case.info.role is Role.TEARDOWN and not _is_shift(found, text.command):
            hint = hint or _IN_TEARDOWN
        is_request = action.ends and not action.is_script
        if is_request or (action.is_script and hint and not _ends_a_document(found, text.command)):
            yield stays_text(found, start.after(text.command, found.offset), hint, action.is_script)
    if not action.is_script:
        yield from _malformed(text.command, start, visible)
    if action is REQUEST:
        yield from habits(text.command[: body_offset(text.command)], start, visible)
    if action is MOCKING:
        yield from _open_paths(case, visible, names)


def _open_paths(case: Case, visible: Container[str], names: Names) -> Iterator[Diagnostic]:
    """In the path of a mock's reply, a name that nothing defines takes any segment."""
    for reply in case.parsed or ():
        for name in sorted(reply.captures):
            if near := _near(name, visible, names):
                message = f"nothing defines '{name}' here, so this path takes any value for it"
                hint = f"did you mean '{near}'?\nif any is meant, choose a name that is less alike"
                span = Span(case.info.file, case.text.command_line + reply.line)
                yield warning("wildcard", message, span, hint)


def in_directive(
    directive: Directive, visible: Container[str], names: Names, own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """`own` are the names that its case captures, which a step of cleanup may use."""
    text = directive.arguments
    is_request = directive.name == DEFER.name and begins_with_method(text)
    if directive.name in (BASE.name, DEFAULT_HEADER.name, FORM.name):
        yield from habits(text, directive.start, visible)
    elif is_request:
        yield from habits(text, directive.start, visible, own, end_of_url(text))
    if directive.name not in REGISTRY or ("<<" not in text and "{{" not in text):
        return
    if directive.name == LET.name:
        with suppress(Invalid):
            yield from in_strings(parse_let(text, directive.start), visible)
        return
    # In any other, a name that nothing defines is an error.
    if REGISTRY[directive.name].values is Values.SCRIPT or text.startswith("if:"):
        for found in references(text):
            name = found.name
            if not (name[0] == "$" or name in visible or name in own or name in names.unparsed):
                span = directive.start.after(text, found.offset)
                yield stays_text(found, span, meant(found.name, visible, names))
    yield from _malformed(text, directive.start, visible, own if is_request else ())


def meant(name: str, visible: Container[str], names: Names) -> str:
    """A hint at the name that was likely meant, or nothing if there is none."""
    if home := names.homes.get(name):
        place = f"{home.info.file}:{home.text.line}"
        return f"it is captured at {place}, but a case sees only setup and the cases above it"
    near = _near(name, visible, names)
    return near and f"did you mean '{near}'?"


def _near(name: str, visible: Container[str], names: Names) -> str:
    # Any letter is one slip from any other, and `$((1<<n>>2))` is arithmetic.
    near = (other for other in names.near(name) if other in visible and len(other + name) > 2)
    return next(near, "")


def stays_text(found: Reference, span: Span, hint: str, in_shell: bool = False) -> Diagnostic:
    message = f"nothing defines '{found.name}' here, so {found.source} stays as it is"
    if in_shell:
        hint += f"\nif the text is meant, let the shell join it: '<''{found.source[1:]}'"
        return warning(_KIND, message, span, hint)
    return warning(_KIND, message, span, _with_way_out(hint, found.source))


def _with_way_out(hint: str, source: str) -> str:
    quoted = json.dumps(source, ensure_ascii=False)
    return f"{hint}\nif the text is meant, write <<{quoted}>>".lstrip()


def _ends_a_document(found: Reference, script: str) -> bool:
    """In `cat <<EOF>>log`, the word ends a here-document on a line of its own."""
    return f"\n{found.name}\n" in f"{script}\n"


def _is_shift(found: Reference, script: str) -> bool:
    """`$((1<<n>>2))` is arithmetic."""
    return script.rfind("((", 0, found.offset) > script.rfind("))", 0, found.offset)


def _malformed(
    text: str, start: Span, visible: Container[str], own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """Where there is no shell, a defined name in the wrong brackets can only be a slip."""
    rest, position, slips = [], 0, []
    for offset, source, found in scan(text):
        rest += [text[position:offset], " " * len(source)]
        position = offset + len(source)
        found = found.capture if isinstance(found, Mistyped) else found
        if isinstance(found, Capture) and source != f"<<{found.name}>>":
            slips.append((offset, source, found.name))
    for loose in _MALFORMED.finditer("".join([*rest, text[position:]])):
        slips.append((loose.start(), loose[0], as_seen(loose[1]).strip()))
    for offset, source, name in slips:
        if name in visible or name in own:
            message = f"{source} is left as it is here, and does not stand for the value"
            hint = _with_way_out(f"did you mean '<<{name}>>'?", source)
            yield warning("malformed-reference", message, start.after(text, offset), hint)
