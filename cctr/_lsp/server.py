"""The protocol: which request goes to which function, and when diagnostics are published."""

import asyncio
import gc
import io
import logging
import os
import signal
import uuid
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from cctr._lsp import appearance, assistance
from cctr._lsp.buffers import Buffer, Buffers, target_of
from cctr._lsp.occurrences import Index, Occurrence
from cctr._lsp.renaming import Namesakes
from cctr._lsp.running import CaseRun, Ran
from cctr._version import VERSION
from cctr.model.observation import Refused
from cctr.model.source import Diagnostic, Edit, Severity, Span
from cctr.report.wording import printable
from cctr.runner.guards import keeping_exit_statuses

RUN, CANCEL, ACCEPT = "cctr.run", "cctr.cancel", "cctr.accept"
# The file under the author's hands is checked at once, and all others after this pause.
_PAUSE_SECONDS = 0.2
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.NOTE: lsp.DiagnosticSeverity.Information,
}
_WATCHED = "**/*.{cctr,txt,md,csv,json,yaml,yml,sh}"

Handler = TypeVar("Handler", bound=Callable[..., Any])
# A case by the real path of its file and its first line.
CasePlace = tuple[str, int]
_FEATURES: list[tuple[str, Any, Callable[..., Any]]] = []


class _Input(io.BufferedReader):
    """The editor's messages, which pygls reads on a thread of its own."""

    is_waiting = False

    def readline(self, size: int | None = -1, /) -> bytes:
        header = super().readline(size)
        self.is_waiting = True
        return header

    def read(self, size: int | None = -1, /) -> bytes:
        body = super().read(size)
        self.is_waiting = False
        return body


class _Interrupted(Exception):
    """A message has arrived, which is more urgent than the check of all files."""


class _Everything(Container[str]):
    """All paths. Planning asks for each file and case, and so stops once a message waits."""

    def __init__(self, messages: _Input) -> None:
        self._messages = messages

    def __contains__(self, path: object) -> bool:
        if self._messages.is_waiting:
            raise _Interrupted
        return True


