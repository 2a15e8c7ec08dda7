"""The rule of `%explicit` for `$name`: it is expanded where it stands, and is set and read."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping

from cctr.directives.families.choosing import NEEDS
from cctr.directives.families.environment import ENV, ENV_FILE, ISOLATE, SECRET
from cctr.directives.families.shells import ONE_SHELL, SHELL, SOURCE
from cctr.directives.families.verdicts import EXIT
from cctr.directives.resolver import GOVERNING
from cctr.model.document import Capture, Constraint, Directive, shape_of
from cctr.model.plan import Case
from cctr.model.settings import Language, Settings
from cctr.model.source import Diagnostic, Span, parse_error
from cctr.model.spelling import Spellings
from cctr.plan.caller_variables import SET_BY_SHELL, env_names, set_by
from cctr.plan.load import sourced
from cctr.plan.slips.brackets import CODE, Passage
from cctr.plan.slips.names import SuiteNames, command_span
from cctr.plan.slips.unread import UNREAD
from cctr.syntax import expression
from cctr.syntax.placeholders import scan, split_template
from cctr.syntax.shell import Quoting, Script, read, walk

UNEXPANDED, UNSET = "unexpanded-variable", "unset-variable"
_OTHER_SHELLS = ("cmd", "powershell")
_VARIABLE = re.compile(r"(?a)(?<!\\)\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)\})")
# What the system or cctr sets unasked.
_ALWAYS_SET = re.compile(rf"{SET_BY_SHELL}|CCTR\w*|HOME|LANG|TMPDIR|USER")
# A name in capitals is the environment's by custom, but for awk's $NF and jq's or Perl's $ENV.
_CAPITALS = re.compile(r"(?!ENV\Z)[A-Z][A-Z0-9_]{2,}")


class VariableRules:
    """Finds each `$name` that would be empty, or would stay text, where a value was meant."""

    def __init__(self, names: SuiteNames, contents: Mapping[str, bytes]) -> None:
        self.names = names
        self.contents = contents
        self._set_in_file: dict[str, set[str]] = {}

    def in_command(self, case: Case, passage: Passage) -> Iterator[Diagnostic]:
        """Errors in a case's shell command, which is the passage."""
        settings = case.settings
        if "{{" in passage.text:
            yield from _in_braces(case, passage.defined)
        if settings[SHELL] in _OTHER_SHELLS or not ("$" in passage.text or "=" in passage.text):
            return
        script = read(shape_of(case.command))
        known = _declared(settings) | set_by(script)
        if settings[ONE_SHELL]:
            known |= self.set_in_file(case.info.file)
        unset = list(_unset(script, passage, known))
        yield from unset
        # A misspelt reader is one mistake.
        if not (settings[ONE_SHELL] or bool(unset)):
            yield from _unread(script, passage, sourced(settings, self.contents))
        if "'" in passage.text:
            yield from _in_single_quotes(script, passage, known, _may_exit_nonzero(case))

    def set_in_file(self, path: str) -> set[str]:
        """The shell variables that any command of the file sets."""
        if path not in self._set_in_file:
            scripts = {shape_of(case.command) for case in self.names.files[path].cases}
            self._set_in_file[path] = {name for text in scripts for name in set_by(read(text))}
        return self._set_in_file[path]


def in_directive(
    directive: Directive, passage: Passage, settings: Settings
) -> Iterator[Diagnostic]:
    """Errors in a directive's arguments: the value of `%env`, or a command as that of `%defer`."""
    if "$" not in passage.text:
        return
    if ENV.among((directive,)):
        yield from _in_env(passage, settings)
    elif passage.language is Language.SHELL and settings[SHELL] not in _OTHER_SHELLS:
        script = read(shape_of(split_template(passage.text, lambda _: True, has_quotes=False)))
        yield from _unset(script, passage, _declared(settings) | set_by(script))


