"""The handler for each message of the protocol, and the start of the server."""

import gc
import io
import logging
import os
import signal
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from cctr._lsp import appearance, assistance
from cctr._lsp.buffers import Buffer, Buffers
from cctr._lsp.corpus_server import ACCEPT, CorpusServer, Input, path_of, protocol_diagnostic
from cctr._lsp.occurrences import Occurrence
from cctr.model.observation import Refused
from cctr.model.source import Edit, Span
from cctr.report.wording import printable
from cctr.runner.guards import keeping_exit_statuses

_WATCHED = "**/*.{cctr,txt,md,csv,json,yaml,yml,sh}"

Handler = TypeVar("Handler", bound=Callable[..., Any])
_FEATURES: list[tuple[str, Any, Callable[..., Any]]] = []


def _on(method: str, options: Any = None) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _FEATURES.append((method, options, handler))
        return handler

    return register


@_on(lsp.INITIALIZE)
def _initialize(server: CorpusServer, _: object) -> None:
    server.buffers = Buffers(server.workspace.position_codec)


@_on(lsp.INITIALIZED)
def _watch_files(server: CorpusServer, _: object) -> None:
    if server.can("workspace.did_change_watched_files.dynamic_registration"):
        method = lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES
        options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(_WATCHED)])
        server.client_register_capability(
            lsp.RegistrationParams([lsp.Registration("cctr", method, options)])
        )


@_on(lsp.SHUTDOWN)
def _shut_down(server: CorpusServer, _: object) -> None:
    server.is_shut_down = True
    server.tear_down()


