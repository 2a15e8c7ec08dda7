"""Read the arguments of each directive."""

import os
import re
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from cctr.model.document import Template
from cctr.model.settings import Exchange, Port, Ready, Retry, ServiceAction, Skip, Variable, Wait
from cctr.model.source import Invalid, Span, likely_spelling
from cctr.model.units import parse_duration
from cctr.syntax.literals import REGEX, STRING, compile_regex, unquote

PLATFORMS = ("linux", "macos", "unix", "windows")
SHELLS = ("bash", "sh", "zsh", "powershell", "cmd")
SIGNALS = ("SIGTERM", "SIGKILL", "SIGINT", "SIGHUP", "SIGQUIT", "SIGABRT", "SIGUSR1", "SIGUSR2")
KEYS = {
    "enter": "\r",
    "tab": "\t",
    "esc": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    **{f"ctrl-{chr(code + 96)}": chr(code) for code in range(1, 27)},
}
READY_SECONDS = 60.0
NAME = r"[^\W\d]\w*"
_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
# Taken at their word, `%tag(slow)`, `%tag: slow` and `%tag slow # why` would go unnoticed.
_WORD = r"[^#(\[:=\"'$].*"


class Arguments(NamedTuple):
    """`template` cuts text at its references. `script` does so for shell, where `<<` is common."""

    text: str
    span: Span
    template: Callable[[str], Template]
    script: Callable[[str], Template]

    def read(self, pattern: str) -> re.Match[str]:
        found = re.fullmatch(pattern, self.text)
        if not found:
            raise Invalid("")
        return found

    def items(self, pattern: str = _WORD) -> tuple[str, ...]:
        """A list, separated by commas or spaces."""
        items = tuple(re.findall(r"[^,\s]+", self.text))
        if not items or not all(re.fullmatch(pattern, item) for item in items):
            raise Invalid("")
        return items


class Grid(NamedTuple):
    value: str
    by: str
    columns: tuple[str, ...]


def _one_of(word: str, known: tuple[str, ...], what: str) -> str:
    for candidate in known:
        if candidate.lower() == word.lower():
            return candidate
    hint = likely_spelling(word, known) or f"there are {', '.join(known[:12])}"
    raise Invalid(f"there is no {what} '{word}'", hint=hint)


def flag(arguments: Arguments) -> bool:
    arguments.read("")
    return True


def _reason(text: str | None) -> str:
    """A reason that closes early has swallowed what followed it, such as a misspelt `if:`."""
    text = (text or "").strip()
    depths = accumulate({"(": 1, ")": -1}.get(character, 0) for character in text.rstrip(")"))
    if min(depths, default=0) < 0 and re.search(r"\)\s*if|\(", text):
        raise Invalid("")
    return text


def skip(arguments: Arguments) -> tuple[Skip]:
    reason, condition = arguments.read(r"(?:\((.*?)\))?\s*(?:if:\s*(\S.*))?").groups()
    script = arguments.script(condition) if condition else None
    return (Skip(arguments.script(_reason(reason) or "skipped"), script, arguments.span),)


def xfail(arguments: Arguments) -> str:
    return _reason(arguments.read(r"(?:\((.*)\))?")[1]) or "a known bug"


def platforms(arguments: Arguments) -> tuple[str, ...]:
    return tuple(_one_of(word, PLATFORMS, "platform") for word in arguments.items())


def shell(arguments: Arguments) -> str:
    return _one_of(arguments.read(r"\S+")[0], SHELLS, "shell")


def exit_status(arguments: Arguments) -> int | str:
    word = arguments.read(r"[0-9]{1,9}|[^\W\d][\w-]*")[0]
    if not word.isdigit():
        return _one_of(word, ("nonzero", "any"), "exit status")
    if int(word) > 255:
        raise Invalid("an exit status is at most 255")
    return int(word)


def duration(arguments: Arguments) -> float:
    return parse_duration(arguments.read(r".+")[0])


def wait(arguments: Arguments) -> Wait:
    limit, every = arguments.read(r"(.+?)(?:\s+every\s+(.+))?").groups()
    return Wait(parse_duration(limit), parse_duration(every) if every else None)


def condition(arguments: Arguments) -> Template:
    return arguments.script(arguments.read(r"if:\s*(\S.*)")[1])


def retry(arguments: Arguments) -> Retry:
    times, on_timeout = arguments.read(r"([0-9]{1,6})(\s+on\s+timeout)?").groups()
    return Retry(int(times), bool(on_timeout))


def needs(arguments: Arguments) -> tuple[str, ...]:
    return arguments.items(rf"\${_VARIABLE}|{_WORD}")


def env(arguments: Arguments) -> tuple[Variable]:
    name, value = arguments.read(rf"({_VARIABLE})\s*=\s*(.*)").groups()
    quoted = re.fullmatch(r"\"([^\"]*)\"|'([^']*)'", value)
    return (Variable(name, arguments.template(value[1:-1] if quoted else value)),)