class CorpusServer(LanguageServer):
    """The open files, the diagnostics that were published for them, and the runs of cases."""

    buffers: Buffers

    def __init__(self, messages: _Input) -> None:
        # pygls applies a partial change by Python's idea of a line, which is not the protocol's.
        super().__init__("cctr", VERSION, lsp.TextDocumentSyncKind.Full)
        self.input = messages
        self.checked: dict[str, list[Diagnostic]] = {}
        self.running: dict[CasePlace, CaseRun] = {}
        self.ran: dict[CasePlace, Ran] = {}
        self.is_shut_down = False
        self._published: dict[str, tuple[int | None, list[Diagnostic]]] = {}
        self._refreshing: asyncio.Task[None] | None = None
        for method, options, handler in _FEATURES:
            self.feature(method, options)(handler)
        for command in (RUN, CANCEL, ACCEPT):
            self.command(command)(lambda: None)
        # With pygls's own handler, a cancelled request would not reach the command.
        self.protocol.fm.add_builtin_feature(lsp.WORKSPACE_EXECUTE_COMMAND, self._execute)

    def can(self, capability: str) -> bool:
        """Whether the editor has declared the capability with this dotted name."""
        with suppress(AttributeError):
            return bool(attrgetter(capability)(self.client_capabilities))
        return False

    def buffer(self, uri: str) -> Buffer:
        return self.buffers.get(_path_of(uri))

    def index(self, buffer: Buffer) -> Index:
        return Index(
            self.buffers.plan(target_of(buffer), {buffer.path}), self.buffers.get, buffer.path
        )

    def cursor(self, params: Any) -> assistance.Cursor:
        buffer = self.buffer(params.text_document.uri)
        return assistance.Cursor(buffer, buffer.place(params.position), self.index(buffer))

    def namesakes(self, params: Any) -> Namesakes:
        buffer = self.buffer(params.text_document.uri)
        uris = [folder.uri for folder in self.workspace.folders.values()] or [
            self.workspace.root_uri
        ]
        folders = [_path_of(uri) for uri in uris if uri] or [os.getcwd()]
        return Namesakes(self.buffers, buffer, buffer.place(params.position), folders)

    def changed(self, buffer: Buffer | None = None) -> None:
        """Check the buffer at once, and after a pause every file that an open one bears on."""
        self.ran = {place: ran for place, ran in self.ran.items() if self._is_current(ran)}
        if self._refreshing:
            self._refreshing.cancel()
        self._refreshing = asyncio.ensure_future(self._refresh())
        self._refreshing.add_done_callback(self._tell_of_failure)
        if buffer and buffer.is_source:
            path = os.path.realpath(buffer.path)
            self.checked[path] = self.buffers.check(target_of(buffer), {buffer.path}).get(path, [])
            self.publish([path])

    def _tell_of_failure(self, task: "asyncio.Task[None]") -> None:
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.report_server_error(error, JsonRpcException)

    def _is_current(self, ran: Ran) -> bool:
        return all(self.buffers.get(path).content == old for path, old in ran.contents.items())

    async def _refresh(self) -> None:
        """Check all open targets, and begin again whenever the editor has something to say."""
        checked: dict[str, dict[Diagnostic, None]] | None = None
        while checked is None:
            await asyncio.sleep(_PAUSE_SECONDS)
            checked = {}
            try:
                for target in dict.fromkeys(map(target_of, self.buffers.open.values())):
                    for path, found in self.buffers.check(target, _Everything(self.input)).items():
                        checked.setdefault(path, {}).update(dict.fromkeys(found))
            except _Interrupted:
                checked = None
        self.checked = {path: list(found) for path, found in checked.items()}
        self.publish()
        for capability, refresh in (
            ("workspace.semantic_tokens.refresh_support", self.workspace_semantic_tokens_refresh),
            ("workspace.code_lens.refresh_support", self.workspace_code_lens_refresh),
        ):
            if self.can(capability) and len(self.buffers.open) > 1:
                refresh(None)

    def diagnostics(self, path: str) -> list[Diagnostic]:
        of_runs = (item for ran in self.ran.values() for item in ran.diagnostics)
        own = (item for item in of_runs if os.path.realpath(item.span.path) == path)
        return list(dict.fromkeys((*self.checked.get(path, ()), *own)))

    def publish(self, paths: Iterable[str] | None = None) -> None:
        """Send the diagnostics of these files, or of all, unless the editor has them already."""
        if paths is None:
            spans = (item.span for ran in self.ran.values() for item in ran.diagnostics)
            of_runs = (os.path.realpath(span.path) for span in spans if os.path.isfile(span.path))
            paths = {*self._published, *self.checked, *self.buffers.open, *of_runs}
        for path in paths:
            found, opened = self.diagnostics(path), self.buffers.open.get(path)
            state = opened.version if opened else None, found
            if self._published.get(path, (None, [])) != state:
                self._published[path] = state
                buffer = self.buffers.get(path)
                shown = [_shown(item, buffer) for item in found]
                params = lsp.PublishDiagnosticsParams(buffer.uri, shown, buffer.version)
                self.text_document_publish_diagnostics(params)

    def workspace_edit(self, edits: Mapping[str, list[Edit]]) -> lsp.WorkspaceEdit:
        buffers = {path: self.buffers.get(path) for path in edits}
        return lsp.WorkspaceEdit(
            {item.uri: list(map(item.text_edit, edits[path])) for path, item in buffers.items()}
        )

    def acceptance(self, ran: Ran) -> lsp.WorkspaceEdit:
        return self.workspace_edit(
            {path: self.buffers.get(path).edits_to(new) for path, new in ran.accepted.items()}
        )

    def commands_for(self, buffer: Buffer, line: int) -> Iterator[lsp.Command]:
        """What the author can do with the case that opens at this line."""
        place, arguments = (os.path.realpath(buffer.path), line), [buffer.uri, line]
        if place in self.running:
            yield lsp.Command("Cancel the run", CANCEL, arguments=arguments)
            return
        ran = self.ran.get(place)
        yield lsp.Command(
            f"Run again ({ran.summary})" if ran else "Run this case", RUN, arguments=arguments
        )
        if ran and ran.accepted:
            yield lsp.Command("Accept the output", ACCEPT, arguments=arguments)

    async def _execute(self, params: lsp.ExecuteCommandParams) -> str | None:
        match params.command, list(params.arguments or ()):
            case str(command), [str(uri), int(line)] if command in (RUN, CANCEL, ACCEPT):
                place = os.path.realpath(_path_of(uri)), line
            case _:
                raise JsonRpcInvalidParams("a command takes a file's URI and a line")
        if command == CANCEL and place in self.running:
            self.running[place].cancel()
        elif command == ACCEPT and (ran := self.ran.get(place)) and self._is_current(ran):
            edit = lsp.ApplyWorkspaceEditParams(self.acceptance(ran), "Accept the output")
            await self.workspace_apply_edit_async(edit)
        elif command == RUN and place not in self.running:
            try:
                return await self._run(self.buffer(uri), place, params.work_done_token)
            except Refused as refused:
                self._say(str(refused), lsp.MessageType.Error)
        return None

    async def _run(self, buffer: Buffer, place: CasePlace, token: lsp.ProgressToken | None) -> str:
        run = CaseRun(self.buffers, buffer, place[1])
        progress, loop = self.work_done_progress, asyncio.get_running_loop()
        if token is None and self.can("window.work_done_progress"):
            # Progress must follow the request that creates it, but need not wait for the answer.
            token = str(uuid.uuid4())
            self.window_work_done_progress_create(lsp.WorkDoneProgressCreateParams(token))

        def report(name: str, percentage: int) -> None:
            if token is not None:
                step = lsp.WorkDoneProgressReport(message=printable(name), percentage=percentage)
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(progress.report, token, step)

        def finish(_: object) -> None:
            del self.running[place]
            ran = run.outcome.result()
            if token is not None:
                progress.end(token, lsp.WorkDoneProgressEnd(message=ran.summary))
            if self._is_current(ran):
                self.ran[place] = ran
            is_fine = ran.is_green and not ran.remarks
            kind = lsp.MessageType.Info if is_fine else lsp.MessageType.Warning
            self._say(f"{ran.summary}\n{ran.remarks}".rstrip(), kind)
            self._runs_changed()

        if token is not None:
            progress.begin(token, lsp.WorkDoneProgressBegin("cctr", cancellable=True, percentage=0))
            progress.tokens[token].add_done_callback(lambda _: run.cancel())
        self.running[place] = run
        self.ran.pop(place, None)
        self._runs_changed()
        run.start(report)
        outcome = asyncio.wrap_future(run.outcome)
        outcome.add_done_callback(finish)
        try:
            return (await asyncio.shield(outcome)).summary
        except asyncio.CancelledError:
            run.cancel()
            raise

    def _runs_changed(self) -> None:
        self.publish()
        if self.can("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def _say(self, message: str, kind: lsp.MessageType) -> None:
        self.window_show_message(lsp.ShowMessageParams(kind, f"cctr: {printable(message)}"))

    def tear_down(self) -> None:
        """Cancel every run, and wait until each has torn down."""
        runs = list(self.running.values())
        for run in runs:
            run.cancel()
        wait([run.outcome for run in runs])


def _path_of(uri: str) -> str:
    """A buffer that is no file, such as a new one, gets a name in the current directory."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return (path or os.path.abspath(uri.replace("/", "_"))).replace("\0", "")


def _shown(found: Diagnostic, buffer: Buffer) -> lsp.Diagnostic:
    message = printable(f"{found.message}\n{found.hint}".rstrip())
    severity = _SEVERITIES[found.severity]
    return lsp.Diagnostic(
        buffer.range(found.span), message, severity, str(found.code), source="cctr"
    )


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
    item, path = server.workspace.get_text_document(uri), _path_of(uri)
    buffer = Buffer(
        path, item.source, server.buffers.codec, uri, item.version, item.language_id or ""
    )
    server.buffers.open[os.path.realpath(path)] = buffer
    server.changed(buffer)


@_on(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(server: CorpusServer, params: lsp.DidCloseTextDocumentParams) -> None:
    server.buffers.open.pop(os.path.realpath(_path_of(params.text_document.uri)), None)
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
                about = [_shown(found, buffer)]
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
    reader, writer = _Input(io.FileIO(os.dup(0))), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    server = CorpusServer(reader)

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
