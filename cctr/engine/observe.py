"""Hand a case to the driver for its kind."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from cctr.check.references import fill
from cctr.drivers.script import Command, past_sources
from cctr.drivers.shell import run_in_fresh_shell
from cctr.engine.prepare import Prepared
from cctr.engine.state import SuiteState
from cctr.model.document import Request, Template
from cctr.model.limits import REGEX_SECONDS
from cctr.model.observation import Data, Observation, Refused, plain
from cctr.model.settings import Exchange
from cctr.model.source import Invalid
from cctr.process.child import Limits

if TYPE_CHECKING:
    from cctr.drivers.http import HttpDriver
    from cctr.drivers.terminal import Prompt


def observe(prepared: Prepared, limits: Limits, watched: tuple[str, ...]) -> Observation:
    """`watched` are the shell variables whose values the runner has to know."""
    case, context, file = prepared
    if case.request:
        from cctr.drivers.http_request import build_message

        method, url, headers, body = case.request
        filled = Request(
            fill(method, context),
            fill(url, context),
            tuple((fill(name, context), fill(value, context)) for name, value in headers),
            fill(body, context),
        )
        return http_driver(file.suite).send(build_message(filled), context.environment, limits)
    command = prepared.command(case.command, watched)
    if case.settings.service:
        from cctr.engine.services import start_service

        return start_service(prepared, command, limits)
    return past_sources(command, lambda command: _run(command, prepared, limits))


def _run(command: Command, prepared: Prepared, limits: Limits) -> Observation:
    settings, file = prepared.case.settings, prepared.file
    leftovers = file.run.leftovers
    if settings.pty:
        from cctr.drivers.terminal import run_on_terminal

        dialog = [_prompt(exchange, prepared) for exchange in settings.dialog]
        return run_on_terminal(command, settings.pty, dialog, limits, leftovers)
    if settings.one_shell:
        if settings.shell not in file.shells:
            from cctr.drivers.shared_shell import SharedShell

            file.shells[settings.shell] = SharedShell(leftovers)
        return file.shells[settings.shell].run(command, limits)
    return run_in_fresh_shell(command, limits, leftovers)


def http_driver(suite: SuiteState) -> "HttpDriver":
    if suite.http is None:
        from cctr.drivers.http import HttpDriver

        suite.http = HttpDriver()
    return suite.http


def finder(template: Template, is_regex: bool, prepared: Prepared) -> Callable[[str], int | None]:
    """A search for the end of some text, or of a pattern in which values count as text."""
    import regex

    from cctr.syntax.literals import compile_regex

    parts = fill(template, prepared.context)
    pieces = (p if isinstance(p, str) and is_regex else regex.escape(plain((p,))) for p in parts)
    try:
        pattern = compile_regex("(?m)" + "".join(pieces))
    except Invalid as invalid:
        raise Refused(invalid.message) from None

    def find(text: str) -> int | None:
        try:
            found = pattern.search(text, timeout=REGEX_SECONDS)
        except TimeoutError:
            raise Refused(f"/{plain(parts)}/ takes too long to search for") from None
        return found.end() if found else None

    return find


def _prompt(exchange: Exchange, prepared: Prepared) -> "Prompt":
    from cctr.drivers.terminal import Prompt

    text = plain(fill(exchange.prompt, prepared.context))
    reply = fill(exchange.reply, prepared.context)
    for part in reply:
        if isinstance(part, Data) and re.search(r"[\x00-\x08\x0a-\x1f\x7f]", part.text):
            raise Refused(f"{part.source} holds a line break or control key, so it cannot be typed")
    return Prompt(
        f"/{text}/" if exchange.is_regex else f'"{text}"',
        finder(exchange.prompt, exchange.is_regex, prepared),
        plain(reply),
    )