def path(arguments: Arguments) -> tuple[str]:
    name = arguments.read(r"\"(.+)\"|[^\0]+")
    beside = os.path.dirname(arguments.span.path)
    return (os.path.normpath(os.path.join(beside, name[1] or name[0])),)


def isolate(arguments: Arguments) -> tuple[str, ...]:
    kept = arguments.read(r"(?:keep\s+(.+))?")[1]
    return names(arguments._replace(text=kept)) if kept else ()


def names(arguments: Arguments) -> tuple[str, ...]:
    return tuple(item.removeprefix("$") for item in arguments.items(rf"\$?{NAME}"))


def words(arguments: Arguments) -> tuple[str, ...]:
    return arguments.items()


def patterns(arguments: Arguments) -> tuple[str, ...]:
    found = tuple(
        item.strip('"') for item in re.findall(r'"[^"]+"|[^,\s]+', arguments.read(".+")[0])
    )
    if not found:
        raise Invalid("")
    if any(item.startswith("/") or ".." in item.split("/") for item in found):
        raise Invalid("an artifact must be inside the work directory")
    return found


def service(arguments: Arguments) -> str:
    return arguments.read(NAME)[0]


def ports(arguments: Arguments) -> tuple[Port, ...]:
    return tuple(Port(name, arguments.span) for name in arguments.items(NAME))


def ready(arguments: Arguments) -> Ready:
    probe, limit = arguments.read(r"(.+?)(?:\s+within\s+([0-9][\w. ]*))?").groups()
    seconds = parse_duration(limit) if limit else READY_SECONDS
    found = arguments._replace(text=probe).read(
        rf"tcp\s+(?P<tcp>\S+)|log\s+(?P<log>{REGEX})|if:\s*(?P<if>\S.*)|(?P<url>(?:https?://|<<)\S+)"
    )
    how = found.lastgroup or ""
    if how == "if":
        return Ready(how, arguments.script(found[how]), seconds)
    target = arguments.template(found[how][1:-1] if how == "log" else found[how])
    if how == "log":
        _validate_regex(target)
    elif how == "tcp" and "<<" not in found[how]:
        tcp_address(found[how])
    return Ready(how, target, seconds)


def tcp_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        raise Invalid(f"'{text}' is not a port")
    return host or "localhost", int(port)


def _action(arguments: Arguments, restart: bool) -> tuple[ServiceAction]:
    name, signal = arguments.read(rf"({NAME})(?:\s+(?:SIG)?(\w+))?").groups()
    signal = _one_of(f"SIG{(signal or 'TERM').upper().removeprefix('SIG')}", SIGNALS, "signal")
    return (ServiceAction(name, restart, signal, arguments.span),)


def restart(arguments: Arguments) -> tuple[ServiceAction]:
    return _action(arguments, restart=True)


def stop(arguments: Arguments) -> tuple[ServiceAction]:
    return _action(arguments, restart=False)


def json(arguments: Arguments) -> str:
    return arguments.read(r"(?:subset)?")[0] or "exact"


def each(arguments: Arguments) -> str:
    return path(arguments)[0] if arguments.text else ""


def grid(arguments: Arguments) -> Grid:
    value, by, columns = arguments.read(rf"({NAME})\s+by\s+({NAME})\s*:\s*(.+)").groups()
    return Grid(value, by, tuple(filter(None, map(str.strip, columns.split(",")))))


def pty(arguments: Arguments) -> tuple[int, int]:
    columns, rows = arguments.read(r"(?:([1-9][0-9]{0,3})\s*[x×]\s*([1-9][0-9]{0,3}))?").groups()
    return int(columns or 80), int(rows or 24)


def _exchange(arguments: Arguments, prompt: str, reply: Template) -> tuple[Exchange]:
    is_regex = prompt.startswith("/")
    template = arguments.template(prompt[1:-1] if is_regex else unquote(prompt))
    if is_regex:
        _validate_regex(template)
    return (Exchange(template, is_regex, reply),)


def _validate_regex(template: Template) -> None:
    compile_regex("".join(part if isinstance(part, str) else "x" for part in template))


def answer(arguments: Arguments) -> tuple[Exchange]:
    prompt, reply = arguments.read(rf"({STRING}|{REGEX})\s+({STRING})").groups()
    return _exchange(arguments, prompt, (*arguments.template(unquote(reply)), KEYS["enter"]))


def press(arguments: Arguments) -> tuple[Exchange]:
    prompt, keys = arguments.read(rf"({STRING}|{REGEX})\s+(\S.*)").groups()
    sent = [
        key if len(key) == 1 else KEYS[_one_of(key, tuple(KEYS), "key")]
        for key in arguments._replace(text=keys).items(".+")
    ]
    return _exchange(arguments, prompt, tuple(sent))