def _in_env(passage: Passage, settings: Settings) -> Iterator[Diagnostic]:
    """Errors for `%env A=$B`, which expands nothing. Single quotes say that text is meant."""
    text = passage.text
    if re.fullmatch(r"\w+\s*=\s*'[^']*'", text):
        return
    marks = [range(offset, offset + len(source)) for offset, source, _ in scan(text)]
    for found in _VARIABLE.finditer(text):
        name, before = found["name"], text[found.start() - 1]
        # A password may hold a dollar, and a reference that lacks a bracket has its own error.
        if before.isalnum() or before == "<" or any(found.start() in mark for mark in marks):
            continue
        if _is_a_value(name, _declared(settings), passage.defined):
            fix = f"<<{name}>>" if name in passage.defined else f"<<${name}>>"
            hint = f"write {fix}\nif the text is meant, put the value in single quotes"
            yield _stays_text(found[0], "in %env", passage.place(*found.span()), hint, fix)


def in_constraint(
    constraint: Constraint, defined: Container[str], settings: Settings
) -> Iterator[Diagnostic]:
    """Errors for a misspelt `env("NAME")`, and for `"$NAME"` in a check that it is absent."""
    text = constraint.text
    if "$" not in text and "env" not in text:
        return
    known, nodes = _declared(settings), [node for node, _ in expression.walk(constraint.tree)]
    is_negated = any(
        node.op == "not" or (node.op == "chain" and re.match("!=|not ", node.args[1]))
        for node in nodes
    )
    for node in env_names(constraint):
        start, end = node.start + 1, node.end - 1
        yield from _misspelt(text[start:end], known, constraint.span.part(text, start, end))
    for node in nodes:
        if is_negated and node.op == "literal" and text[node.start] == '"':
            for found in _VARIABLE.finditer(text, node.start, node.end):
                if _is_a_value(name := found["name"], known, defined):
                    value = name if name in defined else f'env("{name}")'
                    hint = f"join {value} to the string with +\nif the text is meant, write \\$"
                    span = constraint.span.part(text, *found.span())
                    yield _stays_text(found[0], "in a string", span, hint, f'" + {value} + "')


def _declared(settings: Settings) -> set[str]:
    """The variables that directives name. The empty name stands for any that a file may set."""
    return {
        *(variable.name for variable in settings[ENV]),
        *(need[1:] for need in settings[NEEDS] if need[0] == "$"),
        *filter(str.isupper, settings[SECRET]),
        *(settings[ISOLATE] or ()),
        *([""] if settings[SOURCE] or settings[ENV_FILE] else ()),
    }


def _is_a_value(name: str, known: set[str], defined: Container[str]) -> bool:
    return name in known or name in defined or bool(_CAPITALS.fullmatch(name))


def _unset(script: Script, passage: Passage, known: set[str]) -> Iterator[Diagnostic]:
    """Errors for a variable that nothing sets, if it is a defined name or nearly a set one."""
    for word in script.expansions if "" not in known else ():
        found = _VARIABLE.match(script.text, word.start)
        if not found or (name := found["name"]) in known or _ALWAYS_SET.fullmatch(name):
            continue
        if name in passage.defined:
            message = f"nothing sets the variable {found[0]}, which is not the value of '{name}'"
            span, fix = passage.place(*found.span()), f"<<{name}>>"
            yield parse_error(message, span, f"write {fix}", code=CODE).with_fix(fix)
        else:
            yield from _misspelt(name, known, passage.place(*found.span("name")))


def _unread(script: Script, passage: Passage, sources: list[str]) -> Iterator[Diagnostic]:
    """Errors for `name=...` if the name stands nowhere else. One in capitals may be exported."""
    if not script.assignments or "" in set_by(script) or script.calls_of("set"):
        return
    statements = {statement.start for statement, _ in walk(script.statements)}
    prefixes = {word.start for call in script.calls for word in call.prefixes}
    times = Counter(re.findall(r"\w+", "\n".join([*sources, script.text])))
    for name, start, _ in script.assignments:
        is_idle = times[name] == 1 and name.islower() and name[0] != "_"
        if is_idle and start in statements and start not in prefixes:
            hint = f"check it or export it, or call it '_{name}' if it has no use"
            span = passage.place(start, start + len(name))
            error = parse_error(f"nothing reads the variable '{name}'", span, hint, code=UNREAD)
            yield error.with_fix("_", passage.place(start, start))


