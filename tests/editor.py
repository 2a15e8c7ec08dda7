"""An editor that speaks the language server protocol to a real `cctr --lsp`, without a library."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from urllib.parse import unquote

CAPABILITIES = {
    "window": {"workDoneProgress": True},
    "workspace": {"applyEdit": True},
    "textDocument": {"rename": {"prepareSupport": True}},
}
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Refusal(Exception):
    pass


class Editor:
    """Files go by their paths from `root`. `texts` are the open ones, which are never saved."""

    def __init__(self, root, env=None, encoding="utf-16"):
        self.root, self.encoding = Path(root), encoding
        self.texts, self.versions, self.published, self.heard = {}, {}, {}, []
        self._ids, self._inbox, self._answers = count(1), queue.Queue(), {}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "cctr", "--lsp"],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        threading.Thread(target=self._listen, daemon=True).start()
        capabilities = CAPABILITIES | {"general": {"positionEncodings": [encoding]}}
        hello = {"processId": None, "rootUri": self.root.as_uri(), "capabilities": capabilities}
        self.capabilities = self.request("initialize", hello)["capabilities"]
        self.notify("initialized", {})

    def _listen(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                length = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(length)))
        self._inbox.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def until(self, condition, seconds=60):
        """Handle the server's messages until the condition holds."""
        while not (result := condition()):
            message = self._inbox.get(timeout=seconds)
            assert message, "the server has ended"
            method, params = message.get("method"), message.get("params")
            if not method:
                self._answers[message["id"]] = message
            elif method == "textDocument/publishDiagnostics":
                self.published[self.path(params["uri"])] = params
            else:
                assert "Error in server" not in str(params), params
                self.heard.append((method, params))
                if method == "workspace/applyEdit":
                    self.apply(params["edit"])
                if "id" in message:
                    applied = {"applied": True} if method == "workspace/applyEdit" else None
                    self._send(id=message["id"], result=applied)
        return result

    def notify(self, method, params):
        self._send(method=method, params=params)

    def begin(self, method, params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        return number

    def answer(self, number):
        answer = self.until(lambda: self._answers.pop(number, None))
        if error := answer.get("error"):
            assert error["code"] != -32603, error
            raise Refusal(error["message"])
        return answer["result"]

    def request(self, method, params):
        return self.answer(self.begin(method, params))

    def uri(self, path):
        return (self.root / path).as_uri()

    def path(self, uri):
        return os.path.relpath(unquote(uri.removeprefix("file://")), self.root)

    def text(self, path):
        if path in self.texts:
            return self.texts[path]
        return (self.root / path).read_bytes().decode("utf-8-sig")

    def type(self, path, text=None):
        """Open or change a file, and return the diagnostics of that version."""
        self.put(path, self.text(path) if text is None else text)
        version = self.versions[path]
        self.until(lambda: self.published.get(path, {}).get("version") == version)
        return self.published[path]["diagnostics"]

    def put(self, path, text):
        self.versions[path] = self.versions.get(path, 0) + 1
        document = {"uri": self.uri(path), "version": self.versions[path]}
        if path in self.texts:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.notify("textDocument/didChange", change)
        else:
            document |= {"languageId": "", "text": text}
            self.notify("textDocument/didOpen", {"textDocument": document})
        self.texts[path] = text

    def close(self, *paths):
        for path in paths:
            del self.texts[path]
            self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})

    def codes(self, path):
        return [found["code"] for found in self.published.get(path, {}).get("diagnostics", ())]

    def position(self, path, mark):
        """Where `^` stands in `mark`, a piece of the file's text."""
        offset = self.text(path).index(mark.replace("^", "")) + mark.index("^")
        return self.position_at(path, offset)

    def position_at(self, path, offset):
        *above, line = re.split(r"\r\n?|\n", self.text(path)[:offset])
        codec, size = _UNITS[self.encoding]
        return {"line": len(above), "character": len(line.encode(codec)) // size}

    def offset(self, path, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", self.text(path))
        codec, size = _UNITS[self.encoding]
        line = lines[position["line"]].rstrip("\r\n").encode(codec, "surrogatepass")
        assert position["character"] * size <= len(line), "the position lies past its line's end"
        before = line[: position["character"] * size].decode(codec, "surrogatepass")
        return sum(map(len, lines[: position["line"]])) + len(before)

    def covered(self, path, range):
        return self.text(path)[self.offset(path, range["start"]) : self.offset(path, range["end"])]

    def ask(self, feature, path, mark=None, **more):
        at = {"position": self.position(path, mark)} if mark else {}
        document = {"textDocument": {"uri": self.uri(path)}}
        return self.request(f"textDocument/{feature}", document | at | more)

    def actions(self, path, mark):
        at = self.position(path, mark)
        found = self.ask(
            "codeAction", path, range={"start": at, "end": at}, context={"diagnostics": []}
        )
        return {action["title"]: action for action in found}

    def format(self, path):
        edits = self.ask("formatting", path, options={"tabSize": 4, "insertSpaces": True})
        self.apply({"changes": {self.uri(path): edits}})

    def apply(self, edit):
        for uri, edits in edit["changes"].items():
            path = self.path(uri)
            text = self.text(path)
            places = [
                [self.offset(path, e["range"][end]) for end in ("start", "end")] for e in edits
            ]
            for (start, end), one in sorted(
                zip(places, edits, strict=True), key=lambda pair: pair[0], reverse=True
            ):
                text = text[:start] + one["newText"] + text[end:]
            self.put(path, text)

    def quit(self):
        """The exit code after a proper goodbye."""
        self.request("shutdown", None)
        self.notify("exit", None)
        return self.leave()

    def leave(self):
        self.process.stdin.close()
        return self.process.wait(60)
