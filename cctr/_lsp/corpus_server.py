"""The state of the language server: when it checks, what it has published, and what it runs."""

import asyncio
import io
import os
import uuid
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import suppress
from operator import attrgetter
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from cctr._lsp import assistance
from cctr._lsp.buffers import Buffer, Buffers, target_of
from cctr._lsp.occurrences import Index
from cctr._lsp.renaming import Namesakes
from cctr._lsp.running import CaseRun, Ran
from cctr._version import VERSION
from cctr.model.observation import Refused
from cctr.model.source import Diagnostic, Edit, Severity
from cctr.report.wording import printable

RUN, CANCEL, ACCEPT = "cctr.run", "cctr.cancel", "cctr.accept"
# The file under the author's hands is checked at once, and all others after this pause.
_PAUSE_SECONDS = 0.2
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.NOTE: lsp.DiagnosticSeverity.Information,
}

# A case by the real path of its file and its first line.
CasePlace = tuple[str, int]


class Input(io.BufferedReader):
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

    def __init__(self, messages: Input) -> None:
        self._messages = messages

    def __contains__(self, path: object) -> bool:
        if self._messages.is_waiting:
            raise _Interrupted
        return True


class CorpusServer(LanguageServer):
    """The open files, the diagnostics that were published for them, and the runs of cases."""

    buffers: Buffers

    def __init__(self, messages: Input) -> None:
        # pygls applies a partial change by Python's idea of a line, which is not the protocol's.
        super().__init__("cctr", VERSION, lsp.TextDocumentSyncKind.Full)
        self.input = messages
        self.checked: dict[str, list[Diagnostic]] = {}
        self.running: dict[CasePlace, CaseRun] = {}
        self.ran: dict[CasePlace, Ran] = {}
        self.is_shut_down = False
        self._published: dict[str, tuple[int | None, list[Diagnostic]]] = {}
        self._refreshing: asyncio.Task[None] | None = None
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
        return self.buffers.get(path_of(uri))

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
        folders = [path_of(uri) for uri in uris if uri] or [os.getcwd()]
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
                shown = [protocol_diagnostic(item, buffer) for item in found]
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
                place = os.path.realpath(path_of(uri)), line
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


def path_of(uri: str) -> str:
    """A buffer that is no file, such as a new one, gets a name in the current directory."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return (path or os.path.abspath(uri.replace("/", "_"))).replace("\0", "")


def protocol_diagnostic(found: Diagnostic, buffer: Buffer) -> lsp.Diagnostic:
    message = printable(f"{found.message}\n{found.hint}".rstrip())
    severity = _SEVERITIES[found.severity]
    return lsp.Diagnostic(
        buffer.range(found.span), message, severity, str(found.code), source="cctr"
    )