@_on(lsp.TEXT_DOCUMENT_DID_OPEN)
@_on(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _edited(server: CorpusServer, params: Any) -> None:
    uri = params.text_document.uri
    item, path = server.workspace.get_text_document(uri), path_of(uri)
    buffer = Buffer(
        path, item.source, server.buffers.codec, uri, item.version, item.language_id or ""
    )
    server.buffers.open[os.path.realpath(path)] = buffer
    server.changed(buffer)


@_on(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(server: CorpusServer, params: lsp.DidCloseTextDocumentParams) -> None:
    server.buffers.open.pop(os.path.realpath(path_of(params.text_document.uri)), None)
    server.buffers.forget_plans()
    server.changed()


@_on(lsp.TEXT_DOCUMENT_DID_SAVE)
@_on(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(server: CorpusServer, _: object) -> None:
    server.changed()


@_on(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=list("%<=:")))
def _complete(server: CorpusServer, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    return list(assistance.completions(server.cursor(params)))


@_on(lsp.TEXT_DOCUMENT_HOVER)
def _hover(server: CorpusServer, params: lsp.HoverParams) -> lsp.Hover | None:
    return assistance.hover(server.cursor(params))


def _locations(server: CorpusServer, found: Iterable[Occurrence]) -> list[lsp.Location]:
    spans = sorted(item.span for item in found)
    buffers = {path: server.buffers.get(path) for path in {span.path for span in spans}}
    return [lsp.Location(buffers[s.path].uri, buffers[s.path].range(s)) for s in spans]


@_on(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(server: CorpusServer, params: lsp.DefinitionParams) -> list[lsp.Location]:
    cursor = server.cursor(params)
    found = cursor.index.at(cursor.place)
    return _locations(
        server, [] if not found else [found] if found.is_definition else found.sources
    )


@_on(lsp.TEXT_DOCUMENT_REFERENCES)
def _references(server: CorpusServer, params: lsp.ReferenceParams) -> list[lsp.Location]:
    found, with_definitions = server.namesakes(params).found, params.context.include_declaration
    return _locations(
        server, (item for item in found if with_definitions or not item.is_definition)
    )


@_on(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(server: CorpusServer, params: lsp.PrepareRenameParams) -> lsp.Range | None:
    found = server.namesakes(params).at_cursor
    return server.buffer(params.text_document.uri).range(found.span) if found else None


@_on(lsp.TEXT_DOCUMENT_RENAME)
def _rename(server: CorpusServer, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    try:
        return server.workspace_edit(server.namesakes(params).renamed(params.new_name))
    except Refused as refused:
        code = lsp.LSPErrorCodes.RequestFailed
        raise JsonRpcException(printable(f"not renamed: {refused}"), code) from None


@_on(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, appearance.LEGEND)
def _colour(server: CorpusServer, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    buffer = server.buffer(params.text_document.uri)
    return appearance.semantic_tokens(buffer, server.index(buffer))


@_on(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(server: CorpusServer, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    return list(appearance.outline(server.buffer(params.text_document.uri)))


@_on(lsp.TEXT_DOCUMENT_FOLDING_RANGE)
def _folds(server: CorpusServer, params: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
    return list(appearance.folds(server.buffer(params.text_document.uri)))


@_on(lsp.TEXT_DOCUMENT_FORMATTING)
def _format(server: CorpusServer, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    buffer = server.buffer(params.text_document.uri)
    return list(map(buffer.text_edit, appearance.aligned_tables(buffer)))


@_on(lsp.TEXT_DOCUMENT_CODE_LENS)
def _lenses(server: CorpusServer, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    buffer = server.buffer(params.text_document.uri)
    return [
        lsp.CodeLens(buffer.range(Span(buffer.path, case.line)), command)
        for case in buffer.document.cases
        for command in server.commands_for(buffer, case.line)
    ]


@_on(lsp.TEXT_DOCUMENT_CODE_ACTION)
def _actions(server: CorpusServer, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    buffer = server.buffer(params.text_document.uri)
    first, last = (buffer.place(end).line for end in (params.range.start, params.range.end))
    path, actions = os.path.realpath(buffer.path), []
    action = partial(lsp.CodeAction, kind=lsp.CodeActionKind.QuickFix)
    for found in server.diagnostics(path):
        if found.span.line <= last and first <= max(found.span.line, found.span.end_line):
            for fix in found.fixes:
                edit = server.workspace_edit({fix.span.path: [fix]})
                about = [protocol_diagnostic(found, buffer)]
                title = _title(fix, server.buffers.get(fix.span.path))
                actions.append(
                    action(title, diagnostics=about, edit=edit, is_preferred=fix is found.fixes[0])
                )
    for case in buffer.document.cases:
        for command in (
            server.commands_for(buffer, case.line)
            if case.line <= last and first <= case.end
            else ()
        ):
            if command.command == ACCEPT:
                actions.append(
                    action(command.title, edit=server.acceptance(server.ran[path, case.line]))
                )
            else:
                actions.append(lsp.CodeAction(command.title, command=command))
    wanted = params.context.only
    return [item for item in actions if not wanted or item.kind in wanted]


def _title(fix: Edit, buffer: Buffer) -> str:
    old, new = (
        " ".join(text.split())
        for text in (buffer.source[slice(*buffer.offsets(fix.span))], fix.text)
    )
    return printable(
        f"Write '{new}'" if old and new else f"Insert '{new}'" if new else f"Delete '{old}'"
    )


def _is_a_failure(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return record.levelno >= logging.ERROR and not isinstance(error, JsonRpcException)


def main(*_: object, **__: bool) -> int:
    """Serve on standard input and output until the editor leaves. No run outlives that."""
    # pygls logs a refusal with its traceback, though the editor is told of it anyway.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_a_failure)
    # No command that a case runs may read or write the protocol's streams.
    reader, writer = Input(io.FileIO(os.dup(0))), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    server = CorpusServer(reader)
    for method, options, handler in _FEATURES:
        server.feature(method, options)(handler)

    def end(number: int, _: object) -> None:
        for other in stopping:
            signal.signal(other, signal.SIG_IGN)
        server.tear_down()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for number in stopping:
        signal.signal(number, end)
    gc.freeze()
    # Looking for garbage as often as Python does would take a good part of each keystroke.
    gc.set_threshold(100_000)
    gc.enable()
    with keeping_exit_statuses():
        try:
            server.start_io(reader, writer)
        finally:
            server.tear_down()
    return 0 if server.is_shut_down else 1