def _misspelt(name: str, known: set[str], span: Span) -> Iterator[Diagnostic]:
    """The error for a variable that nothing sets, and that is one slip from one that is set."""
    if "" in known or name in known or len(name) < 2 or _ALWAYS_SET.fullmatch(name):
        return
    # Short names are all near each other, and `url=$URL` is no slip.
    alike = (other for other in known if len(other) > 2 and other.isupper() == name.isupper())
    for near in Spellings(alike).near(name)[:1]:
        hint = f"did you mean {near}?\nif the caller sets it, write %needs ${name}"
        message = f"nothing here sets the variable {name}"
        yield parse_error(message, span, hint, code=UNSET).with_fix(near)


def _in_single_quotes(
    script: Script, passage: Passage, known: set[str], may_exit_nonzero: bool
) -> Iterator[Diagnostic]:
    """Errors for `'$NAME'` in a command that may fail. Elsewhere, the slip makes the case fail."""
    text = script.text
    code = [range(word.start, word.end) for word, _ in script.scripts_in_arguments()]
    for place in _where_failure_passes(script, may_exit_nonzero):
        # As in `jq --arg id 7 '$id'`, the program may be given a variable of its own.
        words = text[place.start : place.stop].split()
        for found in _VARIABLE.finditer(text, place.start, place.stop):
            name, (start, end) = found["name"], found.span()
            if script.quoting_at(start) is not Quoting.SINGLE or any(start in c for c in code):
                continue
            if name in words or not _is_a_value(name, known, passage.defined):
                continue
            fix = f"'\"{found[0]}\"'"
            if name in passage.defined and name not in known:
                fix = f"<<{name}>>"
            elif text[start - 1] == "'" == text[end : end + 1]:
                fix, start, end = f'"{found[0]}"', start - 1, end + 1
            hint = f"write {fix}\nif the text is meant, write '$''{found[0][1:]}'"
            yield _stays_text(found[0], "in single quotes", passage.place(start, end), hint, fix)


def _where_failure_passes(script: Script, may_exit_nonzero: bool) -> Iterator[range]:
    """The pipelines that are negated, that are a condition, or whose failure `%exit` expects."""
    statements = [statement for statement, _ in walk(script.statements)]
    bodies = (body for each in statements for part in each.pipelines for body in part.bodies)
    excused = {each.start for role, inner in bodies if role == "condition" for each in inner}
    excused.update(last.start for last in script.statements[-1:] if may_exit_nonzero)
    for statement in statements:
        ends = [*(pipeline.start for pipeline in statement.pipelines[1:]), statement.end]
        for pipeline, end in zip(statement.pipelines, ends, strict=True):
            is_negated = not pipeline.bodies and any(
                script.quoting_at(pipeline.start + found.start()) is Quoting.NONE
                for found in re.finditer(r"(?<!\S)!=?\s", script.text[pipeline.start : end])
            )
            is_condition = end < statement.end or statement.start in excused
            if is_negated or pipeline.is_negated or is_condition:
                yield range(pipeline.start, end)


def _may_exit_nonzero(case: Case) -> bool:
    # Its status may come from another row, or from a value that is not known yet.
    written = EXIT.among(case.settings[GOVERNING])[-1:]
    return bool(case.settings[EXIT]) or any("<<" in item.arguments for item in written)


def _in_braces(case: Case, defined: Container[str]) -> Iterator[Diagnostic]:
    """Errors for `{{ KEY }}` in a shell command, where the corpus sets or needs that variable."""
    declared = {*_declared(case.settings), *case.settings[SECRET]}
    for offset, source, found in scan(case.text.command):
        if not isinstance(found, Capture) or source[0] != "{":
            continue
        if (name := found.name) in declared and name not in defined:
            span = command_span(case, offset, offset + len(source))
            message = f"a shell command reads the environment as ${name}"
            yield parse_error(message, span, f"write ${name}", code=CODE).with_fix(f"${name}")


def _stays_text(source: str, where: str, span: Span, hint: str, fix: str) -> Diagnostic:
    message = f"{source} is not expanded {where}, so it stays as it is"
    return parse_error(message, span, hint, code=UNEXPANDED).with_fix(fix)
