"""Warnings about text that was likely meant to stand for a value, and stays text."""

import json
import re
from collections.abc import Container, Iterator
from functools import partial

from cctr.directives.entry import Content
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import expressions_in
from cctr.model.document import Capture, Constraint, Directive, Node, Reference, shape_of, source_of
from cctr.model.plan import Case, Role
from cctr.model.source import Diagnostic, warning
from cctr.model.spelling import folded
from cctr.plan.slips.names import Placer, SuiteNames, block_span, command_span
from cctr.sources.disguises import as_seen
from cctr.syntax.expression import walk
from cctr.syntax.placeholders import Earlier, Mistyped, references, scan, split_template
from cctr.syntax.request import end_of_url
from cctr.syntax.shell import read

_IN_TEARDOWN = (
    "teardown sees the names of its own suite and of shared setups; '%defer' sees its case's"
)
# A name between brackets that do not pair up, or with something else beside it.
_MALFORMED = re.compile(r"<<([^<>\n]{1,100})>>?")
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


def in_script(case: Case, visible: Container[str], names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about references to nothing in a shell command, unless they may be shell."""
    for found, hint, fix in _undefined(case, visible, names):
        if hint:
            opens_document, is_arithmetic = _as_shell(found, case)
            if not opens_document and (hint != _IN_TEARDOWN or not is_arithmetic):
                yield _stays_text(found, partial(command_span, case), hint, fix, in_shell=True)


def in_request(case: Case, visible: Container[str], names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about references to nothing, and names in the wrong brackets, in a request."""
    place = partial(command_span, case)
    for found, hint, fix in _undefined(case, visible, names):
        yield _stays_text(found, place, hint, fix)
    yield from malformed(case.text.command, place, visible)


def _undefined(
    case: Case, visible: Container[str], names: SuiteNames
) -> Iterator[tuple[Reference, str, str | None]]:
    """Each reference to nothing in a command, with any hint and any reference that was meant."""
    filled = {part.source for part in case.command if isinstance(part, Reference)}
    in_teardown = _IN_TEARDOWN if case.info.role is Role.TEARDOWN else ""
    for found in references(case.text.command):
        if not (found.source in filled or found.name[0] == "$" or found.name in names.unparsed):
            hint, fix = meant(found, visible, names)
            yield found, hint or in_teardown, fix


def in_directive(
    directive: Directive, visible: Container[str], names: SuiteNames, own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """`own` are the names that its case captures, which a step of cleanup may use."""
    text, entry = directive.arguments, REGISTRY.get(directive.name)
    if entry is None:
        return
    place = partial(directive.start.part, text)
    content = entry.content_of(text)
    if content is Content.REQUEST:
        yield from habits(text, place, visible, own, end_of_url(text))
    elif content is Content.SENT:
        yield from habits(text, place, visible)
    elif content is Content.SECRETS:
        yield from _misspelt_secrets(directive, names)
    if "<<" not in text and "{{" not in text:
        return
    if entry.expressions:
        for expression in expressions_in(directive):
            yield from in_strings(expression, visible)
        return
    # In any other, a name that nothing defines is an error.
    if content is Content.CONDITION:
        for found in references(text):
            name = found.name
            if not (name[0] == "$" or name in visible or name in own or name in names.unparsed):
                yield _stays_text(found, place, *meant(found, visible, names))
    yield from malformed(text, place, visible, own if content is Content.REQUEST else ())


def braces_in_script(case: Case, visible: Container[str]) -> Iterator[Diagnostic]:
    """Warnings about a defined name in double braces, which a command leaves as it is."""
    script = source_of(case.script)
    for offset, source, found in scan(script) if "{{" in script else ():
        if source[0] == "{" and isinstance(found, Capture) and found.name in visible:
            message = f"{source} is left as it is here, and does not stand for the value"
            span, fix = command_span(case, offset, offset + len(source)), f"<<{found.name}>>"
            yield warning("braces-in-command", message, span, f"did you mean '{fix}'?").with_fix(
                fix
            )


def in_block(case: Case, visible: Container[str], names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about a `<<name.key>>` in a block whose name is nearly a defined one."""
    for found in references(case.text.expected):
        if found.steps and found.name not in visible:
            hint, fix = meant(found, visible, names)
            if hint:
                yield _stays_text(found, partial(block_span, case), hint, fix)


def meant(found: Reference, visible: Container[str], names: SuiteNames) -> tuple[str, str | None]:
    """A hint at the name that was likely meant, and the reference with that name, if any."""
    if home := names.homes.get(found.name):
        place = f"{home.info.file}:{home.text.line}"
        return f"it is captured at {place}, but a case sees only setup and the cases above it", None
    if near := names.nearest_visible(found.name, visible):
        return f"did you mean '{near}'?", found.source.replace(found.name, near, 1)
    return "", None


def _stays_text(
    found: Reference, place: Placer, hint: str, fix: str | None, in_shell: bool = False
) -> Diagnostic:
    message = f"nothing defines '{found.name}' here, so {found.source} stays as it is"
    span = place(found.offset, found.offset + len(found.source))
    if in_shell:
        as_text = None
        hint += f"\nif the text is meant, let the shell join it: '<''{found.source[1:]}'"
    else:
        as_text, hint = _quoted(found.source), _with_way_out(hint, found.source)
    return warning("unknown-reference", message, span, hint).with_fix(fix).with_fix(as_text)


def _quoted(source: str) -> str:
    return f"<<{json.dumps(source, ensure_ascii=False)}>>"


def _with_way_out(hint: str, source: str) -> str:
    return f"{hint}\nif the text is meant, write {_quoted(source)}".lstrip()


def _as_shell(found: Reference, case: Case) -> tuple[bool, bool]:
    """Whether it opens a here-document, as in `cat <<EOF>>log`, and whether it is arithmetic."""
    command, end = case.text.command, found.offset + len(found.source)
    # Any other reference would open a here-document that takes the rest of the script.
    others = shape_of(split_template(command, lambda other: other.source != found.source, False))
    script = read(others[: found.offset] + found.source + others[end:])
    document = script.document_at(found.offset)
    return bool(document and document.end is not None), script.is_arithmetic(found.offset)


def malformed(
    text: str, place: Placer, visible: Container[str], own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """Warnings about a defined name in the wrong brackets, in text that is not shell."""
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
            span = place(offset, offset + len(source))
            yield warning("malformed-reference", message, span, hint).with_fix(f"<<{name}>>")


def in_strings(
    constraint: Constraint, visible: Container[str], own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """Warnings about references in the strings of an expression. Its case captures `own`."""
    for literal in _literals(constraint):
        text = constraint.text[literal.start : literal.end]
        for offset, source, found in scan(text):
            found = found.reference if isinstance(found, Earlier) else found
            if isinstance(found, Capture | Reference) and (
                found.name[0] == "$" or found.name in visible or found.name in own
            ):
                message = f"{source} is left as it is in a string, and does not stand for the value"
                joined, start = _joined(text, offset, source, found), literal.start + offset
                hint = f"write {joined}\nif the text is meant, write {source[0]}\\{source[1:]}"
                span = constraint.span.part(constraint.text, start, start + len(source))
                whole = constraint.span.part(constraint.text, literal.start, literal.end)
                yield warning("reference-in-string", message, span, hint).with_fix(joined, whole)


def _literals(constraint: Constraint) -> Iterator[Node]:
    for tree in filter(None, (constraint.key, constraint.tree)):
        yield from (node for node, _ in walk(tree) if node.op == "literal")


def _joined(literal: str, offset: int, source: str, found: Capture | Reference) -> str:
    """The expression that was meant. A regular expression is joined as a string."""
    value = found.name if isinstance(found, Capture) else source.strip("<=>")
    value = re.sub(r"^\$(\w+)", r'env("\1")', value)
    sides = literal[1:offset], literal[offset + len(source) : -1]
    if literal[0] == "/":
        sides = _as_string(sides[0]), _as_string(sides[1])
    before, after = (side and f'"{side}"' for side in sides)
    return " + ".join(filter(None, (before, value, after)))


def _as_string(pattern: str) -> str:
    return pattern.replace("\\", "\\\\").replace('"', '\\"')


def habits(
    text: str, place: Placer, visible: Container[str], own: Container[str] = (), body: int = -1
) -> Iterator[Diagnostic]:
    """Warnings about names that are spelt as a shell or another tool would, and so stay text.

    The text is a URL and headers, and JSON from the offset `body` on.
    """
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
            doubt = warning("malformed-reference", message, place(*found.span()), hint)
            yield doubt.with_fix(f"<<{name}>>" if is_defined else None)


def _is_whole_string(found: re.Match[str]) -> bool:
    """Whether it fills a JSON string. Within a longer one it may be a variable of GraphQL."""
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


def _misspelt_secrets(directive: Directive, names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about names in `%secret` that are nearly defined ones. Others may be variables."""
    listed = {word[0]: word.span() for word in re.finditer(r"[^,\s]+", directive.arguments)}
    for name, offsets in listed.items():
        if not name.isidentifier() or name.isupper() or name in names.everywhere:
            continue
        near = [other for other in names.near(name) if other not in listed]
        if near and folded(name) not in map(folded, names.columns):
            hint = f"did you mean '{near[0]}'?\nif a variable is meant, write ${name}"
            message = f"nothing defines the secret '{name}'"
            span = directive.start.part(directive.arguments, *offsets)
            yield warning("unknown-secret", message, span, hint).with_fix(near[0])
