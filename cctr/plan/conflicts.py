"""Directives that need one another, or exclude one another."""

from collections.abc import Iterator

from cctr.model.document import CaseText, Directive
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, parse_error

_NEEDS = {"abort": "wait", "ready": "service", "answer": "pty", "press": "pty", "grid": "each"}
_EXCLUDES = {
    "http": ("pty", "service", "exit", "answer", "press"),
    "service": ("pty", "each", "wait", "exit", "xfail"),
    "silent": ("json",),
}
_ONLY_ON = {
    "cmd": {"windows"},
    "sh": {"unix", "linux", "macos"},
    "zsh": {"unix", "linux", "macos"},
}
_CLASSIC_SPELLING = {"macos": "MacOS"}


def in_header(text: CaseText, inherited: tuple[Directive, ...]) -> Iterator[Diagnostic]:
    own = {directive.name: directive for directive in text.directives}
    present = own.keys() | {directive.name for directive in inherited}
    for name, directive in own.items():
        if name in _NEEDS and _NEEDS[name] not in present:
            yield parse_error(f"'%{name}' needs '%{_NEEDS[name]}'", directive.span)
    kinds = set(own)
    # Among HTTP cases, only a service or a terminal is a command, with an exit status.
    if "http" in present and kinds.isdisjoint(("service", "pty")):
        kinds.add("http")
    for kind, others in _EXCLUDES.items():
        for other in others:
            if kind in kinds and other in own:
                yield parse_error(f"'%{other}' does not go with '%{kind}'", own[other].span)
    if "silent" in own and text.expected and "http" not in kinds:
        yield parse_error("a '%silent' case cannot expect output", own["silent"].span)


def of_shell(settings: Settings, governing: tuple[Directive, ...]) -> Iterator[Diagnostic]:
    if settings.shell == "bash":
        return
    span = [directive.span for directive in governing if directive.name == "shell"][-1]
    homes = _ONLY_ON.get(settings.shell)
    if homes and settings.platforms and homes.isdisjoint(settings.platforms):
        names = ", ".join(_CLASSIC_SPELLING.get(name, name.title()) for name in settings.platforms)
        message = f"shell '{settings.shell.title()}' is not compatible with platforms [{names}]"
        yield parse_error(message, span)
    if settings.shell in ("cmd", "powershell") and (settings.one_shell or settings.sources):
        yield parse_error("'%one-shell' and '%source' need bash, sh or zsh", span)


def without_inapplicable(settings: Settings, text: CaseText) -> Settings:
    """Drop what a case inherits but, being the kind of case it is, has no use for."""
    own = {directive.name for directive in text.directives}
    if settings.service:
        settings = settings._replace(http=False, pty=None, wait=None, exit=None, xfail=None)
    elif "pty" in own:
        settings = settings._replace(http=False)
    if settings.http:
        settings = settings._replace(pty=None, exit=None)
    if settings.json and not text.expected and "json" not in own:
        settings = settings._replace(json=None)
    if settings.silent and text.expected and "silent" not in own:
        settings = settings._replace(silent=False)
    return settings
